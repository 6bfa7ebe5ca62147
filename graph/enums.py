"""The enums. Resolvers give their names as the engine has them."""

from enum import Enum

import strawberry
from strawberry import enum_value


@strawberry.enum(description="Where a task stands.")
class TaskStatus(Enum):
    OPEN = enum_value("OPEN", description="It waits for a decision.")
    COMPLETING = enum_value(
        "COMPLETING", description="A decision is recorded, and not yet applied or rejected."
    )
    COMPLETED = enum_value("COMPLETED", description="Its decision was applied.")
    EXPIRED = enum_value("EXPIRED", description="Its deadline passed.")
    CANCELLED = enum_value("CANCELLED", description="Its workflow or branch ended without it.")


@strawberry.enum(description="Something that the caller may do with a task.")
class TaskAction(Enum):
    CLAIM = enum_value("CLAIM", description="taskClaim")
    UNCLAIM = enum_value("UNCLAIM", description="taskUnclaim")
    REASSIGN = enum_value("REASSIGN", description="taskReassign")
    COMPLETE = enum_value("COMPLETE", description="taskComplete and taskSaveDraft")
    UPDATE = enum_value("UPDATE", description="taskUpdate")
    SNOOZE = enum_value("SNOOZE", description="taskSnooze")
    UNSNOOZE = enum_value("UNSNOOZE", description="taskUnsnooze")
    COMMENT = enum_value("COMMENT", description="taskComment")


@strawberry.enum(description="The order of a list of tasks.")
class TaskOrder(Enum):
    PRIORITY = enum_value("PRIORITY", description="Highest first, then oldest.")
    DUE = enum_value("DUE", description="Soonest first, tasks with no due date last.")
    NEWEST = enum_value("NEWEST", description="By creation, newest first.")
    OLDEST = enum_value("OLDEST", description="By creation, oldest first.")
    UPDATED = enum_value("UPDATED", description="Last changed first.")


@strawberry.enum(description="What to count tasks by.")
class TaskFacet(Enum):
    STATUS = enum_value("STATUS", description="The task's status.")
    DEFINITION = enum_value("DEFINITION", description="The definition's key, labelled with its title.")
    STEP = enum_value("STEP", description="The step, within its definition.")
    ROLE = enum_value("ROLE", description="Each role of the assignment.")
    QUEUE = enum_value("QUEUE", description="Each queue of the assignment.")
    CLAIMED_BY = enum_value("CLAIMED_BY", description="The claimant.")


@strawberry.enum(description="What to group statistics by.")
class TaskGrouping(Enum):
    DEFINITION = enum_value("DEFINITION", description="The definition's key.")
    STEP = enum_value("STEP", description="The definition's key and the step.")
    ASSIGNEE = enum_value(
        "ASSIGNEE",
        description="Who completed the task, or claimed it, or is the one user that it is assigned to.",
    )


@strawberry.enum(description="What a client does with its list.")
class TaskListChangeKind(Enum):
    UPSERT = enum_value(
        "UPSERT", description="Add the task, or replace it, at the place of its edge's cursor."
    )
    REMOVE = enum_value("REMOVE", description="Remove the task if it is there.")
    RESYNC = enum_value("RESYNC", description="Query the list again; the stream goes on.")


@strawberry.enum(description="Where a recorded decision stands.")
class CompletionStatus(Enum):
    RECORDED = enum_value("RECORDED", description="It is durable, and waits for an executor.")
    APPLIED = enum_value("APPLIED", description="The workflow has moved on.")
    REJECTED = enum_value("REJECTED", description="The workflow could not take it, and is unchanged.")


@strawberry.enum(description="Where a workflow stands.")
class WorkflowStatus(Enum):
    PENDING = enum_value("PENDING", description="Its start is recorded, and waits for an executor.")
    RUNNING = enum_value("RUNNING", description="It waits for tasks or signals.")
    COMPLETED = enum_value("COMPLETED", description="It reached an end step.")
    FAILED = enum_value(
        "FAILED", description="A start, signal or timer could not be applied. It can be retried."
    )
    CANCELLED = enum_value("CANCELLED", description="Someone cancelled it.")


@strawberry.enum(description="Something that the caller may do with a workflow.")
class WorkflowAction(Enum):
    CANCEL = enum_value("CANCEL", description="workflowCancel")
    SIGNAL = enum_value("SIGNAL", description="workflowSignal")
    RETRY = enum_value("RETRY", description="workflowRetry")
    MIGRATE = enum_value("MIGRATE", description="workflowMigrate")


@strawberry.enum(description="How to draw a form's field.")
class FieldFormat(Enum):
    SHORT_TEXT = enum_value("SHORT_TEXT", description="One line of text.")
    LONG_TEXT = enum_value("LONG_TEXT", description="Several lines of text.")
    INTEGER = enum_value("INTEGER", description="A whole number.")
    DECIMAL = enum_value("DECIMAL", description="A number.")
    MONEY = enum_value("MONEY", description="An amount in the field's currency.")
    BOOLEAN = enum_value("BOOLEAN", description="True or false.")
    DATE = enum_value("DATE", description="YYYY-MM-DD, with no time zone.")
    DATETIME = enum_value("DATETIME", description="RFC 3339 with an offset.")
    SINGLE_SELECT = enum_value("SINGLE_SELECT", description="One of the options.")
    MULTI_SELECT = enum_value("MULTI_SELECT", description="A list of the options.")
    FILE = enum_value("FILE", description="A reference: uri, mimeType, name and size.")
    GROUP = enum_value("GROUP", description="An object, whose members are the field's fields.")
    LIST = enum_value("LIST", description="A list, whose item is the field's one field.")
    JSON = enum_value("JSON", description="Any JSON value.")


