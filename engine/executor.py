"""Applies recorded commands and due timers, a batch of workflows to a transaction."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import timedelta
from time import monotonic

from ..storage import commits, runs
from ..storage.connections import Unavailable
from ..storage.links import Database, Link
from .applying import apply_work, give_up
from .background import Bell, log, log_fault
from .definitions import Reason
from .limits import Limits
from .loading import include_waiting_tasks, run_from, runs_of_workflows, workflow_from
from .offloading import worked_on_text
from .records import WORKFLOW, Workflow
from .registry import Registry
from .run import Run

BATCH_SIZE = 100
MOST_TRIES = 5
FIRST_BACKOFF = timedelta(milliseconds=100)
UNWRITABLE_BACKOFF = timedelta(minutes=1)
# The database ends a transaction that is idle for long, so slow functions must not add up.
BATCH_SECONDS = 0.25
# A transaction lost after one workflow took this long is that workflow's fault, and will not pass.
OVERLONG_SECONDS = 5.0
# After this long a batch lets requests in.
BREATH_SECONDS = 0.01
# Work that is due but could not be taken is being done by another node.
HELD_SECONDS = 0.02
# No hint tells of a new timer, so this is the latest that one can fire on an idle node.
LOOK_SECONDS = 0.2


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
        self._look_again = Bell()
        """Work that was due, and so hid the next from `watch`, is out of the way."""

    async def watch(self) -> None:
        """Wake the loops for work that no hint told them of."""
        waits = await runs.seconds_until_work(self._database, self._registry.code)
        pause = min(self._poll_seconds, LOOK_SECONDS)
        for bell, seconds in zip(self.bells.values(), waits, strict=True):
            if seconds is not None and seconds <= 0:
                bell.ring()
            elif seconds is not None:
                pause = min(pause, max(seconds, HELD_SECONDS))
        await self._look_again.wait(pause)

    async def turn(self, agenda: str) -> None:
        await self.bells[agenda].wait()
        while await self._batch(agenda):
            pass

    async def _batch(self, agenda: str) -> bool:
        """Says whether there may be more."""
        taken: list[Workflow] = []
        overlong: list[Workflow] = []
        try:
            async with self._database.transaction() as link:
                rows = await runs.take(link, WORKFLOW, agenda, self._registry.code, BATCH_SIZE)
                taken = [workflow_from(row) for row in rows]
                done = await self._apply(link, [run_from(row) for row in rows], overlong)
        except Unavailable:
            if not overlong:
                raise
            for workflow in overlong:
                log.error("A command of %s ran for longer than a transaction may last", workflow.id)
                await self._count_fault(workflow)
            return True
        except Exception as fault:
            if not taken:
                raise
            log_fault("A batch of commands", fault)
            for workflow in taken:
                await self._apply_alone(workflow)
            return False
        for run in done:
            self._on_commit(run)
        if done and agenda == runs.TIMERS:
            self._look_again.ring()
        return len(done) < len(taken) or len(taken) == BATCH_SIZE

    async def _apply(
        self, link: Link, taken: Sequence[Run], overlong: list[Workflow], *, only_one: bool = False
    ) -> list[Run]:
        """As many as there is time for."""
        if not taken:
            return []
        await include_waiting_tasks(link, taken)
        pinned = [each for run in taken for each in (run.workflow, *run.tasks.values())]
        plans = await self._registry.plans_of(link, pinned)

        def timed(run: Run) -> Run:
            workflow, began = run.workflow, monotonic()
            after = apply_work(run, plans, self._limits, only_one=only_one)
            if monotonic() > began + OVERLONG_SECONDS:
                overlong.append(workflow)
            return after

        done: list[Run] = []
        breathe_at, stop_at = monotonic() + BREATH_SECONDS, monotonic() + BATCH_SECONDS
        for run in taken:
            done.append(await worked_on_text(run.text_length, timed, run))
            if (ended := monotonic()) > stop_at:
                break
            if ended > breathe_at:
                await asyncio.sleep(0)
                breathe_at = monotonic() + BREATH_SECONDS
        await commits.commit(link, [run.finish() for run in done])
        return done

    async def _apply_alone(self, workflow: Workflow) -> None:
        try:
            async with self._database.transaction() as link:
                done = await self._apply(link, await self._locked(link, workflow), [], only_one=True)
        except Unavailable:
            raise
        except Exception as fault:
            log_fault(f"A command of {workflow.id}", fault)
            await self._count_fault(workflow)
        else:
            for run in done:
                self._on_commit(run)

    async def _locked(self, link: Link, workflow: Workflow) -> list[Run]:
        """The workflow's run, unless someone else has it or has changed it, and so has it to try."""
        if not await runs.lock_if_unchanged(link, workflow.tenant, workflow.id, workflow.revision):
            return []
        return [run for run in await runs_of_workflows(link, [(workflow.tenant, workflow.id)]) if run]

    async def _count_fault(self, workflow: Workflow) -> None:
        try:
            async with self._database.transaction() as link:
                faulty = await self._locked(link, workflow)
                await include_waiting_tasks(link, faulty)
                for run in faulty:
                    run.progress.faults += 1
                    if run.progress.faults >= MOST_TRIES:
                        give_up(run, Reason.FAULT)
                    backoff = FIRST_BACKOFF * run.progress.faults
                    await commits.commit(link, [run.finish(not_before=run.now + backoff)])
        except Unavailable:
            raise
        except Exception as fault:
            # Not even that can be written. Left at the head of its agenda, it would spoil every batch.
            log_fault(f"Giving up on {workflow.id}", fault)
            await runs.postpone(self._database, workflow.tenant, workflow.id, UNWRITABLE_BACKOFF)
        else:
            self._look_again.ring()
            for run in faulty:
                self._on_commit(run)
