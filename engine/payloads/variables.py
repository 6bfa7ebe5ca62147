"""One variable of a catalog: how it is declared, and the schema that its format stands for."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, StrictInt, StrictStr
from pydantic.alias_generators import to_camel

from ..exact_json import Json, JsonObject
from .descriptors import FieldFormat, FieldOption
from .forms import label_of
from .schema_tree import as_list, stated_types
from .shapes import option

TEXTS = frozenset({FieldFormat.SHORT_TEXT, FieldFormat.LONG_TEXT})
NUMBERS = frozenset({FieldFormat.INTEGER, FieldFormat.DECIMAL, FieldFormat.MONEY})
SELECTS = frozenset({FieldFormat.SINGLE_SELECT, FieldFormat.MULTI_SELECT})

_AS_IN_DOCUMENTS = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel, validate_by_name=True)
_Count = Annotated[StrictInt, Field(ge=0, lt=2**31)]


def _double(value: object) -> object:
    if type(value) not in (int, float):
        raise ValueError("must be a number that a double can hold, without quotes or separators")
    return value


def _option_value(value: object) -> object:
    if not isinstance(value, str | int):
        raise ValueError("must be text, a whole number, true or false. Put anything else in quotes")
    return value


_Bound = Annotated[StrictInt | float, Field(allow_inf_nan=False), BeforeValidator(_double)]

# These schemes hold a script or the content itself, and a front end would put them in a link.
_NO_REFERENCE = "^(([jJ][aA][vV][aA]|[vV][bB])[sS][cC][rR][iI][pP][tT]|[dD][aA][tT][aA]):"
_FILE: JsonObject = {
    "type": "object",
    "required": ["uri"],
    "additionalProperties": False,
    "properties": {
        "uri": {"type": "string", "format": "uri", "title": "URI", "not": {"pattern": _NO_REFERENCE}},
        "mimeType": {"type": "string", "title": "Media type", "maxLength": 255},
        "name": {"type": "string", "title": "Name", "maxLength": 255},
        "size": {"type": "integer", "title": "Size in bytes", "minimum": 0},
    },
}
_SCHEMAS: dict[FieldFormat, JsonObject] = {
    FieldFormat.SHORT_TEXT: {"type": "string"},
    FieldFormat.LONG_TEXT: {"type": "string"},
    FieldFormat.INTEGER: {"type": "integer"},
    FieldFormat.DECIMAL: {"type": "number"},
    FieldFormat.MONEY: {"type": "number"},
    FieldFormat.BOOLEAN: {"type": "boolean"},
    FieldFormat.DATE: {"type": "string", "format": "date"},
    FieldFormat.DATETIME: {"type": "string", "format": "date-time"},
    FieldFormat.MULTI_SELECT: {"type": "array", "uniqueItems": True},
    FieldFormat.FILE: _FILE,
}


def or_null(schema: JsonObject) -> JsonObject:
    widened = dict(schema)
    if "enum" in schema:
        widened["enum"] = [*as_list(schema["enum"]), None]
    if "type" in schema:
        widened["type"] = [*stated_types(schema), "null"]
    return widened


class VariableOption(BaseModel):
    model_config = _AS_IN_DOCUMENTS

    value: Annotated[StrictStr | StrictInt | StrictBool, BeforeValidator(_option_value)]
    label: str | None = None


def _spelled_out(entry: object) -> object:
    return entry if type(entry) in (dict, VariableOption) else {"value": entry}


class Variable(BaseModel):
    model_config = _AS_IN_DOCUMENTS

    key: Annotated[str, Field(min_length=1, max_length=255)]
    label: str | None = None
    description: str | None = None
    format: FieldFormat
    options: list[
        Annotated[
            VariableOption, BeforeValidator(_spelled_out, json_schema_input_type=VariableOption | str | int)
        ]
    ] = []
    currency: str | None = None
    pattern: str | None = None
    pattern_message: str | None = None
    min_length: _Count | None = None
    max_length: _Count | None = None
    minimum: _Bound | None = None
    maximum: _Bound | None = None
    min_items: _Count | None = None
    max_items: _Count | None = None
    hints: dict[str, Any] = {}
    default: Any = None

    @property
    def title(self) -> str:
        return self.label or label_of(self.key)

    def field_options(self) -> list[FieldOption]:
        return [option(each.value, each.label) for each in self.options]

    def whole_pattern(self) -> str | None:
        return None if self.pattern is None else f"^(?:{self.pattern})$"

    def value_schema(self) -> JsonObject:
        """What the variable holds in the state, where it is set."""
        schema = dict(_SCHEMAS.get(self.format, {}))
        choice: JsonObject = {"enum": [each.value for each in self.options]}
        if self.format is FieldFormat.SINGLE_SELECT:
            schema |= choice
        elif self.format is FieldFormat.MULTI_SELECT:
            schema["items"] = choice
        stated: dict[str, Json] = {
            "title": self.title,
            "description": self.description,
            "currency": self.currency,
            "pattern": self.whole_pattern(),
            "patternMessage": self.pattern_message,
            "minLength": self.min_length,
            "maxLength": self.max_length,
            "minimum": self.minimum,
            "maximum": self.maximum,
            "minItems": self.min_items,
            "maxItems": self.max_items,
        }
        return schema | {keyword: value for keyword, value in stated.items() if value is not None}
