"""A line of callers, none of whom waits for long."""

import asyncio
from collections import deque

from .connections import Unavailable

# Counted in ticks, so that a stall of our own event loop is not held against the database.
TICK_SECONDS = 0.5
PATIENCE_TICKS = 10


class Line[Item, Result]:
    def __init__(self) -> None:
        self._waiting: deque[tuple[int, Item, asyncio.Future[Result]]] = deque()
        self._ticks = self._renewed_at = 0
        self._ticking = False

    def join(self, item: Item) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Result] = loop.create_future()
        self._waiting.append((self._ticks, item, future))
        if not self._ticking:
            self._ticking = True
            loop.call_later(TICK_SECONDS, self._tick)
        return future

    def take(self, most: int) -> list[tuple[Item, asyncio.Future[Result]]]:
        """The first in line, without those who have left it."""
        taken: list[tuple[Item, asyncio.Future[Result]]] = []
        while self._waiting and len(taken) < most:
            _, item, future = self._waiting.popleft()
            if not future.done():
                taken.append((item, future))
        return taken

    def renew_patience(self) -> None:
        self._renewed_at = self._ticks

    def refuse_all(self) -> None:
        for _, future in self.take(len(self._waiting)):
            future.set_exception(Unavailable())

    def _tick(self) -> None:
        self._ticks += 1
        while self._waiting and self._ticks - max(self._waiting[0][0], self._renewed_at) >= PATIENCE_TICKS:
            if not (future := self._waiting.popleft()[2]).done():
                future.set_exception(Unavailable("The database is overloaded. Try again."))
        self._ticking = bool(self._waiting)
        if self._ticking:
            asyncio.get_running_loop().call_later(TICK_SECONDS, self._tick)
