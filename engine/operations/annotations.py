"""What people add to a task without deciding it: priority and due date, snoozes, comments and drafts."""

from datetime import datetime
from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from ...storage import rows
from ...storage.links import Link
from .. import arguments
from ..exact_json import dumps
from ..holding import set_snooze
from ..identity import Permission
from ..ids import MICROSECOND
from ..orders import HIGHEST_PRIORITY
from ..records import COMMENT, DRAFT, Comment, Draft, Task
from ..refusals import Conflict, Forbidden, InvalidInput, LimitExceeded, NotFound, TaskNotOpen
from .acting import NO_TASK, Acting, Decided, require_open
from .receipts import Keyed


class Annotations(Acting):
    async def update_task(
        self, id: str, *, priority: int | None = None, due_at: datetime | UnsetType | None = UNSET
    ) -> Task:
        """Change the priority or the soft due date, which None removes."""
        viewer = await self.viewer()
        fields: dict[str, Any] = {}
        if priority is not None:
            fields["priority"] = arguments.integer(priority, "priority", 0, HIGHEST_PRIORITY)
        if not isinstance(due_at, UnsetType):
            fields["due_at"] = due_at and arguments.moment(due_at, "dueAt")
        if not fields:
            raise InvalidInput("Give a priority or a dueAt.")

        async def decide(link: Link) -> Decided:
            run, task = await self._visible_task(link, viewer, id)
            viewer.require(Permission.MANAGE_TASKS)
            require_open(task)
            if "due_at" in fields and task.expires_when_due:
                raise Conflict("This task's due date is a deadline of its workflow, and cannot be changed.")
            await self._allow("update_task", fields, task, run.workflow)
            details = {
                wire_name: {"from": getattr(task, name), "to": fields[name]}
                for name, wire_name in (("priority", "priority"), ("due_at", "dueAt"))
                if name in fields and fields[name] != getattr(task, name)
            }
            if details:
                run.change_task(task, "TASK_UPDATED", viewer.user, details, **fields)
            return Decided(run, id, changes=bool(details))

        return (await self._commit(decide)).task

    async def snooze(self, id: str, until: datetime | None) -> Task:
        """Keep a task out of the caller's own inbox until a time. None brings it back now."""
        viewer, until = await self.viewer(), until and arguments.moment(until, "until")

        async def decide(link: Link) -> Decided:
            run, task = await self._visible_task(link, viewer, id)
            require_open(task)
            if task.snoozes.get(viewer.user) == until:
                return Decided(run, id, changes=False)
            if until is not None:
                if not viewer.is_candidate(task):
                    raise Forbidden("Only a candidate may snooze this task.")
                if until <= run.now:
                    raise InvalidInput("until must lie in the future.")
                if len({*task.snoozes, viewer.user}) > self.limits.identity_groups:
                    raise LimitExceeded(f"At most {self.limits.identity_groups} users can snooze one task.")
            await self._allow("snooze", {"until": until}, task, run.workflow)
            set_snooze(run, task, viewer.user, until, viewer.user)
            return Decided(run, id)

        return (await self._commit(decide)).task

    async def comment(self, id: str, body: str, *, idempotency_key: str | None = None) -> Comment:
        """Anyone who sees a task may comment on it, also after it has closed."""
        viewer = await self.viewer()

        async def decide(link: Link) -> Decided:
            run, task = await self._visible_task(link, viewer, id)
            arguments.name(body, "body", self.limits.text_length)
            await self._allow("comment", {"body": body}, task, run.workflow)
            comment = Comment(id, run.number, viewer.user, body, run.now)
            run.add_row("comments", **asdict(comment))
            run.change_task(task, "TASK_COMMENTED", viewer.user, {"commentId": comment.id})
            return Decided(run, id)

        keyed = (
            None
            if idempotency_key is None
            else Keyed(self.identity, "comment", id, idempotency_key, {"body": body})
        )
        done = await self._commit(decide, keyed)
        [row] = await rows.one_each(self._link, COMMENT, [(viewer.tenant, id, done.number)])
        if row is None:
            raise NotFound(NO_TASK)
        return Comment(*row)

    async def save_draft(
        self,
        id: str,
        decision: str | None = None,
        payload: object = None,
        *,
        expected_saved_at: datetime | None = None,
    ) -> Task:
        """Private and unvalidated. It changes nothing that others see."""
        viewer = await self.viewer()
        expected = expected_saved_at and arguments.moment(expected_saved_at, "expectedSavedAt")

        async def decide(link: Link) -> Decided:
            run, task = await self._visible_task(link, viewer, id)
            draft = {"decision": None if decision is None else self._name(decision, "decision")}
            draft["payload_json"] = dumps(await self._payload(payload))
            if task.status != "OPEN":
                raise TaskNotOpen(f"The task is {task.status}.")
            if not viewer.may_decide(task):
                raise Forbidden("Only someone who may complete this task can keep a draft of it.")
            saved = await self._draft(link, id)
            if expected is not None and expected != (saved and saved.saved_at):
                raise Conflict("The draft has been saved or discarded elsewhere since.")
            await self._allow("save_draft", {"decision": decision}, task, run.workflow)
            saved_at = max(run.now, saved.saved_at + MICROSECOND) if saved else run.now
            run.add_row("drafts", task_id=id, author=viewer.user, saved_at=saved_at, **draft)
            return Decided(run, id)

        return (await self._commit(decide)).task

    async def discard_draft(self, id: str) -> Task:
        viewer = await self.viewer()

        async def decide(link: Link) -> Decided:
            run, task = await self._visible_task(link, viewer, id)
            await self._allow("discard_draft", {}, task, run.workflow)
            run.add_row("discarded_drafts", task_id=id, author=viewer.user)
            return Decided(run, id, changes=await self._draft(link, id) is not None)

        return (await self._commit(decide)).task

    async def draft(self, id: str) -> Draft | None:
        await self._visible_task(self._link, await self.viewer(), id)
        return await self._draft(self._link, id)

    async def _draft(self, link: Link, task_id: str) -> Draft | None:
        [row] = await rows.one_each(link, DRAFT, [(self.identity.tenant, task_id, self.identity.user)])
        return None if row is None else Draft(*row)
