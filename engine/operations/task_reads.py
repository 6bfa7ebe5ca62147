"""Reading tasks, one or a page."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import starmap
from typing import get_args

from ...storage import rows, tables, task_lists
from ...storage.conditions import Condition, Conditions, columns_read
from ...storage.links import Link
from ...storage.rows import Projection
from ...storage.statements import Row
from ...storage.task_lists import Lanes, Range
from ..filters import TaskFilter
from ..ids import kind_of
from ..loading import tasks_by_key
from ..orders import CURSOR_FIELDS, TaskOrder, task_ordering
from ..pages import Page, Window
from ..records import TASK, TASK_FIELDS, Task, TaskStatus
from ..refusals import InvalidInput, NotFound
from ..shortcuts import shortcuts
from ..viewer import Viewer
from .acting import NO_TASK, Acting


class TaskReads(Acting):
    async def task(self, id: str) -> Task:
        viewer = await self.viewer()
        if kind_of(id) == "task":
            task = await self._link.batched(tasks_by_key, (viewer.tenant, id))
            if task is None and viewer.spans_tasks and (row := await self._in_any_tenant(TASK, id)):
                task = Task(*row)
            if task is not None and viewer.sees_task(task):
                return task
        raise NotFound(NO_TASK)

    async def inbox(
        self,
        filter: TaskFilter | None = None,
        order: TaskOrder = "PRIORITY",
        *,
        first: int | None = None,
        after: str | None = None,
        last: int | None = None,
        before: str | None = None,
        only: frozenset[str] | None = None,
    ) -> Page[Task]:
        """The OPEN tasks for which the caller is a candidate, and which nobody else has claimed.

        `only` names the fields to read. It is quicker, and leaves others None.
        """
        narrowing, window = self._narrowing(filter), Window(first, after, last, before)
        return await self._inbox_page(self._link, await self.viewer(), narrowing, order, window, only)

    async def tasks(
        self,
        filter: TaskFilter | None = None,
        order: TaskOrder = "NEWEST",
        *,
        first: int | None = None,
        after: str | None = None,
        last: int | None = None,
        before: str | None = None,
        only: frozenset[str] | None = None,
    ) -> Page[Task]:
        """Every task that the caller may see, in any status."""
        viewer, narrowing = await self.viewer(), self._narrowing(filter)
        wanted = None if filter is None else filter.status
        statuses = [status for status in get_args(TaskStatus) if wanted is None or status in wanted]
        tenants = (filter and filter.tenants) if viewer.spans_tasks else [viewer.tenant]
        lanes = Lanes(tenants[0], tables.tasks, statuses) if tenants and len(tenants) == 1 else None
        conditions = [*viewer.visible_tasks, *narrowing]
        return await self._page(
            self._link, lanes, conditions, order, Window(first, after, last, before), only
        )

    async def _inbox_page(
        self,
        link: Link,
        viewer: Viewer,
        narrowing: Conditions,
        order: str,
        window: Window,
        only: frozenset[str] | None,
    ) -> Page[Task]:
        names = inbox_lanes(viewer, narrowing)
        lanes = Lanes(viewer.tenant, tables.inbox_entries, names, with_claims=1 + len(viewer.covering))
        return await self._page(link, lanes, [*viewer.inbox, *narrowing], order, window, only)

    async def _page(
        self,
        link: Link,
        lanes: Lanes | None,
        conditions: Conditions,
        order: str,
        window: Window,
        only: frozenset[str] | None,
    ) -> Page[Task]:
        ordering, size = task_ordering(order), window.size(self.limits)
        start, stop = ordering.position(window.after), ordering.position(window.before)
        ends = (stop, start) if window.backward else (start, stop)
        span = Range(ordering.columns, ordering.descending != window.backward, *ends)
        conditions = [*conditions, *shortcuts("task", conditions)]
        found = await task_lists.page(link, _projection(only, order), lanes, span, conditions, size + 1)
        return window.page(list(starmap(Task, found)), size, ordering.cursor)

    async def _in_any_tenant(self, projection: Projection, id: str) -> Row | None:
        keys = [(tenant, id) for tenant in await rows.tenants(self._link)]
        return next((row for row in await rows.one_each(self._link, projection, keys) if row), None)


@lru_cache(maxsize=256)
def _projection(only: frozenset[str] | None, order: str) -> Projection:
    if only is None:
        return TASK
    if unknown := only - TASK_FIELDS:
        raise InvalidInput(f"A task has no field {min(unknown)}.")
    return TASK.without(*TASK_FIELDS - only - {"id", CURSOR_FIELDS.get(order)})


def inbox_lanes(viewer: Viewer, narrowing: Conditions) -> Sequence[str]:
    """Those that can hold a match. A claimed task lies only in its claimant's lane, which comes first."""
    own = viewer.lanes[0]
    for condition in narrowing:
        match condition:
            case Condition("audience", _, principals) if principals <= viewer.principals:
                return [own, *principals - {own}]
            # The index of terms knows a task by its candidates' lanes, whoever has claimed it.
            case Condition("claimed_by", "=" | "is set") if "terms" not in columns_read(narrowing):
                return [own]
            case _:
                pass
    return viewer.lanes
