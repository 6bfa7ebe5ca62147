"""Pages of a list, and the keyset cursors that sort as plain strings in the list's order."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from ..storage.conditions import Condition
from ..storage.rows import Slice
from .arguments import EARLIEST, LARGEST_INTEGER, LATEST
from .ids import MICROSECOND
from .limits import Limits
from .refusals import InvalidCursor, InvalidInput, LimitExceeded

DEFAULT_PAGE_SIZE = 50
_REVERSED = str.maketrans("0123456789abcdef", "fedcba9876543210")


@dataclass(frozen=True, slots=True)
class Page[Item]:
    nodes: Sequence[Item]
    has_next_page: bool
    has_previous_page: bool
    cursor: Callable[[Item], str]
    end_when_empty: str | None = None

    @property
    def start_cursor(self) -> str | None:
        return self.cursor(self.nodes[0]) if self.nodes else None

    @property
    def end_cursor(self) -> str | None:
        return self.cursor(self.nodes[-1]) if self.nodes else self.end_when_empty

    def __iter__(self) -> Iterator[Item]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)


class Window(NamedTuple):
    """The first items after a cursor, or the last ones before one."""

    first: int | None = None
    after: str | None = None
    last: int | None = None
    before: str | None = None

    @property
    def backward(self) -> bool:
        return self.last is not None or (
            self.first is None and self.after is None and self.before is not None
        )

    def size(self, limits: Limits) -> int:
        if self.first is not None and self.last is not None:
            raise InvalidInput("Give first or last, not both.")
        name, size = ("last", self.last) if self.backward else ("first", self.first)
        if size is None:
            return min(DEFAULT_PAGE_SIZE, limits.page_size)
        if size < 0:
            raise InvalidInput(f"{name} must not be negative.")
        if size > limits.page_size:
            raise LimitExceeded(f"{name} is above the page limit of {limits.page_size}.")
        return size

    def page[Item](self, found: Sequence[Item], size: int, cursor: Callable[[Item], str]) -> Page[Item]:
        """From up to one more item than the page holds, in the order in which they were read."""
        more, nodes = len(found) > size, found[:size]
        if self.backward:
            return Page(nodes[::-1], self.before is not None, more, cursor)
        return Page(nodes, more, self.after is not None, cursor)


@dataclass(frozen=True, slots=True)
class KeyPart:
    """One column of a sort key, as a fixed number of hexadecimal digits."""

    column: str
    width: int
    digits: Callable[[Any], str]
    value: Callable[[str], Any]


def number_part(
    column: str, of: Callable[[Any], int], width: int = 8, highest: int = LARGEST_INTEGER
) -> KeyPart:
    def value(digits: str) -> int:
        return min(int(digits, 16), highest)

    return KeyPart(column, width, lambda item: f"{of(item):0{width}x}", value)


def time_part(column: str, of: Callable[[Any], datetime]) -> KeyPart:
    def value(digits: str) -> datetime:
        return EARLIEST + min(int(digits, 16) * MICROSECOND, LATEST - EARLIEST + MICROSECOND)

    return KeyPart(column, 15, lambda item: f"{(of(item) - EARLIEST) // MICROSECOND:015x}", value)


def id_part(kind: str) -> KeyPart:
    return KeyPart("id", 28, lambda item: item.id[-28:], lambda digits: f"{kind}_{digits}")


class Ordering:
    def __init__(self, tag: str, *parts: KeyPart, descending: bool = False) -> None:
        self._tag, self._parts, self.descending = tag, parts, descending
        self.columns = tuple(part.column for part in parts)
        self._pattern = re.compile(tag + "".join(f"([0-9a-f]{{{part.width}}})" for part in parts))

    def cursor(self, item: Any) -> str:
        return self._tag + self._flipped("".join([part.digits(item) for part in self._parts]))

    def position(self, cursor: str | None) -> list[Any] | None:
        if cursor is None:
            return None
        if (match := self._pattern.fullmatch(cursor)) is None:
            raise InvalidCursor("The cursor is malformed, or from another list or order.")
        return [
            part.value(self._flipped(digits))
            for part, digits in zip(self._parts, match.groups(), strict=True)
        ]

    def between(self, window: Window) -> list[Condition]:
        """The window's bounds, for an ordering of one column."""
        above, below = (">", "<") if not self.descending else ("<", ">")
        ends = ((above, self.position(window.after)), (below, self.position(window.before)))
        return [Condition(self.columns[0], operator, at[0]) for operator, at in ends if at is not None]

    def slice(self, window: Window, size: int) -> Slice:
        return Slice(self.columns[0], self.descending != window.backward, size + 1)

    def _flipped(self, digits: str) -> str:
        return digits.translate(_REVERSED) if self.descending else digits
