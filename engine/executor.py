"""Applies recorded commands and due timers, a batch of workflows to a transaction."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import timedelta

from ..storage import commits, runs
from ..storage.connections import Unavailable
from ..storage.links import Database, Link
from .applying import apply_work, give_up
from .background import Bell, log_fault
from .definitions import Reason
from .limits import Limits
from .loading import include_waiting_tasks, run_from, runs_of_workflows
from .records import WORKFLOW, Workflow
from .registry import Registry
from .run import Run

BATCH_SIZE = 100
MOST_TRIES = 5
FIRST_BACKOFF = timedelta(milliseconds=100)
# After this long a batch lets requests in, which matters where states are large.
BREATH_SECONDS = 0.01
# Work that is due but could not be taken is being done by another node.
HELD_SECONDS = 0.02


class Executor:
    def __init__(
        self,
        database: Database,
        registry: Registry,
        limits: Limits,
        poll_seconds: float,
        on_commit: Callable[[Run], None],
    ) -> None:
        self._database, self._registry, self._limits = database, registry, limits
        self._poll_seconds, self._on_commit = poll_seconds, on_commit
        # Each agenda has a loop of its own, so that a flood of timers cannot starve decisions.
        self.bells = {runs.COMMANDS: Bell(), runs.TIMERS: Bell()}

    async def watch(self) -> None:
        """Wake the loops for work that no hint told them of."""
        waits = await runs.seconds_until_work(self._database, self._registry.code)
        pause = self._poll_seconds
        for bell, seconds in zip(self.bells.values(), waits, strict=True):
            if seconds is not None and seconds <= 0:
                bell.ring()
            elif seconds is not None:
                pause = min(pause, max(seconds, HELD_SECONDS))
        await asyncio.sleep(pause)

    async def turn(self, agenda: str) -> None:
        await self.bells[agenda].wait()
        while await self._batch(agenda) == BATCH_SIZE:
            pass

    async def _batch(self, agenda: str) -> int:
        taken: list[Run] = []
        try:
            async with self._database.transaction() as link:
                rows = await runs.take(link, WORKFLOW, agenda, self._registry.code, BATCH_SIZE)
                taken = [run_from(row) for row in rows]
                done = await self._apply(link, taken)
        except Unavailable:
            raise
        except Exception as fault:
            if not taken:
                raise
            log_fault("A batch of commands", fault)
            for run in taken:
                await self._apply_alone(run.workflow)
        else:
            for run in done:
                self._on_commit(run)
        return len(taken)

    async def _apply(self, link: Link, taken: Sequence[Run], *, only_one: bool = False) -> list[Run]:
        await include_waiting_tasks(link, taken)
        pinned = [each for run in taken for each in (run.workflow, *run.tasks.values())]
        plans = await self._registry.plans_of(link, pinned)
        clock = asyncio.get_running_loop().time
        done: list[Run] = []
        breathe_at = clock() + BREATH_SECONDS
        for run in taken:
            done.append(apply_work(run, plans, self._limits, only_one=only_one))
            if clock() > breathe_at:
                await asyncio.sleep(0)
                breathe_at = clock() + BREATH_SECONDS
        if done:
            await commits.commit(link, [run.finish() for run in done])
        return done

    async def _apply_alone(self, workflow: Workflow) -> None:
        try:
            async with self._database.transaction() as link:
                done = await self._apply(link, await self._locked(link, workflow), only_one=True)
        except Unavailable:
            raise
        except Exception as fault:
            log_fault(f"A command of {workflow.id}", fault)
            async with self._database.transaction() as link:
                done = await self._locked(link, workflow)
                await self._count_fault(link, done)
        for run in done:
            self._on_commit(run)

    async def _locked(self, link: Link, workflow: Workflow) -> list[Run]:
        """The workflow's run, unless someone has changed it since the batch, which is then theirs to try."""
        await runs.lock(link, workflow.tenant, workflow.id)
        found = await runs_of_workflows(link, [(workflow.tenant, workflow.id)])
        return [run for run in found if run is not None and run.workflow.revision == workflow.revision]

    async def _count_fault(self, link: Link, faulty: Sequence[Run]) -> None:
        await include_waiting_tasks(link, faulty)
        for run in faulty:
            run.progress.faults += 1
            if run.progress.faults >= MOST_TRIES:
                give_up(run, Reason.FAULT)
            backoff = FIRST_BACKOFF * run.progress.faults
            await commits.commit(link, [run.finish(not_before=run.now + backoff)])
