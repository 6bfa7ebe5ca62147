"""A workflow, and lists of them."""

from collections.abc import Sequence
from typing import Any

import strawberry
from strawberry import Parent

from .. import engine
from ..engine import Window
from ..engine.definitions import ADHOC_KEY
from ..engine.operations.related import Document
from .context import Context, Info
from .declaring import Node, about, gives, stored_json
from .definitions import Definition
from .enums import WorkflowAction, WorkflowStatus
from .events import EventConnection
from .filters import TaskFilter, translated
from .paging import EDGES, NODES, PAGE_INFO, After, Before, Connection, First, Last, PageInfo
from .runtime import JSON, DateTime, batched, weight
from .subjects import Subject
from .task_lists import COUNT_WEIGHT, TaskConnection, TaskList

Workflows = list[engine.Workflow]


def _document(name: Document, description: str) -> Any:
    async def read(parents: Workflows, context: Context) -> list[object]:
        return list(map(stored_json, await context.caller.related.documents(parents, name)))

    return gives(JSON | None, description)(batched(read))


@strawberry.type(description="One run of a definition.")
class Workflow(Node):
    version: int = about("Grows with every change.")
    tenant: str = about("The tenant that it belongs to.")
    title: str = about("Plain text.")
    status: WorkflowStatus = about("Where it stands.")
    outcome: str | None = about("The id of the end step reached.")
    failure_reason: str | None = about("A fixed phrase, while FAILED.")
    current_steps: list[str] = about("The steps at which it waits.")
    started_by: str = about("Who started it, or on whose behalf it was started.")
    definition_key: str = about("Its definition; `adhoc` for the workflow of a task made with taskCreate.")
    definition_version: int = about("The version that it runs on.")
    subject: Subject | None = about("What it is about.")
    created_at: DateTime = about("When it was started.")
    updated_at: DateTime = about("When it last changed.")
    ended_at: DateTime | None = about("When it was completed or cancelled.")
    start_payload = _document("start_payload_json", "For the starter and workflows:manage.")
    result = _document("result_json", "The end step's result, for the starter and workflows:manage.")
    state = _document("state_json", "For workflows:manage.")

    @gives(list[WorkflowAction], "What the caller may do now.")
    @staticmethod
    def actions(workflow: Parent[engine.Workflow], info: Info) -> Sequence[str]:
        return info.context.caller.workflow_actions(workflow)

    @gives(Definition | None, "The version that it runs on, for those who may read definitions.")
    @batched
    @staticmethod
    async def definition(parents: Workflows, context: Context) -> list[engine.Version | None]:
        if not context.caller.reads_definitions:
            return [None] * len(parents)
        return [
            None if plan.key == ADHOC_KEY else engine.Version(workflow.definition_id, plan)
            for workflow, plan in zip(parents, await context.caller.related.plans(parents), strict=True)
        ]

    @gives(TaskConnection, "Those that the caller may see, oldest first.")
    @weight(5)
    @batched
    @staticmethod
    async def tasks(
        parents: Workflows,
        context: Context,
        filter: TaskFilter | None = None,
        first: First = None,
        after: After = None,
    ) -> list[Connection[engine.Task]]:
        narrowing, cursor = translated(filter), context.caller.recent_live_cursor()
        pages = await context.caller.related.tasks(parents, narrowing, Window(first, after))
        return [
            Connection(page, TaskList(context.caller, narrowing, workflow=workflow, live_cursor=cursor))
            for page, workflow in zip(pages, parents, strict=True)
        ]

    @gives(EventConnection | None, "Its own events and its tasks', oldest first. For workflows:manage.")
    @weight(5)
    @batched
    @staticmethod
    async def history(
        parents: Workflows,
        context: Context,
        first: First = None,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> list[Connection[engine.Event] | None]:
        pages = await context.caller.related.workflow_histories(parents, Window(first, after, last, before))
        return [None if page is None else Connection(page) for page in pages]

    @classmethod
    def is_type_of(cls, value: object, info: object) -> bool:
        return isinstance(value, engine.Workflow)


@strawberry.type(description="A workflow and its place.")
class WorkflowEdge:
    cursor: str = about("For paging.")
    node: Workflow = about("The workflow.")


@strawberry.type(description="A page of workflows.")
class WorkflowConnection:
    edges: list[WorkflowEdge] = about(EDGES)
    nodes: list[Workflow] = about(NODES)
    page_info: PageInfo = about(PAGE_INFO)

    @gives(int, "How many workflows the whole list has.")
    @weight(COUNT_WEIGHT)
    @staticmethod
    async def total_count(connection: Parent[Connection[engine.Workflow]], info: Info) -> int:
        return await info.context.caller.count_workflows(connection.source)
