from decimal import Decimal

import pytest
from taskinbox.engine.exact_json import InexactData
from taskinbox.engine.payloads import Contract, inexact_violation, schema_faults


def contract(schema):
    document = {"type": "object", "properties": {"x": schema}}
    assert schema_faults(document) == []
    return Contract.of_schema(document)


def faults(schema, value):
    return [(each.path, each.type) for each in contract(schema).check({"x": value})]


def test_what_each_kind_of_contract_takes():
    def answers(contract):
        return [[each.type for each in contract.check(payload, {})] for payload in (None, {}, [])]

    assert answers(Contract.none()) == [[], ["payload"], ["payload"]]
    assert answers(Contract.anything()) == [[], [], ["type"]]
    assert answers(contract({})) == [["payload"], [], ["type"]]


def test_a_schema_payload_never_merges():
    assert contract({}).merge({"a": 1}, {"x": 2}) == {"a": 1}


NAMED = {"type": "object", "required": ["a"]}


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ({"required": ["a", "b/~"]}, {}, [("/x/a", "required"), ("/x/b~1~0", "required")]),
        ({"items": {"type": "string"}}, [1, "a", 2], [("/x/0", "type"), ("/x/2", "type")]),
        ({"additionalProperties": False}, {"a": 1, "b": 2}, [("/x", "additionalProperties")]),
        ({"additionalProperties": NAMED}, {"key": {}}, [("/x", "required")]),
        ({"patternProperties": {"^k": {"items": False}}}, {"key": [1]}, [("/x", "items")]),
        ({"propertyNames": {"maxLength": 1}}, {"key": 1}, [("/x", "propertyNames")]),
        ({"unevaluatedProperties": False}, {"key": 1}, [("/x", "unevaluatedProperties")]),
        ({"anyOf": [NAMED, {"required": ["b"]}]}, {}, [("/x", "anyOf")]),
        ({"anyOf": [NAMED, {"type": "null"}]}, {}, [("/x/a", "required")]),
        ({"oneOf": [{}, {}]}, 1, [("/x", "oneOf")]),
        ({"if": {"required": ["b"]}, "then": NAMED}, {"b": 1}, [("/x/a", "required")]),
        ({"dependentRequired": {"a": ["b"]}}, {"a": 1}, [("/x/b", "dependentRequired")]),
        ({"contains": {"const": 1}, "maxContains": 1}, [1, 1], [("/x", "maxContains")]),
        ({"minLength": 3, "pattern": "^a"}, "b", [("/x", "minLength")]),
        ({"format": "date"}, "2030-02-30", [("/x", "format")]),
        ({"format": "date-time"}, "2030-01-01T10:00:00", [("/x", "format")]),
        ({"pattern": "^a$"}, "a\n", [("/x", "pattern")]),
        ({"pattern": "^(?=.*[0-9])[a-z0-9]+$"}, "abc", [("/x", "pattern")]),
        ({"pattern": "^(a+)+$"}, "a" * 4000 + "b", [("/x", "pattern")]),
        ({"multipleOf": 0.01}, 19.99, []),
        ({"maximum": 1}, Decimal("1.00000000000000000001"), [("/x", "maximum")]),
        ({"maximum": 2**64}, 2**64 + 1, [("/x", "maximum")]),
    ],
    ids=lambda each: str(each)[:30],
)
def test_where_a_violation_points(schema, value, expected):
    assert faults(schema, value) == expected


def test_a_violation_gives_its_limit_and_the_authors_message():
    (short,) = contract({"maxLength": 1}).check({"x": "ab"})
    assert (short.message, short.args) == ("Must have at most 1 character.", {"limit": 1})
    (wrong,) = contract({"pattern": "^a", "patternMessage": "Start with a."}).check({"x": "b"})
    assert wrong.message == "Start with a."
    size = inexact_violation(InexactData("size", 10))
    assert (size.path, size.type, size.args) == ("", "size", {"limit": 10})


@pytest.mark.parametrize(
    ("schema", "holding"),
    [
        ({"pattern": "."}, str),
        ({"not": {"pattern": "^b"}}, str),
        ({"if": {"pattern": "."}, "then": True}, str),
        ({"patternProperties": {".": True}}, lambda text: {text: 1}),
        ({"propertyNames": {"pattern": "."}}, lambda text: {text: 1}),
    ],
)
def test_no_pattern_reads_a_long_text(schema, holding):
    assert faults(schema, holding("😀" * 2048)) == []
    (found,) = contract(schema).check({"x": holding("😀" * 2048 + "a")})
    assert (found.path, found.type, found.args) == ("", "patternInputLength", {"limit": 4096})


def test_patterns_read_a_limited_total():
    twice = {"items": {"allOf": [{"pattern": "a"}, {"pattern": "^a"}]}}
    assert faults(twice, ["a" * 4096] * 32) == []
    assert faults(twice, ["a" * 4096] * 32 + ["a"]) == [("", "patternInputTotalLength")]
    assert faults({"type": "string"}, "a" * 200_000) == []


def test_too_much_work_is_refused_before_it_starts():
    many = {"items": {"allOf": [{"minimum": -n} for n in range(500)]}}
    assert faults(many, [1] * 100) == []
    assert faults(many, [1] * 100_000) == [("", "validationCost")]
    assert faults({"uniqueItems": True}, [10**30 + n for n in range(5000)]) == [("", "validationCost")]


def test_a_large_payload_gets_a_bounded_list_that_finds_a_lone_fault():
    texts = {"items": {"type": "string"}}
    assert 1 < len(faults(texts, [1] * 100_000)) <= 1000
    assert faults(texts, ["a"] * 10_000 + [1]) == [("/x/10000", "type")]
