import pytest
from taskinbox.engine.payloads import schema_faults

X = ("properties", "x")
ITSELF = {"$ref": "#/properties/x"}


def holding(schema):
    return {"type": "object", "properties": {"x": schema}}


def chain(length, link=lambda reference: reference):
    links = {f"d{n}": link({"$ref": f"#/$defs/d{n + 1}"}) for n in range(1, length)}
    return {"$ref": "#/$defs/d1", "$defs": links | {f"d{length}": {"type": "object"}}}


def wide(count, make):
    return {"type": "object", "properties": {f"p{n}": make(n) for n in range(count)}}


@pytest.mark.parametrize(
    "document",
    [
        {"allOf": [{"type": "object"}, {"required": ["a"]}]},
        {"type": "object", "anyOf": [{"type": "string"}, {}]},
        chain(16),
        holding({"$ref": "#"}),
        holding({"anyOf": [{"items": ITSELF}, {"additionalProperties": ITSELF}]}),
        holding({"$ref": "#here"}) | {"$defs": {"a": {"$anchor": "here"}}},
        holding({"$ref": "#/$defs/a%20b"}) | {"$defs": {"a b": {}}},
        holding({"oneOf": [{"const": n, "title": f"Option {n}"} for n in range(300)]}),
        holding({"x-widget": "stars", "example": 1, "default": {"$ref": "elsewhere"}}),
        holding({"pattern": r"^(?=.*\d)(?!.*\s).{8,}$"}),
        holding({"pattern": r"^(?:(?=.{8,64}$)(?!.*\d{9})(ab)+)$"}),
        {"type": "object", "properties": {"$ref": {}, "pattern": {}, "type": {}}},
    ],
)
def test_sound_schemas_pass(document):
    assert schema_faults(document) == []


@pytest.mark.parametrize(
    ("document", "path", "words"),
    [
        (True, (), "must be an object"),
        ({}, (), "add `type: object`"),
        ({"anyOf": [{"type": "object"}]}, (), "add `type: object`"),
        ({"type": ["object", "null"]}, ("type",), "can only be `object`"),
        ({"type": "object", "allOf": [{"type": "array"}]}, ("allOf", 0, "type"), "can only be `object`"),
        (chain(17), ("$defs", "d16", "$ref"), "over 16 references"),
        (holding({"type": "text"}), (*X, "type"), "must be object, array"),
        (holding({"required": True}), (*X, "required"), "on the object that holds them"),
        (holding({"minLength": -1}), (*X, "minLength"), "minimum of 0"),
        (holding("string"), X, "A schema must be an object"),
        (holding({"maxlength": 1}), (*X, "maxlength"), "Did you mean `maxLength`?"),
        (holding({"nullable": True}), (*X, "nullable"), 'add "null"'),
        (holding({"format": "datetime"}), (*X, "format"), "Did you mean `date-time`?"),
        (holding({"patternProperties": {"[": {}}}), (*X, "patternProperties", "["), "regular expression"),
        *[
            (holding({"pattern": source}), (*X, "pattern"), "regular expression")
            for source in (
                "(",
                r"^(a+)\1",
                "(?=.*x)y",
                "^a(?=b)",
                "^(?=a)b|c",
                "^(?<!a)",
                "((a{99}){99}){99}",
            )
        ],
        (holding({"pattern": "^(?:(?=.*a).)*$"}), (*X, "pattern"), "too slow"),
        (holding({"pattern": "^(?!.*(a{20}){20})"}), (*X, "pattern"), "too slow"),
        (holding({"$ref": "other.json"}), (*X, "$ref"), "nothing is fetched"),
        (holding({"$ref": "#/$defs/gone"}), (*X, "$ref"), "no subschema"),
        (holding({"$dynamicRef": "#a"}), (*X, "$dynamicRef"), "not supported"),
        (holding({"$id": "urn:inner"}), (*X, "$id"), "only at the root"),
        (holding({"anyOf": [ITSELF]}), (*X, "anyOf", 0, "$ref"), "back to itself"),
        (holding({}) | {"$schema": "urn:other"}, ("$schema",), "2020-12"),
        (holding({"const": float("nan")}), (), "finite"),
        (chain(12, lambda reference: {"allOf": [reference] * 2}), (), "too costly"),
        (holding({"allOf": [{"items": ITSELF}, {"items": ITSELF}]}), (), "too costly"),
        (wide(20, lambda n: {"$ref": "#"}), (), "2000 fields"),
        (wide(5, lambda n: {"$ref": "#"}) | {"description": "a" * 100_000}, (), "bytes"),
        (wide(2001, lambda n: {}), (), "2000 subschemas"),
        (wide(101, lambda n: {"pattern": str(n)}), (), "100 different patterns"),
    ],
)
def test_a_fault_is_named_where_it_stands(document, path, words):
    (fault,) = schema_faults(document)
    assert fault.path == path
    assert words in fault.message


def test_faults_come_together():
    document = {"properties": {"a": {"format": "x"}, "b": {"pattern": "("}, "c": {"$ref": "#/no", "type": 1}}}
    assert len(schema_faults(document)) == 5


@pytest.mark.parametrize("wrong", [None, 1, -1.5, "a", [], [1], [[]], {}, {"a": 1}, {"a": [{}]}])
def test_no_wrong_value_raises(wrong):
    keywords = "type enum const required properties items allOf oneOf $ref $defs $anchor $id $schema pattern"
    keywords += " format multipleOf dependentRequired hints title default currency decimalLimits not"
    answers = [schema_faults(holding({keyword: wrong})) for keyword in keywords.split()]
    answers += [schema_faults({"type": "object", keyword: wrong}) for keyword in keywords.split()]
    assert any(answers)
