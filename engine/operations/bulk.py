"""Many tasks in one call. Each is the single command, with its own result."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from ...storage.links import Borrowed
from ..refusals import LimitExceeded, Refusal
from .completing import Completing
from .next_task import NextTask


@dataclass(frozen=True, slots=True)
class BulkResult[Result]:
    result: Result | None = None
    refusal: Refusal | None = None


class Bulk(NextTask, Completing):
    async def bulk[Item, Result](
        self, items: Sequence[Item], command: Callable[[Item], Awaitable[Result]]
    ) -> list[BulkResult[Result]]:
        """Run one of this caller's commands for each item. They share statements, but not their fate.

        Items that are the same task id, or have it as their `id`, run in the order given.
        """
        if len(items) > self.limits.bulk_size:
            raise LimitExceeded(f"A bulk command takes at most {self.limits.bulk_size} tasks.")
        results: list[BulkResult[Result]] = [BulkResult()] * len(items)

        async def in_turn(places: Sequence[int]) -> None:
            for place in places:
                try:
                    results[place] = BulkResult(await command(items[place]))
                except Refusal as refusal:
                    results[place] = BulkResult(refusal=refusal)

        turns: dict[object, list[int]] = {}
        for place, item in enumerate(items):
            task = item if isinstance(item, str) else getattr(item, "id", place)
            # A caller's connection runs one statement at a time.
            turns.setdefault(None if isinstance(self._link, Borrowed) else task, []).append(place)
        # A fault is raised only when the rest have ended, so that nothing is written after the answer.
        for fault in await asyncio.gather(*map(in_turn, turns.values()), return_exceptions=True):
            if fault is not None:
                raise fault
        return results
