"""Short ways to make tasks and read lists."""

import asyncio
from datetime import UTC, datetime, timedelta

from support.operations import key
from taskinbox.engine import Assignment, Identity

ALL = ["tasks:manage", "workflows:start", "workflows:manage", "definitions:write"]
ORDERS = ["PRIORITY", "DUE", "NEWEST", "OLDEST", "UPDATED"]
FACETS = ["STATUS", "DEFINITION", "STEP", "ROLE", "QUEUE", "CLAIMED_BY"]
CLERKS = {"roles": ["clerks"]}
PAGE = """
query($filter: TaskFilter, $orderBy: TaskOrder! = OLDEST, $first: Int, $after: String, $last: Int,
      $before: String) {
  page: %s(filter: $filter, orderBy: $orderBy, first: $first, after: $after, last: $last, before: $before) {
    %s
  }
}"""
EDGES = "edges { cursor node { id } } pageInfo { hasNextPage hasPreviousPage startCursor endCursor }"
CHANGES = """
subscription($filter: TaskFilter, $orderBy: TaskOrder! = OLDEST, $after: String) {
  %sChanged(filter: $filter, orderBy: $orderBy, after: $after) {
    kind removedTaskId edge { cursor node { id } }
  }
}"""


def later(**duration):
    return datetime.now(UTC).replace(microsecond=0) + timedelta(**duration)


def moment(text):
    return text and datetime.fromisoformat(text)


def caller(engine, user, **rights):
    return engine.acting_as(Identity(user, **rights))


async def create(client, title="Task", assign=CLERKS, **more):
    made = await client.run(
        "taskCreate",
        "task { id }",
        title=title,
        assign=assign,
        decisions=[{"name": "done"}],
        idempotencyKey=key(),
        **more,
    )
    return made["task"]["id"]


async def create_many(engine, specs):
    """In one go through the Python API, which is quicker. Gives the tasks in the order of `specs`."""
    maker = caller(engine, "boss", permissions=ALL)

    def one(assign=CLERKS, title="Task", **more):
        return maker.create_task(title, Assignment(**assign), ["done"], idempotency_key=key(), **more)

    return await asyncio.gather(*(one(**spec) for spec in specs))


async def complete(client, id, **more):
    return await client.run("taskComplete", id=id, idempotencyKey=key(), **more)


async def reassign(client, id, **to):
    return await client.run("taskReassign", id=id, to=to, idempotencyKey=key())


async def page(client, selection, field="inbox", **arguments):
    return (await client.ask(PAGE % (field, selection), **arguments))["page"]


async def listed(client, field="inbox", **filter):
    """The ids of a whole list, oldest first, once its count and a facet are seen to agree."""
    selection = "nodes { id } totalCount facets(by: STATUS) { count }"
    found = await page(client, selection, field, filter=filter, first=200)
    assert found["totalCount"] == len(found["nodes"]) == sum(each["count"] for each in found["facets"])
    return [node["id"] for node in found["nodes"]]


async def pages(client, field, size, backward=False, **arguments):
    """Each page's edges, in the order of walking."""
    count, at, more, edge = (
        ("last", "before", "hasPreviousPage", "startCursor")
        if backward
        else ("first", "after", "hasNextPage", "endCursor")
    )
    cursor = None
    while True:
        found = await page(client, EDGES, field, **arguments, **{count: size, at: cursor})
        edges, info = found["edges"], found["pageInfo"]
        cursors = [each["cursor"] for each in edges] or [None]
        assert (info["startCursor"], info["endCursor"]) == (cursors[0], cursors[-1])
        assert edges or cursor is None, "the page before promised more"
        yield edges
        if not info[more]:
            return
        assert len(edges) == size
        cursor = info[edge]


async def walk(client, field, size, backward=False, **arguments):
    """The ids of a whole list in its order, once its cursors are seen to sort as strings."""
    found = [edges async for edges in pages(client, field, size, backward, **arguments)]
    edges = [edge for each in (found[::-1] if backward else found) for edge in each]
    cursors = [edge["cursor"] for edge in edges]
    assert cursors == sorted(set(cursors))
    return [edge["node"]["id"] for edge in edges]


async def task(client, id, selection):
    return (await client.ask(f"query($id: ID!) {{ task(id: $id) {{ {selection} }} }}", id=id))["task"]


async def history(client, id):
    """What happened after the task was made, as (type, actor, details)."""
    events = (await task(client, id, "history { nodes { type actor details } }"))["history"]["nodes"]
    return [tuple(event.values()) for event in events[1:]]


async def code(client, mutation, **input):
    return (await client.refused(mutation, **input))["code"]


async def error(client, query, **variables):
    """The code and message of a query that must fail."""
    [found] = (await client.post(query, **variables))["errors"]
    return found["extensions"]["code"], found["message"]


async def change(stream):
    """The next change to a live list, as (kind, id)."""
    found = await stream.next()
    return found["kind"], found["edge"]["node"]["id"] if found["edge"] else found["removedTaskId"]
