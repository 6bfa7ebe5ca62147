"""The `decimalLimits` keyword: limits that hold whether a decimal is sent as a number or as text."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from ..exact_json import MAX_DIGITS, Json, JsonObject

DECIMAL_LIMITS = "decimalLimits"
DECIMAL_TEXT = r"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?$"
_DECIMAL_TEXT = re.compile(DECIMAL_TEXT)


def _digits(value: Decimal) -> tuple[int, int]:
    """Before and after the point, without leading or trailing zeros."""
    whole, _, fraction = f"{value.copy_abs():f}".partition(".")
    return len(whole.lstrip("0")), len(fraction.rstrip("0"))


_HOLDS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
    "multipleOf": lambda value, limit: not limit or Fraction(value) % Fraction(limit) == 0,
    "maxDigits": lambda value, limit: sum(_digits(value)) <= limit,
    "decimalPlaces": lambda value, limit: _digits(value)[1] <= limit,
    "wholeDigits": lambda value, limit: _digits(value)[0] <= limit,
}


def is_number(value: Json) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


class DecimalLimits:
    def __init__(self, parent_schema: JsonObject, value: Json, schema_path: list[str | int]) -> None:
        if not isinstance(value, dict) or not all(
            name in _HOLDS and is_number(value[name]) for name in value
        ):
            raise ValueError(f"{DECIMAL_LIMITS} takes numbers under {', '.join(_HOLDS)}")
        self._limits = [(name, _HOLDS[name], Decimal(str(limit))) for name, limit in value.items()]

    def broken(self, value: Json) -> str | None:
        if not (_DECIMAL_TEXT.fullmatch(value) if isinstance(value, str) else is_number(value)):
            return None
        if isinstance(value, str) and len(value) > MAX_DIGITS:
            return "precision"
        exact = Decimal(str(value))
        for name, holds, limit in self._limits:
            if not holds(exact, limit):
                return name
        return None

    def validate(self, instance: Json) -> None:
        if name := self.broken(instance):
            raise ValueError(name)
