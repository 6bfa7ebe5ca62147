"""Claiming, releasing and reassigning."""

from datetime import timedelta

from ...storage.links import Link
from .. import arguments
from ..holding import UNCLAIMED, release
from ..identity import Permission
from ..principals import Assignment, checked_principals
from ..records import Task
from ..refusals import Forbidden
from ..run import Run
from ..viewer import Viewer
from .absences import Absences
from .acting import Decided, if_visible, require_no_other_claim, require_open
from .receipts import Keyed, unordered


class Claiming(Absences):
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
            return await self._claim(link, run, task, viewer, claimant, lease)

        return await self._claimed((await self._commit(decide)).task)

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

    async def _claimed(self, task: Task) -> Task:
        """An absence that changed while the claim was under way could not yet find it."""
        return task if task.claimed_for is None else await self._fit_claim(task.id)

    async def _claim(
        self, link: Link, run: Run, task: Task, viewer: Viewer, claimant: str, lease: timedelta | None
    ) -> Decided:
        own, held = claimant == viewer.user, task.claimed_by == claimant
        # A manager's word makes the claimant a candidate; a candidate's own claim depends on their token.
        granted = not (own and viewer.is_candidate(task)) or (task.claim_granted and held)
        expires_at = lease and run.now + lease
        if absent := viewer.stands_in_for(task) if own else None:
            # Past the absence, the substitute could not work the task and would keep its owner from it.
            absence = await self._absence_of(link, absent)
            back_at = absence.ends_at if absence else run.now
            expires_at = min(expires_at or back_at, back_at)
        claim = {
            "claimed_by": claimant,
            "claim_granted": granted,
            "claim_expires_at": expires_at,
            "claimed_for": absent,
        }
        if all(getattr(task, name) == value for name, value in claim.items()):
            return Decided(run, task.id, changes=False)
        await self._allow("claim", {"user": claimant, "lease": lease}, task, run.workflow)
        details = {
            "user": claimant,
            "previousUser": None if held else task.claimed_by,
            "expiresAt": expires_at,
            "onBehalfOf": absent,
        }
        run.change_task(task, "TASK_CLAIMED", viewer.user, details, private_to=None, **claim)
        return Decided(run, task.id)
