"""Adds up the work that one payload would cause, before the validator is given it."""

from collections.abc import Iterable

from ..exact_json import Json
from ..refusals import Violation
from .violations import over_limit

MAX_PATTERN_INPUT = 4096
MAX_PATTERN_TOTAL = 262_144


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def pattern_total_violation(values: Iterable[Json]) -> Violation | None:
    lengths = [utf16_length(value) for value in values if isinstance(value, str)]
    if sum(lengths) > MAX_PATTERN_TOTAL and max(lengths) <= MAX_PATTERN_INPUT:
        return over_limit("patternInputTotalLength", MAX_PATTERN_TOTAL)
    return None
