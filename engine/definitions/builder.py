"""Workflows defined in Python. The builder only takes notes: `Definition.plan` checks them all at once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, overload

from pydantic import BaseModel

from ..exact_json import Json
from ..limits import Limits
from .functions import StepContext
from .lowering import Applied, Computed, Described, plan_of
from .plan import Plan

type FromState[State, T] = Callable[[State], T] | Callable[[State, StepContext], T]
type Given[T, State] = T | FromState[State, T]
type Names[State] = Given[str | Collection[str], State]
type Handler[State] = FromState[State, State | None]
type Applicator[State, Payload] = (
    Callable[[State, Payload], State | None] | Callable[[State, Payload, StepContext], State | None]
)
type Wait = Literal["all", "first"] | int

_DEFAULT_LIMITS = Limits()


class TaskBuilder[State]:
    """A task step. Each method returns the step, so that calls can be chained."""

    def __init__(self, draft: dict[str, Any]) -> None:
        self._draft = draft

    @overload
    def decision(
        self, name: str, *, next: str, label: str | None = None, apply: Handler[State] | None = None
    ) -> TaskBuilder[State]: ...
    @overload
    def decision[Payload](
        self,
        name: str,
        *,
        next: str,
        label: str | None = None,
        payload: type[Payload],
        apply: Applicator[State, Payload] | None = None,
    ) -> TaskBuilder[State]: ...
    def decision(
        self, name: str, *, next: str, label: str | None = None, payload: Any = None, apply: Any = None
    ) -> TaskBuilder[State]:
        """`apply` is given its own copy of the state, to change or to replace by returning another."""
        self._draft["decisions"].append({"name": name, "label": label, **_intake(payload, apply, next)})
        return self

    def due(
        self,
        *,
        after: Given[timedelta, State] | None = None,
        at: Given[datetime, State] | None = None,
        apply: Handler[State] | None = None,
        next: str,
    ) -> TaskBuilder[State]:
        """A deadline, at which the task expires and the workflow moves on."""
        self._draft["due"] = {**_time(after, at), "set": Applied(apply, None), "next": next}
        return self

    def soft_due(
        self, *, after: Given[timedelta | None, State] = None, at: Given[datetime | None, State] = None
    ) -> TaskBuilder[State]:
        """A due date that inboxes show and sort by, and that changes nothing."""
        self._draft["softDue"] = _time(after, at)
        return self

    def reminders(
        self,
        *,
        after: Sequence[timedelta] | None = None,
        every: timedelta | None = None,
        times: int | None = None,
    ) -> TaskBuilder[State]:
        self._draft["reminders"] = {"after": Computed(after), "every": Computed(every), "times": times}
        return self

    def each(
        self,
        of: Given[Collection[Any], State],
        *,
        wait: Wait = "all",
        order: Literal["parallel", "sequence"] = "parallel",
        next: str,
    ) -> TaskBuilder[State]:
        """Makes a task for every item, which functions find in `context.item`."""
        self._draft["each"] = {"of": Computed(of), "wait": wait, "order": order, "next": next}
        return self


class Definition[State]:
    """A workflow whose state is a pydantic model, or a plain `dict`."""

    def __init__(
        self, key: str, *, version: int, title: str | None = None, state: type[State] = dict
    ) -> None:
        self.key, self.version = key, version
        self._state = state
        self._steps: list[dict[str, Any]] = []
        described = Described(None if state is dict else state)
        self._draft: dict[str, Any] = {
            "key": key,
            "version": version,
            "title": title,
            "state": described,
            "steps": self._steps,
        }

    @overload
    def start(
        self,
        *,
        apply: Callable[[], State] | Callable[[StepContext], State] | None = None,
        title: Given[str | None, State] = None,
        next: str,
    ) -> None: ...
    @overload
    def start[Payload](
        self,
        *,
        payload: type[Payload],
        apply: FromState[Payload, State] | None = None,
        title: Given[str | None, State] = None,
        next: str,
    ) -> None: ...
    def start(self, *, payload: Any = None, apply: Any = None, title: Any = None, next: str) -> None:
        """`apply` makes the first state from the payload. Without it, the payload is the first state."""
        self._draft["start"] = {**_intake(payload, apply, next, first=True), "title": Computed(title)}

    def task(
        self,
        id: str,
        *,
        title: Given[str | None, State] = None,
        description: Given[str | None, State] = None,
        users: Names[State] = (),
        roles: Names[State] = (),
        queues: Names[State] = (),
        exclude: Names[State] = (),
        priority: Given[int, State] = 50,
        data: Given[Mapping[str, Any] | BaseModel, State] | None = None,
        require_subject_version: bool = False,
        reassignable: bool = True,
    ) -> TaskBuilder[State]:
        draft = self._add(
            id,
            "task",
            title=Computed(title),
            description=Computed(description),
            assign={"users": Computed(users), "roles": Computed(roles), "queues": Computed(queues)},
            exclude=Computed(exclude),
            priority=Computed(priority),
            data=Computed({} if data is None else data),
            decisions=[],
            requireSubjectVersion=require_subject_version,
            reassignable=reassignable,
        )
        return TaskBuilder(draft)

    def route(self, id: str, *routes: tuple[FromState[State, bool], str], otherwise: str) -> None:
        """Goes to the step paired with the first condition that holds."""
        drafts = [{"when": Computed(when, condition=True), "next": target} for when, target in routes]
        self._add(id, "route", routes=drafts, otherwise=otherwise)

    def fork(self, id: str, *branches: str, join: str) -> None:
        self._add(id, "fork", branches=list(branches), join=join)

    def join(self, id: str, *, wait: Wait = "all", next: str) -> None:
        self._add(id, "join", wait=wait, next=next)

    @overload
    def signal(self, id: str, *, signal: str, apply: Handler[State] | None = None, next: str) -> None: ...
    @overload
    def signal[Payload](
        self,
        id: str,
        *,
        signal: str,
        payload: type[Payload],
        apply: Applicator[State, Payload] | None = None,
        next: str,
    ) -> None: ...
    def signal(self, id: str, *, signal: str, payload: Any = None, apply: Any = None, next: str) -> None:
        self._add(id, "signal", signal=signal, **_intake(payload, apply, next))

    def end(self, id: str, *, result: FromState[State, object] | Mapping[str, Any] | Json = None) -> None:
        self._add(id, "end", result=Computed(result))

    def plan(self, limits: Limits = _DEFAULT_LIMITS) -> Plan:
        """Raises InvalidDefinition with all of its faults."""
        return plan_of(self._draft, self._state, limits)

    def _add(self, id: str, kind: str, **parts: object) -> dict[str, Any]:
        self._steps.append({"id": id, "type": kind, **parts})
        return self._steps[-1]


def _intake(payload: type | None, apply: Any, next: str, *, first: bool = False) -> dict[str, object]:
    return {"payload": Described(payload), "set": Applied(apply, payload, first), "next": next}


def _time(after: object, at: object) -> dict[str, object]:
    return {"in": Computed(after), "at": Computed(at)}
