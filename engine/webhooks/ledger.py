"""The operator's view of what endpoints are owed. It needs no settings of theirs."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from ...storage import upkeep
from ...storage import webhooks as stored
from ...storage.links import Link
from ..engine import Engine
from ..records import EVENT, Event
from ..refusals import NotFound


class EndpointStatus(NamedTuple):
    name: str
    waiting: int
    """Workflows whose next event has not failed. The next two count workflows too."""
    retrying: int
    given_up: int
    unread: int
    """Events of the feed that no node has yet looked at for this endpoint."""


class Failure(NamedTuple):
    event: Event
    tries: int
    reason: str | None
    next_try: datetime | None
    """None once the tries are used up."""


class Ledger:
    def __init__(self, engine: Engine) -> None:
        self._database = engine.node.database

    async def status(self) -> list[EndpointStatus]:
        return [EndpointStatus(*row) for row in await stored.status(self._database)]

    async def failures(self, name: str, limit: int = 100) -> list[Failure]:
        """The oldest first. Each holds back the later events of its workflow."""
        await self._require(name)
        rows = await stored.failures(self._database, name, EVENT, limit)
        return [Failure(Event(*row[:-3]), *row[-3:]) for row in rows]

    async def replay(self, name: str, workflow_id: str | None = None) -> int:
        """Send what has failed again now, with all its tries. Gives the number of workflows."""
        async with self._locked(name) as link:
            return await stored.restart(link, name, workflow_id, skip=False)

    async def skip(self, name: str, workflow_id: str) -> None:
        """Never send the workflow's failing event, and go on with its next."""
        async with self._locked(name) as link:
            if not await stored.restart(link, name, workflow_id, skip=True):
                raise NotFound(f"No event of that workflow has failed at {name}.")

    async def forget(self, name: str) -> None:
        """Drop all that the endpoint is owed."""
        async with self._locked(name) as link:
            await stored.forget(link, name)

    async def kept_from_purge(self, older_than: timedelta) -> int:
        return await upkeep.kept_for_webhooks(self._database, older_than)

    async def _require(self, name: str) -> None:
        names = [each.name for each in await self.status()]
        if name not in names:
            raise NotFound(f"There is no webhook {name!r}. The database knows: {', '.join(names) or 'none'}.")

    @asynccontextmanager
    async def _locked(self, name: str) -> AsyncGenerator[Link]:
        await self._require(name)
        async with self._database.transaction() as link:
            await stored.lock(link, name)
            yield link
