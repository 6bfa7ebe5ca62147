"""ISO 8601 durations of a fixed length. A day is 24 hours."""

import re
from datetime import timedelta
from decimal import Decimal

_AMOUNT = r"([0-9]{1,20}(?:[.,][0-9]{1,20})?)"
_DURATION = re.compile(
    rf"P(?=.)(?:{_AMOUNT}Y)?(?:{_AMOUNT}M)?(?:{_AMOUNT}W)?(?:{_AMOUNT}D)?"
    rf"(?:T(?=.)(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?"
)
_SECONDS = (7 * 86400, 86400, 3600, 60, 1)
_LONGEST_DAYS = 36_500


def parse_duration(text: str) -> timedelta:
    match = _DURATION.fullmatch(text)
    if match is None:
        raise ValueError(
            "A duration is written in ISO 8601, such as PT30M, PT4H or P3D, and is not negative."
        )
    years, months, *fixed = (Decimal((part or "0").replace(",", ".")) for part in match.groups())
    if years or months:
        raise ValueError(
            "Months and years vary in length. Write a duration in days (P30D) or minutes (PT30M)."
        )
    seconds = sum((amount * unit for amount, unit in zip(fixed, _SECONDS, strict=True)), Decimal(0))
    if seconds > _LONGEST_DAYS * 86400:
        raise ValueError(f"A duration is at most {_LONGEST_DAYS:,} days.")
    microseconds = seconds * 1_000_000
    if microseconds % 1:
        raise ValueError("A duration cannot be finer than a microsecond.")
    return timedelta(microseconds=int(microseconds))


def format_duration(duration: timedelta) -> str:
    if duration < timedelta(0):
        return "-" + format_duration(-duration)
    hours, rest = divmod(duration.seconds, 3600)
    minutes, whole = divmod(rest, 60)
    seconds = f"{whole}.{duration.microseconds:06}".rstrip("0").rstrip(".")
    time = "".join(
        amount + unit
        for amount, unit in ((str(hours), "H"), (str(minutes), "M"), (seconds, "S"))
        if amount != "0"
    )
    if not duration.days:
        return f"PT{time or '0S'}"
    return f"P{duration.days}D" + (f"T{time}" if time else "")
