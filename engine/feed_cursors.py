"""Positions in the feed, and whether one can still be resumed from."""

import re
from datetime import timedelta
from typing import NamedTuple

from ..storage import feed
from ..storage.links import Link
from .ids import microseconds
from .records import Event
from .refusals import CursorExpired, InvalidCursor

_CURSOR = re.compile(r"F([0-7][0-9a-f]{15})([0-9a-f]{13})(?:\.([0-9a-f]{16}))?")


class Position(NamedTuple):
    number: int
    stamp: int
    """The time of the event there. After a restore from backup, the same number may name another event."""

    @classmethod
    def of(cls, event: Event) -> "Position":
        return cls(event.position or 0, microseconds(event.at))

    def cursor(self, rights_digest: str | None = None) -> str:
        return f"F{self.number:016x}{self.stamp:013x}" + (f".{rights_digest}" if rights_digest else "")


def parse_cursor(cursor: str) -> tuple[Position, str | None]:
    """The position, and the digest of the rights under which the cursor was made."""
    if (match := _CURSOR.fullmatch(cursor)) is None:
        raise InvalidCursor("The cursor is malformed, or not a live cursor.")
    return Position(int(match[1], 16), int(match[2], 16)), match[3]


async def head(link: Link) -> Position:
    purged_through, number, at = await feed.head(link)
    return (
        Position(number, microseconds(at)) if (number or 0) > purged_through else Position(purged_through, 0)
    )


async def require_resumable(link: Link, position: Position, lifetime: timedelta | None) -> None:
    purged_through, at, age_of_next = await feed.around(link, position.number)
    known = position.number == purged_through or (at is not None and microseconds(at) == position.stamp)
    too_old = lifetime is not None and age_of_next is not None and age_of_next > lifetime
    if too_old or not known or position.number < purged_through:
        raise CursorExpired("The cursor has expired. Read the current state, and go on from a new cursor.")
