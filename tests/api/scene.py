"""A tenant with one of everything, and a valid call of every operation on it."""

from api.office import NO_TASK, NO_WORKFLOW
from support.operations import key
from taskinbox.engine import Limits
from taskinbox.engine.definitions import read_definition

CASE = """
key: case
version: 1
title: Case
variables:
  - {key: note, format: SHORT_TEXT}
  - {key: kept, format: SHORT_TEXT}
  - {key: made, format: SHORT_TEXT}
start:
  inputs: [{variable: kept}]
  next: review
steps:
  - id: review
    type: task
    title: Review
    assign: {roles: [clerks]}
    exclude: [excluded]
    data: {shown: SECRET-data}
    decisions:
      - {name: accept, inputs: [{variable: note}], set: {made: SECRET-state}, next: accepted}
      - {name: hold, next: held}
  - {id: held, type: signal, signal: go, next: later}
  - {id: later, type: task, title: Later, assign: {users: [nobody]},
     decisions: [{name: SECRET-step, next: accepted}]}
  - {id: accepted, type: end, result: SECRET-result}
"""
PLANS = [read_definition(CASE.replace("version: 1", f"version: {n}"), Limits()) for n in (1, 2)]
OF_CASES = {"definitionKeys": ["case"]}
LATER = "2999-01-01T00:00:00Z"
ABSENT = {"task": NO_TASK, "workflow": NO_WORKFLOW, "view": f"view_{'0' * 28}"}


async def scene(office):
    """The ids of what it made. `sam` started the workflow, and `ann` has the view and the absence."""
    await office.site.engine.register(PLANS, tenant=office.tenant)
    subject = {"type": "file", "key": "1"}
    workflow, task = await office.start("case", {"kept": "SECRET-start"}, version=1, subject=subject)
    view = await office.ann.run("savedViewSave", "savedView { id }", name=key(), sharedWithRole="clerks")
    return {"task": task, "workflow": workflow, "view": view["savedView"]["id"]}


def calls(task, workflow, view, cursor=None, comment_cursor=None):
    """The arguments and the selection of each operation."""
    keyed, page, verdict = {"idempotencyKey": key()}, "nodes { id }", "violations { type }"
    claim = {"id": task}
    reassign = {"id": task, "to": {"roles": ["clerks"]}, **keyed}
    complete = {"id": task, "decision": "accept", **keyed}
    change = "edge { node { definitionKey } }"
    inputs = {
        "taskClaim": claim,
        "taskClaimNext": {"filter": OF_CASES, **keyed},
        "taskUnclaim": {"id": task},
        "taskReassign": reassign,
        "taskComplete": complete,
        "taskCreate": {"title": "New", "assign": {"users": ["x"]}, "decisions": [{"name": "ok"}], **keyed},
        "taskSaveDraft": {"id": task},
        "taskDiscardDraft": {"id": task},
        "taskUpdate": {"id": task, "priority": 1},
        "taskSnooze": {"id": task, "until": LATER},
        "taskUnsnooze": {"id": task},
        "taskComment": {"id": task, "body": "Seen"},
        "taskBulkClaim": {"items": [claim]},
        "taskBulkReassign": {"items": [reassign]},
        "taskBulkComplete": {"items": [complete]},
        "workflowStart": {"key": "case", **keyed},
        "workflowSignal": {"id": workflow, "name": "go", **keyed},
        "workflowCancel": {"id": workflow},
        "workflowRetry": {"id": workflow},
        "workflowMigrate": {"id": workflow, "version": 2},
        "workflowUpdateSubject": {"id": workflow, "version": "b"},
        "definitionPublish": {"source": CASE},
        "absenceSet": {"user": "ann", "substitute": "x", "endsAt": LATER},
        "absenceClear": {"user": "ann"},
        "savedViewSave": {"id": view, "name": "Renamed", "sharedWithRole": None},
        "savedViewDelete": {"id": view},
    }
    refusals = "userErrors { code message }"
    extra = {"taskClaimNext": "task { id }"} | {
        name: f"results {{ {refusals} }}" for name in inputs if "Bulk" in name
    }
    return {
        **{
            f"mutation {name}": ({"input": input}, f"{refusals} {extra.get(name, '')}")
            for name, input in inputs.items()
        },
        "query node": ({"id": task}, "id"),
        "query viewer": ({}, "user"),
        "query inbox": ({"filter": OF_CASES}, page),
        "query tasks": ({"filter": {"workflowIds": [workflow]}}, page),
        "query task": ({"id": task}, "id"),
        "query taskStatistics": ({"groupBy": ["STEP"], "filter": {"workflowIds": [workflow]}}, "step"),
        "query workflow": ({"id": workflow}, "id"),
        "query workflows": ({"filter": OF_CASES}, page),
        "query definition": ({"key": "case"}, "id"),
        "query definitions": ({"first": 1}, "nodes { key }"),
        "query validateStart": ({"key": "case"}, verdict),
        "query validateDecision": ({"key": "case", "step": "review", "decision": "accept"}, verdict),
        "query validateCompletion": ({"taskId": task, "decision": "accept"}, verdict),
        "query events": ({"filter": OF_CASES}, page),
        "query liveCursor": ({}, ""),
        "query savedViews": ({}, "id"),
        "query absence": ({"user": "ann"}, "substitute"),
        "subscription taskChanged": ({"id": task}, "id"),
        "subscription workflowChanged": ({"id": workflow}, "id"),
        "subscription inboxChanged": ({"after": cursor}, change),
        "subscription tasksChanged": ({"after": cursor}, change),
        "subscription inboxCountChanged": ({"filter": OF_CASES}, ""),
        "subscription commentAdded": ({"taskId": task, "after": comment_cursor}, "node { id }"),
        "subscription events": ({"after": cursor}, "definitionKey"),
    }


def refusals_in(answer):
    """The top-level errors, or else the userErrors of the mutation and of its items, as code and message."""
    if "errors" in answer:
        return [(each["extensions"]["code"], each["message"]) for each in answer["errors"]]
    payloads = [each for each in answer["data"].values() if isinstance(each, dict)]
    payloads += [item for each in payloads for item in each.get("results", ())]
    return [(each["code"], each["message"]) for payload in payloads for each in payload.get("userErrors", ())]
