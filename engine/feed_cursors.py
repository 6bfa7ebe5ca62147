"""Positions in the feed, and whether one can still be resumed from."""

import re
from datetime import timedelta
from typing import NamedTuple

from ..storage import feed
from ..storage.links import Link
from .ids import microseconds
from .records import Event
from .refusals import CursorExpired, InvalidCursor

_NUMBER, _TIME = "([0-7][0-9a-f]{15})", "([0-9a-f]{13})"
_CURSOR = re.compile(rf"F{_NUMBER}{_TIME}(?:\.([0-9a-f]{{16}})|-{_NUMBER}{_TIME})?")


class Position(NamedTuple):
    number: int
    stamp: int
    """The time of the event there. After a restore from backup, the same number may name another event."""

    @classmethod
    def of(cls, event: Event) -> Position:
        return cls(event.position or 0, microseconds(event.at))

    def cursor(self, rights_digest: str | None = None) -> str:
        return f"F{self.number:016x}{self.stamp:013x}" + (f".{rights_digest}" if rights_digest else "")


class Visit(NamedTuple):
    """When a page was read. With this, a walk through old or partly purged history can go on."""

    purged_through: int = 0
    time: int = 0

    def cursor(self, position: Position) -> str:
        return f"{position.cursor()}-{self.purged_through:016x}{self.time:013x}"


class Cursor(NamedTuple):
    position: Position
    rights_digest: str | None = None
    visit: Visit = Visit()


def parse_cursor(cursor: str) -> Cursor:
    if (match := _CURSOR.fullmatch(cursor)) is None:
        raise InvalidCursor("The cursor is malformed, or not a live cursor.")
    number, stamp, purged_through, time = (int(match[group] or "0", 16) for group in (1, 2, 4, 5))
    return Cursor(Position(number, stamp), match[3], Visit(purged_through, time))


async def head(link: Link) -> Position:
    purged_through, number, at = await feed.head(link)
    return (
        Position(number, microseconds(at)) if (number or 0) > purged_through else Position(purged_through, 0)
    )


async def beginning(link: Link) -> Cursor:
    """Before the oldest event that is kept."""
    purged_through, _, now = await feed.around(link, 0)
    return Cursor(Position(0, 0), visit=Visit(purged_through, microseconds(now)))


async def require_resumable(
    link: Link, cursor: Cursor, first_missed: Event | None = None, lifetime: timedelta = timedelta.max
) -> Visit:
    """Ask after reading what was missed, so that a purge in between is noticed.

    A cursor ages from the first event that it missed. One that has missed nothing stays good, since a quiet
    stream never hands its client a newer one.
    """
    (number, stamp), _, visit = cursor
    purged_through, at, now = await feed.around(link, number)
    known = number <= purged_through or (at is not None and microseconds(at) == stamp)
    lost = purged_through > max(number, visit.purged_through)
    age = 0 if first_missed is None else microseconds(now) - max(microseconds(first_missed.at), visit.time)
    if lost or not known or age > lifetime.total_seconds() * 1e6:
        raise CursorExpired("The cursor has expired. Read the current state, and go on from a new cursor.")
    return Visit(purged_through, microseconds(now))
