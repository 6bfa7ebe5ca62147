from decimal import Decimal

import jsonschema
import pytest
from pydantic import ValidationError
from taskinbox.engine.payloads import Catalog, Contract, Use, Variable, schema_faults, variable_faults

CATALOG = Catalog(
    [
        Variable.model_validate(entry)
        for entry in [
            {"key": "amount", "format": "MONEY", "currency": "EUR", "minimum": 0},
            {"key": "count", "format": "INTEGER"},
            {"key": "code", "format": "SHORT_TEXT", "pattern": "a|b[0-9]", "patternMessage": "Like b1."},
            {"key": "note", "format": "LONG_TEXT"},
            {"key": "urgent", "format": "BOOLEAN"},
            {"key": "day", "format": "DATE"},
            {"key": "moment", "format": "DATETIME"},
            {"key": "centre", "format": "SINGLE_SELECT", "options": ["sales", {"value": 1, "label": "One"}]},
            {"key": "tags", "format": "MULTI_SELECT", "options": ["a", "b"]},
            {"key": "receipt", "format": "FILE"},
            {"key": "extra", "format": "JSON"},
        ]
    ]
)
EVERYTHING = Contract.of_inputs(CATALOG, [Use(key, False) for key in CATALOG.keys])


def faults(contract, payload, state=None):
    return [(each.path, each.type) for each in contract.check(payload, state)]


@pytest.mark.parametrize(
    ("key", "sent", "stored"),
    [
        ("amount", 19.99, 19.99),
        ("amount", " 20.50 ", 20.5),
        ("count", "-7", -7),
        ("count", 3.0, 3),
        ("code", "b1", "b1"),
        ("note", "007", "007"),
        ("urgent", False, False),
        ("day", "2032-02-29", "2032-02-29"),
        ("moment", "2030-03-31T00:00:00+14:00", "2030-03-31T00:00:00+14:00"),
        ("centre", 1, 1),
        ("tags", ["b", "a"], ["b", "a"]),
        ("receipt", {"uri": "s3://files/1", "size": 3}, {"uri": "s3://files/1", "size": 3}),
        ("extra", {"n": 2**70}, {"n": 2**70}),
    ],
)
def test_good_values_are_stored(key, sent, stored):
    assert faults(EVERYTHING, {key: sent}, {}) == []
    state = EVERYTHING.merge({}, {key: sent})
    assert repr(state) == repr({key: stored})
    assert EVERYTHING.coerce({key: sent}) == state
    assert not CATALOG.misfits(state, CATALOG.keys)
    jsonschema.validate({key: sent}, EVERYTHING.schema.document)
    jsonschema.validate(state, CATALOG.state_schema())


@pytest.mark.parametrize(
    ("key", "sent", "keyword"),
    [
        *[("amount", text, "type") for text in ("1,000", "NaN", "1_0", "٣", True)],
        *[("amount", each, "precision") for each in ("0.12345678901234567890", Decimal("0.1" + "1" * 20))],
        ("amount", "-1", "minimum"),
        ("count", 2**53, "precision"),
        ("count", "1.5", "type"),
        *[("code", text, "pattern") for text in ("ab1", "b12", "b1\n")],
        ("urgent", "true", "type"),
        ("day", "2030-01-01T00:00:00Z", "format"),
        ("moment", "2030-01-01T00:00:00", "format"),
        ("centre", True, "enum"),
        ("tags", ["a", "a"], "uniqueItems"),
        ("tags", ["c", "d"], "enum"),
        ("receipt", {"size": -1}, "required"),
        ("receipt", {"uri": "JavaScript:void(0)"}, "not"),
    ],
)
def test_a_bad_value_gives_one_violation(key, sent, keyword):
    ((path, found),) = faults(EVERYTHING, {key: sent}, {})
    assert (path.split("/")[1], found) == (key, keyword)
    assert CATALOG.misfits(CATALOG.coerce({key: sent}), [key])


def test_the_authors_message_and_the_pattern_limit_apply():
    assert EVERYTHING.check({"code": "c"})[0].message == "Like b1."
    assert faults(EVERYTHING, {"code": "a" * 4097}) == [("", "patternInputLength")]


def test_inputs_are_checked_against_the_merged_state():
    contract = Contract.of_inputs(CATALOG, [Use("note", True), Use("tags", True), Use("count", False)])
    state = {"note": "Earlier", "tags": ["a"], "count": 1}
    both = [("/note", "required"), ("/tags", "required")]
    assert faults(contract, None, state) == []
    assert faults(contract, None) == []
    assert faults(contract, None, {}) == both
    assert faults(contract, {"note": " \n", "tags": []}, state) == both
    assert faults(contract, {"note": None, "count": "x", "amount": 1}, state) == [
        ("/note", "required"),
        ("/count", "type"),
        ("", "additionalProperties"),
    ]
    for erasing in (None, ""):
        assert contract.merge(state, {"count": erasing, "amount": 1}) == {"note": "Earlier", "tags": ["a"]}
    assert state["count"] == 1


def test_outputs_are_asked_of_the_state_and_cannot_be_sent():
    outputs = [Use("amount", True), Use("urgent", True)]
    shared = {"outputs": outputs, "assigned": {"urgent"}}
    by_inputs = Contract.of_inputs(CATALOG, [Use("note", False)], **shared)
    by_schema = Contract.of_schema({"type": "object"}, catalog=CATALOG, **shared)
    for contract, payload in (
        (by_inputs, {}),
        (by_schema, {}),
        (Contract.none(catalog=CATALOG, **shared), None),
    ):
        assert faults(contract, payload, {}) == [("/amount", "required")]
        assert faults(contract, payload, {"amount": 0}) == faults(contract, payload) == []
        assert contract.output_violations({"amount": 0})
        assert not contract.output_violations({"amount": 0, "urgent": False})
    assert faults(by_inputs, {"amount": 1}, {}) == [("/amount", "required"), ("", "additionalProperties")]


def test_generated_schemas_are_sound():
    assert schema_faults(EVERYTHING.schema.document) == schema_faults(CATALOG.state_schema()) == []
    assert list(EVERYTHING.schema.property_order) == list(CATALOG.keys)


@pytest.mark.parametrize(
    ("entry", "path"),
    [
        ({"format": "MONEY"}, ()),
        ({"format": "MONEY", "currency": "euro"}, ("currency",)),
        ({"format": "SINGLE_SELECT"}, ()),
        ({"format": "SINGLE_SELECT", "options": ["a", "a"]}, ("options", 1)),
        ({"format": "GROUP"}, ("format",)),
        ({"format": "DATE", "maxLength": 3}, ("maxLength",)),
        ({"format": "INTEGER", "minimum": 2, "maximum": 1}, ("minimum",)),
        ({"format": "SHORT_TEXT", "pattern": "a)|(b"}, ("pattern",)),
        ({"format": "INTEGER", "default": "many"}, ("default",)),
    ],
)
def test_faults_of_a_variable(entry, path):
    assert [fault.path for fault in variable_faults(Variable(key="a", **entry))] == [path]


def test_a_variable_has_no_unknown_keys():
    with pytest.raises(ValidationError, match="colour"):
        Variable.model_validate({"key": "a", "format": "DATE", "colour": "red"})
