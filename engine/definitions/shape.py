"""Holds a document against its declared shape, and words what pydantic finds for the document's author."""

from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..exact_json import Json, JsonObject
from ..payloads import FieldFormat
from .document import STEPS, Document
from .faults import Faults, Path, unknown

_MUST_BE = {
    "string_type": "must be text. Put it in quotes",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "int_type": "must be a whole number, without quotes",
    "list_type": "must be a list",
    "tuple_type": "must be a list",
    "dict_type": "must be a mapping",
    "model_type": "must be a mapping",
    "model_attributes_type": "must be a mapping",
    "too_short": "cannot be empty",
    "string_too_short": "cannot be blank",
    "string_pattern_mismatch": "may hold only letters, digits and _ . : -",
}


def check_shape(document: Json, faults: Faults) -> JsonObject | None:
    """The document with its keys in a fixed order and its defaults left out, if it has the right shape."""
    try:
        return Document.model_validate(document).model_dump(by_alias=True, exclude_defaults=True)
    except ValidationError as invalid:
        for error in invalid.errors(include_url=False):
            faults.add(*_explain(error))
        return None


def _explain(error: ErrorDetails) -> tuple[Path, str, str]:
    location, kind, context = error["loc"], error["type"], error.get("ctx", {})
    # Within a step, pydantic puts the step's type into the location.
    path = location[:2] + location[3:] if location[:1] == ("steps",) else location
    subject = _subject(path)
    match kind:
        case "extra_forbidden":
            return path, "unknownKey", unknown("key", str(path[-1]), _keys(location[:-1]))
        case "missing":
            return path, "required", f"{subject} is required."
        case "union_tag_not_found":
            return (*path, "type"), "required", f"`type` is required: one of {', '.join(STEPS)}."
        case "union_tag_invalid":
            return (*path, "type"), "invalid", unknown("step type", context["tag"], STEPS)
        case "enum" | "literal_error" if path[-1] == "format":
            return path, "invalid", unknown("format", str(error["input"]), list(FieldFormat))
        case "value_error":
            return path, "invalid", f"{subject} {str(context['error']).rstrip('.')}."
        case "model_type" if path[-2:-1] in (("inputs",), ("outputs",)):
            return path, "invalid", f"{subject} must be a mapping, such as {{variable: amount}}."
        case _:
            return path, "invalid", f"{subject} {_MUST_BE.get(kind) or _reworded(error['msg'])}."


def _reworded(message: str) -> str:
    _, should, rest = message.partition(" should ")
    return f"must {rest}" if should else f"is wrong: {message}"


def _subject(path: Path) -> str:
    if not path:
        return "The definition"
    if isinstance(path[-1], int):
        return f"Entry {path[-1] + 1} of {_subject(path[:-1])}"
    return f"`{path[-1]}`"


def _keys(location: Path) -> list[str]:
    model: type[BaseModel] = Document
    if location[:1] == ("steps",):
        model, location = STEPS[str(location[2])], location[3:]
    for key in location:
        if isinstance(key, str):
            fields = {field.alias or name: field for name, field in model.model_fields.items()}
            model = _model_in(fields[key].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    inner = next(filter(None, map(_model_in, get_args(annotation))), None)
    return inner or (annotation if hasattr(annotation, "model_fields") else None)
