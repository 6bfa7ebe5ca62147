"""Repeats a request on any node until one answers. It speaks HTTP itself, to leave the cores to the nodes."""

import asyncio
import re
from collections import defaultdict
from functools import cache

import msgspec
from support.nodes import token

ANSWER_SECONDS = 6
PATIENCE_SECONDS = 120
PAUSE_SECONDS = 0.1
TOKEN_SECONDS = 86400

PEOPLE = {
    "starter": {"permissions": ["workflows:start", "workflows:signal"]},
    "dispatcher": {"roles": ["triage", "workers"]},
    "ann": {"roles": ["workers"]},
    "bob": {"roles": ["workers"]},
    "auditor": {"permissions": ["events:read", "tasks:manage", "workflows:manage"]},
}


class Unanswered(Exception):
    """An error that no fault excuses, or no answer for too long."""


@cache
def authorization(user):
    return f"Bearer {token(user, seconds=TOKEN_SECONDS, **PEOPLE[user])}"


async def read_message(reader):
    """The body of one HTTP request or response."""
    head = await reader.readuntil(b"\r\n\r\n")
    return await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))


class Wire:
    def __init__(self, ports, journal, random):
        self._ports, self._journal, self._random = ports, journal, random
        self._idle = defaultdict(list)
        self._transports = set()

    def any_port(self):
        return self._random.choice(self._ports)

    def hold(self, transport):
        """Puts a connection within the reach of `cut`."""
        self._transports.add(transport)

    def cut(self):
        self._idle.clear()
        while self._transports:
            self._transports.pop().abort()

    async def ask(self, user, query, **variables):
        """The value of the operation's one field."""
        body = msgspec.json.encode({"query": query, "variables": variables})
        head = (
            f"POST /graphql HTTP/1.1\r\nhost: chaos\r\nauthorization: {authorization(user)}\r\n"
            f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
        )
        clock = asyncio.get_running_loop().time
        deadline = clock() + PATIENCE_SECONDS
        while clock() < deadline:
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    answer = await self._exchange(self.any_port(), head.encode() + body)
            except (OSError, EOFError) as fault:
                self._journal.note("retry", reason=type(fault).__name__)
            else:
                codes = {error["extensions"]["code"] for error in answer.get("errors", ())}
                if not codes:
                    [value] = answer["data"].values()
                    return value
                if codes != {"UNAVAILABLE"}:
                    raise Unanswered(f"{answer['errors']} for {variables}")
                self._journal.note("retry", reason="UNAVAILABLE")
            await asyncio.sleep(PAUSE_SECONDS)
        raise Unanswered(f"no answer in {PATIENCE_SECONDS} seconds for {variables}")

    async def pages(self, query, **variables):
        """All that the auditor finds in a connection."""
        page = {"pageInfo": {"hasNextPage": True, "endCursor": variables.pop("after", None)}}
        while page["pageInfo"]["hasNextPage"]:
            page = await self.ask("auditor", query, after=page["pageInfo"]["endCursor"], **variables)
            for node in page["nodes"]:
                yield node

    async def _exchange(self, port, request):
        idle = self._idle[port]
        reader, writer = idle.pop() if idle else await asyncio.open_connection("127.0.0.1", port)
        self.hold(writer.transport)
        try:
            if writer.is_closing():
                raise ConnectionResetError
            writer.write(request)
            answer = msgspec.json.decode(await read_message(reader))
        except BaseException:
            writer.transport.abort()
            raise
        idle.append((reader, writer))
        return answer
