"""What a document says of its state, and the effects that must keep to it."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import cast

from pydantic import ValidationError

from ..exact_json import JsonObject
from ..payloads import Catalog, Contract, Variable
from .failures import logged_failure
from .faults import Faults, Node
from .plan import Effect, Reason, Scope, Value

_OPENING_KEYWORDS = ("$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "patternProperties")
_COPY = re.compile(r"\$\{\s*state\.(\w+)\s*\}")


def read_variables(entries: Node) -> Iterator[tuple[Node, Variable]]:
    """The well-shaped entries of a catalog. The check of the document's shape reports the others."""
    for entry in entries:
        with suppress(ValidationError):
            yield entry, Variable.model_validate(entry.value)


def sound_catalog(root: Node, faults: Faults) -> Catalog:
    entries = read_variables(root["variables"])
    return Catalog([variable for entry, variable in entries if not faults.within(entry)])


def copied_key(value: Node) -> str:
    """The key of the state that a value only copies, or else nothing."""
    return copy[1] if (copy := _COPY.fullmatch(value.text)) else ""


def declared_names(schema: Node) -> Collection[str] | None:
    """The properties of an object's schema, unless it makes room for more."""
    if not schema["properties"] or schema["additionalProperties"].value not in (None, False):
        return None
    return None if any(keyword in schema for keyword in _OPENING_KEYWORDS) else schema["properties"].members


class State:
    def __init__(self, root: Node, faults: Faults) -> None:
        self.catalog = sound_catalog(root, faults)
        self.schema: JsonObject | None = self.catalog.state_schema() if self.catalog.keys else None
        self.names = _state_names(root)
        self._contract = None
        if root["state"] and not faults.within(root["state"]):
            written = cast("JsonObject", root["state"].value)
            if self.schema:
                properties = Node(self.schema)["properties"].members | root["state"]["properties"].members
                merged: JsonObject = {key: node.value for key, node in properties.items()}
                written = dict(written, properties=merged)
            self.schema, self._contract = written, Contract.of_schema(written)

    def effect(
        self, contract: Contract, assignments: Value, place: str, *, payload_is_state: bool = False
    ) -> Effect:
        def apply(scope: Scope) -> JsonObject:
            payload = contract.coerce(scope.payload)
            given = payload if payload_is_state and isinstance(payload, dict) else {}
            state = self.catalog.coerce(given) if given else contract.merge(scope.state, scope.payload)
            assigned = cast("JsonObject", assignments(replace(scope, state=state, payload=payload)))
            for key, value in self.catalog.coerce(assigned).items():
                if value is None:
                    state.pop(key, None)
                else:
                    state[key] = value
            if found := (
                self.catalog.misfits(state, (*given, *assigned))
                or contract.output_violations(state)
                or (self._contract and self._contract.check(state))
            ):
                cause = f"At {found[0].path or 'its root'}: {found[0].message}"
                raise logged_failure(Reason.INVALID_STATE, scope, place, cause)
            return state

        return apply


def _state_names(root: Node) -> Collection[str] | None:
    variables = [variable["key"].text for variable in root["variables"]]
    if root["state"]:
        described = declared_names(root["state"])
    elif variables:
        described = declared_names(root["start"]["payload"]) if root["start"]["payload"] else ()
    else:
        return None
    return None if described is None else dict.fromkeys([*variables, *described])
