"""What belongs to tasks and workflows that the caller has already been given. One statement serves a list."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Literal

from msgspec.structs import replace
from sqlalchemy import Table

from ...storage import rows, tables
from ...storage.conditions import Conditions
from ...storage.links import Link
from ...storage.rows import Key, Projection
from ..definitions import Plan, TaskStep
from ..filters import TaskFilter, conditions_of
from ..node import Node
from ..orders import COMMENTS, HISTORY, task_ordering
from ..pages import Ordering, Page, Window
from ..records import (
    BARE_TASK,
    BARE_WORKFLOW,
    COMMENT,
    COMPLETION,
    DRAFT,
    PAST_EVENT,
    Comment,
    Completion,
    Draft,
    Event,
    Task,
    Workflow,
)
from ..viewer import Viewer

Document = Literal["start_payload_json", "state_json", "result_json"]

_OF_WORKFLOW = ("tenant", "workflow_id")


class Related:
    """Each method gives one answer for each of the records passed in, in their order."""

    def __init__(
        self, node: Node, link: Link, rights: Viewer, viewer: Callable[[], Awaitable[Viewer]]
    ) -> None:
        self._node, self._link, self._rights, self._viewer = node, link, rights, viewer

    async def data_json(self, tasks: Sequence[Task]) -> list[str]:
        return [text or "{}" for text in await self._column(tables.tasks, "data_json", tasks)]

    async def documents(self, workflows: Sequence[Workflow], name: Document) -> list[str | None]:
        """The JSON text, or None where there is none or the caller may not see it."""
        allowed = [each for each in workflows if name not in self._rights.hidden_documents(each)]
        texts = await self._column(tables.workflows, name, allowed)
        by_id = {each.id: text for each, text in zip(allowed, texts, strict=True)}
        return [by_id.get(each.id) for each in workflows]

    async def plans(self, pinned: Sequence[Task | Workflow]) -> list[Plan]:
        plans = await self._node.registry.plans_of(self._link, pinned)
        return [plans[each.definition_id] for each in pinned]

    async def steps(self, tasks: Sequence[Task]) -> list[TaskStep]:
        """As they were when the tasks were made."""
        return [plan.task_step(task.step) for task, plan in zip(tasks, await self.plans(tasks), strict=True)]

    async def form_states(self, tasks: Sequence[Task]) -> list[str | None]:
        """The state that fills an open task's forms. It must be shown only through those forms."""
        keys = [(task.tenant, task.workflow_id) if task.closed_at is None else None for task in tasks]
        return await self._each(Projection(tables.workflows, ("state_json",)), keys, _text)

    async def workflows(self, tasks: Sequence[Task]) -> list[Workflow | None]:
        """Without their documents. None only for one that has been purged since."""
        return await self._each(BARE_WORKFLOW, [(task.tenant, task.workflow_id) for task in tasks], Workflow)

    async def completions(self, tasks: Sequence[Task]) -> list[Completion | None]:
        """The latest of each."""
        keys = [
            (task.tenant, task.id, task.completion_number) if task.completion_number else None
            for task in tasks
        ]
        found = await self._each(COMPLETION, keys, Completion)
        return [
            replace(completion, payload_json=None)
            if completion
            and completion.actor != self._rights.user
            and not self._rights.may_see_payloads(task)
            else completion
            for task, completion in zip(tasks, found, strict=True)
        ]

    async def drafts(self, tasks: Sequence[Task]) -> list[Draft | None]:
        """The caller's own. A user of the same name in another tenant is someone else."""
        tenant, user = self._rights.tenant, self._rights.user
        return await self._each(DRAFT, [(tenant, task.id, user) for task in tasks], Draft)

    async def comments(self, tasks: Sequence[Task], window: Window) -> list[Page[Comment]]:
        keys = [(task.tenant, task.id) for task in tasks]
        return await self._pages(COMMENT, Comment, ("tenant", "task_id"), keys, (), COMMENTS, window)

    async def comment_counts(self, tasks: Sequence[Task]) -> list[int]:
        keys = [(task.tenant, task.id) for task in tasks]
        return [
            found[0][0]
            for found in await rows.for_keys(self._link, tables.comments, ("tenant", "task_id"), keys)
        ]

    async def task_histories(self, tasks: Sequence[Task], window: Window) -> list[Page[Event]]:
        keys = [(task.tenant, task.workflow_id, task.id) for task in tasks]
        visible = self._rights.visible_events
        return await self._pages(
            PAST_EVENT, Event, (*_OF_WORKFLOW, "task_id"), keys, visible, HISTORY, window
        )

    async def workflow_histories(
        self, workflows: Sequence[Workflow], window: Window
    ) -> list[Page[Event] | None]:
        if not self._rights.manages_workflows:
            return [None] * len(workflows)
        keys = [(each.tenant, each.id) for each in workflows]
        pages = await self._pages(
            PAST_EVENT, Event, _OF_WORKFLOW, keys, self._rights.visible_events, HISTORY, window
        )
        return [
            page if self._rights.sees_workflow(each) else None
            for each, page in zip(workflows, pages, strict=True)
        ]

    async def tasks(
        self, workflows: Sequence[Workflow], filter: TaskFilter | None, window: Window
    ) -> list[Page[Task]]:
        """Those that the caller may see, oldest first and without their data."""
        keys, conditions = [(each.tenant, each.id) for each in workflows], await self._task_conditions(filter)
        return await self._pages(
            BARE_TASK, Task, _OF_WORKFLOW, keys, conditions, task_ordering("OLDEST"), window
        )

    async def task_counts(self, workflows: Sequence[Workflow], filter: TaskFilter | None) -> list[int]:
        keys, conditions = [(each.tenant, each.id) for each in workflows], await self._task_conditions(filter)
        return [
            found[0][0]
            for found in await rows.for_keys(self._link, tables.tasks, _OF_WORKFLOW, keys, conditions)
        ]

    async def tasks_of_events(self, events: Sequence[Event]) -> list[Task | None]:
        """As they are now, where the caller may see them."""
        keys = [(event.tenant, event.task_id) if event.task_id else None for event in events]
        return await self._each(BARE_TASK, keys, Task, (await self._viewer()).visible_tasks)

    async def workflows_of_events(self, events: Sequence[Event]) -> list[Workflow | None]:
        found = await self._each(
            BARE_WORKFLOW, [(each.tenant, each.workflow_id) for each in events], Workflow
        )
        seen = [workflow is None or self._rights.sees_workflow(workflow) for workflow in found]
        through = seen if all(seen) else await self.tasks_of_events(events)
        return [
            workflow if directly or task else None
            for workflow, directly, task in zip(found, seen, through, strict=True)
        ]

    async def _task_conditions(self, filter: TaskFilter | None) -> Conditions:
        return [
            *(await self._viewer()).visible_tasks,
            *conditions_of(filter, self._rights.identity, self._node.limits),
        ]

    async def _column(self, table: Table, name: str, records: Sequence[Task | Workflow]) -> list[str | None]:
        """Read only for those that came without it."""
        held: list[str | None] = [getattr(each, name) for each in records]
        keys = [
            (each.tenant, each.id) if text is None else None for each, text in zip(records, held, strict=True)
        ]
        read = await self._each(Projection(table, (name,)), keys, _text)
        return [text or other for text, other in zip(held, read, strict=True)]

    async def _each[Record](
        self,
        projection: Projection,
        keys: Sequence[Key | None],
        make: Callable[..., Record],
        conditions: Conditions = (),
    ) -> list[Record | None]:
        distinct = list(dict.fromkeys(key for key in keys if key is not None))
        found = await rows.one_each(self._link, projection, distinct, conditions)
        made: dict[Key | None, Record] = {
            key: make(*row) for key, row in zip(distinct, found, strict=True) if row
        }
        return [made.get(key) for key in keys]

    async def _pages[Record](
        self,
        projection: Projection,
        make: Callable[..., Record],
        key: tuple[str, ...],
        keys: Sequence[Key],
        conditions: Conditions,
        ordering: Ordering,
        window: Window,
    ) -> list[Page[Record]]:
        size = window.size(self._node.limits)
        conditions = [*conditions, *ordering.between(window)]
        found = await rows.for_keys(
            self._link, projection, key, keys, conditions, ordering.slice(window, size)
        )
        return [window.page([make(*row) for row in each], size, ordering.cursor) for each in found]


def _text(text: str | None) -> str | None:
    return text
