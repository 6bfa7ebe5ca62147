"""Every way in which the engine says no. A refusal has written nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar


@dataclass(frozen=True, slots=True)
class Violation:
    """One fault of a payload or a definition. It never holds what was submitted in a payload."""

    path: str
    type: str
    message: str
    args: Mapping[str, object] = field(default_factory=dict[str, object])


class Refusal(Exception):
    code: ClassVar[str]

    def __init__(self, message: str, violations: Sequence[Violation] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.violations = list(violations)


class NotFound(Refusal):
    """It does not exist, or the caller may not see it."""

    code = "NOT_FOUND"


class Forbidden(Refusal):
    code = "FORBIDDEN"


class InvalidInput(Refusal):
    code = "INVALID_INPUT"


class LimitExceeded(InvalidInput):
    """A command reports this as INVALID_INPUT, and a query as LIMIT_EXCEEDED."""


class InvalidPayload(Refusal):
    code = "INVALID_PAYLOAD"


class InvalidDefinition(Refusal):
    code = "INVALID_DEFINITION"


class TaskNotOpen(Refusal):
    code = "TASK_NOT_OPEN"


class AlreadyClaimed(Refusal):
    code = "ALREADY_CLAIMED"


class StaleAssignment(Refusal):
    code = "STALE_ASSIGNMENT"


class StaleSubjectVersion(Refusal):
    code = "STALE_SUBJECT_VERSION"


class IdempotencyConflict(Refusal):
    code = "IDEMPOTENCY_CONFLICT"


class Conflict(Refusal):
    code = "CONFLICT"


class InvalidCursor(Refusal):
    code = "INVALID_CURSOR"


class CursorExpired(Refusal):
    code = "CURSOR_EXPIRED"
