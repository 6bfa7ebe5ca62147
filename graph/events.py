"""History and the feed."""

from typing import TYPE_CHECKING, Annotated

import strawberry
from strawberry import Parent

from .. import engine
from .context import Context
from .declaring import Node, about, gives, stored_json
from .enums import EventType
from .paging import EDGES, NODES, PAGE_INFO, PageInfo
from .runtime import JSON, DateTime, batched, shared
from .subjects import Subject

if TYPE_CHECKING:
    from .tasks import Task
    from .workflows import Workflow

LazyTask = Annotated["Task", strawberry.lazy(".tasks")]
LazyWorkflow = Annotated["Workflow", strawberry.lazy(".workflows")]


@strawberry.type(description="One thing that happened to a task or a workflow.")
class Event(Node):
    tenant: str = about("The tenant that it belongs to.")
    type: EventType = about("What happened.")
    at: DateTime = about("When, by the database's clock.")
    actor: str | None = about("Who did it. Null for timers.")
    task_id: strawberry.ID | None = about("Null for an event of the workflow itself.")
    workflow_id: strawberry.ID = about("The workflow.")
    definition_key: str = about("The workflow's definition.")
    step: str | None = about("The task's step.")
    subject: Subject | None = about("The workflow's subject at the time.")

    @gives(LazyTask | None, "As it is now, if the caller may see it.")
    @batched
    @staticmethod
    async def task(parents: list[engine.Event], context: Context) -> list[engine.Task | None]:
        return await context.caller.related.tasks_of_events(parents)

    @gives(LazyWorkflow | None, "As it is now, if the caller may see it or the event's task.")
    @batched
    @staticmethod
    async def workflow(parents: list[engine.Event], context: Context) -> list[engine.Workflow | None]:
        return await context.caller.related.workflows_of_events(parents)

    @gives(JSON, "Such as the decision's name, or the old and new assignment. Never a payload.")
    @shared
    @staticmethod
    def details(event: Parent[engine.Event]) -> object:
        return stored_json(event.details_json)

    @gives(str | None, "For resuming the events subscription; null in history.")
    @shared
    @staticmethod
    def cursor(event: Parent[engine.Event]) -> str | None:
        return None if event.position is None else engine.event_cursor(event)

    @classmethod
    def is_type_of(cls, value: object, info: object) -> bool:
        return isinstance(value, engine.Event)


@strawberry.type(description="An event and its place.")
class EventEdge:
    cursor: str = about("For paging.")
    node: Event = about("The event.")


@strawberry.type(description="A page of events.")
class EventConnection:
    edges: list[EventEdge] = about(EDGES)
    nodes: list[Event] = about(NODES)
    page_info: PageInfo = about(PAGE_INFO)
