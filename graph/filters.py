"""The inputs that stand for records of the engine, field for field."""

from enum import Enum
from typing import Any, cast

import strawberry

from .. import engine
from .declaring import about
from .enums import EventType, TaskStatus, WorkflowStatus
from .runtime import JSON, DateTime

_COMBINING = "Fields combine with AND, the values of one list with OR. An empty list matches nothing."
_TENANTS = "In one of these tenants. It only narrows what the caller may see."


@strawberry.input(description="Who may work a task: anyone who matches one of these.")
class AssignmentInput:
    users: list[str] | None = about("Users, as their tokens' `sub` names them.")
    roles: list[str] | None = about("Roles.")
    queues: list[str] | None = about("Queues.")


@strawberry.input(description="The thing in your own system that a workflow is about.")
class SubjectInput:
    type: str = about("Its kind, such as invoice.")
    key: str = about("Its id.")
    version: str | None = about("Its version, for steps that require one.")


@strawberry.input(one_of=True, description="One user, role or queue.")
class PrincipalInput:
    user: str | None = about("A user.")
    role: str | None = about("A role.")
    queue: str | None = about("A queue.")


@strawberry.input(description="Whole numbers between two bounds, either of which may be left out.")
class IntRange:
    gte: int | None = about("At least this.")
    lte: int | None = about("At most this.")


@strawberry.input(description="Times between two bounds, either of which may be left out.")
class TimeRange:
    gte: DateTime | None = about("At or after this.")
    lt: DateTime | None = about("Before this.")


@strawberry.input(description="Compares like with like: 356 equals 356.0 and is not the string 356.")
class DataCondition:
    key: str = about("A top-level member of the task's data. One that is missing counts as null.")
    eq: JSON | None = about("Equal to this.", default=strawberry.UNSET)
    any_of: list[JSON] | None = about("Equal to one of these.", name="in")
    gte: JSON | None = about("At least this number, or this text by code points.")
    lte: JSON | None = about("At most this number, or this text by code points.")
    exists: bool | None = about("Whether it has a value other than null.")


@strawberry.input(description=_COMBINING)
class TaskFilter:
    status: list[TaskStatus] | None = about("In one of these statuses.")
    assigned_to: PrincipalInput | None = about("The assignment names this principal.")
    claimed: bool | None = about("Whether someone has claimed it.")
    claimed_by: str | None = about("Claimed by this user.")
    completed_by: str | None = about("Decided by this user.")
    snoozed: bool | None = about("Whether the caller has snoozed it. An inbox holds no such task.")
    definition_keys: list[str] | None = about("Of one of these definitions; `adhoc` for those of taskCreate.")
    definition_version: int | None = about("Made under this version.")
    steps: list[str] | None = about("At one of these steps.")
    workflow_ids: list[strawberry.ID] | None = about("Of one of these workflows.")
    tenants: list[str] | None = about(_TENANTS)
    subject_type: str | None = about("About a subject of this type.")
    subject_key: str | None = about("About a subject with this key.")
    priority: IntRange | None = about("With a priority in this range.")
    due_at: TimeRange | None = about("Due in this period.")
    created_at: TimeRange | None = about("Created in this period.")
    closed_at: TimeRange | None = about("Closed in this period.")
    search: str | None = about("Words or word beginnings in the title, the description or the text of data.")
    data: list[DataCondition] | None = about("All must hold.")


@strawberry.input(description=_COMBINING)
class WorkflowFilter:
    status: list[WorkflowStatus] | None = about("In one of these statuses.")
    outcomes: list[str] | None = about("Ended at one of these end steps.")
    started_by: str | None = about("Started by this user, or on their behalf.")
    created_at: TimeRange | None = about("Started in this period.")
    definition_keys: list[str] | None = about("Of one of these definitions.")
    subject_type: str | None = about("About a subject of this type.")
    subject_key: str | None = about("About a subject with this key.")
    tenants: list[str] | None = about(_TENANTS)


@strawberry.input(description=_COMBINING)
class EventFilter:
    types: list[EventType] | None = about("Of one of these types.")
    definition_keys: list[str] | None = about("Of one of these definitions.")
    workflow_ids: list[strawberry.ID] | None = about("Of one of these workflows.")


_RECORDS: dict[type, Any] = {
    AssignmentInput: engine.Assignment,
    SubjectInput: engine.Subject,
    PrincipalInput: engine.Principal,
    IntRange: engine.IntRange,
    TimeRange: engine.TimeRange,
    DataCondition: engine.DataCondition,
    TaskFilter: engine.TaskFilter,
    WorkflowFilter: engine.WorkflowFilter,
    EventFilter: engine.EventFilter,
}


def translated(value: object) -> Any:
    """One of these inputs, or an enum or a list of either, as the engine takes it."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, list):
        return [translated(item) for item in cast("list[object]", value)]
    if (record := _RECORDS.get(type(value))) is None:
        return value
    # Null means the same as leaving a member out, except that `eq: null` is a condition.
    return record(
        **{
            name: member if name in ("eq", "any_of") else translated(member)
            for name, member in vars(value).items()
            if member is not strawberry.UNSET and (member is not None or name == "eq")
        }
    )
