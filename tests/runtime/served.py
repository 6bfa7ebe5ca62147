"""The library served on a loopback port, and a client for each transport."""

import json
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx
from runtime.library import SECRET, Context, World, schema
from support.clients import read
from support.sites import listening
from taskinbox import engine
from taskinbox.engine.exact_json import dumps
from taskinbox.graph.runtime import Credentials, GraphQLEndpoint, Unauthenticated
from websockets.asyncio.client import connect

PROTOCOL = "graphql-transport-ws"
EVENTS = {"accept": "text/event-stream"}


def request(query, variables=None):
    """Variables given as text go out as they are written."""
    written = variables if isinstance(variables, str) else dumps(variables)
    return f'{{"query":{json.dumps(query)},"variables":{written}}}'


async def authenticate(connection, authorization):
    """A token is a name, and perhaps the seconds that it lasts."""
    name, _, seconds = (authorization or connection.cookies.get("user", "")).partition(" ")
    if name == "away":
        raise engine.Unavailable
    if name == "broken":
        raise RuntimeError(SECRET)
    if name not in ("ann", "bob"):
        raise Unauthenticated("Sign in first.")
    return Credentials(name, time.time() + float(seconds) if seconds else None)


@dataclass
class Site:
    endpoint: GraphQLEndpoint
    world: World
    observed: list
    port: int
    http: httpx.AsyncClient

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/graphql/"

    def connect(self, **options):
        return connect(
            self.url.replace("http", "ws"), **{"subprotocols": [PROTOCOL], "proxy": None, **options}
        )

    @asynccontextmanager
    async def socket(self, token="ann", **options):
        async with self.connect(**options) as client:
            await client.send(dumps({"type": "connection_init", "payload": {"authorization": token}}))
            assert read(await client.recv()) == {"type": "connection_ack"}
            yield client

    def post(self, query, variables=None, **headers):
        return self.http.post(self.url, content=request(query, variables), headers=headers)

    def events(self, query, token="ann"):
        headers = {**EVENTS, "authorization": token}
        return self.http.stream("POST", self.url, content=request(query), headers=headers)

    async def results(self, transport, query, variables=None):
        if transport == "socket":
            async with self.socket() as client:
                await subscribe(client, query, variables)
                results = []
                while (message := read(await client.recv()))["type"] == "next":
                    results.append(message["payload"])
                return results + ([{"errors": message["payload"]}] if message["type"] == "error" else [])
        response = await self.post(query, variables, **(EVENTS if transport == "sse" else {}))
        if transport == "http" or response.status_code != 200:
            return [read(response.text)]
        *events, last = (part for part in response.text.split("\n\n") if part.startswith("event"))
        assert last == "event: complete\ndata:"
        assert all(event.count("\n") == 1 for event in events)
        return [read(event.removeprefix("event: next\ndata: ")) for event in events]

    async def ask(self, transport, query, variables=None):
        [result] = await self.results(transport, query, variables)
        return result


async def subscribe(client, query, variables=None, name="1"):
    await client.send(f'{{"type":"subscribe","id":{json.dumps(name)},"payload":{request(query, variables)}}}')


@asynccontextmanager
async def serving(host=lambda endpoint: endpoint, **options):
    world, observed = World(), []
    endpoint = GraphQLEndpoint(
        schema,
        authenticate=authenticate,
        make_context=lambda user: Context(user, world),
        observe=lambda kind, seconds, code: observed.append((kind, code)),
        **options,
    )
    headers = {"authorization": "ann", "content-type": "application/json"}
    async with (
        listening(host(endpoint)) as port,
        httpx.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=20) as http,
    ):
        try:
            yield Site(endpoint, world, observed, port, http)
        finally:
            await endpoint.drain()
