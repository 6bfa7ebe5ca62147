"""Every query, order and filter, as GraphQL and as a call in Python."""

import random
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple, get_args

import msgspec
from taskinbox.engine import Identity, TaskFilter, WorkflowFilter
from taskinbox.engine.orders import TaskOrder
from taskinbox.graph.tasks import fields_behind

from .. import people
from ..data import workflows
from .pages import FIELDS

USERS = people.members(10, 20)
MANAGER = [people.manager()]
FORM = "title fields { key label format required options { value label } } schema uiSchema values"
_PAGE = f"nodes {{ {FIELDS} }}"
_READ = fields_behind(frozenset(FIELDS.split()))
_SIDEBAR = ("DEFINITION", "STEP", "ROLE", "CLAIMED_BY")
_RELAY = f"""
    query {{ inbox(first: 50) {{ ...List }} }}
    fragment List on TaskConnection {{
        edges {{ cursor node {{ id ...Row __typename }} }} pageInfo {{ endCursor hasNextPage }} }}
    fragment Row on Task {{ {FIELDS} ...People ... on Node {{ __isNode: __typename id }} }}
    fragment People on Task {{ claimedBy assignment {{ users roles }} }}"""


class Read(NamedTuple):
    name: str
    users: Sequence[Identity]
    query: str
    call: Callable[[Any], Any] | None = None
    variables: dict[str, Any] | None = None
    finds: bool = True
    """Whether it must find something for at least one of the users."""


def _filtered(name, users, field, selection, given, call, *, arguments="first: 50", kind=TaskFilter):
    query = f"query($filter: {kind.__name__}) {{ {field}(filter: $filter, {arguments}) {{ {selection} }} }}"
    typed = given and msgspec.convert(given, kind)
    return Read(name, users, query, lambda caller: call(caller, typed), {"filter": given})


def page(name, users, filter=None, order="PRIORITY", *, field="inbox", end="first"):
    def call(caller, typed):
        return getattr(caller, field)(typed, order, only=_READ, **{end: 50})

    return _filtered(name, users, field, _PAGE, filter, call, arguments=f"orderBy: {order}, {end}: 50")


def count(name, users, filter=None, *, field="inbox"):
    def call(caller, typed):
        return caller.count(typed, inbox=field == "inbox")

    return _filtered(name, users, field, "totalCount", filter, call)


def facets(name, users, kinds=_SIDEBAR, filter=None, *, field="inbox"):
    async def call(caller, typed):
        found = await caller.facets_by_each(kinds, typed, inbox=field == "inbox")
        return [each for facet in found for each in facet]

    selection = " ".join(f"{by}: facets(by: {by}) {{ value label count }}" for by in kinds)
    return _filtered(name, users, field, selection, filter, call)


def _showing(name, selection):
    return Read(f"inbox {name}", USERS, f"{{ inbox(first: 50) {{ nodes {{ {FIELDS} {selection} }} }} }}")


PLAIN = page("inbox, roles: 20", USERS)
FINDING = {
    "a common word": {"search": workflows.COMMON_WORD},
    "a rare word": {"search": workflows.RARE_WORD},
    "a word's beginning": {"search": "tra"},
    "two words": {"search": "freight ba"},
    "a common data value": {"data": [{"key": "region", "eq": workflows.COMMON_REGION}]},
    "a rare data value": {"data": [{"key": "region", "eq": workflows.RARE_REGION}]},
    "one of two data values": {"data": [{"key": "region", "in": ["east", "west"]}]},
    "a data range": {"data": [{"key": "amount", "gte": 5000, "lte": 5500}]},
    "a data key": {"data": [{"key": "supplier", "exists": True}]},
}


def _filters(task):
    """`task` is an open one of the first user's, from the middle of the history."""
    day = {"gte": task["created_at"].isoformat(), "lt": (task["created_at"] + timedelta(days=1)).isoformat()}
    return FINDING | {
        "role": {"assignedTo": {"role": task["assigned"][0][2:]}},
        "unclaimed": {"claimed": False},
        "claimed": {"claimed": True},
        "claimant": {"claimedBy": task["claimed_by"]},
        "definition": {"definitionKeys": [workflows.KEYS[-1]], "definitionVersion": 1},
        "step": {"steps": ["escalate"]},
        "workflow": {"workflowIds": [task["workflow_id"]]},
        "subject": {"subjectType": "order", "subjectKey": task["subject_key"]},
        "priority": {"priority": {"gte": 20, "lte": 40}},
        "due time": {"dueAt": day},
        "time of creation": {"createdAt": day},
    }, {
        "status": {"status": ["COMPLETED"]},
        "who completed": {"completedBy": "user-1"},
        "time of closing": {"closedAt": day},
        "tenant": {"tenants": [people.TENANT]},
    }


