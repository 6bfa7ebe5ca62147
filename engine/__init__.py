"""The Python API: an `Engine` for the process, and a `Caller` for each identity that acts on it."""

from ..storage.connections import Unavailable
from ..storage.revision import SchemaMismatch
from .definitions import Definition, Plan, StepContext, TaskBuilder, read_definition, read_folder
from .engine import Engine, Health
from .filters import DataCondition, EventFilter, IntRange, Principal, TaskFilter, TimeRange, WorkflowFilter
from .identity import Identity, Permission
from .limits import Limits
from .operations import (
    Absence,
    BulkResult,
    Caller,
    Completed,
    DecisionSpec,
    FacetCount,
    SavedView,
    Statistics,
    TaskListChange,
    comment_cursor,
    event_cursor,
)
from .pages import Page, Window
from .policy import Command, Policy
from .principals import Assignment
from .records import Comment, Completion, Draft, Event, Subject, Task, Workflow
from .refusals import (
    AlreadyClaimed,
    Conflict,
    CursorExpired,
    Forbidden,
    IdempotencyConflict,
    InvalidCursor,
    InvalidDefinition,
    InvalidInput,
    InvalidPayload,
    LimitExceeded,
    NotFound,
    Refusal,
    StaleAssignment,
    StaleSubjectVersion,
    TaskNotOpen,
    Violation,
)
from .registry import Version

__all__ = [
    "Absence",
    "AlreadyClaimed",
    "Assignment",
    "BulkResult",
    "Caller",
    "Command",
    "Comment",
    "Completed",
    "Completion",
    "Conflict",
    "CursorExpired",
    "DataCondition",
    "DecisionSpec",
    "Definition",
    "Draft",
    "Engine",
    "Event",
    "EventFilter",
    "FacetCount",
    "Forbidden",
    "Health",
    "IdempotencyConflict",
    "Identity",
    "IntRange",
    "InvalidCursor",
    "InvalidDefinition",
    "InvalidInput",
    "InvalidPayload",
    "LimitExceeded",
    "Limits",
    "NotFound",
    "Page",
    "Permission",
    "Plan",
    "Policy",
    "Principal",
    "Refusal",
    "SavedView",
    "SchemaMismatch",
    "StaleAssignment",
    "StaleSubjectVersion",
    "Statistics",
    "StepContext",
    "Subject",
    "Task",
    "TaskBuilder",
    "TaskFilter",
    "TaskListChange",
    "TaskNotOpen",
    "TimeRange",
    "Unavailable",
    "Version",
    "Violation",
    "Window",
    "Workflow",
    "WorkflowFilter",
    "comment_cursor",
    "event_cursor",
    "read_definition",
    "read_folder",
]
