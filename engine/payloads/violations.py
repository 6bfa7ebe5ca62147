"""The words of every violation. They draw on the schema only, never on what was submitted."""

from ..exact_json import InexactData, Json, JsonObject, dumps
from ..refusals import Violation
from .schema_tree import as_text, stated_types

MAX_VIOLATIONS = 1000

UNKNOWN_DEFINITION = Violation("", "definition", "There is no such definition.")
UNKNOWN_DECISION = Violation("", "decision", "There is no such decision.")
PAYLOAD_MISSING = Violation("", "payload", "A payload is required.")
PAYLOAD_NOT_TAKEN = Violation("", "payload", "No payload is taken here: send null.")

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_FORMATS = {
    "date": "a date, as YYYY-MM-DD",
    "date-time": "a date and time with an offset, as YYYY-MM-DDThh:mm:ss+hh:mm",
    "time": "a time with an offset, as hh:mm:ss+hh:mm",
    "email": "an email address",
    "uri": "an absolute URI",
    "uuid": "a UUID",
}
_LIMITS = {
    "minimum": "Must be at least {}.",
    "maximum": "Must be at most {}.",
    "exclusiveMinimum": "Must be more than {}.",
    "exclusiveMaximum": "Must be less than {}.",
    "multipleOf": "Must be a multiple of {}.",
    "minLength": "Must have at least {} character{s}.",
    "maxLength": "Must have at most {} character{s}.",
    "minItems": "Must have at least {} item{s}.",
    "maxItems": "Must have at most {} item{s}.",
    "minContains": "Must have at least {} matching item{s}.",
    "maxContains": "Must have at most {} matching item{s}.",
    "minProperties": "Must have at least {} member{s}.",
    "maxProperties": "Must have at most {} member{s}.",
    "maxDigits": "Must have at most {} digit{s}.",
    "wholeDigits": "Must have at most {} digit{s} before the decimal point.",
    "decimalPlaces": "Must have at most {} decimal place{s}.",
    "patternInputLength": "Text that is matched against a pattern can have at most {} characters.",
    "patternInputTotalLength": "At most {} characters in all can be matched against patterns.",
    "validationCost": "The payload is too much work to check against its schema.",
}
_PLAIN = {
    "required": "A value is required.",
    "dependentRequired": "A value is required, because of another that was given.",
    "additionalProperties": "Has a member that is not declared.",
    "unevaluatedProperties": "Has a member that is not declared.",
    "propertyNames": "Has a member whose name is not allowed.",
    "items": "Has more items than are declared.",
    "unevaluatedItems": "Has more items than are declared.",
    "uniqueItems": "Must not hold the same item twice.",
    "contains": "Must have a matching item.",
    "anyOf": "Must fit one of the alternatives.",
    "oneOf": "Must fit exactly one of the alternatives.",
    "precision": "Has more digits than can be kept exactly.",
    "schema": "The payload does not fit its schema, and is too large to say where.",
}


def inexact_violation(error: InexactData) -> Violation:
    return Violation("", error.kind, str(error), {} if error.limit is None else {"limit": error.limit})


def violation(path: str, keyword: str, schema: JsonObject | None = None) -> Violation:
    """`schema` is the subschema that holds the failing keyword."""
    schema = schema or {}
    stated = schema.get(keyword)
    args: JsonObject = {}
    if keyword in _LIMITS:
        message = _LIMITS[keyword].format(dumps(stated), s="" if stated == 1 else "s")
        args = {"limit": stated}
    elif keyword == "type":
        types = stated_types(schema)
        message = f"Must be {' or '.join(_TYPES[name] for name in types)}."
        args = {"types": list[Json](types)}
    elif keyword == "format":
        message = f"Must be {_FORMATS.get(str(stated), f'in the format {stated}')}."
        args = {"format": stated}
    elif keyword == "pattern":
        message = as_text(schema.get("patternMessage")) or "Is not in the expected form."
        args = {"pattern": stated}
    elif keyword == "enum":
        message, args = "Must be one of the options.", {"options": stated}
    elif keyword == "const":
        message, args = "Must have the one value that is allowed.", {"expected": stated}
    else:
        message = _PLAIN.get(keyword, "Is not allowed here.")
    return Violation(path, keyword, message, args)


def over_limit(keyword: str, limit: int) -> Violation:
    return violation("", keyword, {keyword: limit})
