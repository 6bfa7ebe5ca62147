"""Reading tasks, one or a page."""

from collections.abc import Sequence
from typing import get_args

from ...storage import rows, tables, task_lists
from ...storage.conditions import Condition, Conditions
from ...storage.links import Link
from ...storage.rows import Projection
from ...storage.statements import Row
from ...storage.task_lists import Lanes, Range
from ..filters import TaskFilter, conditions_of
from ..ids import kind_of
from ..loading import tasks_by_key
from ..orders import TaskOrder, task_ordering
from ..pages import Page, Window
from ..records import BARE_TASK, TASK, Task, TaskStatus
from ..refusals import NotFound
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
        with_data: bool = True,
    ) -> Page[Task]:
        """The OPEN tasks for which the caller is a candidate, and which nobody else has claimed."""
        narrowing, window = conditions_of(filter, self.limits), Window(first, after, last, before)
        return await self._inbox_page(self._link, await self.viewer(), narrowing, order, window, with_data)

    async def tasks(
        self,
        filter: TaskFilter | None = None,
        order: TaskOrder = "NEWEST",
        *,
        first: int | None = None,
        after: str | None = None,
        last: int | None = None,
        before: str | None = None,
        with_data: bool = True,
    ) -> Page[Task]:
        """Every task that the caller may see, in any status."""
        viewer, narrowing = await self.viewer(), conditions_of(filter, self.limits)
        wanted = None if filter is None else filter.status
        statuses = [status for status in get_args(TaskStatus) if wanted is None or status in wanted]
        tenants = (filter and filter.tenants) if viewer.spans_tasks else [viewer.tenant]
        lanes = Lanes(tenants[0], tables.tasks, statuses) if tenants and len(tenants) == 1 else None
        conditions = [*viewer.visible_tasks, *narrowing]
        return await self._page(
            self._link, lanes, conditions, order, Window(first, after, last, before), with_data
        )

    async def _inbox_page(
        self, link: Link, viewer: Viewer, narrowing: Conditions, order: str, window: Window, with_data: bool
    ) -> Page[Task]:
        lanes = Lanes(viewer.tenant, tables.inbox_entries, inbox_lanes(viewer, narrowing))
        return await self._page(link, lanes, [*viewer.inbox, *narrowing], order, window, with_data)

    async def _page(
        self,
        link: Link,
        lanes: Lanes | None,
        conditions: Conditions,
        order: str,
        window: Window,
        with_data: bool,
    ) -> Page[Task]:
        ordering, size = task_ordering(order), window.size(self.limits)
        start, stop = ordering.position(window.after), ordering.position(window.before)
        ends = (stop, start) if window.backward else (start, stop)
        span = Range(ordering.columns, ordering.descending != window.backward, *ends)
        found = await task_lists.page(
            link, TASK if with_data else BARE_TASK, lanes, span, conditions, size + 1
        )
        return window.page([Task(*row) for row in found], size, ordering.cursor)

    async def _in_any_tenant(self, projection: Projection, id: str) -> Row | None:
        keys = [(tenant, id) for tenant in await rows.tenants(self._link)]
        return next((row for row in await rows.one_each(self._link, projection, keys) if row), None)


def inbox_lanes(viewer: Viewer, narrowing: Conditions) -> Sequence[str]:
    """A list of one of the caller's own principals lies in that lane, and in the lane of their claims."""
    for condition in narrowing:
        if isinstance(condition, Condition) and condition.column == "audience":
            [principal] = condition.value
            if principal in viewer.lanes:
                return list({viewer.lanes[0], principal})
    return viewer.lanes
