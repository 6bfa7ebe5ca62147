"""The life of a long connection: its tasks, its deadline, and the reason why it ended."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from .errors import explain

_FAREWELL_SECONDS = 2.0


class Ending(NamedTuple):
    """As a WebSocket's close code and reason."""

    code: int
    reason: str


FINISHED = Ending(1000, "Finished.")
GONE = Ending(1006, "The client has gone.")
RESTARTING = Ending(1012, "The server is restarting.")
EXPIRED = Ending(4403, "The token has expired.")


class Stream:
    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self._ending: asyncio.Future[Ending] = loop.create_future()
        self.closed: asyncio.Future[None] = loop.create_future()
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        if self._ending.done():
            task.cancel()
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if task.cancelled() or (error := task.exception()) is None:
            return
        # ASGI servers raise an OSError on sending to a connection that is closed.
        if isinstance(error, OSError):
            self.end(GONE)
        else:
            self.end(Ending(4500, f"Internal server error {explain(error)[0]['extensions'].get('logId')}."))

    def end(self, ending: Ending) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)
        for task in self._tasks:
            if not task.cancelling():  # A second cancellation would cut its cleanup short.
                task.cancel()

    def end_at(self, moment: float | None, ending: Ending) -> None:
        """Replaces the deadline, in seconds since the epoch."""
        if self._timer:
            self._timer.cancel()
        if moment is not None:
            self._timer = asyncio.get_running_loop().call_later(
                max(0, moment - time.time()), self.end, ending
            )

    async def run(self, farewell: Callable[[Ending], Awaitable[None]]) -> None:
        """Waits for the end, tells the client, and returns when every task has finished."""
        try:
            ending = await self._ending
            if ending is not GONE:
                # A client that has stopped reading cannot be told.
                with suppress(OSError):
                    async with asyncio.timeout(_FAREWELL_SECONDS):
                        await farewell(ending)
        finally:
            self.end(GONE)
            self.end_at(None, GONE)
            try:
                if self._tasks:
                    await asyncio.wait(self._tasks)
            finally:
                self.closed.set_result(None)
