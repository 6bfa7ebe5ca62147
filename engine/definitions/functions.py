"""Runs an application's functions on copies of the scope, and keeps what they raise from callers and logs."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Generator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta
from traceback import walk_tb
from typing import Any, cast

from ..exact_json import InexactData, Json, JsonObject
from ..payloads import ModelMisfit, bind_model, dump_model, plain_json
from .durations import format_duration
from .failures import logged_failure
from .plan import Effect, Reason, Scope, Value


@dataclass(frozen=True, slots=True)
class StepContext:
    """What a workflow's function is given if it asks for one more argument."""

    workflow_id: str
    tenant: str
    started_by: str
    subject: Any
    actor: str | None
    """Who started, decided or signalled. None for a timer."""
    item: Any
    """In a repeated step, this task's item, as JSON."""

    @staticmethod
    def of(scope: Scope) -> StepContext:
        workflow = cast("dict[str, Any]", scope.workflow)
        return StepContext(
            workflow_id=workflow.get("id", ""),
            tenant=workflow.get("tenant", ""),
            started_by=workflow.get("startedBy", ""),
            subject=deepcopy(workflow.get("subject")),
            actor=scope.actor,
            item=deepcopy(scope.item),
        )


def value_of(function: Callable[..., Any], state: type, place: str, *, condition: bool = False) -> Value:
    call = _caller(function, ["state"])

    def value(scope: Scope) -> Json:
        with _failing(Reason.INVALID_STATE, scope, place):
            current = bind_model(state, scope.state)
        with _failing(Reason.FUNCTION, scope, place):
            result = call(scope, current)
            return bool(result) if condition else as_json(result)

    return value


def effect_of(
    function: Callable[..., Any] | None, state: type, payload: type | None, place: str, *, first: bool
) -> Effect:
    """The first effect is given no state, and has to make one."""
    call = function and _caller(function, ["state"] * (not first) + ["payload"] * (payload is not None))

    def effect(scope: Scope) -> JsonObject:
        with _failing(Reason.BINDING, scope, place):
            given = [] if payload is None else [bind_model(payload, scope.payload)]
        with _failing(Reason.INVALID_STATE, scope, place):
            current = [] if first else [bind_model(state, scope.state)]
        with _failing(Reason.FUNCTION, scope, place):
            returned = call(scope, *current, *given) if call else None
        with _failing(Reason.INVALID_STATE, scope, place):
            if returned is None and not (first and call):
                returned = next(iter(current + given), dict[str, Json]())
            elif not isinstance(returned, state):
                raise TypeError
            # Assigning to a model's field checks nothing, so the state is read back before it is kept.
            return dump_model(bind_model(state, dump_model(returned)))

    return effect


def as_json(value: object) -> Json:
    if isinstance(value, timedelta):
        return format_duration(value)
    return plain_json(value, of_model=True)


def _caller(function: Callable[..., Any], arguments: list[str]) -> Callable[..., Any]:
    """Raises ValueError for a function that could never be called."""
    if not callable(function):
        raise ValueError("A function is needed here.")
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise ValueError("The function cannot be async: it runs inside a transaction, and may run again.")
    wants_context = not _takes(function, len(arguments))
    if wants_context and not _takes(function, len(arguments) + 1):
        forms = (", ".join(names) for names in (arguments, [*arguments, "context"]))
        raise ValueError("The function must take ({}) or ({}).".format(*forms))

    def call(scope: Scope, *given: object) -> object:
        return function(*given, StepContext.of(scope)) if wants_context else function(*given)

    return call


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        # An annotation may name what is imported only for the type checker.
        inspect.signature(function, annotation_format=Format.STRING).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        # Some built-in functions don't say what they take.
        return True
    return True


@contextmanager
def _failing(reason: Reason, scope: Scope, place: str) -> Generator[None]:
    try:
        yield
    except (InexactData, ModelMisfit) as error:
        raise logged_failure(reason, scope, place, str(error)) from None
    except (Exception, SystemExit) as error:
        # The exception's text is left out, since it may quote a payload.
        frames = (f"{f.f_code.co_filename}:{line}" for f, line in walk_tb(error.__traceback__))
        trail = " > ".join(frame for frame in frames if not frame.startswith(__file__))
        cause = f"{type(error).__name__} at {trail or 'its result'}"
        raise logged_failure(reason, scope, place, cause) from None
