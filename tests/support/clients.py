"""A GraphQL client for one token, over HTTP and graphql-transport-ws.

ann = api.user("ann", roles=["finance"])
data = await ann.ask("query($id: ID!) { task(id: $id) { title } }", id=task_id)
payload = await ann.run("taskClaim", "task { claimedBy }", id=task_id)
async with ann.subscribe("subscription { inboxCountChanged }") as counts:
    assert await counts.next() == 1
"""

import asyncio
import json
from contextlib import asynccontextmanager
from decimal import Decimal

import httpx
from support.nodes import PATIENCE_SECONDS, SECRET, bearer, token
from support.operations import mutation_text
from support.sites import listening
from taskinbox.engine.exact_json import dumps
from taskinbox.graph import make_endpoint
from taskinbox.server import Settings, TokenVerifier
from websockets.asyncio.client import connect


def read(text):
    return json.loads(text, parse_float=Decimal)


class Stream:
    def __init__(self, socket):
        self.socket = socket

    async def message(self):
        return read(await asyncio.wait_for(self.socket.recv(), PATIENCE_SECONDS))

    async def next(self):
        """The value of the subscription's field in the next result, which must have no errors."""
        message = await self.message()
        assert message["type"] == "next", message
        assert "errors" not in message["payload"], message
        [value] = message["payload"]["data"].values()
        return value


class Client:
    def __init__(self, http, url, token):
        self.http, self.url, self.token = http, url, token

    async def send(self, body):
        headers = {**bearer(self.token), "content-type": "application/json"}
        return read((await self.http.post(self.url, content=body, headers=headers)).text)

    async def post(self, query, **variables):
        """The whole answer, errors included."""
        return await self.send(dumps({"query": query, "variables": variables}))

    async def ask(self, query, **variables):
        answer = await self.post(query, **variables)
        assert "errors" not in answer, answer["errors"]
        return answer["data"]

    async def attempt(self, mutation, selection="", **input):
        """A mutation's payload, with its userErrors."""
        return (await self.ask(mutation_text(mutation, selection), input=input))[mutation]

    async def run(self, mutation, selection="", **input):
        """The payload of a mutation that must succeed."""
        payload = await self.attempt(mutation, selection, **input)
        refusals = payload.pop("userErrors")
        assert refusals == [], (mutation, refusals)
        return payload

    async def refused(self, mutation, **input):
        """The one userError of a mutation that must be refused."""
        [error] = (await self.attempt(mutation, **input))["userErrors"]
        return error

    @asynccontextmanager
    async def socket(self):
        url = self.url.replace("http", "ws", 1)
        async with connect(url, subprotocols=["graphql-transport-ws"], proxy=None, max_size=None) as socket:
            stream = Stream(socket)
            await socket.send(dumps({"type": "connection_init", "payload": bearer(self.token)}))
            assert await stream.message() == {"type": "connection_ack"}
            yield stream

    @asynccontextmanager
    async def subscribe(self, query, **variables):
        async with self.socket() as stream:
            payload = {"query": query, "variables": variables}
            await stream.socket.send(dumps({"type": "subscribe", "id": "1", "payload": payload}))
            yield stream


class Api:
    def __init__(self, http, url, endpoint=None):
        self.http, self.url, self.endpoint = http, url, endpoint

    def user(self, name, **claims):
        """Takes what `token` takes: tenant, roles, queues, permissions, seconds."""
        return Client(self.http, self.url, token(name, **claims))


@asynccontextmanager
async def api_at(url, endpoint=None):
    """For a server that runs already, such as a `Node`'s graphql_url."""
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=PATIENCE_SECONDS) as http:
        yield Api(http, url, endpoint)


@asynccontextmanager
async def api_of(engine, **options):
    """Serves an engine on a loopback port, with real tokens."""
    endpoint = make_endpoint(engine, authenticate=TokenVerifier(Settings(jwt_secret=SECRET)), **options)
    async with listening(endpoint) as port, api_at(f"http://127.0.0.1:{port}/graphql", endpoint) as api:
        try:
            yield api
        finally:
            await endpoint.drain()
