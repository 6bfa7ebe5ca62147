"""What every operation stands on: who is asking, through which connection, and how a command is written."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

from ...storage import absences, commits
from ...storage.conditions import Conditions
from ...storage.connections import Unavailable
from ...storage.links import Borrowed, Link
from .. import arguments
from ..exact_json import Json, JsonObject
from ..filters import EventFilter, TaskFilter, WorkflowFilter, conditions_of
from ..identity import Identity
from ..ids import kind_of
from ..loading import runs_of_tasks, runs_of_workflows
from ..node import Node
from ..offloading import worked_on
from ..payloads import Contract
from ..policy import Command
from ..principals import Assignment
from ..records import Task, TaskAction, Workflow, WorkflowAction
from ..refusals import (
    AlreadyClaimed,
    Conflict,
    LimitExceeded,
    NotFound,
    Refusal,
    StaleAssignment,
    TaskNotOpen,
    Violation,
)
from ..run import Run
from ..viewer import Viewer, viewer_of
from .receipts import Keyed, Receipt

NO_TASK = "There is no such task."
NO_WORKFLOW = "There is no such workflow."


class Decided(NamedTuple):
    """A command's changes, not yet written."""

    run: Run
    task_id: str | None = None
    changes: bool = True


class Done(NamedTuple):
    run: Run
    """As the command left it or, for a replay, as it is now."""
    task_id: str | None
    number: int

    @property
    def task(self) -> Task:
        return self.run.tasks[self.task_id or ""]


class Acting:
    def __init__(self, node: Node, identity: Identity, link: Link) -> None:
        self._node, self._link = node, link
        self.limits = node.limits
        self.identity = node.policy.rights(identity)
        if len(self.identity.roles) + len(self.identity.queues) > self.limits.identity_groups:
            raise LimitExceeded(f"The identity has more than {self.limits.identity_groups} roles and queues.")
        self._rights = viewer_of(self.identity)
        """Enough wherever standing in for others makes no difference."""
        self._latest: Viewer | None = None

    async def viewer(self) -> Viewer:
        """Its rights now, with those of anyone whom it stands in for."""
        covering = await self._link.batched(absences.covered_by, (self.identity.tenant, self.identity.user))
        self._latest = viewer_of(self.identity, tuple(covering)) if covering else self._rights
        return self._latest

    async def task_actions(self, tasks: Sequence[Task]) -> list[list[TaskAction]]:
        """What the caller may do with each, by the rights under which the tasks were read."""
        return list(map((self._latest or await self.viewer()).task_actions, tasks))

    def workflow_actions(self, workflow: Workflow) -> list[WorkflowAction]:
        return self._rights.workflow_actions(workflow)

    def _name(self, value: str, what: str) -> str:
        return arguments.name(value, what, self.limits.name_length)

    def _narrowing(self, filter: TaskFilter | WorkflowFilter | EventFilter | None) -> Conditions:
        return conditions_of(filter, self.identity, self.limits)

    async def _payload(self, given: object) -> Json:
        """An exact copy within the limits, or `InvalidPayload`."""
        return await worked_on(given, arguments.payload, given, self.limits)

    async def _allow(
        self, name: str, given: Mapping[str, object], task: Task | None, workflow: Workflow | None
    ) -> None:
        await self._node.policy.check(self.identity, Command(name, given, task, workflow))

    async def _load(self, link: Link, id: str, kind: str) -> Run | None:
        """The run of a workflow, or of a task with that task, in the caller's tenant."""
        if kind_of(id) != kind:
            return None
        return await link.batched(
            runs_of_tasks if kind == "task" else runs_of_workflows, (self.identity.tenant, id)
        )

    async def _visible_task(self, link: Link, viewer: Viewer, task_id: str) -> tuple[Run, Task]:
        run = await self._load(link, task_id, "task")
        if run is None or not viewer.sees_task(run.tasks[task_id]):
            raise NotFound(NO_TASK)
        return run, run.tasks[task_id]

    async def _commit(self, decide: Callable[[Link], Awaitable[Decided]], keyed: Keyed | None = None) -> Done:
        """Decide without a lock and write if nothing changed meanwhile. Else decide again, under the lock.

        The receipt is read only where the command is refused or its write is not taken. That answers a
        replay before every other check, and costs a first call nothing.
        """
        try:
            if keyed is not None:
                self._name(keyed.key, "idempotencyKey")
            decided = await decide(self._link)
            if await self._write(self._link, decided, keyed):
                return await self._written(decided)
            if replay := await self._replay(keyed):
                return replay
            workflow = decided.run.workflow
            async with self._node.turns.locked(self._link, workflow.tenant, workflow.id) as link:
                written = await self._write(link, decided := await decide(link), keyed)
        except Refusal:
            if replay := await self._replay(keyed):
                return replay
            raise
        if written:
            return await self._written(decided)
        if replay := await self._replay(keyed):
            return replay
        raise Unavailable("The command met another one and was not recorded. Try again.")

    async def _write(self, link: Link, decided: Decided, keyed: Keyed | None) -> bool:
        if not decided.changes:
            return True
        if keyed is not None:
            await keyed.sign(decided.run, decided.task_id)
        return await link.batched(commits.commit, decided.run.finish())

    async def _written(self, decided: Decided) -> Done:
        if isinstance(self._link, Borrowed):
            await self._link.before_commit(self._node.committing_elsewhere)
        elif decided.changes:
            self._node.committed(decided.run)
        return Done(decided.run, decided.task_id, decided.run.number)

    async def _replay(self, keyed: Keyed | None) -> Done | None:
        receipt = keyed and await keyed.receipt(self._link)
        run = receipt and await self._reload(receipt)
        return receipt and run and Done(run, receipt.task_id, receipt.number)

    async def _reload(self, receipt: Receipt) -> Run | None:
        id, kind = (receipt.task_id, "task") if receipt.task_id else (receipt.workflow_id, "workflow")
        return await self._load(self._link, id, kind)

    async def _settled(self, done: Done, wait: bool) -> Done:
        """Inside a caller's transaction there is nothing to wait for: no executor can see the command yet."""
        if not wait or isinstance(self._link, Borrowed):
            return done
        receipt = Receipt(done.run.workflow.id, done.task_id, done.number)
        run = await self._node.waiters.until_settled(done.run, done.number, lambda: self._reload(receipt))
        if done.task_id is not None and done.task_id not in run.tasks:
            run = await self._reload(receipt) or done.run
        return done._replace(run=run)


async def violations_of(contract: Contract, payload: Json, state: JsonObject | None) -> list[Violation]:
    return await worked_on((payload, state), contract.check, payload, state)


def require_open(task: Task, expected: Assignment | None = None) -> None:
    if task.status != "OPEN":
        raise TaskNotOpen(f"The task is {task.status}.")
    if task.frozen:
        raise Conflict("The task's workflow has failed. Its tasks are frozen until it is retried.")
    if expected is not None and set(expected.principals()) != set(task.assigned):
        raise StaleAssignment("The task's assignment is no longer the expected one.")


def require_no_other_claim(viewer: Viewer, task: Task) -> None:
    if viewer.is_blocked_by_claim(task):
        raise AlreadyClaimed("Someone else has claimed the task.")


def if_visible(viewer: Viewer, task: Task) -> Task | None:
    return task if viewer.sees_task(task) else None
