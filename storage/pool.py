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

from .connections import CONNECT_SECONDS, PASSING_FAULTS, Unavailable, connect, working_sessions
from .waiting import Line

SILENCE_SECONDS = 1.0
RETRY_SECONDS = 0.2
# Less than the few minutes after which firewalls forget a quiet connection.
IDLE_SECONDS = 120.0
# The server's glibc gives a statement's memory back to the kernel, which costs an inbox page up to 150 page
# faults. A session that has once freed a block this large keeps twice as much: see mallopt(3).
KEEP_MEMORY = "SELECT octet_length(repeat(repeat(' ', 1024), 2048))"


class Pool:
    def __init__(self, url: str, size: int, options: dict[str, Any]) -> None:
        self._url, self._options = url, options
        self._idle: deque[tuple[Any, float]] = deque()
        self._lent: dict[Any, object] = {}
        """With a token that tells one loan of a connection from the next."""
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
            connection = self._take_idle() or await self._open()
        except BaseException:
            self._free_place()
            raise
        self._lent[connection] = object()
        return connection

    def give_back(self, connection: Any) -> None:
        """After its work went well."""
        self._answers += 1
        del self._lent[connection]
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

    async def _open(self) -> Any:
        connection = await connect(self._url, **self._options)
        try:
            await connection.execute(KEEP_MEMORY, timeout=CONNECT_SECONDS)
        except BaseException as fault:
            connection.terminate()
            if isinstance(fault, PASSING_FAULTS):
                raise Unavailable from fault
            raise
        return connection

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
            del self._lent[connection]
            self._free_place()
        else:
            self.give_back(connection)

    async def _watch(self) -> None:
        """A slow statement, a dead connection and a frozen server look alike, until the server is asked."""
        while True:
            answers, was_busy, loans = self._answers, self._free_places < self._size, {**self._lent}
            await asyncio.sleep(SILENCE_SECONDS)
            self._close_idle(older_than=IDLE_SECONDS)
            if self._outstanding(loans) or (was_busy and answers == self._answers):
                while (fault := await self._probe(loans)) and answers == self._answers:
                    self._give_up(fault)
                    await asyncio.sleep(RETRY_SECONDS)
                self._away = None

    def _outstanding(self, loans: dict[Any, object]) -> list[Any]:
        return [each for each, loan in loans.items() if self._lent.get(each) is loan and not each.is_closed()]

    async def _probe(self, loans: dict[Any, object]) -> BaseException | None:
        """Ends the loans that the server knows nothing of, as after a failover. Gives why it is away."""
        try:
            working = await working_sessions(self._url)
        except Unavailable as fault:
            # A server that turns us away, as for too many connections, is at least there.
            return None if isinstance(fault.__cause__, asyncpg.PostgresError) else fault.__cause__
        for connection in self._outstanding(loans):
            if working is not None and connection.get_server_pid() not in working:
                connection.terminate()
                self._close_idle()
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
