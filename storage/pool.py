"""Connections to lend, and a watch on whether the database still answers.

asyncpg's own pool cannot turn away those who wait, and taking back a connection that hangs raises a
timeout in place of its borrower's cancellation.
"""

import asyncio
import contextvars
import time
from collections import deque
from collections.abc import Coroutine
from typing import Any

import asyncpg

from .connections import CONNECT_SECONDS, PASSING_FAULTS, Unavailable, connect, is_direct
from .waiting import Line

SILENCE_SECONDS = 1.0
RETRY_SECONDS = 0.2
# Less than the few minutes after which firewalls forget a quiet connection.
IDLE_SECONDS = 120.0


class Pool:
    def __init__(self, url: str, size: int, options: dict[str, Any]) -> None:
        self._url, self._options = url, options
        self._idle: deque[tuple[Any, float]] = deque()
        self._lent: set[Any] = set()
        self._size = self._free_places = size
        self._line: Line[None, None] = Line()
        self._answers = 0
        self._away: BaseException | None = None
        self._chores: set[asyncio.Task[None]] = set()
        self._begin_chore(self._watch())

    @property
    def use(self) -> tuple[int, int]:
        """Connections open, and those of them in use."""
        return sum(not each.is_closed() for each, _ in self._idle) + len(self._lent), len(self._lent)

    async def borrow(self) -> Any:
        if self._away is not None:
            raise Unavailable from self._away
        if self._free_places:
            self._free_places -= 1
        else:
            await self._wait_for_place()
        try:
            connection = self._take_idle() or await connect(self._url, **self._options)
        except BaseException:
            self._free_place()
            raise
        self._lent.add(connection)
        return connection

    def give_back(self, connection: Any) -> None:
        """After its work went well."""
        self._answers += 1
        self._lent.remove(connection)
        self._idle.append((connection, time.monotonic()))
        self._free_place()

    def recover(self, connection: Any, fault: BaseException, *, in_transaction: bool = False) -> None:
        """After an error or a cancellation. The borrower does not wait for a database that may hang."""
        if isinstance(fault.__cause__, TimeoutError | asyncpg.ReadOnlySQLTransactionError):
            # The server has vanished or is no longer the primary, and the idle ones lead there too.
            connection.terminate()
            self._close_idle()
        self._begin_chore(self._tidy(connection, in_transaction))

    async def close(self) -> None:
        self._give_up(ConnectionError("The pool is closed."))
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)

    async def _wait_for_place(self) -> None:
        turn = self._line.join(None)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and turn.exception() is None:
                self._free_place()
            raise

    def _free_place(self) -> None:
        if first := self._line.take(1):
            first[0][1].set_result(None)
        else:
            self._free_places += 1

    def _take_idle(self) -> Any:
        while self._idle:
            connection, _ = self._idle.pop()
            if not connection.is_closed():
                return connection
        return None

    async def _tidy(self, connection: Any, in_transaction: bool) -> None:
        try:
            # Either of them first waits until a statement that was cancelled has ended.
            await connection.execute("ROLLBACK" if in_transaction else "SELECT", timeout=CONNECT_SECONDS)
        except (*PASSING_FAULTS, asyncpg.PostgresError):
            connection.terminate()
            self._lent.remove(connection)
            self._free_place()
        else:
            self.give_back(connection)

    async def _watch(self) -> None:
        """A slow statement and a frozen server look alike, until a new connection gets no answer either."""
        while True:
            answers, was_busy = self._answers, self._free_places < self._size
            await asyncio.sleep(SILENCE_SECONDS)
            self._close_idle(older_than=IDLE_SECONDS)
            if was_busy and self._free_places < self._size and answers == self._answers:
                fault = await self._probe()
                while fault and answers == self._answers:
                    self._give_up(fault)
                    await asyncio.sleep(RETRY_SECONDS)
                    fault = await self._probe()
                self._away = None

    async def _probe(self) -> BaseException | None:
        try:
            await is_direct(self._url)
        except Unavailable as fault:
            # A server that turns us away, as for too many connections, is at least there.
            return None if isinstance(fault.__cause__, asyncpg.PostgresError) else fault.__cause__
        return None

    def _give_up(self, fault: BaseException) -> None:
        self._away = fault
        self._line.refuse_all()
        self._close_idle()
        for connection in self._lent:
            connection.terminate()

    def _close_idle(self, older_than: float = 0) -> None:
        while self._idle and time.monotonic() - self._idle[0][1] >= older_than:
            self._idle.popleft()[0].terminate()

    def _begin_chore(self, work: Coroutine[None, None, None]) -> None:
        chore = asyncio.create_task(work, context=contextvars.Context())
        self._chores.add(chore)
        chore.add_done_callback(self._chores.discard)
