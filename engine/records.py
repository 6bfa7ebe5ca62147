"""What the engine gives back. Each record is a stored row, field for field, so reading it costs little."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, cast

from msgspec import Struct
from sqlalchemy import Table

from ..storage import tables
from ..storage.rows import Projection
from .exact_json import Json, JsonObject, loads
from .principals import Assignment

TaskStatus = Literal["OPEN", "COMPLETING", "COMPLETED", "EXPIRED", "CANCELLED"]
TaskAction = Literal["CLAIM", "UNCLAIM", "REASSIGN", "COMPLETE", "UPDATE", "SNOOZE", "UNSNOOZE", "COMMENT"]
WorkflowStatus = Literal["PENDING", "RUNNING", "COMPLETED", "FAILED", "CANCELLED"]
WorkflowAction = Literal["CANCEL", "SIGNAL", "RETRY", "MIGRATE"]
CompletionStatus = Literal["RECORDED", "APPLIED", "REJECTED"]
EventType = Literal[
    "TASK_CREATED",
    "TASK_CLAIMED",
    "TASK_UNCLAIMED",
    "TASK_REASSIGNED",
    "TASK_COMPLETION_RECORDED",
    "TASK_COMPLETION_REJECTED",
    "TASK_COMPLETED",
    "TASK_UPDATED",
    "TASK_REMINDER",
    "TASK_EXPIRED",
    "TASK_CANCELLED",
    "TASK_COMMENTED",
    "TASK_SNOOZED",
    "TASK_UNSNOOZED",
    "WORKFLOW_STARTED",
    "WORKFLOW_SIGNALLED",
    "WORKFLOW_RETRIED",
    "WORKFLOW_MIGRATED",
    "WORKFLOW_UPDATED",
    "WORKFLOW_COMPLETED",
    "WORKFLOW_FAILED",
    "WORKFLOW_CANCELLED",
]


@dataclass(frozen=True, slots=True)
class Subject:
    """The thing in the caller's own system that a workflow is about."""

    type: str
    key: str
    version: str | None = None


def _document(text: str | None) -> Json:
    return None if text is None else loads(text)


class _About(Struct, frozen=True, gc=False):
    tenant: str
    subject_type: str | None
    subject_key: str | None
    subject_version: str | None

    @property
    def subject(self) -> Subject | None:
        if self.subject_type is None or self.subject_key is None:
            return None
        return Subject(self.subject_type, self.subject_key, self.subject_version)


class Task(_About, frozen=True):
    id: str
    workflow_id: str
    version: int
    status: TaskStatus
    title: str
    description: str | None
    priority: int
    step: str
    definition_id: str
    definition_key: str
    definition_version: int
    assigned: list[str]
    excluded: list[str]
    audience: list[str]
    """The principals through which it can be seen."""
    created_at: datetime
    updated_at: datetime
    due_at: datetime | None
    expires_when_due: bool
    remind_at: datetime | None
    requires_subject_version: bool
    reassignable: bool
    created_by: str | None
    data_json: str | None
    """None where it was not read."""
    frozen: bool = False
    """While its workflow is FAILED."""
    claimed_by: str | None = None
    claim_granted: bool = False
    claim_expires_at: datetime | None = None
    claimed_for: str | None = None
    """The absent user whom the claimant stands in for."""
    snoozed_by: list[str] | None = None
    snoozed_until: list[datetime] | None = None
    completed_by: str | None = None
    completion_number: int | None = None
    closed_at: datetime | None = None

    @property
    def assignment(self) -> Assignment:
        return Assignment.of(self.assigned)

    @property
    def data(self) -> JsonObject:
        if self.data_json is None:
            raise LookupError("This task was read without its data.")
        return cast(JsonObject, loads(self.data_json))

    @property
    def snoozes(self) -> dict[str, datetime]:
        return dict(zip(self.snoozed_by or (), self.snoozed_until or (), strict=True))


class Workflow(_About, frozen=True):
    """Its documents are None for a caller who may not see them."""

    id: str
    title: str
    definition_id: str
    definition_key: str
    definition_version: int
    needs_code: bool
    started_by: str
    started_via: str | None
    """Who started it on behalf of `started_by`."""
    created_at: datetime
    updated_at: datetime
    current_steps: list[str]
    start_payload_json: str | None
    status: WorkflowStatus = "PENDING"
    revision: int = 0
    version: int = 0
    event_count: int = 0
    outcome: str | None = None
    failure_reason: str | None = None
    ended_at: datetime | None = None
    queued_at: datetime | None = None
    wake_at: datetime | None = None
    state_json: str | None = None
    result_json: str | None = None
    progress_json: str | None = None
    plan_json: str | None = None

    @property
    def start_payload(self) -> Json:
        return _document(self.start_payload_json)

    @property
    def state(self) -> Json:
        return _document(self.state_json)

    @property
    def result(self) -> Json:
        return _document(self.result_json)


class Event(_About, frozen=True):
    workflow_id: str
    number: int
    type: EventType
    at: datetime
    actor: str | None
    definition_key: str
    details_json: str
    task_id: str | None = None
    step: str | None = None
    private_to: str | None = None
    audience_before: list[str] | None = None
    was_open: bool = False
    position: int | None = None

    @property
    def id(self) -> str:
        return f"event_{self.workflow_id.partition('_')[2]}_{self.number}"

    @property
    def details(self) -> JsonObject:
        return cast(JsonObject, loads(self.details_json))


class Completion(Struct, frozen=True, gc=False):
    task_id: str
    number: int
    status: CompletionStatus
    decision: str
    actor: str
    recorded_at: datetime
    rejection_reason: str | None
    payload_json: str | None

    @property
    def payload(self) -> Json:
        return _document(self.payload_json)


class Draft(Struct, frozen=True, gc=False):
    decision: str | None
    payload_json: str
    saved_at: datetime

    @property
    def payload(self) -> Json:
        return loads(self.payload_json)


class Comment(Struct, frozen=True, gc=False):
    task_id: str
    number: int
    author: str
    body: str
    created_at: datetime

    @property
    def id(self) -> str:
        return f"comment_{self.task_id.partition('_')[2]}_{self.number}"


def projection(table: Table, record: type[Struct]) -> Projection:
    return Projection(table, record.__struct_fields__)


TASK = projection(tables.tasks, Task)
WORKFLOW = projection(tables.workflows, Workflow)
EVENT = projection(tables.events, Event)
COMPLETION = projection(tables.completions, Completion)
DRAFT = projection(tables.drafts, Draft)
COMMENT = projection(tables.comments, Comment)

TASK_FIELDS = frozenset(TASK.names)
PAST_EVENT = EVENT.without("position")
BARE_TASK = TASK.without("data_json")
PUBLIC_WORKFLOW = WORKFLOW.without("progress_json", "plan_json")
BARE_WORKFLOW = PUBLIC_WORKFLOW.without("start_payload_json", "state_json", "result_json")