def _inboxes(task):
    yield from (page(f"inbox, roles: {n}", people.members(10, n)) for n in (1, 500))
    for order in get_args(TaskOrder):
        yield page(f"inbox by {order}", USERS, order=order)
        yield page(f"inbox by {order}, from the end", USERS, order=order, end="last")
    yield from (page(f"inbox, filter: {name}", USERS, given) for name, given in _filters(task)[0].items())
    yield page("inbox, filter: a word that no task has", USERS, {"search": "xylophone"})._replace(finds=False)
    yield from (count(f"inbox count, roles: {n}", people.members(10, n)) for n in (1, 20, 500))
    yield from (facets(f"inbox facets by {by}", USERS, [by]) for by in (*_SIDEBAR, "STATUS"))
    yield facets("inbox facets by QUEUE", USERS, ["QUEUE"])._replace(finds=False)
    yield facets("inbox facets of a sidebar", USERS)
    for name in ("a common word", "a rare word"):
        yield count(f"inbox count, filter: {name}", USERS, FINDING[name])
        yield facets(f"inbox facets of a sidebar, filter: {name}", USERS, filter=FINDING[name])
    yield Read("inbox with Relay's fragments", USERS, _RELAY)
    yield _showing("with Apollo's `__typename`", "__typename assignment { __typename users roles }")
    yield _showing("with data and actions", "data actions dataFields { key label value }")
    yield _showing("with workflows", "workflow { id status title } draft { savedAt } comments { totalCount }")
    forms = f"decisions {{ name label form {{ {FORM} }} }}"
    yield _showing("with forms", forms)
    yield _showing(
        "with forms and history", f"{forms} history(first: 10) {{ nodes {{ type at actor details }} }}"
    )


def _task_lists(task):
    of_open, of_any = _filters(task)
    for who, users in (("a member", USERS), ("a manager", MANAGER)):
        for order in get_args(TaskOrder):
            yield page(f"tasks of {who} by {order}", users, order=order, field="tasks")
        for name, given in (of_open | of_any).items():
            yield page(f"tasks of {who}, filter: {name}", users, given, "NEWEST", field="tasks")
        snoozed = page(f"tasks of {who}, filter: snoozed", users, {"snoozed": True}, "UPDATED", field="tasks")
        yield snoozed._replace(finds=False)
        yield count(f"tasks of {who}, count", users, field="tasks")
        yield count(f"tasks of {who}, count of open", users, {"status": ["OPEN"]}, field="tasks")
        yield facets(f"tasks of {who}, facets of a sidebar", users, field="tasks")
        yield facets(f"tasks of {who}, facets by STATUS", users, ["STATUS"], field="tasks")
    for by in ([], ["DEFINITION", "STEP"], ["ASSIGNEE"]):
        figures = "open overdue completed medianTime p90Time"
        yield Read(
            f"taskStatistics by {' and '.join(by) or 'nothing'}",
            MANAGER,
            f"{{ taskStatistics(groupBy: [{' '.join(by)}]) {{ {figures} }} }}",
            lambda caller, by=by: caller.statistics(by),
        )


def _workflow_lists(task):
    def listed(name, users, given=None, selection="nodes { id title status outcome createdAt }"):
        def call(caller, typed):
            if selection == "totalCount":
                return caller.count_workflows(typed)
            return caller.workflows(typed, first=50, with_documents=False)

        return _filtered(
            f"workflows of {name}", users, "workflows", selection, given, call, kind=WorkflowFilter
        )

    filters = _filters(task)[0]
    for who, users in (("a requester", [people.starter(n) for n in range(10)]), ("a manager", MANAGER)):
        yield listed(who, users)
        yield listed(f"{who}, count", users, selection="totalCount")
    for name, given in {
        "status": {"status": ["RUNNING"]},
        "outcome": {"outcomes": ["rejected"]},
        "starter": {"startedBy": "requester-7"},
        "definition": {"definitionKeys": [workflows.KEYS[-1]]},
        "subject": filters["subject"],
        "time of creation": filters["time of creation"],
    }.items():
        yield listed(f"a manager, filter: {name}", MANAGER, given)


