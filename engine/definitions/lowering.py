"""Turns a Python definition's draft into a plain document, with its functions in a table beside it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

from ..exact_json import Json
from ..limits import Limits
from ..payloads import model_schema
from .expressions import escape
from .faults import Faults, Node, Path, pointer
from .functions import as_json, effect_of, value_of
from .plan import Plan, Scope
from .registration import exact_copy, register

_PLACEHOLDER = "${null}"


@dataclass(frozen=True, slots=True)
class Computed:
    """A literal, a function of the state, or lists and mappings of both."""

    source: object
    condition: bool = False


@dataclass(frozen=True, slots=True)
class Described:
    model: type | None


@dataclass(frozen=True, slots=True)
class Applied:
    function: Callable[..., Any] | None
    payload: type | None
    first: bool = False


def plan_of(draft: dict[str, Any], state: type, limits: Limits) -> Plan:
    lowering = _Lowering(draft, state)
    document = exact_copy(lowering.lower(draft, ()), lowering.faults, limits)
    _check_first_state(Node(document), draft, lowering.faults)
    return register(document, lowering.faults, limits, lowering.code)


class _Lowering:
    def __init__(self, draft: dict[str, Any], state: type) -> None:
        self._state = state
        self.faults = Faults(draft)
        self.code: dict[str, Callable[[Scope], Any]] = {}

    def lower(self, part: object, path: Path) -> object:
        try:
            match part:
                case dict():
                    return {k: self.lower(v, (*path, k)) for k, v in cast("dict[str, object]", part).items()}
                case list():
                    return [self.lower(v, (*path, i)) for i, v in enumerate(cast("list[object]", part))]
                case Computed():
                    return self._computed(part.source, path, part.condition)
                case Described():
                    return None if part.model is None else model_schema(part.model, kept=path == ("state",))
                case Applied():
                    self._applied(part, path)
                    return dict[str, Json]()
                case _:
                    return part
        except ValueError as error:
            self.faults.add(path, "model" if isinstance(part, Described) else "invalid", str(error))
            if isinstance(part, Described):
                return None
            return _PLACEHOLDER if isinstance(part, Computed) else dict[str, Json]()

    def _computed(self, source: object, path: Path, condition: bool = False) -> object:
        if callable(source):
            self.code[pointer(path)] = value_of(source, self._state, pointer(path), condition=condition)
            return _PLACEHOLDER
        if condition:
            raise ValueError("A route's condition is a function of the state.")
        if isinstance(source, Iterator):
            raise ValueError("A generator can be read only once. Give a list.")
        if isinstance(source, Mapping):
            members = cast("Mapping[str, object]", source)
            return {key: self._computed(member, (*path, key)) for key, member in members.items()}
        if isinstance(source, list | tuple):
            return [self._computed(item, (*path, i)) for i, item in enumerate(cast("list[object]", source))]
        literal = as_json(source)
        if isinstance(literal, list | dict):
            return self._computed(literal, path)
        return escape(literal) if isinstance(literal, str) else literal

    def _applied(self, part: Applied, path: Path) -> None:
        has_model = part.payload not in (None, dict) or (part.first and self._state is not dict)
        if part.function is not None or has_model:
            effect = effect_of(part.function, self._state, part.payload, pointer(path), first=part.first)
            self.code[pointer(path)] = effect
        elif self._state is not dict:
            self.code[pointer(path)] = _unchanged


def _unchanged(scope: Scope) -> Json:
    return dict(scope.state)


def _check_first_state(root: Node, draft: dict[str, Any], faults: Faults) -> None:
    """Without a function the start's payload is the first state, so a mismatch would fail every workflow."""
    payload, state = root["start"]["payload"], root["state"]
    if "start" not in draft or draft["start"]["set"].function or not state or faults.within(root["start"]):
        return
    if payload["additionalProperties"].value not in (None, False):
        return
    sent = payload["properties"].members
    for name in state["required"]:
        if name.text not in sent:
            message = (
                f'The state needs "{name.text}", which the start\'s payload lacks. Add it, or give `apply`.'
            )
            faults.add(payload.path, "model", message)
    for name in sent:
        if state["additionalProperties"].value is False and name not in state["properties"]:
            faults.add(
                payload.path, "model", f'The state has no place for "{name}". Add one, or give `apply`.'
            )
