"""The parts of one running process that all of its callers share."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from ..storage import absences, runs, task_counts, upkeep
from ..storage import feed as stored_feed
from ..storage.links import Database
from .background import keep_doing
from .executor import Executor
from .feed import WORK_HINT, Feed
from .limits import Limits
from .policy import Policy
from .registry import Registry
from .run import Run
from .turns import Turns
from .waiters import Waiters

UPKEEP_SECONDS = 0.5
# SQLAlchemy tells of a commit just before it, so the nudges come after; polling covers a slower one.
NUDGE_SECONDS = (0.005, 0.03)


class Node:
    def __init__(
        self,
        database: Database,
        policy: Policy,
        limits: Limits,
        *,
        executes: bool,
        pool_size: int,
        listen_url: str | None,
        poll_interval: timedelta,
        cursor_lifetime: timedelta,
    ) -> None:
        self.database, self.policy, self.limits = database, policy, limits
        self.executes, self.cursor_lifetime = executes, cursor_lifetime
        self.registry, self.waiters, self.turns = Registry(), Waiters(), Turns(pool_size)
        poll_seconds = poll_interval.total_seconds()
        self.feed = Feed(database, self.waiters, poll_seconds, notifies=listen_url is not None)
        self.executor = Executor(database, self.registry, limits, poll_seconds, self._executed)
        self._listen_url = listen_url
        self._loops: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        await self.feed.open()
        self.spawn("The feed", self.feed.turn)
        self.spawn("Upkeep", self._upkeep)
        if self._listen_url is not None:
            self.spawn("The listener", partial(stored_feed.listen, self._listen_url, self._hinted))
        if self.executes:
            self.spawn("The executor", self.executor.watch)
            for agenda in self.executor.bells:
                self.spawn("The executor", partial(self.executor.turn, agenda))

    def spawn(self, doing: str, turn: Callable[[], Awaitable[object]]) -> None:
        """Repeat this until the node stops."""
        self._loops.append(asyncio.create_task(keep_doing(doing, turn), name=doing))

    async def stop(self) -> None:
        for loop in self._loops:
            loop.cancel()
        await asyncio.gather(*self._loops, return_exceptions=True)
        self._loops.clear()

    def committed(self, run: Run) -> None:
        workflow = run.workflow
        queued = workflow.queued_at is not None
        ours = self.executes and (not workflow.needs_code or workflow.definition_id in self.registry.code)
        if queued and ours:
            self.executor.bells[runs.COMMANDS].ring()
        self.feed.committed(left_work=queued and not ours)

    def committing_elsewhere(self, _connection: object) -> None:
        """A caller is committing a transaction that holds our rows."""
        for delay in NUDGE_SECONDS:
            asyncio.get_running_loop().call_later(delay, self.nudge)

    def nudge(self) -> None:
        self.executor.bells[runs.COMMANDS].ring()
        self.feed.committed(left_work=not self.executes)

    def _executed(self, run: Run) -> None:
        self.waiters.tell(run.workflow.id, run)
        self.feed.committed()

    def _hinted(self, hint: str) -> None:
        self.feed.hinted()
        if hint == WORK_HINT:
            self.executor.bells[runs.COMMANDS].ring()

    async def _upkeep(self) -> None:
        await asyncio.sleep(UPKEEP_SECONDS)
        if await absences.announce_due(self.database):
            self.feed.committed()
        await task_counts.fold_tallies(self.database)
        await upkeep.analyze_outgrown(self.database)
