"""Recording a decision, and checking one without recording it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...storage import rows
from ...storage.links import Link
from .. import arguments
from ..definitions import Decision
from ..exact_json import Json
from ..payloads import UNKNOWN_DECISION, UNKNOWN_DEFINITION
from ..principals import Assignment
from ..progress import Recorded
from ..records import COMPLETION, Completion, Task, Workflow
from ..refusals import Forbidden, InvalidPayload, NotFound, StaleSubjectVersion, Violation
from ..run import Run
from .acting import Acting, Decided, if_visible, require_no_other_claim, require_open
from .receipts import Keyed


@dataclass(frozen=True, slots=True)
class Completed:
    task: Task | None
    """None once it has left the caller's sight."""
    workflow: Workflow | None
    completion: Completion
    """This key's own, which on a replay may not be the task's latest."""


def refuse_violations(violations: Sequence[Violation]) -> None:
    if violations:
        message = violations[0].message if len(violations) == 1 and not violations[0].path else None
        raise InvalidPayload(message or "The payload is not valid.", violations)


class Completing(Acting):
    async def complete(
        self,
        id: str,
        decision: str | None = None,
        payload: object = None,
        *,
        reviewed_subject_version: str | None = None,
        expected_assignment: Assignment | None = None,
        idempotency_key: str,
        wait: bool = False,
    ) -> Completed:
        """Record a decision. An executor then applies or rejects it, which `wait` waits for."""
        viewer = await self.viewer()

        async def decide(link: Link) -> Decided:
            run, task = await self._visible_task(link, viewer, id)
            sent, offered = arguments.payload(payload, self.limits), await self._offered(link, task, decision)
            if offered is not None and offered.contract.check(sent):
                refuse_violations(_violations(offered, sent, run))
            require_open(task, expected_assignment)
            if not viewer.may_decide(task):
                raise Forbidden("You may not complete this task.")
            require_no_other_claim(viewer, task)
            if task.requires_subject_version and reviewed_subject_version != task.subject_version:
                raise StaleSubjectVersion(
                    "reviewedSubjectVersion must name the version that the task is about now."
                )
            if offered is None:
                raise InvalidPayload(UNKNOWN_DECISION.message, [UNKNOWN_DECISION])
            refuse_violations(_violations(offered, sent, run))
            await self._allow("complete", {"decision": offered.name, "payload": sent}, task, run.workflow)

            absent = viewer.stands_in_for(task)
            run.record(Recorded("complete", run.number, viewer.user, run.now, offered.name, sent, id, absent))
            run.change_task(
                task,
                "TASK_COMPLETION_RECORDED",
                viewer.user,
                {"decision": offered.name, "onBehalfOf": absent},
                status="COMPLETING",
                completed_by=viewer.user,
                completion_number=run.number,
            )
            return Decided(run, id)

        given = {"decision": decision, "payload": payload, "reviewed": reviewed_subject_version}
        done = await self._commit(decide, Keyed(self.identity, "complete", id, idempotency_key, given))
        done = await self._settled(done, wait)
        completion = done.run.completions.get(done.number) or await self._completion(id, done.number)
        task = if_visible(viewer, done.task)
        return Completed(task, task and viewer.redacted(done.run.workflow), completion)

    async def validate_completion(
        self, id: str, decision: str | None = None, payload: object = None
    ) -> list[Violation]:
        """What `complete` would say of this payload."""
        try:
            run, task = await self._visible_task(self._link, await self.viewer(), id)
            sent, offered = (
                arguments.payload(payload, self.limits),
                await self._offered(self._link, task, decision),
            )
        except NotFound:
            return [UNKNOWN_DEFINITION]
        except InvalidPayload as refusal:
            return refusal.violations
        return [UNKNOWN_DECISION] if offered is None else _violations(offered, sent, run)

    async def _offered(self, link: Link, task: Task, name: str | None) -> Decision | None:
        plan = (await self._node.registry.plans_of(link, [task]))[task.definition_id]
        decisions = plan.task_step(task.step).decisions
        if name is None and len(decisions) == 1:
            [name] = decisions
        return decisions.get(name or "")

    async def _completion(self, task_id: str, number: int) -> Completion:
        [row] = await rows.one_each(self._link, COMPLETION, [(self.identity.tenant, task_id, number)])
        if row is None:
            raise NotFound("The task has been purged.")
        return Completion(*row)


def _violations(decision: Decision, payload: Json, run: Run) -> list[Violation]:
    return decision.contract.check(payload, run.state)
