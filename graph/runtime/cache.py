"""A least-recently-used cache, bounded by both count and bytes."""

from collections import OrderedDict
from collections.abc import Hashable


class BoundedCache[Value]:
    def __init__(self, count: int, size: int) -> None:
        self._count = count
        self._room = size
        self._size = size
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()

    def get(self, key: Hashable) -> Value | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: Hashable, value: Value, size: int) -> None:
        """For a key that `get` did not find."""
        if size > self._size:
            return
        self._entries[key] = (value, size)
        self._room -= size
        while self._room < 0 or len(self._entries) > self._count:
            self._room += self._entries.popitem(last=False)[1][1]
