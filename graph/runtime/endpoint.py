"""The ASGI application."""

import random
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import strawberry
from starlette.types import Receive, Scope, Send

from .errors import request_id
from .executor import Executor
from .gateway import Authenticate, Gateway, Observe
from .http import HttpExchange
from .limits import QueryLimits
from .origins import Origins
from .websocket import Socket

_SANE_REQUEST_ID = re.compile(rb"[\w.:=+/-]{1,128}")
_HTTP_HEADERS = [(b"cache-control", b"no-store"), (b"vary", b"origin")]


class GraphQLEndpoint:
    """Serves a schema over HTTP, graphql-transport-ws and server-sent events, at whatever path it is given.

    `authenticate(connection, authorization)` gives Credentials, or raises Unauthenticated or Unavailable.
    `make_context(identity)` is called once for each operation. `observe(kind, seconds, code)` is called when
    a "query", "mutation" or "subscription" ends, or a "request" is refused before its kind is known.
    """

    def __init__(
        self,
        schema: strawberry.Schema,
        *,
        authenticate: Authenticate,
        make_context: Callable[[Any], object],
        limits: QueryLimits | None = None,
        allowed_origins: Iterable[str] = (),
        observe: Observe | None = None,
        heartbeat_seconds: float = 12,
        init_seconds: float = 10,
    ) -> None:
        limits = limits or QueryLimits()
        self._gateway = Gateway(Executor(schema, limits), limits, authenticate, make_context, observe)
        self._origins = Origins(allowed_origins)
        self._heartbeat_seconds = heartbeat_seconds
        self._init_seconds = init_seconds

    @property
    def sockets(self) -> int:
        return self._gateway.sockets

    @property
    def subscriptions(self) -> int:
        """Over WebSockets and event streams."""
        return self._gateway.subscriptions

    async def drain(self) -> None:
        """Ends every stream, now and from now on, so that its client connects to another node."""
        await self._gateway.drain()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(receive, send)
            return
        headers: dict[bytes, bytes] = dict(scope["headers"])
        identifier = headers.get(b"x-request-id")
        if not identifier or not _SANE_REQUEST_ID.fullmatch(identifier):
            identifier = b"%024x" % random.getrandbits(96)
        reply = [(b"x-request-id", identifier)]
        previous = request_id.set(identifier.decode())
        try:
            if scope["type"] == "http":
                reply += _HTTP_HEADERS + self._origins.cors_headers(headers.get(b"origin"))
                exchange = HttpExchange(self._gateway, scope, receive, send, headers, reply)
                await exchange.serve(self._heartbeat_seconds)
            elif (await receive())["type"] == "websocket.connect":
                with suppress(OSError):  # The client may leave during the handshake.
                    if self._origins.may_open_socket(headers):
                        await Socket(self._gateway, scope, receive, send).serve(reply, self._init_seconds)
                    else:
                        await send({"type": "websocket.close", "code": 4403})
        finally:
            request_id.reset(previous)

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await self.drain()
        await send({"type": "lifespan.shutdown.complete"})
