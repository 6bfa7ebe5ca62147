"""The ways to reach PostgreSQL: our pool, one of our transactions, or a caller's own connection."""

import asyncio
import math
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import cached_property, lru_cache, partial
from typing import Any

from sqlalchemy import event
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession

from .batches import Batcher
from .connections import PASSING_FAULTS, Unavailable, working_sessions
from .pool import Pool
from .sharing import Values, by_caller, shared
from .statements import Row, Statement

type Many[Item, Result] = Callable[[Link, Sequence[Item]], Awaitable[Sequence[Result]]]

# The server stops a statement first. Our own limit is for a connection that has died without a word.
STATEMENT_SECONDS = 30
_STATEMENT_TIMEOUT = f"{STATEMENT_SECONDS - 2}s"
# With more, the process idles while one long statement runs, and the gain is lost.
_MOST_SHARING = 4

_SESSION = {
    # Statements are shaped so that one plan suits all values, and planning costs more than running them.
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
    "random_page_cost": "1.1",
    "default_transaction_isolation": "read committed",
    "statement_timeout": _STATEMENT_TIMEOUT,
    # Frees the locks of a node that stopped reading in the middle of an answer.
    "tcp_user_timeout": _STATEMENT_TIMEOUT,
}
# Frees the locks of a node that froze between statements.
_IMPATIENT = "SET LOCAL idle_in_transaction_session_timeout = '10s'"
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '15s'; {_IMPATIENT}"
_BEGIN_PLANNING = (
    "BEGIN READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off;"
    # A parallel worker takes milliseconds to start, which the default cost leaves out.
    " SET LOCAL parallel_setup_cost = 10000;"
    f" SET LOCAL work_mem = '32MB'; SET LOCAL statement_timeout = '{_STATEMENT_TIMEOUT}'; {_IMPATIENT}"
)


class Link(ABC):
    @abstractmethod
    async def fetch(self, statement: Statement, /, **values: Any) -> Sequence[Row]: ...

    @abstractmethod
    def transaction(self) -> AbstractAsyncContextManager[Link]: ...

    async def fetch_planned(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        """For a statement whose best plan depends on its values."""
        return await self.fetch(statement, **values)

    async def fetch_shared(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        """For a short query that is costly to set up. Its rows may come with one more column at the end."""
        return await self.fetch(statement, **values)

    async def batched[Item, Result](self, many: Many[Item, Result], item: Item) -> Result:
        """Do one item's work, together with other callers' where they can share a statement."""
        return (await many(self, [item]))[0]


class Database(Link):
    """Our pool. Each statement commits by itself."""

    def __init__(self, url: str, pool_size: int) -> None:
        self.url = url
        self._pool_size = pool_size
        self._batchers: dict[object, Batcher[Any, Any]] = {}
        self._sharers = lru_cache(maxsize=256)(self._sharer)

    @cached_property
    def _pool(self) -> Pool:
        """Until `open` puts the pool in its place."""
        raise RuntimeError("The engine is not running. Use it inside `async with engine:`.")

    async def open(self) -> None:
        options: dict[str, Any] = {"command_timeout": STATEMENT_SECONDS, "statement_cache_size": 0}
        # Behind a pooler, no session is ours to configure or prepare in.
        if await working_sessions(self.url) is not None:
            options.update(server_settings=_SESSION, statement_cache_size=400, max_cacheable_statement_size=0)
        self._pool = Pool(self.url, self._pool_size, options)

    async def close(self) -> None:
        await self._pool.close()

    @property
    def pool_use(self) -> tuple[int, int]:
        """Connections open, and those of them in use."""
        return self._pool.use

    async def fetch(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        connection = await self._pool.borrow()
        try:
            rows = await _fetch(connection, statement, values)
        except BaseException as fault:
            self._pool.recover(connection, fault)
            raise
        self._pool.give_back(connection)
        return rows

    async def fetch_planned(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        async with self.transaction(_BEGIN_PLANNING) as link:
            return await link.fetch(statement, **values)

    async def fetch_shared(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        return await self._sharers(statement).submit(values)

    def _sharer(self, statement: Statement) -> Batcher[Values, Sequence[Row]]:
        async def fetch_all(callers: Sequence[Values]) -> Sequence[Sequence[Row]]:
            if len(callers) == 1:
                return [await self.fetch(statement, **callers[0])]
            form = shared(statement)
            return by_caller(await self.fetch(form.statement, **form.values(callers)), len(callers))

        # Only callers who arrive together share. The others wait for a connection, not for this statement.
        return Batcher(fetch_all, size=_MOST_SHARING, lanes=math.inf)

    async def batched[Item, Result](self, many: Many[Item, Result], item: Item) -> Result:
        if (batcher := self._batchers.get(many)) is None:
            batcher = self._batchers[many] = Batcher(partial(many, self))
        return await batcher.submit(item)

    @asynccontextmanager
    async def transaction(self, begin: str = _BEGIN) -> AsyncGenerator[Transaction]:
        connection = await self._pool.borrow()
        transaction = Transaction(connection)
        try:
            await transaction.execute(begin)
            yield transaction
            await transaction.commit()
        except BaseException as fault:
            self._pool.recover(connection, fault, in_transaction=True)
            raise
        self._pool.give_back(connection)


async def _fetch(connection: Any, statement: Statement, values: dict[str, Any]) -> Sequence[Row]:
    sql, arguments = statement.bind(values)
    try:
        return await connection.fetch(sql, *arguments)
    except PASSING_FAULTS as fault:
        raise Unavailable from fault


class Transaction(Link):
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def fetch(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        return await _fetch(self._connection, statement, values)

    async def execute(self, sql: str) -> str:
        try:
            return await self._connection.execute(sql)
        except PASSING_FAULTS as fault:
            raise Unavailable from fault

    async def commit(self) -> None:
        try:
            status = await self.execute("COMMIT")
        except asyncio.CancelledError:
            # A cancel request would make the commit visible without waiting for a synchronous standby.
            self._connection.terminate()
            raise
        if status != "COMMIT":
            raise RuntimeError("The transaction went on after a statement had failed, and was rolled back.")

    @asynccontextmanager
    async def transaction(self) -> AsyncGenerator[Link]:
        yield self


class Borrowed(Link):
    """A caller's SQLAlchemy connection or session. The caller commits, and gets its own driver's errors."""

    def __init__(self, source: AsyncConnection | AsyncSession) -> None:
        self._source = source
        self._turn = asyncio.Lock()

    async def _connection(self) -> AsyncConnection:
        return await self._source.connection() if isinstance(self._source, AsyncSession) else self._source

    async def fetch(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        async with self._turn:
            result: Any = await (await self._connection()).execute(statement.core, values)
        return result.all() if result.returns_rows else []

    @asynccontextmanager
    async def transaction(self) -> AsyncGenerator[Link]:
        async with (await self._connection()).begin_nested():
            yield self

    async def before_commit(self, callback: Callable[..., None]) -> None:
        connection = (await self._connection()).sync_connection
        if not event.contains(connection, "commit", callback):
            event.listen(connection, "commit", callback)
