"""What CEL's operators and functions do to JSON values, and what they cost.

JSON has one kind of number, so these do too: 20 and 20.00 are alike, and arithmetic is decimal.
"""

import math
import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Context, Decimal
from typing import Any, cast

from ...exact_json import Json, dumps
from ..durations import format_duration, parse_duration

MOST_WORK = 100_000
MOST_OUTPUT = 2 * 1024 * 1024
MOST_DEPTH = 128
_CHARACTERS_A_UNIT = 64
_DECIMALS = Context(prec=40)
_NUMBERS = (int, float, Decimal)
_SCALARS = frozenset({*_NUMBERS, bool, type(None)})
_NUMERAL = re.compile(r"[+-]?[0-9]{1,400}(\.[0-9]{1,400})?([eE][+-]?[0-9]{1,3})?")
_SPAN = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,9})?)(h|ms|m|s|us)")
_SPAN_UNITS = {"h": "hours", "m": "minutes", "s": "seconds", "ms": "milliseconds", "us": "microseconds"}

ERRORS = (TypeError, ValueError, LookupError, ArithmeticError)


class TooCostly(Exception):
    """Not among ERRORS, which `||` and `&&` can absorb."""


class Budget:
    __slots__ = ("_output", "_work")

    def __init__(self) -> None:
        self._work, self._output = MOST_WORK, MOST_OUTPUT

    def spend(self, work: int) -> None:
        self._work -= work
        if self._work < 0:
            raise TooCostly

    def read(self, value: object) -> str:
        text = expect(str, value)
        self.spend(len(text) // _CHARACTERS_A_UNIT)
        return text

    def export(self, value: Any, depth: int = 0) -> Json:
        """A copy as JSON. It is paid for by size, since a result can hold one large value many times over."""
        self._output -= len(value) if type(value) is str else 1
        if self._output < 0 or depth > MOST_DEPTH:
            raise TooCostly
        match value:
            case dict():
                members = cast("dict[str, Any]", value)
                self._output -= sum(map(len, members)) + 2 * len(members)
                return {
                    k: v if type(v) in _SCALARS else self.export(v, depth + 1) for k, v in members.items()
                }
            case list():
                listed = cast("list[Any]", value)
                self._output -= 2 * len(listed)
                return [v if type(v) in _SCALARS else self.export(v, depth + 1) for v in listed]
            case datetime():
                return value.isoformat().replace("+00:00", "Z")
            case timedelta():
                return format_duration(value)
            case _:
                return value


def expect[T](kind: type[T], value: object) -> T:
    if type(value) is not kind:
        raise TypeError
    return cast("T", value)


def as_text(value: Json) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and abs(value) < 1e21:
        return format(Decimal(repr(value + 0.0)).normalize(_DECIMALS), "f")
    return value if isinstance(value, str) else dumps(value)


def timestamp(value: object) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(expect(str, value).upper())
    if moment.utcoffset() is None:
        raise ValueError
    return moment.astimezone(UTC)


def _duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = expect(str, value)
    if text.startswith("-"):
        return -_duration(text[1:].replace("-", "?"))
    if text.startswith("P"):
        return parse_duration(text)
    if not 0 < len(text) < 100 or _SPAN.sub("", text):
        raise ValueError
    spans = (timedelta(**{_SPAN_UNITS[unit]: float(amount)}) for amount, unit in _SPAN.findall(text))
    return sum(spans, timedelta(0))


def decimal(value: Any) -> Decimal:
    """The number as it is written, if a double holds it."""
    if type(value) not in _NUMBERS:
        raise TypeError
    written = Decimal(repr(float(value)))
    if type(value) is not float and written != value:
        raise ArithmeticError
    return written


def _result(exact: Decimal) -> int | float:
    double = float(exact)
    if not math.isfinite(double) or (exact and not double):
        raise ArithmeticError
    if not double.is_integer():
        return double
    whole = Decimal(repr(double))
    if abs(double) >= 2**53 and whole != exact:
        raise ArithmeticError
    return int(whole) if abs(double) < 1e21 else double


def _arithmetic(operation: Callable[[Decimal, Decimal], Decimal]) -> Callable[[Budget, Any, Any], Any]:
    def calculate(budget: Budget, left: Any, right: Any) -> Any:
        budget.spend(10)
        return _result(operation(decimal(left), decimal(right)))

    return calculate


_sum, _difference = _arithmetic(_DECIMALS.add), _arithmetic(_DECIMALS.subtract)


def _add(budget: Budget, left: Any, right: Any) -> Any:
    if type(left) is str:
        return budget.read(left) + budget.read(right)
    if isinstance(left, datetime | timedelta):
        return left + right
    if type(right) is list and (left is None or type(left) is list):
        # An unset list is empty here, so that answers can be collected without preparing a place for them.
        joined = cast("list[Any]", (left or []) + right)
        budget.spend(len(joined) // 8)
        return joined
    return _sum(budget, left, right)


def _subtract(budget: Budget, left: Any, right: Any) -> Any:
    return left - right if isinstance(left, datetime | timedelta) else _difference(budget, left, right)


def _equal(budget: Budget, left: Any, right: Any) -> bool:
    budget.spend(2)
    kind: Any = left.__class__
    if kind in _NUMBERS and type(right) in _NUMBERS:
        budget.spend(4)
        return decimal(left) == decimal(right)
    if kind is not type(right):
        return False
    if kind is list:
        return len(left) == len(right) and all(
            _equal(budget, *pair) for pair in zip(left, right, strict=True)
        )
    if kind is dict:
        return len(left) == len(right) and all(k in right and _equal(budget, left[k], right[k]) for k in left)
    return (budget.read(left) if kind is str else left) == right


def _ordering(holds: Callable[[Any, Any], bool]) -> Callable[[Budget, Any, Any], bool]:
    def compare(budget: Budget, left: Any, right: Any) -> bool:
        if type(left) is type(right) and isinstance(left, str | bool | datetime | timedelta):
            return holds(budget.read(left) if type(left) is str else left, right)
        budget.spend(4)
        return holds(decimal(left), decimal(right))

    return compare


def _within(budget: Budget, value: Any, collection: Any) -> bool:
    if type(collection) is dict:
        return budget.read(value) in collection
    return any(_equal(budget, value, item) for item in items(budget, collection))


def items(budget: Budget, collection: Any) -> list[Any]:
    """A list's items or a map's keys. A form sends nothing for a list left empty, so null has none."""
    if collection is None:
        return []
    if type(collection) is not list and type(collection) is not dict:
        raise TypeError
    found = list(cast("list[Any]", collection))
    budget.spend(len(found) // 8)
    return found


def member(holder: Any, key: str) -> Any:
    if holder is None:
        return None
    if type(holder) is not dict:
        raise TypeError
    return cast("dict[str, Any]", holder).get(key)


def _index(budget: Budget, holder: Any, key: Any) -> Any:
    if holder is None or type(key) is str:
        return member(holder, key)
    budget.spend(4)
    position = decimal(key)
    if type(holder) is not list or position < 0 or position % 1:
        raise TypeError
    listed = cast("list[Any]", holder)
    return listed[int(position)] if position < len(listed) else None


def _size(_: Budget, value: Any) -> int:
    return 0 if value is None else len(value)


def _double(budget: Budget, value: Any) -> int | float:
    budget.spend(10)
    if type(value) is str and _NUMERAL.fullmatch(value):
        value = Decimal(value)
    return _result(decimal(value))


def _int(budget: Budget, value: Any) -> int:
    return math.floor(value.timestamp()) if type(value) is datetime else int(decimal(_double(budget, value)))


def _string(budget: Budget, value: Any) -> str:
    if value is None or isinstance(value, list | dict):
        raise TypeError
    budget.spend(10)
    return as_text(budget.export(value))


def _on_text(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(budget: Budget, *texts: Any) -> Any:
        return function(*map(budget.read, texts))

    return call


def _on_time(function: Callable[[Any], Any]) -> Callable[[Budget, Any], Any]:
    def call(budget: Budget, value: Any) -> Any:
        budget.spend(20)
        return function(budget.read(value) if type(value) is str else value)

    return call


def _unequal(budget: Budget, left: Any, right: Any) -> bool:
    return not _equal(budget, left, right)


def _negate(budget: Budget, value: Any) -> Any:
    return -value if type(value) is timedelta else _difference(budget, 0, value)


def _not(_: Budget, value: Any) -> bool:
    return not expect(bool, value)


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": _add,
    "-": _subtract,
    "*": _arithmetic(_DECIMALS.multiply),
    "/": _arithmetic(_DECIMALS.divide),
    "%": _arithmetic(_DECIMALS.remainder),
    "==": _equal,
    "!=": _unequal,
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "in": _within,
    "[]": _index,
    "negate": _negate,
    "!": _not,
}
# By name: how many values it takes, a method's receiver among them, and what it does.
FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "size": (1, _size),
    "int": (1, _int),
    "double": (1, _double),
    "string": (1, _string),
    "timestamp": (1, _on_time(timestamp)),
    "duration": (1, _on_time(_duration)),
    "contains": (2, _on_text(operator.contains)),
    "startsWith": (2, _on_text(str.startswith)),
    "endsWith": (2, _on_text(str.endswith)),
}
