"""Subscriptions over either transport, and work to watch through them."""

import asyncio
from contextlib import asynccontextmanager
from uuid import uuid4

from support.clients import Stream, read
from support.nodes import PATIENCE_SECONDS, bearer
from taskinbox.engine import Assignment, Identity, Limits, TaskFilter, read_definition

JOB = """
key: job
version: 1
title: Job
start: {next: work}
steps:
  - id: work
    type: task
    title: "${state.title}"
    assign: {roles: "${state.roles}", users: "${state.users}"}
    exclude: "${state.exclude}"
    data: {size: "${state.size}"}
    decisions:
      - {name: finish, next: done}
      - {name: spoil, set: {size: "${state.size / state.title}"}, next: done}
    due: {in: P30D, set: {late: true}, next: done}
    reminders: {after: [P1D]}
  - {id: done, type: end}
"""
ROW = "cursor node { id title status priority claimedBy updatedAt }"
BOSS = ["workflows:start", "workflows:manage", "tasks:manage", "events:read"]


def job_plan():
    return read_definition(JOB, Limits())


def changes_of(field):
    """The subscription to `inbox` or `tasks`."""
    return f"""subscription($after: String, $filter: TaskFilter) {{
        {field}Changed(after: $after, filter: $filter) {{ kind cursor removedTaskId edge {{ {ROW} }} }} }}"""


def gist(change):
    return change["kind"], change["removedTaskId"] or (change["edge"] and change["edge"]["node"]["id"])


class Office:
    """A manager's commands through the Python API."""

    def __init__(self, engine, tenant="default", within=None):
        self.engine, self.tenant = engine, tenant
        self.boss = engine.acting_as(Identity("boss", tenant, permissions=BOSS), within)

    def user(self, name, *roles):
        return self.engine.acting_as(Identity(name, self.tenant, roles))

    async def open(self, title="Job", *, roles=("clerks",), users=(), exclude=(), size=1):
        payload = {"title": title, "roles": [*roles], "users": [*users], "exclude": [*exclude], "size": size}
        workflow = await self.boss.start("job", payload, idempotency_key=uuid4().hex, wait=True)
        [task] = await self.boss.tasks(TaskFilter(workflow_ids=[workflow.id]))
        return task

    def reassign(self, task, **to):
        return self.boss.reassign(task.id, Assignment(**to), idempotency_key=uuid4().hex)

    def complete(self, task, decision="finish", by=None):
        return (by or self.boss).complete(task.id, decision, idempotency_key=uuid4().hex, wait=True)


class EventStream(Stream):
    """Server-sent events, as the messages that a WebSocket would give."""

    def __init__(self, response):
        self._lines = response.aiter_lines()

    async def message(self):
        async with asyncio.timeout(PATIENCE_SECONDS):
            async for line in self._lines:
                if line == "event: complete":
                    return {"type": "complete"}
                if line.startswith("data: "):
                    payload = read(line.removeprefix("data: "))
                    failed = "data" not in payload
                    return {
                        "type": "error" if failed else "next",
                        "payload": payload["errors"] if failed else payload,
                    }
        return {"type": "closed"}


@asynccontextmanager
async def over_sse(client, query, **variables):
    headers, body = (
        {**bearer(client.token), "accept": "text/event-stream"},
        {"query": query, "variables": variables},
    )
    async with client.http.stream("POST", client.url, json=body, headers=headers) as response:
        yield EventStream(response)


def over_websocket(client, query, **variables):
    return client.subscribe(query, **variables)


async def error_code(stream):
    message = await stream.message()
    assert message["type"] == "error", message
    return message["payload"][0]["extensions"]["code"]
