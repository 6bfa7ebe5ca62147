"""Pydantic models as payloads and state: their schemas, and the way to and from JSON."""

import sys
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, cast, get_origin

from pydantic import BaseModel, PydanticUndefinedAnnotation, PydanticUserError, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from ..exact_json import Json, JsonObject, normalize
from ..limits import Limits
from .decimals import DECIMAL_LIMITS, DECIMAL_TEXT
from .forms import label_of
from .schema_checks import FORMATS
from .schema_tree import DIALECT, SchemaTree, as_object, as_text

_LIMIT_NAMES = {
    "ge": "minimum",
    "le": "maximum",
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
    "max_digits": "maxDigits",
    "decimal_places": "decimalPlaces",
}


class ModelMisfit(ValueError):
    """The message never holds the value."""


class _WireSchema(GenerateJsonSchema):
    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        # Pydantic writes a Decimal as text, which JSON Schema's limits for numbers would let pass.
        stated = cast("Mapping[str, Any]", schema)
        limits = {word: Decimal(str(stated[name])) for name, word in _LIMIT_NAMES.items() if name in stated}
        if "maxDigits" in limits and "decimalPlaces" in limits:
            limits["wholeDigits"] = max(Decimal(0), limits["maxDigits"] - limits["decimalPlaces"])
        # Text comes first, so that a form keeps every digit that is typed.
        described = {
            "type": ["string", "number"],
            "pattern": DECIMAL_TEXT,
            "patternMessage": "Must be a number.",
        }
        return {**described, DECIMAL_LIMITS: limits} if limits else described

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        model = cast("type[BaseModel]", schema["cls"])
        described = super().model_schema(schema)
        if not schema.get("root_model"):
            _check_wire_names(model)
            described.setdefault("additionalProperties", False)
        return described

    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> JsonSchemaValue:
        return {"additionalProperties": False} | super().dataclass_schema(schema)

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> JsonSchemaValue:
        return {"additionalProperties": False} | super().typed_dict_schema(schema)

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        described = super().dict_schema(schema)
        if "patternProperties" in described:
            described.setdefault("additionalProperties", False)
        if schema.get("keys_schema", {"type": "any"})["type"] == "int":
            described["propertyNames"] = {"pattern": "^-?[0-9]+$"}
        return described

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> JsonSchemaValue:
        if schema.get("tz_constraint") == "naive":
            raise ValueError("a time without an offset can't be kept; use AwareDatetime")
        return super().datetime_schema(schema)


class _KeptSchema(_WireSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        for name, field in cast("type[BaseModel]", schema["cls"]).model_fields.items():
            if field.exclude:
                raise ValueError(f"`{name}` has `exclude=True`, so the state would lose it between steps")
        return super().model_schema(schema)


def _check_wire_names(model: type[BaseModel]) -> None:
    for name, field in model.model_fields.items():
        read = field.validation_alias or name
        read = getattr(read, "choices", [read])[0]
        if read != (field.serialization_alias or name):
            raise ValueError(f"`{name}` is read and written under different names; give it one `alias`")


def _is_dict(model: type) -> bool:
    return (get_origin(model) or model) is dict


def model_schema(model: type, *, kept: bool = False) -> JsonObject:
    """`kept` is for a model that is written as JSON and read back."""
    if _is_dict(model) and getattr(model, "__args__", (str, Any)) in ((str, Any), (str, object)):
        return {"$schema": DIALECT, "type": "object", "additionalProperties": True}
    if get_origin(model) or not (isinstance(cast("object", model), type) and issubclass(model, BaseModel)):
        raise ValueError(f"{model!r} is not a pydantic model or `dict`.")
    limits = Limits()
    try:
        generated = model.model_json_schema(schema_generator=_KeptSchema if kept else _WireSchema)
        schema = as_object(
            normalize(generated, max_bytes=limits.definition_bytes, max_depth=limits.payload_depth)
        )
    except (PydanticUserError, PydanticUndefinedAnnotation, ValueError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ValueError(f"The model {model.__name__} can't be described: {cause}.") from error
    for _, node in SchemaTree(schema).objects():
        format = as_text(node.get("format"))
        if format is not None and format.startswith("uuid"):
            node["format"] = "uuid"
        elif format not in FORMATS:
            node.pop("format", None)
        # Otherwise a field would be labelled with the name of its class.
        for name, member in as_object(node.get("properties")).items():
            as_object(member).setdefault("title", label_of(name))
    return {"$schema": DIALECT} | schema


def bind_model(model: type, value: Json) -> object:
    """Raises ValueError, which never holds the value. The result shares nothing with it."""
    copy = plain_json(value)
    if _is_dict(model):
        if not isinstance(copy, dict):
            raise ModelMisfit("The value is not an object.")
        return copy
    try:
        # Pydantic's JSON mode would round long decimals, and its strict Python mode takes no dates as text.
        return cast("type[BaseModel]", model).model_validate(copy, strict=False, by_alias=True)
    except ValidationError as error:
        found = error.errors(include_input=False, include_url=False)
    # Any other part of a location could be a key that was sent.
    fields = cast("type[BaseModel]", model).model_fields
    declared = {field.alias or name for name, field in fields.items()}
    kinds = {
        each["type"] + "".join(f" in `{name}`" for name in each["loc"][:1] if name in declared)
        for each in found
    }
    raise ModelMisfit(f"The value does not fit {model.__name__}: {', '.join(sorted(kinds))}.")


def dump_model(instance: object) -> JsonObject:
    """Raises ValueError. Decimals are written as numbers, with every digit."""
    plain = plain_json(instance)
    if not isinstance(plain, dict):
        raise ValueError("The value is not a pydantic model or a dict.")
    return plain


def plain_json(value: object, *, of_model: bool = False) -> Json:
    # The caller knows which size limit applies. This depth only stops cycles.
    return normalize(value, max_bytes=sys.maxsize, max_depth=2 * Limits().payload_depth, of_model=of_model)
