"""What every list should hold, in plain Python that shares nothing with the product."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal

from inbox.desk import moment

NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass
class Person:
    name: str
    roles: list = field(default_factory=list)
    queues: list = field(default_factory=list)
    manages: bool = False
    tenant: str = "default"
    covers: frozenset = frozenset()


@dataclass
class Item:
    id: str
    created_at: datetime
    updated_at: datetime
    assign: dict
    title: str = "Task"
    tenant: str = "default"
    workflow: str = ""
    definition: str = "adhoc"
    version: int = 1
    step: str = ""
    exclude: tuple = ()
    priority: int = 50
    due_at: datetime | None = None
    subject: tuple = (None, None)
    data: dict = field(default_factory=dict)
    status: str = "OPEN"
    created_by: str | None = None
    completed_by: str | None = None
    closed_at: datetime | None = None
    claimed_by: str | None = None
    granted: bool = False
    leased: bool = False
    lent: bool = False
    snoozed: set = field(default_factory=set)

    def named(self, kind):
        return {name for name in self.assign.get(kind, ()) if kind != "users" or name not in self.exclude}


def in_own_right(person, item):
    return bool(
        person.name in item.named("users")
        or item.named("roles") & set(person.roles)
        or item.named("queues") & set(person.queues)
        or (item.granted and item.claimed_by == person.name)
    )


def is_candidate(person, item):
    if person.tenant != item.tenant or person.name in item.exclude:
        return False
    return in_own_right(person, item) or bool(item.named("users") & person.covers)


def sees(person, item):
    keeps = person.manages or person.name in (item.created_by, item.completed_by)
    return is_candidate(person, item) or (keeps and person.tenant == item.tenant)


def in_inbox(person, item):
    free = item.claimed_by in (None, person.name)
    return item.status == "OPEN" and is_candidate(person, item) and free and person.name not in item.snoozed


def _kind(value):
    return "number" if type(value) in (int, Decimal) else type(value)


def _data_holds(data, condition):
    value = data.get(condition["key"])

    def equals(other):
        return _kind(other) == _kind(value) and other == value

    checks = {
        "key": lambda _: True,
        "eq": equals,
        "in": lambda others: any(map(equals, others)),
        "gte": lambda bound: _kind(bound) == _kind(value) and value >= bound,
        "lte": lambda bound: _kind(bound) == _kind(value) and value <= bound,
        "exists": lambda wanted: (value is not None) == wanted,
    }
    return all(checks[name](given) for name, given in condition.items())


def _during(time, span):
    bounds = {name: moment(bound) for name, bound in span.items()}
    return time is not None and bounds.get("gte", time) <= time < bounds.get("lt", NEVER)


def _has_words(item, search):
    words = " ".join([item.title, *(each for each in item.data.values() if isinstance(each, str))])
    return all(
        any(word.startswith(start) for word in words.lower().split()) for start in search.lower().split()
    )


RULES = {
    "status": lambda item, given: item.status in given,
    "assignedTo": lambda item, given: all(name in item.named(kind + "s") for kind, name in given.items()),
    "claimed": lambda item, given: (item.claimed_by is not None) == given,
    "claimedBy": lambda item, given: item.claimed_by == given,
    "completedBy": lambda item, given: item.completed_by == given,
    "definitionKeys": lambda item, given: item.definition in given,
    "definitionVersion": lambda item, given: item.version == given,
    "steps": lambda item, given: item.step in given,
    "workflowIds": lambda item, given: item.workflow in given,
    "tenants": lambda item, given: item.tenant in given,
    "subjectType": lambda item, given: item.subject[0] == given,
    "subjectKey": lambda item, given: item.subject[1] == given,
    "priority": lambda item, given: given.get("gte", 0) <= item.priority <= given.get("lte", 100),
    "dueAt": lambda item, given: _during(item.due_at, given),
    "createdAt": lambda item, given: _during(item.created_at, given),
    "closedAt": lambda item, given: _during(item.closed_at, given),
    "search": _has_words,
    "data": lambda item, given: all(_data_holds(item.data, each) for each in given),
}
FILTERS = [*RULES, "snoozed"]
_SORT_KEYS = {
    "PRIORITY": lambda item: -item.priority,
    "DUE": lambda item: item.due_at or NEVER,
    "NEWEST": lambda item: 0,
    "OLDEST": lambda item: 0,
    "UPDATED": lambda item: item.updated_at,
}


def _matches(person, item, name, given):
    if name == "snoozed":
        return (item.status == "OPEN" and person.name in item.snoozed) == given
    return RULES[name](item, given)


def expected(items, person, list_name, filter=None, order="OLDEST"):
    belongs = in_inbox if list_name == "inbox" else sees
    found = [
        item
        for item in items
        if belongs(person, item) and all(_matches(person, item, *each) for each in (filter or {}).items())
    ]
    return sorted(
        found,
        key=lambda item: (_SORT_KEYS[order](item), item.created_at, item.id),
        reverse=order in ("NEWEST", "UPDATED"),
    )


def ids(items):
    return [item.id for item in items]


def facets(items, by):
    def values(item):
        if by in ("ROLE", "QUEUE"):
            return item.named(by.lower() + "s") or [None]
        own = {"STATUS": item.status, "DEFINITION": item.definition, "STEP": item.step}
        return [own.get(by, item.claimed_by)]

    counts = Counter(
        (value, item.definition if by == "STEP" else None) for item in items for value in values(item)
    )
    rows = [{"value": value, "definitionKey": key, "count": count} for (value, key), count in counts.items()]
    return sorted(rows, key=lambda row: (-row["count"], row["value"] or "", row["definitionKey"] or ""))


def items_of(tasks, specs):
    """For tasks that `create_many` made: only ids and times are taken from the product."""
    return [
        Item(
            task.id,
            task.created_at,
            task.updated_at,
            created_by="boss",
            step=task.step,
            workflow=task.workflow_id,
            **spec,
        )
        for task, spec in zip(tasks, specs, strict=True)
    ]
