"""The root of all streams."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Annotated, Any

import strawberry

from .. import engine
from .comments import CommentEdge
from .context import Info
from .enums import TaskOrder
from .events import Event
from .filters import EventFilter, TaskFilter, translated
from .paging import Edge
from .task_lists import TaskListChange
from .tasks import Task
from .workflows import Workflow

Resume = Annotated[str | None, strawberry.argument(description="Deliver what happened after this cursor.")]
Changes = AsyncGenerator[engine.TaskListChange]


def streams(graphql_type: Any, description: str) -> Callable[[Any], Any]:
    return strawberry.subscription(graphql_type=graphql_type, description=description)


@strawberry.type(description="Each change is sent after it commits, and checked against the caller's rights.")
class Subscription:
    @streams(
        Task | None,
        "The task now, then after each change. Null, and the end, once the caller may not see it.",
    )
    def task_changed(self, info: Info, id: strawberry.ID) -> AsyncGenerator[engine.Task | None]:
        return info.context.caller.watch_task(id)

    @streams(
        Workflow | None, "The workflow now, then after each change. Null, and the end, once out of sight."
    )
    def workflow_changed(self, info: Info, id: strawberry.ID) -> AsyncGenerator[engine.Workflow | None]:
        return info.context.caller.watch_workflow(id)

    @streams(
        TaskListChange, "Keeps an inbox current, from a connection's liveCursor or the last change's cursor."
    )
    def inbox_changed(
        self,
        info: Info,
        filter: TaskFilter | None = None,
        order_by: TaskOrder = TaskOrder.PRIORITY,
        after: Resume = None,
    ) -> Changes:
        return info.context.caller.watch_inbox(translated(filter), translated(order_by), after=after)

    @streams(TaskListChange, "Keeps a list of `tasks` current, as inboxChanged does an inbox.")
    def tasks_changed(
        self,
        info: Info,
        filter: TaskFilter | None = None,
        order_by: TaskOrder = TaskOrder.NEWEST,
        after: Resume = None,
    ) -> Changes:
        return info.context.caller.watch_tasks(translated(filter), translated(order_by), after=after)

    @streams(int, "The count now, then coalesced as it changes.")
    def inbox_count_changed(self, info: Info, filter: TaskFilter | None = None) -> AsyncGenerator[int]:
        return info.context.caller.watch_inbox_count(translated(filter))

    @streams(CommentEdge, "A task's comments after a cursor, or else from now on.")
    async def comment_added(
        self, info: Info, task_id: strawberry.ID, after: Resume = None
    ) -> AsyncGenerator[Edge[engine.Comment]]:
        async with aclosing(info.context.caller.watch_comments(task_id, after=after)) as comments:
            async for comment in comments:
                yield Edge(engine.comment_cursor(comment), comment)

    @streams(Event, "The audit trail as it grows, after a cursor or else from now on. For events:read.")
    def events(
        self, info: Info, filter: EventFilter | None = None, after: Resume = None
    ) -> AsyncGenerator[engine.Event]:
        return info.context.caller.watch_events(translated(filter), after=after)
