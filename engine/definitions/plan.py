"""What a definition becomes, whether it was written as a document or in Python. The engine runs only this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from ..exact_json import Json, JsonObject
from ..payloads import Contract, FormField


class Reason(StrEnum):
    """Why a step failed. Callers see these phrases, so they never carry data or exception text."""

    EXPRESSION = "An expression could not be evaluated."
    FUNCTION = "A function of the workflow raised an error."
    BINDING = "The payload does not fit its model."
    INVALID_STATE = "The new state does not fit its declaration."
    STATE_SIZE = "The workflow's state would be too large."
    ENDLESS = "The workflow ran too many steps without waiting."
    TASK = "The next task could not be made."
    MISSING_STEP = "The workflow's version has no such step."
    SUPERSEDED = "The task was cancelled first."
    FAULT = "The server could not apply it."


class StepFailure(Exception):
    """A failure that would happen again on the same input."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.value)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Scope:
    """What an expression or a function sees. `workflow` has id, key, version, tenant, startedBy, subject."""

    state: JsonObject
    workflow: JsonObject
    payload: Json = None
    actor: str | None = None
    item: Json = None


# Each of these raises StepFailure and nothing else, and leaves its scope unchanged.
Value = Callable[[Scope], Json]
Effect = Callable[[Scope], JsonObject]
"""Gives the whole next state."""
Moment = Callable[[Scope, datetime], datetime]
"""Gives a time with an offset, from the time at which the task is created."""
SoftMoment = Callable[[Scope, datetime], datetime | None]
"""Like a Moment, but None where the state names no time."""


@dataclass(frozen=True, slots=True)
class Start:
    contract: Contract
    effect: Effect
    title: Value
    next: str


@dataclass(frozen=True, slots=True)
class Decision:
    name: str
    label: str
    contract: Contract
    effect: Effect
    next: str


@dataclass(frozen=True, slots=True)
class Due:
    at: Moment
    effect: Effect
    next: str


@dataclass(frozen=True, slots=True)
class Reminders:
    after: Sequence[timedelta] = ()
    every: timedelta | None = None
    times: int | None = None


@dataclass(frozen=True, slots=True)
class Each:
    """A task for every item of a list. Decisions that lead to `next` count; any other leaves at once."""

    items: Value
    next: str
    wait: int | None
    """How many must lead to `next`; None is all."""
    sequential: bool


@dataclass(frozen=True, slots=True)
class TaskStep:
    id: str
    title: Value
    description: Value
    users: Value
    roles: Value
    queues: Value
    exclude: Value
    priority: Value
    data: Value
    data_fields: Callable[[JsonObject], Sequence[FormField]]
    decisions: Mapping[str, Decision]
    due: Due | None
    soft_due: SoftMoment | None
    reminders: Reminders | None
    each: Each | None
    require_subject_version: bool
    reassignable: bool


@dataclass(frozen=True, slots=True)
class RouteStep:
    id: str
    choose: Callable[[Scope], str]
    targets: Sequence[str]


@dataclass(frozen=True, slots=True)
class ForkStep:
    id: str
    branches: Sequence[str]
    join: str


@dataclass(frozen=True, slots=True)
class JoinStep:
    id: str
    wait: int | None
    """How many branches must arrive; None is all."""
    next: str


@dataclass(frozen=True, slots=True)
class SignalStep:
    id: str
    signal: str
    contract: Contract
    effect: Effect
    next: str


@dataclass(frozen=True, slots=True)
class EndStep:
    id: str
    result: Value


Step = TaskStep | RouteStep | ForkStep | JoinStep | SignalStep | EndStep


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    key: str
    version: int
    title: str
    start: Start
    steps: Mapping[str, Step]
    """In the order written."""
    state_schema: JsonObject | None
    stored: str
    """JSON text from which a node with no application code can validate and describe it."""
    digest: str
    """Equal for the same structure and schemas, however the source was laid out."""
    needs_code: bool
    has_code: bool
    """False where it needs code and was loaded from `stored`: it can then be described, but not run."""

    def task_step(self, step_id: str) -> TaskStep:
        step = self.steps[step_id]
        assert isinstance(step, TaskStep)
        return step

    def may_follow(self, step_id: str, next_id: str) -> bool:
        """Whether going from one step to the other keeps to the forks."""
        following = self.steps.get(next_id)
        return isinstance(following, EndStep) or (
            following is not None and self.forks_around(step_id) == self.forks_around(next_id)
        )

    def forks_around(self, step_id: str) -> list[str]:
        """The forks in whose branches a step lies, outermost first."""
        found: dict[str, list[str]] = {}
        ahead: list[tuple[str, list[str]]] = [(self.start.next, [])]
        while step_id not in found:
            name, forks = ahead.pop()
            if found.setdefault(name, forks) is forks:
                step = self.steps[name]
                inner = [*forks, name] if isinstance(step, ForkStep) else forks
                inner = inner[:-1] if isinstance(step, JoinStep) else inner
                ahead += [(following, [*inner]) for following in _exits(step)]
        return found[step_id]


def _exits(step: Step) -> Sequence[str]:
    match step:
        case TaskStep():
            return [each.next for each in (*step.decisions.values(), step.due) if each]
        case RouteStep():
            return step.targets
        case ForkStep():
            return step.branches
        case JoinStep() | SignalStep():
            return [step.next]
        case EndStep():
            return []
