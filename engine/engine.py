"""The engine of one process."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession

from ..storage import feed, runs, upkeep
from ..storage.links import Borrowed, Database
from ..storage.revision import require_revision, stored_revision
from ..storage.rows import Key
from ..storage.tables import SHARED
from . import arguments
from .definitions import Definition, Plan
from .identity import Identity
from .limits import Limits
from .node import Node
from .operations import Caller
from .policy import Policy

PURGE_BATCH = 500
IDLE_CHECK_SECONDS = 0.005


@dataclass(frozen=True, slots=True)
class Health:
    executor_lag: float
    """The age in seconds of the oldest command that is not yet applied."""
    feed_lag: float
    timers_overdue: int


class Engine:
    """Use it as an async context manager, on a database that `taskinbox migrate` has prepared."""

    def __init__(
        self,
        database_url: str,
        *,
        definitions: Sequence[Plan | Definition[Any]] = (),
        policy: Policy | None = None,
        limits: Limits | None = None,
        executor: bool = True,
        pool_size: int = 10,
        listen: bool = True,
        listen_url: str | None = None,
        poll_interval: timedelta = timedelta(milliseconds=200),
        cursor_lifetime: timedelta = timedelta(days=7),
    ) -> None:
        self.limits = limits or Limits()
        self._definitions = definitions
        self._database = Database(database_url, pool_size)
        self.node = Node(
            self._database,
            policy or Policy(),
            self.limits,
            executes=executor,
            pool_size=pool_size,
            listen_url=(listen_url or database_url) if listen else None,
            poll_interval=poll_interval,
            cursor_lifetime=cursor_lifetime,
        )

    async def __aenter__(self) -> Self:
        await self._database.open()
        try:
            require_revision(await stored_revision(self._database))
            await self.register(self._definitions)
            await self.node.start()
        except BaseException:
            await self._database.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.node.stop()
        await self._database.close()

    def acting_as(self, identity: Identity, within: AsyncConnection | AsyncSession | None = None) -> Caller:
        """With `within`, everything runs in that transaction, and commits or rolls back with it."""
        return Caller(self.node, identity, self._database if within is None else Borrowed(within))

    async def register(
        self, definitions: Sequence[Plan | Definition[Any]], *, tenant: str | None = None
    ) -> None:
        """Publish all of them or none, for every tenant or for one, and keep their functions here."""
        plans = [each if isinstance(each, Plan) else each.plan(self.limits) for each in definitions]
        owner = SHARED if tenant is None else arguments.name(tenant, "tenant", self.limits.name_length)
        await self.node.registry.register(self._database, owner, plans)

    async def await_idle(self, within: timedelta = timedelta(seconds=30)) -> None:
        """Return once every recorded command is applied and every due timer has fired, on whichever node."""
        async with asyncio.timeout(within.total_seconds()):
            while not await runs.is_idle(self._database):
                for bell in self.node.executor.bells.values():
                    bell.ring()
                await asyncio.sleep(IDLE_CHECK_SECONDS)

    @property
    def pool_use(self) -> tuple[int, int]:
        """Connections open, and those of them in use."""
        return self._database.pool_use

    async def health(self) -> Health:
        command, _, timers_overdue = await runs.backlog(self._database)
        feed_lag = await feed.lag(self._database, self.node.feed.position.number)
        return Health(max(0.0, -(command or 0.0)), feed_lag, timers_overdue)

    async def purge(self, older_than: timedelta, dry_run: bool = False) -> AsyncGenerator[int]:
        """Remove workflows that ended longer ago than this, with all of theirs. Yields each batch's size."""
        await self.node.feed.head_now()
        after: Key = ("", "")
        while keys := await upkeep.purge(self._database, older_than, after, PURGE_BATCH, dry_run):
            after = keys[-1]
            yield len(keys)
