import pytest
from taskinbox.engine.payloads import first_incompatibility

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def group(**members):
    return {"type": "object", "properties": members}


def listed(item):
    return {"type": "array", "items": item}


def mapped(value):
    return {"type": "object", "additionalProperties": value}


@pytest.mark.parametrize(
    ("source", "target", "path"),
    [
        (group(a=TEXT), group(b=NUMBER, a=TEXT) | {"required": ["b"], "additionalProperties": False}, None),
        (group(a=TEXT, b=TEXT, c=TEXT), group(a=TEXT), "b"),
        (group(a=TEXT), group(a=NUMBER), "a"),
        (group(a=TEXT), group(a={"anyOf": [TEXT, {"type": "null"}]}), None),
        (group(a=TEXT), group(a=TEXT | {"format": "date"}), "a"),
        (group(items=listed(group(sku=TEXT))), group(items=listed(group(sku=NUMBER))), "items[].sku"),
        (group(by=mapped(group(n=NUMBER))), group(by=mapped(group(m=NUMBER))), "by{}.n"),
        (group(a={"enum": ["x"]}), group(a={"oneOf": [{"const": "y"}, {"const": "x"}]}), None),
        (group(a={"enum": ["x", "y"]}), group(a={"enum": ["x"]}), "a"),
        (group(a={"enum": ["x"]}), group(a=TEXT), None),
        (group(a=TEXT), group(a={"enum": ["x"]}), "a"),
        (group(a={"anyOf": [TEXT, NUMBER]}), group(a={"anyOf": [NUMBER, TEXT]}), None),
        (group(a={"anyOf": [TEXT, group(b=TEXT)]}), group(a={"anyOf": [TEXT, group(c=TEXT)]}), "a"),
        (group(next={"$ref": "#"}, a=TEXT), group(next={"$ref": "#"}, a=TEXT, b=TEXT), None),
        (group(next={"$ref": "#"}), group(next=group(next=TEXT)), "next.next"),
    ],
)
def test_the_first_path_that_does_not_carry_over(source, target, path):
    assert first_incompatibility(source, target) == path
