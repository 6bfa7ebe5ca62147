"""Filters, and the conditions that they stand for in lists, counts, facets and subscriptions alike."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, get_args

from msgspec import UNSET, Struct, field, to_builtins

from ..storage.conditions import Condition, Either, exact
from . import arguments
from .identity import Identity
from .limits import Limits
from .principals import QUEUE, ROLE, USER
from .records import TaskStatus, WorkflowStatus
from .refusals import InvalidInput, LimitExceeded
from .terms import SCALAR_LENGTH, key_term, search_terms, value_term

MOST_DATA_CONDITIONS = 20
NOTHING = Condition("tenant", "in", frozenset[str]())


class _Input(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """Encodes as the GraphQL input of the same name."""


class Principal(_Input, frozen=True):
    """Exactly one of the three."""

    user: str | None = None
    role: str | None = None
    queue: str | None = None


class IntRange(_Input, frozen=True):
    gte: int | None = None
    lte: int | None = None


class TimeRange(_Input, frozen=True):
    gte: datetime | None = None
    lt: datetime | None = None


class DataCondition(_Input, frozen=True):
    """On one top-level member of a task's data. A missing member counts as null."""

    key: str
    eq: Any = UNSET
    any_of: Sequence[Any] | None = field(default=None, name="in")
    gte: Any = None
    lte: Any = None
    exists: bool | None = None


class TaskFilter(_Input, frozen=True):
    """Fields combine with AND, the values of one list with OR. An empty list matches nothing."""

    status: Sequence[str] | None = None
    assigned_to: Principal | None = None
    claimed: bool | None = None
    claimed_by: str | None = None
    completed_by: str | None = None
    snoozed: bool | None = None
    definition_keys: Sequence[str] | None = None
    definition_version: int | None = None
    steps: Sequence[str] | None = None
    workflow_ids: Sequence[str] | None = None
    tenants: Sequence[str] | None = None
    subject_type: str | None = None
    subject_key: str | None = None
    priority: IntRange | None = None
    due_at: TimeRange | None = None
    created_at: TimeRange | None = None
    closed_at: TimeRange | None = None
    search: str | None = None
    data: Sequence[DataCondition] | None = None


class WorkflowFilter(_Input, frozen=True):
    status: Sequence[str] | None = None
    outcomes: Sequence[str] | None = None
    started_by: str | None = None
    created_at: TimeRange | None = None
    definition_keys: Sequence[str] | None = None
    subject_type: str | None = None
    subject_key: str | None = None
    tenants: Sequence[str] | None = None


class EventFilter(_Input, frozen=True):
    types: Sequence[str] | None = None
    definition_keys: Sequence[str] | None = None
    workflow_ids: Sequence[str] | None = None


_Found = Iterator[Condition | Either]
_Reader = Callable[[str, Any, Limits], _Found]


def _within_count(values: Sequence[Any], what: str, limit: int) -> None:
    if isinstance(values, str):
        raise InvalidInput(f"{what} must be a list.")
    if len(values) > limit:
        raise LimitExceeded(f"{what} has more than {limit} values.")


def _one_of(column: str) -> _Reader:
    def read(what: str, values: Sequence[str], limits: Limits) -> _Found:
        _within_count(values, what, limits.filter_values)
        yield Condition(
            column, "in", frozenset(str(arguments.text(each, what, limits.name_length)) for each in values)
        )

    return read


def _equal(column: str) -> _Reader:
    def read(what: str, value: str, limits: Limits) -> _Found:
        yield Condition(column, "=", arguments.text(value, what, limits.name_length))

    return read


def _during(column: str) -> _Reader:
    def read(what: str, span: TimeRange, limits: Limits) -> _Found:
        for operator, bound in ((">=", span.gte), ("<", span.lt)):
            if bound is not None:
                yield Condition(column, operator, arguments.moment(bound, what))

    return read


def _priority(what: str, span: IntRange, limits: Limits) -> _Found:
    for operator, bound in ((">=", span.gte), ("<=", span.lte)):
        if bound is not None:
            yield Condition("priority", operator, max(-1, min(101, arguments.integer(bound, what))))


def _version(what: str, version: int, limits: Limits) -> _Found:
    yield Condition("definition_version", "=", arguments.integer(version, what))


