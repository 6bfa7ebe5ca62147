"""Recording a decision, and checking one without recording it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...storage import rows
from ...storage.links import Link
from .. import arguments
from ..definitions import Decision
from ..exact_json import Json
from ..offloading import worked_on_text
from ..payloads import UNKNOWN_DECISION, UNKNOWN_DEFINITION
from ..principals import Assignment
from ..progress import Recorded
from ..records import COMPLETION, Completion, Task, Workflow
from ..refusals import Forbidden, InvalidPayload, NotFound, StaleSubjectVersion, Violation
from ..run import Run
from .acting import Acting, Decided, if_visible, require_no_other_claim, require_open, violations_of
from .receipts import Keyed


@dataclass(frozen=True, slots=True)
class Completed:
    task: Task | None
    """None once it has left the caller's sight."""
    workflow: Workflow | None
    completion: Completion
    """This key's own, which on a replay may not be the task's latest."""


class _Checked(NamedTuple):
    sent: Json
    offered: Decision | None
    state_json: str | None
    """The state that the violations depend on, if they do."""
    violations: list[Violation]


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
        checked: _Checked | None = None

        async def decide(link: Link) -> Decided:
            nonlocal checked
            run, task = await self._visible_task(link, viewer, id)
            if reviewed_subject_version is not None:
                arguments.text(reviewed_subject_version, "reviewedSubjectVersion", self.limits.name_length)
            checked = await self._checked(link, run, task, decision, payload, checked)
            sent, offered = checked.sent, checked.offered
            # What is wrong in any state is refused first; what this state lacks, last.
            if offered and checked.violations and await _is_always_invalid(offered, sent):
                refuse_violations(checked.violations)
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
            refuse_violations(checked.violations)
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
            return (await self._checked(self._link, run, task, decision, payload)).violations
        except NotFound:
            return [UNKNOWN_DEFINITION]
        except InvalidPayload as refusal:
            return refusal.violations

    async def _checked(
        self,
        link: Link,
        run: Run,
        task: Task,
        decision: str | None,
        payload: object,
        earlier: _Checked | None = None,
    ) -> _Checked:
        """A second try runs under the workflow's lock, so it repeats only what may have changed."""
        sent = earlier.sent if earlier else await self._payload(payload)
        offered = await self._offered(link, task, decision)
        if offered is None:
            return _Checked(sent, None, None, [UNKNOWN_DECISION])
        state_json = run.workflow.state_json if offered.contract.reads_state else None
        if earlier and earlier.state_json == state_json:
            return earlier
        state = None if state_json is None else await worked_on_text(len(state_json), lambda: run.state)
        return _Checked(sent, offered, state_json, await violations_of(offered.contract, sent, state))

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


async def _is_always_invalid(decision: Decision, payload: Json) -> bool:
    return not decision.contract.reads_state or bool(await violations_of(decision.contract, payload, None))
