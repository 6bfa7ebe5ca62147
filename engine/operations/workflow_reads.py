"""Reading workflows, one or a page."""

from ...storage import rows, tables
from ...storage.links import Link
from ...storage.rows import Projection, Slice
from ..filters import WorkflowFilter
from ..ids import kind_of
from ..orders import WORKFLOWS
from ..pages import Page, Window
from ..records import BARE_WORKFLOW, PUBLIC_WORKFLOW, Workflow
from ..refusals import NotFound
from ..shortcuts import shortcuts
from ..viewer import Viewer
from .acting import NO_WORKFLOW
from .task_reads import TaskReads

_ANY_TASK = Projection(tables.tasks, ("id",))


class WorkflowReads(TaskReads):
    async def workflow(self, id: str) -> Workflow:
        """For its starter, a manager, or anyone who sees one of its tasks."""
        if kind_of(id) == "workflow":
            [row] = await rows.one_each(self._link, PUBLIC_WORKFLOW, [(self.identity.tenant, id)])
            if row is None and (self._rights.spans_workflows or self._rights.spans_tasks):
                row = await self._in_any_tenant(PUBLIC_WORKFLOW, id)
            workflow = Workflow(*row) if row else None
            if workflow and await self._knows_of(self._link, await self.viewer(), workflow):
                return self._rights.redacted(workflow)
        raise NotFound(NO_WORKFLOW)

    async def workflows(
        self,
        filter: WorkflowFilter | None = None,
        *,
        first: int | None = None,
        after: str | None = None,
        last: int | None = None,
        before: str | None = None,
        with_documents: bool = True,
    ) -> Page[Workflow]:
        """Those that the caller started or manages, newest first."""
        window = Window(first, after, last, before)
        size, narrowing = window.size(self.limits), self._narrowing(filter)
        conditions = [
            *self._rights.visible_workflows,
            *narrowing,
            *shortcuts("workflow", narrowing),
            *WORKFLOWS.between(window),
        ]
        projection = PUBLIC_WORKFLOW if with_documents else BARE_WORKFLOW
        found = await rows.matching(self._link, projection, conditions, WORKFLOWS.slice(window, size))
        return window.page([self._rights.redacted(Workflow(*row)) for row in found], size, WORKFLOWS.cursor)

    async def count_workflows(self, filter: WorkflowFilter | None = None) -> int:
        conditions = [*self._rights.visible_workflows, *self._narrowing(filter)]
        return await rows.count(self._link, tables.workflows, conditions)

    async def _knows_of(self, link: Link, viewer: Viewer, workflow: Workflow) -> bool:
        if viewer.sees_workflow(workflow):
            return True
        key, first = (workflow.tenant, workflow.id), Slice("id", False, 1)
        [seen] = await rows.for_keys(
            link, _ANY_TASK, ("tenant", "workflow_id"), [key], viewer.visible_tasks, first
        )
        return bool(seen)
