"""Commands that contend for a workflow take turns at its lock, and leave the pool to the others."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from weakref import WeakValueDictionary

from ..storage import runs
from ..storage.connections import Unavailable
from ..storage.links import Database, Link

TURN_SECONDS = 15.0
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.002, 0.25

_BUSY = "Another transaction holds the workflow. Try again."


class Turns:
    def __init__(self, pool_size: int) -> None:
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._places = asyncio.Semaphore(max(1, pool_size // 2))
        """For waiting in the database, which takes a connection. The rest ask again and again."""

    @asynccontextmanager
    async def locked(self, link: Link, tenant: str, workflow_id: str) -> AsyncGenerator[Link]:
        """A transaction that holds the workflow's lock."""
        if not isinstance(link, Database):
            async with link.transaction() as inside:
                await runs.lock(inside, tenant, workflow_id, wait=True)
                yield inside
            return
        loop, pause = asyncio.get_running_loop(), FIRST_PAUSE_SECONDS
        deadline = loop.time() + TURN_SECONDS
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout_at(deadline):
                    await held.enter_async_context(self._turns.setdefault(workflow_id, asyncio.Lock()))
            except TimeoutError:
                raise Unavailable(_BUSY) from None
            while loop.time() < deadline:
                wait = not self._places.locked()
                async with self._places if wait else nullcontext(), link.transaction() as inside:
                    if await runs.lock(inside, tenant, workflow_id, wait=wait) or wait:
                        yield inside
                        return
                await asyncio.sleep(pause := min(2 * pause, LONGEST_PAUSE_SECONDS))
        raise Unavailable(_BUSY)