def _truth(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidInput(f"{what} must be true or false.")
    return value


def _claimed(what: str, claimed: bool, limits: Limits) -> _Found:
    yield Condition("claimed_by", "is set" if _truth(claimed, what) else "is null")


def _snoozed(what: str, snoozed: bool, caller: Identity) -> _Found:
    # A user of the same name in another tenant is someone else.
    if _truth(snoozed, what):
        yield Condition("tenant", "=", caller.tenant)
        yield Condition("snoozed_by", "overlaps", frozenset([caller.user]))
    else:
        elsewhere = Condition("tenant", "not in", frozenset([caller.tenant]))
        yield Either(Condition("snoozed_by", "lacks", caller.user), elsewhere)


def _assigned_to(what: str, principal: Principal, limits: Limits) -> _Found:
    kinds = ((USER, principal.user), (ROLE, principal.role), (QUEUE, principal.queue))
    given = [
        prefix + arguments.text(name, what, limits.name_length) for prefix, name in kinds if name is not None
    ]
    if len(given) != 1:
        raise InvalidInput(f"{what} needs exactly one of user, role and queue.")
    yield Condition("audience", "overlaps", frozenset(given))


def _search(what: str, search: str, limits: Limits) -> _Found:
    terms = search_terms(arguments.text(search, what, limits.name_length))
    if terms:
        yield Condition("terms", "matches", [[term] for term in terms])
    elif search.strip():
        yield NOTHING


def _member_among(key: str, values: Sequence[Any], what: str, limits: Limits) -> Condition | Either:
    _within_count(values, what, limits.filter_values)
    wanted = [arguments.data(value, what, limits) for value in values]
    terms = [value_term(key, value) for value in wanted if value is not None]
    present = Condition("terms", "matches", [terms]) if terms else None
    missing = Condition("terms", "does not match", [[key_term(key)]]) if None in wanted else None
    return Either(present, missing) if present and missing else present or missing or NOTHING


def _member_bound(key: str, operator: str, bound: object, what: str, limits: Limits) -> Condition:
    value = arguments.data(bound, what, limits)
    if isinstance(value, str):
        return Condition(
            "scalars", f"string {operator}", (key, arguments.text(value, what, SCALAR_LENGTH - 1))
        )
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise InvalidInput(f"{what}: gte and lte take a number or a text.")
    return Condition("scalars", f"number {operator}", (key, exact(value)))


def _data(what: str, conditions: Sequence[DataCondition], limits: Limits) -> _Found:
    _within_count(conditions, what, MOST_DATA_CONDITIONS)
    for each in conditions:
        key = arguments.text(each.key, f"{what}.key", limits.name_length)
        if each == DataCondition(key=key):
            raise InvalidInput(f"{what}: a condition needs one of eq, in, gte, lte and exists.")
        for values in (None if each.eq is UNSET else [each.eq], each.any_of):
            if values is not None:
                yield _member_among(key, values, what, limits)
        for operator, bound in ((">=", each.gte), ("<=", each.lte)):
            if bound is not None:
                yield _member_bound(key, operator, bound, what, limits)
        if each.exists is not None:
            operator = "matches" if _truth(each.exists, f"{what}.exists") else "does not match"
            yield Condition("terms", operator, [[key_term(key)]])


_READERS: dict[str, _Reader] = {
    "status": _one_of("status"),
    "outcomes": _one_of("outcome"),
    "types": _one_of("type"),
    "definition_keys": _one_of("definition_key"),
    "steps": _one_of("step"),
    "workflow_ids": _one_of("workflow_id"),
    "tenants": _one_of("tenant"),
    **{
        name: _equal(name)
        for name in ("claimed_by", "completed_by", "started_by", "subject_type", "subject_key")
    },
    **{name: _during(name) for name in ("due_at", "created_at", "closed_at")},
    "assigned_to": _assigned_to,
    "claimed": _claimed,
    "definition_version": _version,
    "priority": _priority,
    "search": _search,
    "data": _data,
}


def _require_known_statuses(filter: TaskFilter | WorkflowFilter) -> None:
    known = get_args(TaskStatus if isinstance(filter, TaskFilter) else WorkflowStatus)
    if not set(filter.status or ()) <= set(known):
        raise InvalidInput(f"filter.status takes {', '.join(known)}.")


def conditions_of(
    filter: TaskFilter | WorkflowFilter | EventFilter | None, caller: Identity, limits: Limits
) -> list[Condition | Either]:
    found: list[Condition | Either] = []
    if filter is not None:
        for name, wire_name in zip(filter.__struct_fields__, filter.__struct_encode_fields__, strict=True):
            if (value := getattr(filter, name)) is not None:
                what = f"filter.{wire_name}"
                found += (
                    _snoozed(what, value, caller)
                    if name == "snoozed"
                    else _READERS[name](what, value, limits)
                )
    if isinstance(filter, TaskFilter | WorkflowFilter):
        _require_known_statuses(filter)
    return found


def to_wire(filter: TaskFilter) -> object:
    """As the GraphQL input would be written."""
    return to_builtins(filter, builtin_types=[Decimal])
