"""A client's copy of a list, kept by a subscription."""

from inbox.desk import CHANGES, EDGES, caller, key, later, page


async def resync(engine, user):
    """Standing in for someone new sends each of a user's lists a RESYNC, behind all earlier changes."""
    await caller(engine, key()).set_absence(user, ends_at=later(days=20))


class Mirror:
    def __init__(self, stream, edges):
        self._stream = stream
        self._places = {edge["node"]["id"]: edge["cursor"] for edge in edges}

    @classmethod
    async def open(cls, stack, client, field, **arguments):
        stream = await stack.enter_async_context(client.subscribe(CHANGES % field, **arguments))
        assert (await stream.next())["kind"] == "RESYNC"
        return cls(stream, (await page(client, EDGES, field, first=200, **arguments))["edges"])

    async def at_resync(self):
        """The ids, in the order of their cursors, once every change before the next RESYNC is applied."""
        while (change := await self._stream.next())["kind"] != "RESYNC":
            if edge := change["edge"]:
                self._places[edge["node"]["id"]] = edge["cursor"]
            else:
                self._places.pop(change["removedTaskId"], None)
        return sorted(self._places, key=self._places.get)
