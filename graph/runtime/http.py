"""GraphQL over HTTP, by GET and POST."""

import asyncio
import time
from codecs import BOM_UTF8
from collections.abc import Mapping
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import Receive, Scope, Send

from ...engine.exact_json import dumps
from .errors import RequestError, code_of, refused
from .gateway import Gateway, as_request_error, malformed, read_json, read_request
from .limits import exceeded
from .media import GRAPHQL_RESPONSE, PLAIN_JSON, accepted, is_json
from .origins import Headers
from .sse import EventResponse

_BODY_SECONDS = 30
_METHODS = b"GET, POST, OPTIONS"
_HEADERS_OF_STATUS: Mapping[int, Headers] = {
    401: [(b"www-authenticate", b"Bearer")],
    405: [(b"allow", _METHODS)],
    503: [(b"retry-after", b"1")],
}


class HttpExchange:
    """One request and its response."""

    def __init__(
        self,
        gateway: Gateway,
        scope: Scope,
        receive: Receive,
        send: Send,
        headers: Mapping[bytes, bytes],
        response_headers: Headers,
    ) -> None:
        self._gateway = gateway
        self._scope = scope
        self._receive = receive
        self._send = send
        self._headers = headers
        self._response_headers = response_headers

    async def serve(self, heartbeat_seconds: float) -> None:
        method = self._scope["method"]
        if method == "OPTIONS":
            return await self._preflight()
        gateway, started, kind = self._gateway, time.perf_counter(), "request"
        accepts = accepted(self._headers.get(b"accept", b""))
        status, subscription = 200, None
        try:
            self._check_headers(acceptable=bool(accepts.json or accepts.events))
            gateway.admit()
            try:
                authorization = self._headers.get(b"authorization")
                credentials = await gateway.authenticate(
                    HTTPConnection(self._scope),
                    None if authorization is None else authorization.decode("latin-1"),
                )
                parameters = await (
                    read_json(await self._body()) if method == "POST" else self._query_parameters()
                )
                prepared = await gateway.executor.prepare_politely(*read_request(parameters))
                kind = prepared.operation.kind
                if kind == "mutation" and method == "GET":
                    raise refused("INVALID_INPUT", "Send a mutation by POST.", 405)
                if kind != "subscription":
                    result = await gateway.execute(prepared, credentials)
                    body, code = result.body, result.code
                elif accepts.events:
                    body, code, subscription = "", None, (prepared, credentials)
                else:
                    raise refused(
                        "INVALID_INPUT", "A subscription needs a WebSocket or Accept: text/event-stream."
                    )
            finally:
                gateway.release()
        except ClientDisconnect:
            return None
        except Exception as error:
            refusal = as_request_error(error)
            body, code = dumps({"errors": refusal.errors}), code_of(refusal.errors)
            # Clients of plain JSON and of event streams look for a GraphQL error only under status 200.
            status = refusal.status or (400 if accepts.json is GRAPHQL_RESPONSE else 200)

        if subscription:
            events = EventResponse(self._send, self._response_headers)
            return await events.follow(gateway, *subscription, self._receive, heartbeat_seconds)
        gateway.observe(kind, started, code)
        if status == 200 and not accepts.json:
            return await EventResponse(self._send, self._response_headers).answer(body)
        content = body.encode()
        headers = [(b"content-type", accepts.json or PLAIN_JSON), (b"content-length", b"%d" % len(content))]
        return await self._respond(status, headers + _HEADERS_OF_STATUS.get(status, []), content)

    def _check_headers(self, acceptable: bool) -> None:
        method = self._scope["method"]
        if method != "POST" and method != "GET":
            raise refused("INVALID_INPUT", "Use GET or POST.", 405)
        if not acceptable:
            message = "Accept application/graphql-response+json, application/json or text/event-stream."
            raise refused("INVALID_INPUT", message, 406)
        # Another site's page can send this type only after a preflight, which keeps cookies safe.
        if method == "POST" and not is_json(self._headers.get(b"content-type", b"")):
            raise refused("INVALID_INPUT", "Content-Type must be application/json, in UTF-8.", 415)

    def _too_large(self) -> RequestError:
        return exceeded("The request's size in bytes", self._gateway.limits.request_bytes, 413)

    async def _body(self) -> bytes:
        room = self._gateway.limits.request_bytes
        declared = self._headers.get(b"content-length", b"")
        if declared.isdigit() and int(declared) > room:
            raise self._too_large()
        chunks: list[bytes] = []
        try:
            # A request that trickles in holds a place among those in flight.
            async with asyncio.timeout(_BODY_SECONDS):
                while True:
                    message = await self._receive()
                    if message["type"] == "http.disconnect":
                        raise ClientDisconnect
                    chunks.append(message.get("body", b""))
                    room -= len(chunks[-1])
                    if room < 0:
                        raise self._too_large()
                    if not message.get("more_body"):
                        return b"".join(chunks).removeprefix(BOM_UTF8)
        except TimeoutError:
            raise exceeded("The time in seconds to send the request", _BODY_SECONDS, 408) from None

    async def _query_parameters(self) -> dict[str, object]:
        text: bytes = self._scope["query_string"]
        if len(text) > self._gateway.limits.request_bytes:
            raise self._too_large()
        try:
            pairs = parse_qsl(text.decode(), errors="strict")
        except UnicodeError:
            raise malformed("The query string is not UTF-8.") from None
        return {
            key: await read_json(value) if key in ("variables", "extensions") else value
            for key, value in pairs
        }

    async def _preflight(self) -> None:
        # These grant nothing without the Access-Control-Allow-Origin that only allowed origins get.
        headers = [
            (b"allow", _METHODS),
            (b"access-control-allow-methods", _METHODS),
            (b"access-control-allow-headers", self._headers.get(b"access-control-request-headers", b"")),
            (b"access-control-max-age", b"7200"),
        ]
        await self._respond(204, headers, b"")

    async def _respond(self, status: int, headers: Headers, body: bytes) -> None:
        await self._send(
            {"type": "http.response.start", "status": status, "headers": headers + self._response_headers}
        )
        await self._send({"type": "http.response.body", "body": body})
