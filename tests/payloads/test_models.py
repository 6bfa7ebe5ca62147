from collections.abc import Callable
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any, Literal
from uuid import UUID

import jsonschema
import pytest
from pydantic import (
    UUID4,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    NaiveDatetime,
    SecretStr,
    create_model,
)
from taskinbox.engine.exact_json import dumps, loads
from taskinbox.engine.payloads import Contract, bind_model, dump_model, model_schema, schema_faults

LONG = Decimal("1.2345678901234567890123456789012345")


class Risk(Enum):
    LOW = "low"
    HIGH = "high"


class Line(BaseModel):
    model_config = ConfigDict(strict=True)
    sku: str
    parts: list[Line] = []


class Order(BaseModel):
    model_config = ConfigDict(strict=True)
    unit_price: Decimal = Field(alias="unitPrice", gt=0)
    fee: Decimal = Field(Decimal("1.50"), max_digits=4, decimal_places=2)
    rebate: Decimal | None = None
    note: str | None = Field(None, max_length=5)
    risk: Risk | None = None
    mode: Literal["air", "sea"] = "sea"
    day: date | None = Field(None, strict=True)
    at: AwareDatetime | None = None
    reference: UUID4 | None = None
    line: Line | None = None
    sizes: dict[int, tuple[int, str]] = {}
    extra: dict[str, Any] = {}


CONTRACT = Contract.of_schema(model_schema(Order))
FULL = {
    "unitPrice": LONG,
    "risk": "low",
    "day": "2030-01-01",
    "at": "2030-01-01T00:30:00+05:30",
    "reference": str(UUID(int=0, version=4)),
    "line": {"sku": "a", "parts": [{"sku": "b", "parts": []}]},
    "sizes": {"1": [2, "b"]},
    "extra": {"n": LONG, "m": 2**70},
}


def test_a_model_gives_a_sound_schema_and_a_form_by_wire_name():
    assert schema_faults(model_schema(Order)) == []
    assert [(each.key, each.label, each.format) for each in CONTRACT.form().fields[:7]] == [
        ("unitPrice", "Unit price", "DECIMAL"),
        ("fee", "Fee", "DECIMAL"),
        ("rebate", "Rebate", "DECIMAL"),
        ("note", "Note", "SHORT_TEXT"),
        ("risk", "Risk", "SINGLE_SELECT"),
        ("mode", "Mode", "SINGLE_SELECT"),
        ("day", "Day", "DATE"),
    ]


def test_an_optional_field_is_not_a_type_picker():
    served = CONTRACT.form().schema["properties"]
    assert [name for name, member in served.items() if "anyOf" in member] == []


def test_the_schema_accepts_what_the_model_writes():
    order = bind_model(Order, FULL | {"rebate": "1E+3"})
    for written in (dump_model(order), loads(order.model_dump_json(by_alias=True))):
        assert CONTRACT.check(written) == []
    form = CONTRACT.form()
    jsonschema.Draft7Validator(form.schema).validate(form.values | {"unitPrice": "19.99"})


def test_data_survives_a_strict_model_exactly():
    order = bind_model(Order, loads(dumps(FULL)))
    assert (order.unit_price, order.risk, order.day) == (LONG, Risk.LOW, date(2030, 1, 1))
    assert dump_model(order).items() >= FULL.items()
    assert bind_model(Order, dump_model(order)) == order


@pytest.mark.parametrize(
    ("change", "path", "keyword"),
    [
        ({"unitPrice": "-1"}, "/unitPrice", "exclusiveMinimum"),
        ({"unitPrice": 0}, "/unitPrice", "exclusiveMinimum"),
        ({"unitPrice": "NaN"}, "/unitPrice", "pattern"),
        ({"fee": "1.005"}, "/fee", "decimalPlaces"),
        ({"fee": 100}, "/fee", "wholeDigits"),
        ({"note": "too long"}, "/note", "maxLength"),
        ({"risk": "LOW"}, "/risk", "enum"),
        ({"at": "2030-01-01T00:00:00"}, "/at", "format"),
        ({"line": {"sku": "a", "parts": [{}]}}, "/line/parts/0/sku", "required"),
        ({"sizes": {"one": [1, "a"]}}, "/sizes", "propertyNames"),
    ],
)
def test_the_schema_refuses_what_the_model_would(change, path, keyword):
    payload = {"unitPrice": 1} | change
    assert [(each.path, each.type) for each in CONTRACT.check(payload)] == [(path, keyword)]
    with pytest.raises(ValueError, match="does not fit Order") as refusal:
        bind_model(Order, payload)
    assert refusal.value.__context__ is None


def test_only_open_models_take_undeclared_keys():
    assert CONTRACT.check({"unitPrice": 1, "unit_price": 1})[0].type == "additionalProperties"
    for model in (dict, dict[str, Any], create_model("Open", __config__=ConfigDict(extra="allow"))):
        assert Contract.of_schema(model_schema(model)).check({"a": 1}) == []
        assert dump_model(bind_model(model, {"a": LONG})) == {"a": LONG}


def test_a_bound_value_shares_nothing_and_keeps_its_secrets():
    state = {"items": [1]}
    bind_model(dict, state)["items"].append(2)
    assert state == {"items": [1]}
    model = create_model("Login", key=SecretStr)
    assert schema_faults(model_schema(model)) == []
    assert dump_model(bind_model(model, {"key": "k"})) == {"key": "k"}


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (int, "not a pydantic model"),
        (create_model("Hook", run=Callable), "Hook can't be described"),
        (create_model("Early", other="Missing"), "not fully defined"),
        (create_model("Local", at=NaiveDatetime), "without an offset"),
        (create_model("Split", a=(int, Field(serialization_alias="b"))), "different names"),
    ],
)
def test_what_cannot_be_described_says_why(model, cause):
    with pytest.raises(ValueError, match=cause):
        model_schema(model)
