"""The root of all reads."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

import strawberry

from .. import engine
from ..engine import Caller, Window
from .context import Info
from .declaring import Node, gives, or_null
from .definitions import Definition, DefinitionConnection
from .enums import TaskGrouping, TaskOrder
from .events import EventConnection
from .filters import EventFilter, TaskFilter, WorkflowFilter, translated
from .forms import PayloadValidation, Verdict
from .paging import NO_PAGE, After, Before, Connection, First, Last, reads_page
from .people import Absence, SavedView, Viewer
from .runtime import JSON, DateTime, selected, weight
from .task_lists import TaskConnection, TaskStatistics, read_list
from .tasks import Task
from .workflows import Workflow, WorkflowConnection

VersionNumber = Annotated[int | None, strawberry.argument(description="The newest unless one is named.")]

_READERS: dict[str, Callable[[Caller, str], Awaitable[object]]] = {
    "task": Caller.task,
    "workflow": Caller.workflow,
    "definition": Caller.definition_by_id,
    "event": Caller.event,
    "comment": Caller.comment_by_id,
    "view": Caller.saved_view,
}


@strawberry.type(description="What the caller may not see answers as what does not exist.")
class Query:
    @gives(Node | None, "Any object by its id.")
    async def node(self, info: Info, id: strawberry.ID) -> object:
        read = _READERS.get(id.partition("_")[0])
        return read and await or_null(read(info.context.caller, id))

    @gives(Viewer, "The caller.")
    def viewer(self, info: Info) -> engine.Identity:
        return info.context.caller.identity

    @gives(
        TaskConnection,
        "The OPEN tasks for which the caller is a candidate, and which nobody else has claimed.",
    )
    async def inbox(
        self,
        info: Info,
        filter: TaskFilter | None = None,
        order_by: TaskOrder = TaskOrder.PRIORITY,
        first: First = None,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> Connection[engine.Task]:
        return await read_list(info, True, filter, order_by, Window(first, after, last, before))

    @gives(TaskConnection, "Every task that the caller may see, in any status.")
    async def tasks(
        self,
        info: Info,
        filter: TaskFilter | None = None,
        order_by: TaskOrder = TaskOrder.NEWEST,
        first: First = None,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> Connection[engine.Task]:
        return await read_list(info, False, filter, order_by, Window(first, after, last, before))

    @gives(Task | None, "One task.")
    async def task(self, info: Info, id: strawberry.ID) -> engine.Task | None:
        return await or_null(info.context.caller.task(id))

    @gives(list[TaskStatistics], "Backlog and time to complete, a row for each group. For tasks:manage.")
    @weight(50_000, items=100)
    async def task_statistics(
        self,
        info: Info,
        group_by: list[TaskGrouping] | None = None,
        filter: TaskFilter | None = None,
        completed_since: Annotated[
            DateTime | None,
            strawberry.argument(description="Leaves out the tasks that were completed earlier."),
        ] = None,
    ) -> list[engine.Statistics]:
        return await info.context.caller.statistics(
            translated(group_by or []), translated(filter), completed_since=completed_since
        )

    @gives(
        Workflow | None,
        "One workflow: for its starter, workflows:manage, or anyone who sees one of its tasks.",
    )
    async def workflow(self, info: Info, id: strawberry.ID) -> engine.Workflow | None:
        return await or_null(info.context.caller.workflow(id))

    @gives(WorkflowConnection, "Those that the caller started or manages, newest first.")
    async def workflows(
        self,
        info: Info,
        filter: WorkflowFilter | None = None,
        first: First = None,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> Connection[Any]:
        narrowing = translated(filter)
        if not reads_page(selected(info)):
            return Connection(NO_PAGE, narrowing)
        page = await info.context.caller.workflows(
            narrowing, first=first, after=after, last=last, before=before, with_documents=False
        )
        return Connection(page, narrowing)

    @gives(
        Definition | None, "The newest version unless one is named. For workflows:start and definitions:read."
    )
    async def definition(self, info: Info, key: str, version: VersionNumber = None) -> engine.Version | None:
        return await or_null(info.context.caller.definition(key, version))

    @gives(
        DefinitionConnection, "The newest version of each, by key. For workflows:start and definitions:read."
    )
    async def definitions(
        self, info: Info, first: First = None, after: After = None
    ) -> Connection[engine.Version]:
        return Connection(await info.context.caller.definitions(first=first, after=after))

    @gives(PayloadValidation, "What workflowStart would say of this payload.")
    @weight(10_000)
    async def validate_start(
        self, info: Info, key: str, version: VersionNumber = None, payload: JSON | None = None
    ) -> Verdict:
        return Verdict(await info.context.caller.validate_start(key, payload, version=version))

    @gives(
        PayloadValidation, "Checks a decision's payload with no task, so it does not ask for required inputs."
    )
    @weight(10_000)
    async def validate_decision(
        self,
        info: Info,
        *,
        key: str,
        version: VersionNumber = None,
        step: str,
        decision: str,
        payload: JSON | None = None,
    ) -> Verdict:
        return Verdict(
            await info.context.caller.validate_decision(key, step, decision, payload, version=version)
        )

    @gives(PayloadValidation, "What taskComplete would say of this payload, data contract included.")
    @weight(10_000)
    async def validate_completion(
        self, info: Info, task_id: strawberry.ID, decision: str | None = None, payload: JSON | None = None
    ) -> Verdict:
        return Verdict(await info.context.caller.validate_completion(task_id, decision, payload))

    @gives(EventConnection, "The feed, oldest first, for back ends that poll. For events:read.")
    async def events(
        self, info: Info, filter: EventFilter | None = None, first: First = None, after: After = None
    ) -> Connection[engine.Event]:
        return Connection(await info.context.caller.events(translated(filter), first=first, after=after))

    @gives(str, "The feed's position now.")
    async def live_cursor(self, info: Info) -> str:
        return await info.context.caller.live_cursor()

    @gives(list[SavedView], "The caller's own views and those shared with one of their roles, by name.")
    @weight(1000, items=20)
    async def saved_views(self, info: Info) -> list[engine.SavedView]:
        return await info.context.caller.saved_views()

    @gives(Absence | None, "The caller's current or coming absence, or with tasks:manage another user's.")
    async def absence(self, info: Info, user: str | None = None) -> engine.Absence | None:
        return await info.context.caller.absence(user=user)
