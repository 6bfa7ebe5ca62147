"""Checks on what callers pass in. Messages name the argument and never repeat its value."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from .exact_json import InexactData, Json, check_text, normalize
from .limits import Limits
from .payloads import inexact_violation
from .refusals import InvalidInput, InvalidPayload, LimitExceeded

LONGEST_LEASE = timedelta(days=366)
LARGEST_INTEGER = 2**31 - 1
# Narrower than datetime's own range, whose ends overflow in arithmetic and stand for infinity in the driver.
EARLIEST, LATEST = datetime(1000, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


def text(value: object, what: str, limit: int) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be text.")
    if len(value) > limit:
        raise LimitExceeded(f"{what} is longer than {limit} characters.")
    try:
        check_text(value)
    except InexactData as error:
        raise InvalidInput(f"{what}: {error}") from None
    return value


def name(value: object, what: str, limit: int) -> str:
    checked = text(value, what, limit)
    if not checked.strip():
        raise InvalidInput(f"{what} must not be blank.")
    return checked


def names(values: Iterable[object], what: str, limit: int) -> list[str]:
    """Each once, in the order given."""
    if isinstance(values, str):
        raise InvalidInput(f"{what} must be a list of names, not one name.")
    return list(dict.fromkeys(name(value, f"An entry of {what}", limit) for value in values))


def note(value: str | None, what: str, limit: int) -> str | None:
    """Free text, where blank is the same as none."""
    return value if value is not None and text(value, what, limit).strip() else None


def moment(value: datetime, what: str) -> datetime:
    if value.utcoffset() is None:
        raise InvalidInput(f"{what} needs an offset from UTC.")
    if not EARLIEST <= value <= LATEST:
        raise InvalidInput(f"{what} must lie in the years 1000 to 9999.")
    return value.astimezone(UTC)


def integer(value: object, what: str, lowest: int = -LARGEST_INTEGER, highest: int = LARGEST_INTEGER) -> int:
    if type(value) is not int or not lowest <= value <= highest:
        raise InvalidInput(f"{what} must be a whole number from {lowest} to {highest}.")
    return value


def lease(value: timedelta | None) -> timedelta | None:
    if value is not None and not timedelta(0) < value <= LONGEST_LEASE:
        raise InvalidInput(f"lease must be longer than zero and at most {LONGEST_LEASE.days} days.")
    return value


def payload(value: object, limits: Limits) -> Json:
    try:
        return normalize(value, max_bytes=limits.payload_bytes, max_depth=limits.payload_depth)
    except InexactData as error:
        raise InvalidPayload(str(error), [inexact_violation(error)]) from None


def data(value: object, what: str, limits: Limits) -> Json:
    try:
        return normalize(value, max_bytes=limits.payload_bytes, max_depth=limits.payload_depth)
    except InexactData as error:
        refusal = LimitExceeded if error.kind in {"size", "depth"} else InvalidInput
        raise refusal(f"{what}: {error}") from None
