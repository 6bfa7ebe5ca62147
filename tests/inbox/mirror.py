"""Watching lists, and keeping a client's copy of one."""

import asyncio
from contextlib import asynccontextmanager

from inbox.desk import ALL, CHANGES, EDGES, caller, create_many, page
from taskinbox.engine import Assignment


@asynccontextmanager
async def watching(engine, client, field="inbox", **arguments):
    """A stream of exactly the changes from now on."""
    feed = engine.node.feed
    head = await feed.head_now()
    async with asyncio.timeout(30):
        while feed.position.number < head.number:  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    async with client.subscribe(CHANGES % field, **arguments) as stream:
        assert (await stream.next())["kind"] == "RESYNC"
        yield stream


async def mark(engine, users):
    """A task that passes through these users' hands, so all their lists name it after the earlier changes."""
    [task] = await create_many(engine, [{"assign": {"users": users}}])
    boss = caller(engine, "boss", permissions=ALL)
    return await boss.reassign(task.id, Assignment(users=["nobody"]), idempotency_key="k")


class Mirror:
    def __init__(self, stream, edges):
        self._stream = stream
        self._places = {edge["node"]["id"]: edge["cursor"] for edge in edges}

    @classmethod
    async def open(cls, stack, engine, client, field, **arguments):
        stream = await stack.enter_async_context(watching(engine, client, field, **arguments))
        return cls(stream, (await page(client, EDGES, field, first=200, **arguments))["edges"])

    async def at(self, marker):
        """The ids, in the order of their cursors, once every change before the marker is applied."""
        while True:
            change = await self._stream.next()
            assert change["kind"] != "RESYNC"
            id = change["removedTaskId"] or change["edge"]["node"]["id"]
            if id == marker.id:
                return sorted(self._places, key=self._places.get)
            self._places.pop(id, None)
            if change["edge"]:
                self._places[id] = change["edge"]["cursor"]