def single(field, arguments, selection, call=None, *, note="", finds=True, users=MANAGER, **variables):
    declared = f"({', '.join(f'${name}: JSON' for name in variables)})" if variables else ""
    query = (
        f"query{declared} {{ {field}{arguments and f'({arguments})'} {selection and f'{{ {selection} }}'} }}"
    )
    return Read(f"{field}{note}", users, query, call, variables, finds)


def validation(field, arguments, payload, call, *, note="", valid=True):
    given, selection = f"{arguments}, payload: $payload", "violations { path type message }"
    return single(field, given, selection, call, note=note, finds=not valid, payload=payload)


def _singles(task):
    id, workflow, key = task["id"], task["workflow_id"], workflows.KEYS[0]
    this, request = f'id: "{id}"', workflows.request(random.Random(0), "team")
    pane = f"{FIELDS} data actions decisions {{ name form {{ {FORM} }} }} history {{ nodes {{ type at }} }}"
    yield single("task", this, FIELDS, lambda caller: caller.task(id))
    yield single("task", this, pane, note=" with forms and history")
    yield single("node", this, f"... on Task {{ {FIELDS} }}")
    yield single("workflow", f'id: "{workflow}"', "id status state", lambda caller: caller.workflow(workflow))
    history = "id tasks { nodes { id status } } history { nodes { type at } }"
    yield single("workflow", f'id: "{workflow}"', history, note=" with tasks and history")
    yield single("viewer", "", "user permissions standsInFor")
    forms = f"id startForm {{ {FORM} }} taskSteps {{ decisions {{ form {{ {FORM} }} }} }}"
    yield single(
        "definition", f'key: "{key}"', forms, lambda caller: caller.definition(key), note=" with forms"
    )
    yield single("definitions", "", "nodes { id key }", lambda caller: caller.definitions())
    yield single(
        "events", "first: 50", "nodes { id type at details }", lambda caller: caller.events(first=50)
    )
    of_workflow = f'filter: {{ workflowIds: ["{workflow}"] }}'
    yield single("events", of_workflow, "nodes { id }", note=", filter: workflow", finds=False)
    rare = "filter: { types: [TASK_REASSIGNED] }"
    yield single("events", rare, "nodes { id task { title } }", note=", filter: type")
    yield single("liveCursor", "", "")
    yield single("savedViews", "", "id name", lambda caller: caller.saved_views(), finds=False)
    yield single("absence", "", "substitute", lambda caller: caller.absence(), finds=False)
    yield validation("validateStart", f'key: "{key}"', request, lambda c: c.validate_start(key, request))
    for note, payload in (("", workflows.APPROVAL), (" with violations", {"note": 1})):
        yield validation(
            "validateDecision",
            f'key: "{key}", step: "review", decision: "approve"',
            payload,
            lambda caller, payload=payload: caller.validate_decision(key, "review", "approve", payload),
            note=note,
            valid=not note,
        )
    yield validation(
        "validateCompletion",
        f'taskId: "{id}", decision: "approve"',
        workflows.APPROVAL,
        lambda caller: caller.validate_completion(id, "approve", workflows.APPROVAL),
    )


def of_office(task):
    return [*_inboxes(task), *_task_lists(task), *_workflow_lists(task), *_singles(task)]


def of_skewed():
    crowded = [people.worker(people.CROWDED_ROLE, number=number) for number in range(10)]
    tenants = [people.worker(people.CROWDED_ROLE, tenant) for tenant in people.TENANTS]
    for who, users in (("one crowded role", crowded), ("1,000 tenants", tenants)):
        for order in get_args(TaskOrder):
            yield page(f"{who}: inbox by {order}", users, order=order)
        for name in ("a common word", "a rare word", "a common data value", "a rare data value"):
            read = page(f"{who}: inbox, filter: {name}", users, FINDING[name])
            yield read._replace(finds=users is crowded or "common" in name)
        yield count(f"{who}: inbox count", users)
        yield facets(f"{who}: inbox facets of a sidebar", users)
        yield page(f"{who}: tasks", users, order="NEWEST", field="tasks")
    everywhere = [Identity("auditor", permissions=["tasks:manage", "tenants:all"])]
    yield page("1,000 tenants: tasks of all tenants", everywhere, order="NEWEST", field="tasks")
    yield count("1,000 tenants: count of all tenants", everywhere, field="tasks")
