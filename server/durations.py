"""Lengths of time as an operator types them."""

import re
from datetime import timedelta

from ..engine.definitions import parse_duration

UNITS = {"ms": "milliseconds", "s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def read_duration(text: str) -> timedelta:
    """Reads `90d` or `250ms`, or ISO 8601 as in a definition. A bare number is refused, having no unit."""
    text = text.strip()
    if short := re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?(ms|[smhdw])", text):
        return timedelta(**{UNITS[short[2]]: float(short[1])})
    try:
        return parse_duration(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a duration such as 500ms, 30s, 15m, 12h, 90d or P90D") from None
