"""The ways to reach PostgreSQL: our pool, one of our transactions, or a caller's own connection."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import Any, TypeVar

import asyncpg
from sqlalchemy import event
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession

from .batches import Batcher
from .connections import PASSING_FAULTS, Unavailable, connect
from .statements import Row, Statement

Item = TypeVar("Item")
Result = TypeVar("Result")
Many = Callable[["Link", Sequence[Item]], Awaitable[Sequence[Result]]]

ACQUIRE_SECONDS = 5.0
STATEMENT_SECONDS = 30.0

# Statements are shaped so that one plan suits all values, and planning them costs more than running them.
_SESSION = {"jit": "off", "plan_cache_mode": "force_generic_plan", "random_page_cost": "1.1"}
# The timeouts free the locks of a node that froze.
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '15s';"
    " SET LOCAL idle_in_transaction_session_timeout = '10s'"
)
_BEGIN_PLANNING = (
    "BEGIN READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off;"
    " SET LOCAL work_mem = '32MB'"
)


class Link(ABC):
    @abstractmethod
    async def fetch(self, statement: Statement, /, **values: Any) -> Sequence[Row]: ...

    @abstractmethod
    def transaction(self) -> "AbstractAsyncContextManager[Link]": ...

    async def fetch_planned(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        """For a statement whose best plan depends on its values."""
        return await self.fetch(statement, **values)

    async def batched(self, many: Many[Item, Result], item: Item) -> Result:
        """Do one item's work, together with other callers' where they can share a statement."""
        return (await many(self, [item]))[0]


class Database(Link):
    """Our pool. Each statement commits by itself."""

    def __init__(self, url: str, pool_size: int) -> None:
        self.url = url
        self._pool_size = pool_size
        self._pool: Any = None
        self._batchers: dict[object, Batcher[Any, Any]] = {}

    async def open(self) -> None:
        options = await self._connection_options()

        async def open_one(*_: object, **__: object) -> Any:
            return await connect(self.url, command_timeout=STATEMENT_SECONDS, **options)

        async def keep_as_it_is(_: object) -> None:
            """We leave no session state behind, so the pool's reset would be a wasted round trip."""

        create_pool: Any = asyncpg.create_pool
        self._pool = await create_pool(
            min_size=0, max_size=self._pool_size, connect=open_one, reset=keep_as_it_is
        )

    async def _connection_options(self) -> dict[str, Any]:
        probe = await connect(self.url, statement_cache_size=0)
        try:
            direct = await probe.fetchval("SELECT pg_backend_pid()") == probe.get_server_pid()
        finally:
            await probe.close()
        # A pooler makes up its own process ids. Behind one, no session is ours to configure or prepare in.
        if not direct:
            return {"statement_cache_size": 0}
        session = {**_SESSION, "default_transaction_isolation": "read committed"}
        return {"server_settings": session, "statement_cache_size": 400, "max_cacheable_statement_size": 0}

    async def close(self) -> None:
        try:
            await asyncio.wait_for(self._pool.close(), ACQUIRE_SECONDS)
        except TimeoutError:
            self._pool.terminate()

    @property
    def pool_use(self) -> tuple[int, int]:
        """Connections open, and those of them in use."""
        size: int = self._pool.get_size()
        return size, size - self._pool.get_idle_size()

    async def fetch(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        sql, arguments = statement.bind(values)
        try:
            connection = await self._acquire()
            try:
                return await connection.fetch(sql, *arguments)
            finally:
                await self._pool.release(connection, timeout=ACQUIRE_SECONDS)
        except PASSING_FAULTS as fault:
            raise Unavailable from fault

    async def fetch_planned(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        async with self.transaction(_BEGIN_PLANNING) as link:
            return await link.fetch(statement, **values)

    async def batched(self, many: Many[Item, Result], item: Item) -> Result:
        if (batcher := self._batchers.get(many)) is None:
            batcher = self._batchers[many] = Batcher(partial(many, self))
        return await batcher.submit(item)

    @asynccontextmanager
    async def transaction(self, begin: str = _BEGIN) -> AsyncGenerator["Transaction"]:
        try:
            connection = await self._acquire()
            try:
                await connection.execute(begin)
                yield Transaction(connection)
                await connection.execute("COMMIT")
            finally:
                # The pool rolls back a transaction that is still open only after logging it as a mistake.
                await _roll_back(connection)
                await self._pool.release(connection, timeout=ACQUIRE_SECONDS)
        except PASSING_FAULTS as fault:
            raise Unavailable from fault

    async def _acquire(self) -> Any:
        async with asyncio.timeout(ACQUIRE_SECONDS):
            return await self._pool.acquire()


async def _roll_back(connection: Any) -> None:
    try:
        if connection.is_in_transaction():
            await connection.execute("ROLLBACK", timeout=ACQUIRE_SECONDS)
    except asyncpg.InterfaceError:
        pass  # The connection is gone, and the pool has taken it back.
    except BaseException:
        connection.terminate()
        raise


class Transaction(Link):
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def fetch(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        sql, arguments = statement.bind(values)
        try:
            return await self._connection.fetch(sql, *arguments)
        except PASSING_FAULTS as fault:
            raise Unavailable from fault

    async def execute(self, sql: str) -> None:
        await self._connection.execute(sql)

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
