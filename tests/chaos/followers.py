"""Those who follow the changes: subscribers to the feed, a live list, and a webhook's receiver."""

import asyncio
from contextlib import aclosing, suppress

import msgspec
from chaos.wire import ANSWER_SECONDS, PAUSE_SECONDS, Unanswered, authorization, read_message
from websockets import WebSocketException
from websockets.asyncio.client import connect

PAGE = "pageInfo { hasNextPage endCursor }"
WATCHED = 'filter: {subjectType: "watched"}'
EVENTS = "subscription($after: String) { events(after: $after) { id cursor } }"
CHANGES = f"""subscription($after: String) {{
  tasksChanged({WATCHED}, after: $after) {{ kind cursor removedTaskId edge {{ node {{ id version }} }} }}
}}"""
LIST = f"""query($after: String) {{
  tasks({WATCHED}, first: 200, after: $after) {{ nodes {{ id version }} {PAGE} }}
}}"""
HOOKED_TYPES = ("TASK_EXPIRED", "WORKFLOW_COMPLETED")


async def resumed(wire, journal, query, cursor):
    """A subscription's results, from any node, going on from the last cursor whenever it breaks."""
    while True:
        with suppress(OSError, EOFError, WebSocketException):
            async with connect(
                f"ws://127.0.0.1:{wire.any_port()}/graphql",
                subprotocols=["graphql-transport-ws"],
                proxy=None,
                open_timeout=ANSWER_SECONDS,
                ping_interval=ANSWER_SECONDS,
                ping_timeout=ANSWER_SECONDS,
                close_timeout=0,
            ) as socket:
                wire.hold(socket.transport)
                await _send(socket, "connection_init", {"authorization": authorization("auditor")})
                await socket.recv()
                await _send(socket, "subscribe", {"query": query, "variables": {"after": cursor}}, id="1")
                while value := _result(msgspec.json.decode(await socket.recv())):
                    cursor = value["cursor"]
                    yield value
        journal.note("resumption")
        await asyncio.sleep(PAUSE_SECONDS)


async def _send(socket, type, payload, **fields):
    await socket.send(msgspec.json.encode({"type": type, "payload": payload, **fields}), text=True)


def _result(message):
    """None where the stream has ended in a way that a fault excuses."""
    payload = message.get("payload")
    errors = payload if message["type"] == "error" else (payload or {}).get("errors", ())
    if any(error["extensions"]["code"] != "UNAVAILABLE" for error in errors):
        raise Unanswered(f"a subscription ended with {errors}")
    return None if errors or not payload else next(iter(payload["data"].values()))


class Followers:
    def __init__(self, wire, journal):
        self._wire, self._journal = wire, journal
        self.last_heard, self.listed, self.hooked = {}, {}, set()

    async def follow_events(self, name, cursor):
        self.last_heard[name] = None
        self._journal.note("subscriber", name=name)
        async with aclosing(resumed(self._wire, self._journal, EVENTS, cursor)) as events:
            async for event in events:
                self.last_heard[name] = event["id"]
                self._journal.note("heard", name=name, id=event["id"])

    async def follow_list(self, cursor):
        async with aclosing(resumed(self._wire, self._journal, CHANGES, cursor)) as changes:
            async for change in changes:
                if change["kind"] == "RESYNC":
                    self._journal.note("resync")
                    self.listed = {task["id"]: task["version"] async for task in self._wire.pages(LIST)}
                elif change["kind"] == "REMOVE":
                    self.listed.pop(change["removedTaskId"], None)
                else:
                    task = change["edge"]["node"]
                    self.listed[task["id"]] = task["version"]

    async def receive_webhooks(self, reader, writer):
        self._wire.hold(writer.transport)
        with suppress(OSError, EOFError, asyncio.CancelledError):
            while not writer.is_closing():
                event = msgspec.json.decode(await read_message(reader))["data"]
                self.hooked.add(event["id"])
                self._journal.note("hooked", id=event["id"])
                if not writer.is_closing():
                    writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        writer.close()
