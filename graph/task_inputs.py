"""The inputs of commands to tasks."""

import strawberry

from .declaring import about
from .enums import TaskOrder
from .filters import AssignmentInput, SubjectInput, TaskFilter
from .outcomes import KEY
from .runtime import JSON, DateTime, Duration

_TASK = "The task."
_EXPECTED = "STALE_ASSIGNMENT unless the task is still assigned so."
_LEASE = "How long the claim lasts. Without one, until it is released."
_ITEMS = "At most 200. Each succeeds or is refused by itself."


@strawberry.input(description="Which task to claim, and for whom.")
class TaskClaimInput:
    id: strawberry.ID = about(_TASK)
    user: str | None = about("Another user needs tasks:manage.")
    lease: Duration | None = about(_LEASE)
    expected_assignment: AssignmentInput | None = about(_EXPECTED)


@strawberry.input(description="Which part of the inbox to take from.")
class TaskClaimNextInput:
    filter: TaskFilter | None = about("Narrows the inbox.")
    order_by: TaskOrder = about("Which task counts as the next.", default=TaskOrder.PRIORITY)
    lease: Duration | None = about(_LEASE)
    idempotency_key: str = about(KEY)


@strawberry.input(description="Which task to release.")
class TaskUnclaimInput:
    id: strawberry.ID = about(_TASK)


@strawberry.input(description="Which task to give to whom.")
class TaskReassignInput:
    id: strawberry.ID = about(_TASK)
    to: AssignmentInput = about("Replaces the assignment. Excluded users stay excluded.")
    reason: str | None = about("Kept in the history.")
    expected_assignment: AssignmentInput | None = about(_EXPECTED)
    idempotency_key: str = about(KEY)


@strawberry.input(description="A decision on a task.")
class TaskCompleteInput:
    id: strawberry.ID = about(_TASK)
    decision: str | None = about("May be left out where the task offers one decision.")
    payload: JSON | None = about("What the decision's form asks for.")
    reviewed_subject_version: str | None = about("The version of the object that the reviewer was shown.")
    expected_assignment: AssignmentInput | None = about(_EXPECTED)
    idempotency_key: str = about(KEY)
    wait: bool = about("Answer once the decision is applied or rejected, or after 10 seconds.", default=True)


@strawberry.input(description="One way to complete a new task.")
class DecisionInput:
    name: str = about("Becomes the workflow's outcome.")
    label: str | None = about("What to show on its button.")
    payload_schema: JSON | None = about("JSON Schema 2020-12 of an object. Without one it takes no payload.")


@strawberry.input(description="A task that needs no definition.")
class TaskCreateInput:
    title: str = about("Plain text.")
    description: str | None = about("Plain text.")
    assign: AssignmentInput = about("Who may work it.")
    exclude: list[str] | None = about("Users who may never decide it.")
    priority: int = about("0 to 100.", default=50)
    due_at: DateTime | None = about("When it should be done. It stays open after that.")
    subject: SubjectInput | None = about("What it is about.")
    require_subject_version: bool = about("Whether a decision must name the version reviewed.", default=False)
    on_behalf_of: str | None = about("Who counts as its starter too. Needs workflows:impersonate.")
    data: JSON | None = about("An object to show with it.")
    decisions: list[DecisionInput] = about("At least one.")
    idempotency_key: str = about(KEY)


@strawberry.input(description="An unfinished decision to keep.")
class TaskSaveDraftInput:
    id: strawberry.ID = about(_TASK)
    decision: str | None = about("The decision that it is for.")
    payload: JSON | None = about("Limited in size like a payload, and not validated.")
    expected_saved_at: DateTime | None = about("CONFLICT if another tab saved since.")


@strawberry.input(description="Whose draft to delete.")
class TaskDiscardDraftInput:
    id: strawberry.ID = about(_TASK)


@strawberry.input(description="What to change. What is left out stays.")
class TaskUpdateInput:
    id: strawberry.ID = about(_TASK)
    priority: int | None = about("0 to 100.")
    due_at: DateTime | None = about(
        "Null removes it. A deadline cannot be changed.", default=strawberry.UNSET
    )


@strawberry.input(description="Which task to put aside, and how long.")
class TaskSnoozeInput:
    id: strawberry.ID = about(_TASK)
    until: DateTime = about("When it comes back.")


@strawberry.input(description="Which task to bring back.")
class TaskUnsnoozeInput:
    id: strawberry.ID = about(_TASK)


@strawberry.input(description="A comment to add.")
class TaskCommentInput:
    id: strawberry.ID = about(_TASK)
    body: str = about("Plain text.")
    idempotency_key: str | None = about(KEY)


@strawberry.input(description="Several claims.")
class TaskBulkClaimInput:
    items: list[TaskClaimInput] = about(_ITEMS)


@strawberry.input(description="Several reassignments.")
class TaskBulkReassignInput:
    items: list[TaskReassignInput] = about(_ITEMS)


@strawberry.input(description="Several decisions.")
class TaskBulkCompleteInput:
    items: list[TaskCompleteInput] = about(_ITEMS)
