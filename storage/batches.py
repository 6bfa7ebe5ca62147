"""Gathers the calls that arrive while a statement is under way, so that they share the next one.

A statement runs in a task of its own, so a caller who is cancelled takes nothing from the others.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Sequence

import asyncpg

from .waiting import Line

BATCH_SIZE = 200
# A second lane keeps the process busy while the first waits for a commit or the network.
LANES = 2


class Batcher[Item, Result]:
    def __init__(
        self,
        run: Callable[[Sequence[Item]], Awaitable[Sequence[Result]]],
        size: int = BATCH_SIZE,
        lanes: float = LANES,
    ) -> None:
        self._run, self._size, self._most_lanes = run, size, lanes
        self._line: Line[Item, Result] = Line()
        self._lanes: set[asyncio.Task[None]] = set()
        self._starting = False

    def submit(self, item: Item) -> asyncio.Future[Result]:
        future = self._line.join(item)
        self._add_lane()
        return future

    def _add_lane(self) -> None:
        if not self._starting and len(self._lanes) < self._most_lanes:
            self._starting = True
            # The lane serves many requests, so it must not log under this one's id.
            self._lanes.add(asyncio.create_task(self._drain(), context=contextvars.Context()))

    async def _drain(self) -> None:
        self._starting = False
        try:
            while batch := self._line.take(self._size):
                if len(batch) == self._size:
                    self._add_lane()
                await self._serve(batch)
        finally:
            self._lanes.discard(asyncio.current_task())

    async def _serve(self, batch: Sequence[tuple[Item, asyncio.Future[Result]]]) -> None:
        try:
            answers = list(zip(batch, await self._run([item for item, _ in batch]), strict=True))
        except Exception as error:
            if len(batch) > 1 and isinstance(error, asyncpg.DataError):
                # One caller's value was refused, which must not fail the others.
                await self._serve(batch[: len(batch) // 2])
                await self._serve(batch[len(batch) // 2 :])
            for _, future in batch:
                if not future.done():
                    future.set_exception(error)
        else:
            # However long the line is, nobody is turned away while it moves by whole batches.
            self._line.renew_patience()
            for (_, future), result in answers:
                if not future.done():
                    future.set_result(result)
