"""Starting a workflow, from a definition or as a single task."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from typing import cast

from ...storage.clock import current_time
from ...storage.links import Link
from .. import arguments
from ..applying import apply_work
from ..definitions import ADHOC_KEY, Plan, TaskStep, adhoc_plan
from ..exact_json import Json, JsonObject, dumps
from ..identity import Permission
from ..ids import new_id
from ..offloading import worked_on, worked_on_text
from ..orders import HIGHEST_PRIORITY
from ..payloads import UNKNOWN_DEFINITION, model_schema
from ..principals import Assignment, checked_exclusions, checked_principals
from ..progress import Recorded
from ..records import Subject, Task, Workflow
from ..refusals import InvalidInput, NotFound
from ..registry import Version, definition_id
from ..run import Run
from ..task_making import title_from
from .acting import Acting, Decided, violations_of
from .completing import refuse_violations
from .receipts import Keyed, unordered


@dataclass(frozen=True, slots=True)
class DecisionSpec:
    name: str
    label: str | None = None
    payload_schema: object = None
    """A JSON Schema, or a pydantic model to take one from."""


class Starting(Acting):
    async def start(
        self,
        key: str,
        payload: object = None,
        *,
        version: int | None = None,
        subject: Subject | None = None,
        on_behalf_of: str | None = None,
        idempotency_key: str,
        wait: bool = False,
    ) -> Workflow:
        """The newest version unless one is named."""

        async def decide(link: Link) -> Decided:
            self._rights.require(Permission.START)
            number = None if version is None else arguments.integer(version, "version")
            now, found = await self._node.registry.resolve(
                link, self.identity.tenant, self._name(key, "key"), number
            )
            if found is None:
                raise NotFound("There is no such definition.", [UNKNOWN_DEFINITION])
            sent = await self._payload(payload)
            refuse_violations(await violations_of(found.plan.start.contract, sent, {}))
            run = self._new_run(now, found, sent, subject, on_behalf_of)
            await self._allow("start", {"key": key, "payload": sent}, None, run.workflow)
            # A node that can apply the start saves it a trip through the queue.
            runs_here = self._node.executes and found.plan.has_code
            return Decided(await self._started(run, found) if runs_here else run)

        given = {
            "version": version,
            "payload": payload,
            "subject": subject and astuple(subject),
            "for": on_behalf_of,
        }
        done = await self._commit(decide, Keyed(self.identity, "start", key, idempotency_key, given))
        return self._rights.redacted((await self._settled(done, wait)).run.workflow)

    async def create_task(
        self,
        title: str,
        assign: Assignment,
        decisions: Sequence[DecisionSpec | str],
        *,
        description: str | None = None,
        exclude: Sequence[str] = (),
        priority: int = 50,
        due_at: datetime | None = None,
        subject: Subject | None = None,
        require_subject_version: bool = False,
        on_behalf_of: str | None = None,
        data: object = None,
        idempotency_key: str,
    ) -> Task:
        """A workflow of one step, whose outcome is the decision's name and whose result is its payload."""
        if isinstance(decisions, str):
            raise InvalidInput("decisions must be a list.")
        limits, offered = self.limits, [_decision(each) for each in decisions]

        async def decide(link: Link) -> Decided:
            self._rights.require(Permission.START)
            excluded = checked_exclusions(exclude, limits)
            named = Assignment.of(checked_principals(assign, excluded, limits))
            state: JsonObject = {
                "title": self._name(title, "title"),
                "description": arguments.note(description, "description", limits.text_length),
                **{kind: [*names] for kind, names in named.to_json().items()},
                "exclude": [*excluded],
                "priority": arguments.integer(priority, "priority", 0, HIGHEST_PRIORITY),
                "dueAt": due_at and arguments.moment(due_at, "dueAt").isoformat(),
                "data": await worked_on(data, arguments.data, data, "data", limits),
            }
            if not isinstance(state["data"], dict | None):
                raise InvalidInput("data must be an object.")
            plan = await worked_on(offered, adhoc_plan, offered, require_subject_version, limits)
            inline = Version(definition_id(self.identity.tenant, plan), plan)
            run = self._new_run(await current_time(link), inline, state, subject, on_behalf_of)
            await self._allow("create_task", state, None, run.workflow)
            self._node.registry.remember(inline.id, plan)
            run = await self._started(run, inline)
            if not run.tasks:
                raise InvalidInput(run.workflow.failure_reason or "")
            return Decided(run, next(iter(run.tasks)))

        given = {
            "text": [title, description if str(description).strip() else None],
            "task": [unordered(assign), sorted(set(map(str, exclude))), priority, data, offered],
            "due": due_at and _instant(due_at),
            "subject": [subject and astuple(subject), require_subject_version, on_behalf_of],
        }
        keyed = Keyed(self.identity, "create_task", "", idempotency_key, given)
        return (await self._commit(decide, keyed)).task

    async def _started(self, run: Run, pinned: Version) -> Run:
        return await worked_on_text(run.text_length, apply_work, run, {pinned.id: pinned.plan}, self.limits)

    def _new_run(
        self, now: datetime, pinned: Version, payload: Json, subject: Subject | None, on_behalf_of: str | None
    ) -> Run:
        user, plan = self.identity.user, pinned.plan
        if on_behalf_of is not None:
            self._rights.require(Permission.IMPERSONATE)
            self._name(on_behalf_of, "onBehalfOf")
        require_versioned_subject(plan, subject and subject.version)
        workflow = Workflow(
            tenant=self.identity.tenant,
            subject_type=subject and self._name(subject.type, "subject.type"),
            subject_key=subject and self._name(subject.key, "subject.key"),
            subject_version=None
            if subject is None or subject.version is None
            else self._name(subject.version, "subject.version"),
            id=new_id("workflow", now),
            title=title_from(plan.title, plan.key),
            definition_id=pinned.id,
            definition_key=plan.key,
            definition_version=plan.version,
            needs_code=plan.needs_code,
            started_by=on_behalf_of or user,
            started_via=user if on_behalf_of else None,
            created_at=now,
            updated_at=now,
            current_steps=[],
            start_payload_json=dumps(payload),
            plan_json=plan.stored if plan.key == ADHOC_KEY else None,
        )
        run = Run(now, workflow)
        run.emit("WORKFLOW_STARTED", user, {"onBehalfOf": on_behalf_of})
        run.record(Recorded("start", run.number, user, now))
        return run


def require_versioned_subject(plan: Plan, version: str | None) -> None:
    if version is None and any(
        isinstance(step, TaskStep) and step.require_subject_version for step in plan.steps.values()
    ):
        raise InvalidInput(
            "A step requires a subject version, so the workflow needs a subject with a version."
        )


def _instant(moment: datetime) -> str:
    """The same at every offset. One that has none is refused, but only after a replay was looked for."""
    return str(moment if moment.utcoffset() is None else moment - arguments.EARLIEST)


def _decision(given: DecisionSpec | str) -> tuple[str, str | None, Json]:
    spec = DecisionSpec(given) if isinstance(given, str) else given
    schema = spec.payload_schema
    return spec.name, spec.label, model_schema(schema) if isinstance(schema, type) else cast(Json, schema)
