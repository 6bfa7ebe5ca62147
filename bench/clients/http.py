"""GraphQL over kept-alive HTTP connections, with requests built beforehand."""

import asyncio
from contextlib import asynccontextmanager
from functools import lru_cache

import httptools
import msgspec

from .. import people
from ..measuring import require

HOST = "127.0.0.1"
_token = lru_cache(maxsize=2000)(people.token)


def post(query, identity=None, **variables):
    """A request's bytes."""
    body = msgspec.json.encode({"query": query, "variables": variables})
    lines = [
        "POST /graphql HTTP/1.1",
        f"host: {HOST}",
        "content-type: application/json",
        "accept: application/json",
        f"content-length: {len(body)}",
        *([f"authorization: Bearer {_token(identity)}"] if identity else []),
    ]
    return "\r\n".join([*lines, "", ""]).encode() + body


def mutation(field, selection):
    """Its input is the variable `input`."""
    kind = f"{field[0].upper()}{field[1:]}Input"
    return (
        f"mutation($input: {kind}!) {{ {field}(input: $input) {{ {selection} userErrors {{ message }} }} }}"
    )


def result_of(body):
    """The one field of an answer that must have no errors."""
    answer = msgspec.json.decode(body)
    require(not answer.get("errors"), "The answer has errors", answer.get("errors"))
    [result] = answer["data"].values()
    require(not (isinstance(result, dict) and result.pop("userErrors", None)), "It was refused", body)
    return result


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport
        self._parser = httptools.HttpResponseParser(self)
        self._loop = asyncio.get_running_loop()
        self._answer, self._parts = None, []

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_body(self, part):
        self._parts.append(part)

    def on_message_complete(self):
        if not self._answer.done():
            self._answer.set_result(b"".join(self._parts))
        self._parts.clear()

    def connection_lost(self, fault):
        if self._answer and not self._answer.done():
            self._answer.set_exception(fault or ConnectionError("The server closed the connection."))

    async def send(self, request):
        """Gives the answer's body."""
        self._answer = self._loop.create_future()
        self.transport.write(request)
        return await self._answer

    async def ask(self, request):
        return result_of(await self.send(request))


@asynccontextmanager
async def connections(port, count=1):
    """Open them for each stretch of work: servers close those that lie idle."""
    loop = asyncio.get_running_loop()
    opened = [(await loop.create_connection(Connection, HOST, port))[1] for _ in range(count)]
    try:
        yield opened
    finally:
        for connection in opened:
            connection.transport.close()
