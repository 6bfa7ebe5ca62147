import jsonschema
import pytest
from taskinbox.engine.payloads import Catalog, Contract, Use, Variable, data_fields

CATALOG = Catalog(
    [
        Variable(key="amount", label="Total", format="MONEY", currency="EUR", default="5"),
        Variable(key="note", format="LONG_TEXT", hints={"placeholder": "Why?", "rows": 3}),
        Variable(key="costCentre", format="SINGLE_SELECT", options=[{"value": "r", "label": "Research"}]),
    ]
)


def form_of(schema, **root):
    return Contract.of_schema({"type": "object", "properties": {"x": schema}, **root}).form()


def outline(fields):
    return [(each.key, each.format, *outline(each.fields)) for each in fields]


def test_no_payload_has_no_fields():
    form = Contract.none().form({"a": 1})
    assert (list(form.fields), form.schema, form.values) == ([], None, {})


@pytest.mark.parametrize(
    ("schema", "format"),
    [
        ({"type": "string"}, "SHORT_TEXT"),
        ({"type": "string", "maxLength": 2000}, "LONG_TEXT"),
        ({"type": "string", "hints": {"multiline": True}}, "LONG_TEXT"),
        ({"type": ["integer", "null"]}, "INTEGER"),
        ({"allOf": [{"type": "number"}, {"type": "integer"}]}, "INTEGER"),
        ({"anyOf": [{"type": "number"}, {"type": "null"}]}, "DECIMAL"),
        ({"type": "number", "currency": "EUR"}, "MONEY"),
        ({"type": "boolean"}, "BOOLEAN"),
        ({"type": "string", "format": "date"}, "DATE"),
        ({"type": "string", "format": "date-time"}, "DATETIME"),
        ({"enum": ["a", None]}, "SINGLE_SELECT"),
        ({"type": "array", "items": {"enum": [1]}, "uniqueItems": True}, "MULTI_SELECT"),
        ({"type": "array", "items": {"type": "string"}}, "LIST"),
        ({"properties": {"a": {}}}, "GROUP"),
        ({"type": "object"}, "JSON"),
        ({"anyOf": [{"type": "string"}, {"type": "integer"}]}, "JSON"),
        (True, "JSON"),
    ],
)
def test_the_format_of_a_field(schema, format):
    assert form_of(schema).fields[0].format == format


def test_options_have_labels_through_references():
    risk = {"title": "Risk", "oneOf": [{"const": 1, "title": "Low"}, {"const": 2}]}
    form = form_of({"$ref": "#/$defs/risk", "default": 2}, **{"$defs": {"risk": risk}})
    (field,) = form.fields
    assert (field.label, field.value, form.values) == ("Risk", 2, {"x": 2})
    assert [(each.value, each.label) for each in field.options] == [(1, "Low"), (2, "2")]


def test_fields_come_in_the_order_written_each_once():
    contract = Contract.of_schema(
        {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "allOf": [{"$ref": "#/$defs/first"}, {"required": ["z"]}],
            "properties": {"2": {}, "z": {"title": "Last"}, "1": {}},
            "$defs": {"first": {"type": "object", "properties": {"z": {}, "dueDate": {}}}},
        }
    )
    form = contract.form()
    assert contract.schema.property_order == ["z", "dueDate", "2", "1"] == form.ui_schema["ui:order"][:-1]
    assert [(each.label, each.required) for each in form.fields[:2]] == [("Last", True), ("Due date", False)]
    assert "$schema" not in form.schema
    assert contract.form({"z": 1}) is form
    assert not contract.fills_from_state


def test_recursion_ends_in_json_below_three_levels():
    assert outline(form_of({"$ref": "#"}).fields) == [
        ("x", "GROUP", ("x", "GROUP", ("x", "GROUP", ("x", "JSON"))))
    ]


def test_the_forms_schema_says_the_same_in_draft_7():
    pair = {
        "anyOf": [{"type": "array", "prefixItems": [{"type": "string"}], "items": False}, {"type": "null"}]
    }
    inner = {"$ref": "#/properties/x/anyOf/0/prefixItems/0"}
    document = {"type": "object", "properties": {"x": pair, "y": inner}, "dependentRequired": {"y": ["x"]}}
    contract = Contract.of_schema(document)
    served = jsonschema.Draft7Validator(contract.form().schema)
    payloads = [
        {"x": None},
        {"x": ["a"], "y": "b"},
        {"x": [1]},
        {"x": ["a", "b"]},
        {"y": "b"},
        {"x": [], "y": 1},
    ]
    expected = [True, True, False, False, False, False]
    assert (
        [served.is_valid(each) for each in payloads]
        == [not contract.check(each) for each in payloads]
        == expected
    )


def test_inputs_are_filled_from_the_state_and_can_be_emptied():
    contract = Contract.of_inputs(
        CATALOG, [Use("note", False), Use("amount", True), Use("costCentre", False)]
    )
    assert contract.fills_from_state
    assert contract.form() is contract.form({"secret": 1})
    assert contract.form().values == {"amount": 5}
    form = contract.form({"amount": 19.99, "note": "Hi", "costCentre": "r", "secret": 1})
    assert form.values == {"note": "Hi", "amount": 19.99, "costCentre": "r"}
    assert [each.label for each in form.fields] == ["Note", "Total", "Cost centre"]
    assert form.fields[0].hints == {"placeholder": "Why?", "rows": 3}
    assert form.ui_schema["note"] == {
        "ui:widget": "textarea",
        "ui:placeholder": "Why?",
        "ui:emptyValue": None,
    }
    for values in (form.values, {"amount": 1, "note": None, "costCentre": None}):
        jsonschema.Draft7Validator(form.schema).validate(values)


def test_data_is_labelled_by_its_variable_or_by_its_look():
    data = {"sum": 3, "costCentre": "r", "amount": "none yet", "on": "2030-01-01"}
    data |= {"part": "2030-02-31", "lines": [{"n": 1}, {"n": 1.5, "ok": True}]}
    fields = data_fields(data, CATALOG, {"sum": "amount"})
    assert outline(fields) == [
        ("sum", "MONEY"),
        ("costCentre", "SINGLE_SELECT"),
        ("amount", "SHORT_TEXT"),
        ("on", "DATE"),
        ("part", "SHORT_TEXT"),
        ("lines", "LIST", ("item", "GROUP", ("n", "DECIMAL"), ("ok", "BOOLEAN"))),
    ]
    assert (fields[0].label, fields[0].currency) == ("Total", "EUR")
    assert [each.value for each in fields] == list(data.values())


def test_options_are_served_as_an_enum_so_that_none_is_chosen_unasked():
    by_schema = form_of({"oneOf": [{"const": "r", "title": "Research"}, {"const": "s"}]})
    assert by_schema.schema["properties"]["x"] == {"type": "string", "enum": ["r", "s"]}
    assert by_schema.ui_schema["x"]["ui:enumNames"].items() >= {"r": "Research", "s": "s"}.items()
    by_inputs = Contract.of_inputs(CATALOG, [Use("costCentre", True)]).form()
    assert by_inputs.schema["properties"]["costCentre"]["enum"] == ["r"]
    assert by_inputs.ui_schema["costCentre"]["ui:enumNames"]["r"] == "Research"


def test_a_member_of_any_type_has_its_types_spelt_out():
    served = form_of({"title": "Anything"}).schema
    assert len(served["properties"]["x"]["anyOf"]) == 7
    jsonschema.Draft7Validator(served).validate({"x": [1, ["a", None, {"b": True}]]})
