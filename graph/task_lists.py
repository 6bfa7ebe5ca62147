"""Lists of tasks: their pages, counts, figures and live changes."""

from dataclasses import dataclass
from functools import cached_property, partial

import strawberry
from msgspec.structs import replace
from strawberry import Parent
from strawberry.dataloader import DataLoader

from .. import engine
from .context import Context, Info
from .declaring import about, gives
from .enums import TaskFacet, TaskListChangeKind, TaskOrder
from .filters import TaskFilter, translated
from .paging import EDGES, NO_PAGE, NODES, PAGE_INFO, Connection, Edge, PageInfo, reads_page
from .runtime import Duration, batched, selected, weight
from .tasks import Task, fields_behind

COUNT_WEIGHT = 1000


@dataclass
class TaskList:
    caller: engine.Caller
    filter: engine.TaskFilter | None
    inbox: bool = False
    workflow: engine.Workflow | None = None
    live_cursor: str | None = None

    @cached_property
    def facets(self) -> DataLoader[engine.TaskFacet, list[engine.FacetCount]]:
        """A sidebar asks for several, under aliases."""
        return DataLoader(partial(self.caller.facets_by_each, filter=self._whole_filter(), inbox=self.inbox))

    def _whole_filter(self) -> engine.TaskFilter | None:
        if self.workflow is None:
            return self.filter
        narrowing = self.filter or engine.TaskFilter()
        wanted = narrowing.workflow_ids is None or self.workflow.id in narrowing.workflow_ids
        return replace(narrowing, workflow_ids=[self.workflow.id] if wanted else [])


async def read_list(
    info: Info, inbox: bool, filter: TaskFilter | None, order: TaskOrder, window: engine.Window
) -> Connection[engine.Task]:
    caller = info.context.caller
    # Taken before the page is read, so that no change falls between the two.
    cursor = await caller.live_cursor() if "liveCursor" in selected(info) else None
    source = TaskList(caller, translated(filter), inbox, live_cursor=cursor)
    if not reads_page(selected(info)):
        return Connection(NO_PAGE, source)
    names = selected(info, "nodes") | selected(info, "edges", "node")
    page = await (caller.inbox if inbox else caller.tasks)(
        source.filter, translated(order), **window._asdict(), only=fields_behind(names)
    )
    return Connection(page, source)


@strawberry.type(description="A task and its place.")
class TaskEdge:
    cursor: str = about("Cursors sort as plain strings in list order.")
    node: Task = about("The task.")


@strawberry.type(description="How many tasks of a list share one value.")
class FacetCount:
    value: str | None = about("Null for the tasks that have none.")
    label: str | None = about("A definition's title, or else the value.")
    definition_key: str | None = about("Set for STEP.")
    count: int = about("How many.")


@strawberry.type(description="A page of tasks.")
class TaskConnection:
    edges: list[TaskEdge] = about(EDGES)
    nodes: list[Task] = about(NODES)
    page_info: PageInfo = about(PAGE_INFO)

    @gives(int, "How many tasks the whole list has.")
    @weight(100)
    @batched
    @staticmethod
    async def total_count(parents: list[Connection[engine.Task]], context: Context) -> list[int]:
        lists: list[TaskList] = [each.source for each in parents]
        if workflows := [each.workflow for each in lists if each.workflow]:
            return await context.caller.related.task_counts(workflows, lists[0].filter)
        return [await context.caller.count(each.filter, inbox=each.inbox) for each in lists]

    @gives(list[FacetCount], "The whole list's counts, largest first.")
    @weight(COUNT_WEIGHT, items=20)
    @staticmethod
    async def facets(connection: Parent[Connection[engine.Task]], by: TaskFacet) -> list[engine.FacetCount]:
        source: TaskList = connection.source
        return await source.facets.load(translated(by))

    @gives(str, "Give the first page's to inboxChanged or tasksChanged, and no later change is missed.")
    @staticmethod
    def live_cursor(connection: Parent[Connection[engine.Task]]) -> str:
        return connection.source.live_cursor


@strawberry.type(description="One change to a live list.")
class TaskListChange:
    kind: TaskListChangeKind = about("What to do.")

    @gives(TaskEdge | None, "With UPSERT only.")
    @staticmethod
    def edge(change: Parent[engine.TaskListChange]) -> Edge[engine.Task] | None:
        return change.task and Edge(change.list_cursor or "", change.task)

    removed_task_id: strawberry.ID | None = about("With REMOVE only.")
    cursor: str = about("Resume from here after a disconnect.")


@strawberry.type(description="Figures for one group of tasks.")
class TaskStatistics:
    definition_key: str | None = about("Set when grouped by DEFINITION or STEP.")
    step: str | None = about("Set when grouped by STEP.")
    assignee: str | None = about("Set when grouped by ASSIGNEE, for the tasks that have one.")
    open: int = about("How many are OPEN.")
    overdue: int = about("How many of those are past their dueAt.")
    completed: int = about("How many were completed in the period.")
    median_time: Duration | None = about("From creation to completion, of those.")
    p90_time: Duration | None = about("The time within which nine in ten of those were completed.")
