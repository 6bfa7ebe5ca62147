"""JSON, DateTime and Duration: taken exactly or refused, with messages that never repeat the value."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, NewType

import msgspec
import strawberry
from graphql import (
    BooleanValueNode,
    FloatValueNode,
    GraphQLError,
    IntValueNode,
    ListValueNode,
    NullValueNode,
    ObjectValueNode,
    StringValueNode,
    ValueNode,
    VariableNode,
)
from strawberry.types.scalar import ScalarDefinition

from ...engine.definitions import format_duration, parse_duration
from ...engine.exact_json import Json, dumps, loads, number

if TYPE_CHECKING:
    type JSON = Any
else:
    JSON = NewType("JSON", object)
type DateTime = datetime
type Duration = timedelta

_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.(\d+))?(?:Z|[+-]\d\d:[0-5]\d)", re.A | re.I)


class ScalarError(GraphQLError):
    """Its message is safe to show, unlike those of the built-in scalars, which quote the value."""


def _json_literal(node: ValueNode, variables: Mapping[str, Any] | None = None) -> Json:
    variables = variables or {}
    match node:
        case StringValueNode() | BooleanValueNode():
            return node.value
        case NullValueNode():
            return None
        case IntValueNode() | FloatValueNode():
            try:
                return int(node.value) if isinstance(node, IntValueNode) else number(node.value)
            except ValueError:
                raise ScalarError(
                    "A number in JSON is too long or too large to keep exactly.", node
                ) from None
        case ListValueNode():
            return [_json_literal(item, variables) for item in node.values]
        case ObjectValueNode():
            return {
                member.name.value: _json_literal(member.value, variables)
                for member in node.fields
                if not isinstance(member.value, VariableNode) or member.value.name.value in variables
            }
        case VariableNode():
            # The variable may be of any type, such as DateTime.
            return loads(dumps(variables.get(node.name.value)))
        case _:
            raise ScalarError("JSON has no bare words, NaN or Infinity. Put text in quotes.", node)


def _read_time(value: object) -> datetime:
    parts = _RFC_3339.fullmatch(value) if isinstance(value, str) else None
    if parts is None:
        raise ScalarError("A DateTime is RFC 3339 text with an offset, such as 2030-01-31T09:00:00Z.")
    if (parts[1] or "")[6:].strip("0"):
        raise ScalarError("A DateTime cannot be finer than a microsecond.")
    try:
        return datetime.fromisoformat(parts[0].upper()).astimezone(UTC)
    except ValueError, OverflowError:
        raise ScalarError("A DateTime must be a real date and time, in the years 1 to 9999.") from None


def _write_time(value: datetime) -> str:
    if value.utcoffset() is None:
        raise ValueError("A DateTime needs a time zone.")
    return msgspec.to_builtins(value.astimezone(UTC))


def _read_duration(value: object) -> timedelta:
    try:
        return parse_duration(value if isinstance(value, str) else "")
    except ValueError as error:
        raise ScalarError(str(error)) from None


def _text_scalar(
    name: str, description: str, read: Callable[[object], object], write: Callable[[Any], str]
) -> ScalarDefinition:
    def read_literal(node: ValueNode, _variables: object = None) -> object:
        try:
            return read(node.value if isinstance(node, StringValueNode) else None)
        except ScalarError as error:
            raise ScalarError(error.message, node) from None

    return strawberry.scalar(
        name=name, description=description, serialize=write, parse_value=read, parse_literal=read_literal
    )


SCALARS: Mapping[object, ScalarDefinition] = {
    JSON: strawberry.scalar(
        name="JSON",
        description="Any JSON value. Numbers keep every digit.",
        parse_value=lambda value: value,
        parse_literal=_json_literal,
    ),
    DateTime: _text_scalar("DateTime", "RFC 3339 with an offset. Returned in UTC.", _read_time, _write_time),
    Duration: _text_scalar("Duration", "ISO 8601, such as PT15M.", _read_duration, format_duration),
}
