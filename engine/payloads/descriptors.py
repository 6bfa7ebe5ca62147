"""What a front end is told about a payload."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..exact_json import Json, JsonObject


class FieldFormat(StrEnum):
    SHORT_TEXT = "SHORT_TEXT"
    LONG_TEXT = "LONG_TEXT"
    INTEGER = "INTEGER"
    DECIMAL = "DECIMAL"
    MONEY = "MONEY"
    BOOLEAN = "BOOLEAN"
    DATE = "DATE"
    DATETIME = "DATETIME"
    SINGLE_SELECT = "SINGLE_SELECT"
    MULTI_SELECT = "MULTI_SELECT"
    FILE = "FILE"
    GROUP = "GROUP"
    LIST = "LIST"
    JSON = "JSON"


@dataclass(frozen=True, slots=True)
class FieldOption:
    value: Json
    label: str


@dataclass(frozen=True, slots=True)
class FormField:
    key: str
    label: str
    description: str | None
    format: FieldFormat
    required: bool
    options: Sequence[FieldOption]
    currency: str | None
    pattern: str | None
    pattern_message: str | None
    hints: JsonObject
    value: Json
    fields: Sequence[FormField]


@dataclass(frozen=True, slots=True)
class FormBody:
    """A form without the names of its definition and step."""

    fields: Sequence[FormField]
    schema: JsonObject | None
    ui_schema: JsonObject
    values: JsonObject


@dataclass(frozen=True, slots=True)
class PayloadSchema:
    document: JsonObject
    property_order: Sequence[str]
