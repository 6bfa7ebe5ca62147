"""Claiming, releasing and reassigning."""

from datetime import timedelta

from ...storage import runs
from ...storage.conditions import Condition
from ...storage.links import Link
from .. import arguments
from ..filters import TaskFilter, conditions_of, to_wire
from ..holding import UNCLAIMED, release
from ..identity import Permission
from ..orders import TaskOrder
from ..pages import Window
from ..principals import Assignment, checked_principals
from ..records import Task
from ..refusals import Forbidden, Refusal
from ..run import Run
from ..viewer import Viewer
from .acting import Decided, if_visible, require_no_other_claim, require_open
from .receipts import Keyed, unordered
from .task_reads import TaskReads

NEXT_CANDIDATES = 16


class Claiming(TaskReads):
    async def claim(
        self,
        id: str,
        *,
        user: str | None = None,
        lease: timedelta | None = None,
        expected_assignment: Assignment | None = None,
    ) -> Task:
        """Claiming again replaces the lease. Naming another user needs tasks:manage."""
        viewer = await self.viewer()
        claimant = viewer.user if user is None else self._name(user, "user")
        arguments.lease(lease)

        async def decide(link: Link) -> Decided:
            run, task = await self._visible_task(link, viewer, id)
            require_open(task, expected_assignment)
            if claimant != viewer.user:
                viewer.require(Permission.MANAGE_TASKS)
            if not viewer.may_handle(task) or claimant in task.excluded:
                raise Forbidden("That user may not work this task.")
            require_no_other_claim(viewer, task)
            if (task.claimed_by, task.claim_expires_at, lease) == (
                claimant,
                None,
                None,
            ) and viewer.is_candidate(task):
                return Decided(run, id, changes=False)
            await self._allow("claim", {"user": claimant, "lease": lease}, task, run.workflow)
            return _claim(run, task, viewer, claimant, lease)

        return (await self._commit(decide)).task

    async def claim_next(
        self,
        filter: TaskFilter | None = None,
        order: TaskOrder = "PRIORITY",
        *,
        lease: timedelta | None = None,
        idempotency_key: str,
    ) -> Task | None:
        """Claim the first unclaimed task of the inbox. Callers at the same moment get different ones."""
        sent = {
            "filter": filter and to_wire(filter),
            "order": order,
            "lease": lease and lease.total_seconds(),
        }
        viewer, keyed = await self.viewer(), Keyed(self.identity, "claim_next", "", idempotency_key, sent)
        try:
            self._name(idempotency_key, "idempotencyKey")
            decided = await self._take_next(viewer, filter, order, arguments.lease(lease), keyed)
        except Refusal:
            if await keyed.receipt(self._link) is None:
                raise
            decided = None
        done = await self._written(decided) if decided else await self._replay(keyed)
        held = done and done.task.claimed_by == viewer.user and done.task.closed_at is None
        return if_visible(viewer, done.task) if done and held else None

    async def _take_next(
        self, viewer: Viewer, filter: TaskFilter | None, order: str, lease: timedelta | None, keyed: Keyed
    ) -> Decided | None:
        free = [
            *conditions_of(filter, self.limits),
            Condition("claimed_by", "is null"),
            Condition("frozen", "=", False),
        ]
        window = Window(min(NEXT_CANDIDATES, self.limits.page_size))
        async with self._link.transaction() as link:
            while True:
                page = await self._inbox_page(link, viewer, free, order, window, with_data=False)
                place = await runs.lock_first_unclaimed(link, [(task.tenant, task.id) for task in page])
                if place is None:
                    if not page.has_next_page:
                        return None
                    window = window._replace(after=page.end_cursor)
                    continue
                listed = page.nodes[place]
                run = await self._load(link, listed.id, "task")
                # One that changed between the list and the lock may no longer belong: list again.
                if run is not None and (task := run.tasks[listed.id]).version == listed.version:
                    await self._allow("claim", {"user": viewer.user, "lease": lease}, task, run.workflow)
                    decided = _claim(run, task, viewer, viewer.user, lease)
                    return decided if await self._write(link, decided, keyed) else None

    async def unclaim(self, id: str) -> Task | None:
        """None once the task has left the caller's sight."""
        viewer = await self.viewer()

        async def decide(link: Link) -> Decided:
            run, task = await self._visible_task(link, viewer, id)
            require_open(task)
            if not viewer.may_handle(task):
                raise Forbidden("Only a candidate or a manager may unclaim this task.")
            require_no_other_claim(viewer, task)
            if task.claimed_by is not None:
                await self._allow("unclaim", {}, task, run.workflow)
                release(run, task, viewer.user)
            return Decided(run, id, changes=task.claimed_by is not None)

        return if_visible(viewer, (await self._commit(decide)).task)

    async def reassign(
        self,
        id: str,
        to: Assignment,
        *,
        reason: str | None = None,
        expected_assignment: Assignment | None = None,
        idempotency_key: str,
    ) -> Task | None:
        """Replace the assignment and clear the claim. None once the task has left the caller's sight."""
        viewer = await self.viewer()

        async def decide(link: Link) -> Decided:
            run, task = await self._visible_task(link, viewer, id)
            note = arguments.note(reason, "reason", self.limits.text_length)
            require_open(task, expected_assignment)
            if not viewer.may_reassign(task):
                raise Forbidden("You may not reassign this task.")
            require_no_other_claim(viewer, task)
            assigned = checked_principals(to, task.excluded, self.limits)
            await self._allow("reassign", {"to": to, "reason": note}, task, run.workflow)
            details = {"from": task.assignment, "to": Assignment.of(assigned), "reason": note}
            details["onBehalfOf"] = viewer.stands_in_for(task)
            run.change_task(task, "TASK_REASSIGNED", viewer.user, details, assigned=assigned, **UNCLAIMED)
            return Decided(run, id)

        sent = {"to": unordered(to), "reason": reason if reason and reason.strip() else None}
        done = await self._commit(decide, Keyed(self.identity, "reassign", id, idempotency_key, sent))
        return if_visible(viewer, done.task)


def _claim(run: Run, task: Task, viewer: Viewer, claimant: str, lease: timedelta | None) -> Decided:
    own = claimant == viewer.user
    # A manager's word makes the claimant a candidate; a candidate's own claim still depends on their token.
    granted = not (own and viewer.is_candidate(task)) or (task.claim_granted and task.claimed_by == claimant)
    expires_at = lease and run.now + lease
    details = {
        "user": claimant,
        "previousUser": task.claimed_by if task.claimed_by != claimant else None,
        "expiresAt": expires_at,
        "onBehalfOf": viewer.stands_in_for(task) if own else None,
    }
    claim = {"claimed_by": claimant, "claim_granted": granted, "claim_expires_at": expires_at}
    run.change_task(task, "TASK_CLAIMED", viewer.user, details, private_to=None, **claim)
    return Decided(run, task.id)
