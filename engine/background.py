"""What a node's endless loops share: a way to be woken early, and to outlive any fault."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

from ..storage.connections import Unavailable

RETRY_SECONDS = 0.25

log = logging.getLogger("taskinbox.engine")


class Bell:
    """Rings that come while nobody waits are kept, as one."""

    __slots__ = ("_rung", "_waiter")

    def __init__(self) -> None:
        self._rung = False
        self._waiter: asyncio.Future[None] | None = None

    def ring(self) -> None:
        self._rung = True
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    async def wait(self, seconds: float | None = None) -> bool:
        """Says whether it was rung."""
        if not self._rung:
            self._waiter = asyncio.get_running_loop().create_future()
            if seconds is None:
                await self._waiter
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await self._waiter
        rung, self._rung, self._waiter = self._rung, False, None
        return rung


def log_fault(doing: str, fault: BaseException) -> None:
    """Where it happened, but not the exception's text, which can quote a payload."""
    place = "".join(traceback.format_tb(fault.__traceback__))
    log.error("%s failed with %s\n%s", doing, type(fault).__name__, place)


async def keep_doing(doing: str, turn: Callable[[], Awaitable[object]]) -> NoReturn:
    away = False
    while True:
        try:
            await turn()
            away = False
        except Unavailable as fault:
            if not away:
                log.warning("%s waits for the database (%s)", doing, type(fault.__cause__).__name__)
            away = True
            await asyncio.sleep(RETRY_SECONDS)
        except Exception as fault:
            log_fault(doing, fault)
            await asyncio.sleep(4 * RETRY_SECONDS)
