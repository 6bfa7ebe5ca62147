"""Workflow definitions, as documents or in Python, and the plans that they become."""

from .adhoc import adhoc_plan
from .builder import Definition, TaskBuilder
from .document import document_schema
from .durations import format_duration, parse_duration
from .failures import logged_failure
from .functions import StepContext
from .plan import (
    Decision,
    Due,
    Each,
    Effect,
    EndStep,
    ForkStep,
    JoinStep,
    Moment,
    Plan,
    Reason,
    Reminders,
    RouteStep,
    Scope,
    SignalStep,
    SoftMoment,
    Start,
    Step,
    StepFailure,
    TaskStep,
    Value,
)
from .registration import ADHOC_KEY, documents_in, load_plan, read_definition, read_documents, read_folder

__all__ = [
    "ADHOC_KEY",
    "Decision",
    "Definition",
    "Due",
    "Each",
    "Effect",
    "EndStep",
    "ForkStep",
    "JoinStep",
    "Moment",
    "Plan",
    "Reason",
    "Reminders",
    "RouteStep",
    "Scope",
    "SignalStep",
    "SoftMoment",
    "Start",
    "Step",
    "StepContext",
    "StepFailure",
    "TaskBuilder",
    "TaskStep",
    "Value",
    "adhoc_plan",
    "document_schema",
    "documents_in",
    "format_duration",
    "load_plan",
    "logged_failure",
    "parse_duration",
    "read_definition",
    "read_documents",
    "read_folder",
]
