"""Many tasks in one call. Each is the single command, with its own result."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from ...storage.links import Borrowed
from ..refusals import LimitExceeded, Refusal
from .claiming import Claiming
from .completing import Completing

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class BulkResult(Generic[Result]):
    result: Result | None = None
    refusal: Refusal | None = None


class Bulk(Claiming, Completing):
    async def bulk(
        self, items: Sequence[Item], command: Callable[[Item], Awaitable[Result]]
    ) -> list[BulkResult[Result]]:
        """Run one of this caller's commands for each item. They share statements, but not their fate."""
        if len(items) > self.limits.bulk_size:
            raise LimitExceeded(f"A bulk command takes at most {self.limits.bulk_size} tasks.")

        async def one(item: Item) -> BulkResult[Result]:
            try:
                return BulkResult(await command(item))
            except Refusal as refusal:
                return BulkResult(refusal=refusal)

        if isinstance(self._link, Borrowed):
            return [await one(item) for item in items]
        return await asyncio.gather(*map(one, items))