@strawberry.enum(description="What happened. The details that an event may have are in brackets.")
class EventType(Enum):
    TASK_CREATED = enum_value("TASK_CREATED", description="A task was opened (assignment).")
    TASK_CLAIMED = enum_value(
        "TASK_CLAIMED", description="A task was claimed (user, previousUser, expiresAt, onBehalfOf)."
    )
    TASK_UNCLAIMED = enum_value("TASK_UNCLAIMED", description="A claim ended (user, leaseEnded).")
    TASK_REASSIGNED = enum_value(
        "TASK_REASSIGNED", description="The assignment changed (from, to, reason, onBehalfOf)."
    )
    TASK_COMPLETION_RECORDED = enum_value(
        "TASK_COMPLETION_RECORDED", description="Someone decided (decision, onBehalfOf)."
    )
    TASK_COMPLETION_REJECTED = enum_value(
        "TASK_COMPLETION_REJECTED", description="A decision could not be applied (decision, reason)."
    )
    TASK_COMPLETED = enum_value(
        "TASK_COMPLETED", description="A decision was applied (decision, onBehalfOf)."
    )
    TASK_UPDATED = enum_value(
        "TASK_UPDATED", description="A task changed (priority, dueAt, subjectVersion, frozen)."
    )
    TASK_REMINDER = enum_value("TASK_REMINDER", description="A reminder fell due (assignment).")
    TASK_EXPIRED = enum_value("TASK_EXPIRED", description="A task's deadline passed.")
    TASK_CANCELLED = enum_value("TASK_CANCELLED", description="A task is no longer needed.")
    TASK_COMMENTED = enum_value("TASK_COMMENTED", description="Someone commented (commentId).")
    TASK_SNOOZED = enum_value(
        "TASK_SNOOZED", description="The caller snoozed a task (until). Nobody else sees this."
    )
    TASK_UNSNOOZED = enum_value(
        "TASK_UNSNOOZED", description="The caller's snooze ended. Nobody else sees this."
    )
    WORKFLOW_STARTED = enum_value("WORKFLOW_STARTED", description="A workflow was started (onBehalfOf).")
    WORKFLOW_SIGNALLED = enum_value("WORKFLOW_SIGNALLED", description="A signal arrived (signal).")
    WORKFLOW_RETRIED = enum_value("WORKFLOW_RETRIED", description="A failed workflow was retried.")
    WORKFLOW_MIGRATED = enum_value(
        "WORKFLOW_MIGRATED", description="A workflow moved to another version (from, to)."
    )
    WORKFLOW_UPDATED = enum_value(
        "WORKFLOW_UPDATED", description="A workflow changed in another way (subjectVersion)."
    )
    WORKFLOW_COMPLETED = enum_value(
        "WORKFLOW_COMPLETED", description="A workflow reached an end step (outcome)."
    )
    WORKFLOW_FAILED = enum_value("WORKFLOW_FAILED", description="A workflow failed (reason).")
    WORKFLOW_CANCELLED = enum_value("WORKFLOW_CANCELLED", description="A workflow was cancelled (reason).")


@strawberry.enum(description="Why a command was refused.")
class ErrorCode(Enum):
    NOT_FOUND = enum_value("NOT_FOUND", description="It does not exist, or the caller may not see it.")
    FORBIDDEN = enum_value("FORBIDDEN", description="The caller may see it, but not do this.")
    INVALID_INPUT = enum_value("INVALID_INPUT", description="An argument is wrong, or past a limit.")
    INVALID_PAYLOAD = enum_value("INVALID_PAYLOAD", description="The payload has violations.")
    INVALID_DEFINITION = enum_value(
        "INVALID_DEFINITION", description="The definition has faults, given as violations."
    )
    TASK_NOT_OPEN = enum_value("TASK_NOT_OPEN", description="The task is being completed, or has closed.")
    ALREADY_CLAIMED = enum_value("ALREADY_CLAIMED", description="Someone else has claimed the task.")
    STALE_ASSIGNMENT = enum_value(
        "STALE_ASSIGNMENT", description="The assignment is no longer the expected one."
    )
    STALE_SUBJECT_VERSION = enum_value(
        "STALE_SUBJECT_VERSION", description="The reviewed version is not the subject's current one."
    )
    IDEMPOTENCY_CONFLICT = enum_value(
        "IDEMPOTENCY_CONFLICT", description="The key was already used with other input."
    )
    COMPLETION_REJECTED = enum_value(
        "COMPLETION_REJECTED", description="The decision was recorded, and the workflow could not take it."
    )
    CONFLICT = enum_value("CONFLICT", description="The target is in no state for this.")
