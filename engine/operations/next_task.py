"""Taking the next task of an inbox, while other people and workers do the same."""

import asyncio
import random
import time
from datetime import timedelta

from ...storage import runs
from ...storage.conditions import Condition, Conditions
from ...storage.links import Link
from .. import arguments
from ..filters import TaskFilter, to_wire
from ..orders import TaskOrder
from ..pages import Window
from ..records import Task
from ..refusals import Refusal
from ..viewer import Viewer
from .acting import Decided, if_visible
from .claiming import Claiming
from .receipts import Keyed
from .task_reads import TaskReads

CANDIDATES = 16
PATIENCE_SECONDS = 1.0
"""Tasks that stay locked this long are in someone's open transaction, and count as taken."""
PAUSE_SECONDS = 0.02

_VERSION = frozenset(["version"])
_FREE = (Condition("claimed_by", "is null"), Condition("frozen", "=", False))


class NextTask(Claiming, TaskReads):
    async def claim_next(
        self,
        filter: TaskFilter | None = None,
        order: TaskOrder = "PRIORITY",
        *,
        lease: timedelta | None = None,
        idempotency_key: str,
    ) -> Task | None:
        """Claim the first unclaimed task of the inbox. Callers at the same moment get different ones."""
        sent = {
            "filter": filter and to_wire(filter),
            "order": order,
            "lease": lease and lease.total_seconds(),
        }
        viewer, keyed = await self.viewer(), Keyed(self.identity, "claim_next", "", idempotency_key, sent)
        try:
            self._name(idempotency_key, "idempotencyKey")
            decided = await self._take_next(viewer, filter, order, arguments.lease(lease), keyed)
        except Refusal:
            if await keyed.receipt(self._link) is None:
                raise
            decided = None
        done = await self._written(decided) if decided else await self._replay(keyed)
        task = done and await self._claimed(done.task)
        held = task and task.claimed_by == viewer.user and task.closed_at is None
        return if_visible(viewer, task) if task and held else None

    async def _take_next(
        self, viewer: Viewer, filter: TaskFilter | None, order: str, lease: timedelta | None, keyed: Keyed
    ) -> Decided | None:
        """None where nothing is free, or the key has been used."""
        free = [*self._narrowing(filter), *_FREE]
        busy_before: list[Task] = []
        give_up_at = 0.0
        while True:
            # A transaction for each try, so that the lock on a task that changed meanwhile is given back.
            async with self._link.transaction() as link:
                listed, busy = await self._lock_first(link, viewer, free, order)
                run = listed and await self._load(link, listed.id, "task")
                if listed and run and (task := run.tasks[listed.id]).version == listed.version:
                    decided = await self._claim(link, run, task, viewer, viewer.user, lease)
                    return decided if await self._write(link, decided, keyed) else None
            if listed is None:
                # The lock is the workflow's, so a busy task may well stay free: its sibling is being taken.
                if busy != busy_before:
                    busy_before, give_up_at = busy, time.monotonic() + PATIENCE_SECONDS
                if not busy or time.monotonic() > give_up_at:
                    return None
                await asyncio.sleep(random.uniform(0, PAUSE_SECONDS))

    async def _lock_first(
        self, link: Link, viewer: Viewer, free: Conditions, order: str
    ) -> tuple[Task | None, list[Task]]:
        """The first task that could be locked at once. Failing that, all those that could not."""
        window = Window(min(CANDIDATES, self.limits.page_size))
        busy: list[Task] = []
        while True:
            page = await self._inbox_page(link, viewer, free, order, window, _VERSION)
            keys = [(viewer.tenant, task.id) for task in page]
            if keys and (place := await runs.lock_first_unclaimed(link, keys)) is not None:
                return page.nodes[place], busy
            busy += page
            if not page.has_next_page:
                return None, busy
            window = window._replace(after=page.end_cursor)
