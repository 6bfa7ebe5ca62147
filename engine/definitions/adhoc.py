"""The one-step plan of a task that is made without a definition."""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from ..exact_json import Json, JsonObject, dumps, loads
from ..limits import Limits
from .faults import Faults
from .plan import Plan
from .registration import ADHOC_KEY, exact_copy, register

_LONGEST_CACHED = 16 * 1024


def adhoc_plan(
    decisions: Sequence[tuple[str, str | None, Json]], require_subject_version: bool, limits: Limits
) -> Plan:
    """Its start takes title, description, users, roles, queues, exclude, priority, dueAt and data."""
    written = dumps(exact_copy([list(decision) for decision in decisions], Faults(None), limits))
    build = _plan if len(written) <= _LONGEST_CACHED else _plan.__wrapped__
    return build(written, require_subject_version, limits)


@lru_cache(maxsize=256)
def _plan(written: str, require_subject_version: bool, limits: Limits) -> Plan:
    decisions = cast("list[tuple[str, str | None, Json]]", loads(written))
    outcomes = dict.fromkeys(
        name for name, _, _ in decisions if name.strip() and len(name) <= limits.name_length
    )
    step = "task"
    while step in outcomes:
        step += "_"
    task: JsonObject = {
        "id": step,
        "type": "task",
        "title": "${state.title}",
        "description": "${state.description}",
        "assign": {kind: _or(kind, "[]") for kind in ("users", "roles", "queues")},
        "exclude": _or("exclude", "[]"),
        "priority": _or("priority", "50"),
        "data": _or("data", "{}"),
        "softDue": {"at": "${state.dueAt}"},
        "requireSubjectVersion": require_subject_version,
        "decisions": [
            {
                "name": name,
                "label": label if label and label.strip() else None,
                "payload": schema,
                "set": {"result": "${payload}"},
                # A bad name is one fault, and shouldn't also count as a step that is missing.
                "next": name if name in outcomes else step,
            }
            for name, label, schema in decisions
        ],
    }
    document: JsonObject = {
        "key": ADHOC_KEY,
        "version": 1,
        "title": "Task",
        "start": {"title": "${state.title}", "next": step},
        "steps": [task, *({"id": name, "type": "end", "result": "${state.result}"} for name in outcomes)],
    }
    return register(document, Faults(document), limits, {}, adhoc=True)


def _or(key: str, default: str) -> str:
    return f"${{has(state.{key}) ? state.{key} : {default}}}"
