"""The graphql-transport-ws protocol.

Strawberry's handler is not used because it parses, validates and encodes for each subscriber by itself.
"""

import asyncio
import json
import time
from collections.abc import Awaitable
from typing import Any

import msgspec
from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from ...engine.exact_json import dumps
from .errors import RequestError, code_of
from .executor import Prepared
from .gateway import Credentials, Gateway, as_request_error, read_json, read_request
from .limits import exceeded
from .origins import Headers
from .streams import EXPIRED, GONE, Ending

PROTOCOL = "graphql-transport-ws"

_LONGEST_ID = 255
_LONGEST_REASON = 123
_MALFORMED = Ending(4400, "A message must be JSON text of the graphql-transport-ws protocol.")
_CLOSE_CODE_OF_STATUS = {503: 1013, 500: 4500}


class _Message(msgspec.Struct):
    """The payload is read later, so that a fault in it fails one operation and not the socket."""

    type: str
    id: str | None = None
    payload: msgspec.Raw = msgspec.Raw(b"null")


_decoder = msgspec.json.Decoder(_Message)


def _decode(data: bytes, limit: int) -> _Message:
    try:
        return _decoder.decode(data)
    except msgspec.DecodeError:
        # Browsers do send half a surrogate pair, from text cut inside an emoji. The lenient parser finds
        # the operation to refuse, and the strict one then says why.
        match json.loads(data) if len(data) <= limit else None:
            case {"type": "subscribe", "id": str(name)} if name.isprintable():
                return _Message("subscribe", name, msgspec.Raw(data))
            case _:
                raise


class Socket:
    def __init__(self, gateway: Gateway, scope: Scope, receive: Receive, send: Send) -> None:
        self._gateway = gateway
        self._scope = scope
        self._receive = receive
        self._send = send
        self._credentials: Credentials | None = None
        self._operations: dict[str, asyncio.Task[None]] = {}

    async def serve(self, headers: Headers, init_seconds: float) -> None:
        spoken = PROTOCOL in self._scope.get("subprotocols", ())
        await self._send(
            {"type": "websocket.accept", "subprotocol": PROTOCOL if spoken else None, "headers": headers}
        )
        if not spoken:
            await self._close(Ending(4406, f"The subprotocol must be {PROTOCOL}."))
            return
        self._stream = self._gateway.open_stream()
        self._stream.end_at(time.time() + init_seconds, Ending(4408, "Connection initialisation timeout."))
        self._stream.spawn(self._read())
        self._gateway.sockets += 1
        try:
            await self._stream.run(self._close)
        finally:
            self._gateway.sockets -= 1

    async def _read(self) -> None:
        ending = None
        while ending is None:
            ending = await self._handle(await self._receive())
        self._stream.end(ending)

    async def _handle(self, event: Any) -> Ending | None:
        if event["type"] == "websocket.disconnect":
            return GONE
        limit = self._gateway.limits.request_bytes
        try:
            data: bytes = (event.get("text") or "").encode()
            message = _decode(data, limit)
        except ValueError, RecursionError:
            return _MALFORMED
        oversize = exceeded("The message's size in bytes", limit) if len(data) > limit else None

        if message.type == "subscribe" and message.id and len(message.id) <= _LONGEST_ID:
            return await self._start(message.id, message.payload, oversize)
        if oversize:
            return Ending(1009, oversize.errors[0]["message"])
        if message.type == "connection_init":
            return await self._initialise(message.payload)
        if message.type == "complete" and message.id:
            if task := self._operations.pop(message.id, None):
                task.cancel()
        elif message.type == "ping":
            await self._write('{"type":"pong"}')
        elif message.type != "pong":
            return _MALFORMED
        return None

    async def _initialise(self, payload: msgspec.Raw) -> Ending | None:
        if self._credentials:
            return Ending(4429, "Too many initialisation requests.")
        try:
            parameters = msgspec.json.decode(payload, type=dict[str, msgspec.Raw] | None) or {}
            # Apollo's and urql's examples spell it with a capital.
            given = parameters.get("authorization") or parameters.get("Authorization") or b"null"
            authorization: Any = msgspec.json.decode(given, type=str | None)
        except ValueError:
            return _MALFORMED
        connection = HTTPConnection(self._scope)
        try:
            self._credentials = await self._gateway.authenticate(
                connection, authorization or connection.headers.get("authorization")
            )
        except Exception as error:
            refusal = as_request_error(error)
            first = refusal.errors[0]
            reason = f"{first['message']} {first['extensions'].get('logId', '')}".strip()
            return Ending(_CLOSE_CODE_OF_STATUS.get(refusal.status or 0, 4403), reason)
        self._stream.end_at(self._credentials.expires_at, EXPIRED)
        await self._write('{"type":"connection_ack"}')
        return None

    async def _start(self, name: str, payload: msgspec.Raw, oversize: RequestError | None) -> Ending | None:
        if self._credentials is None:
            return Ending(4401, "Unauthorized.")
        if name in self._operations:
            return Ending(4409, f"Subscriber for {name} already exists.")
        started, limit = time.perf_counter(), self._gateway.limits.subscriptions_per_socket
        try:
            if oversize:
                raise oversize
            if len(self._operations) >= limit:
                raise exceeded("The number of subscriptions on this socket", limit)
            request = read_request(await read_json(bytes(payload)))
            prepared = await self._gateway.executor.prepare_politely(*request)
        except Exception as error:
            refusal = as_request_error(error)
            self._gateway.observe("request", started, code_of(refusal.errors))
            await self._write(_error(name, refusal))
        else:
            self._operations[name] = self._stream.spawn(self._run(name, prepared, self._credentials, started))
        # Messages that arrived together are read without a pause, and other clients need their turn.
        await asyncio.sleep(0)
        return None

    async def _run(self, name: str, prepared: Prepared, credentials: Credentials, started: float) -> None:
        opening = f'{{"id":{dumps(name)},"type":"next","payload":'
        send = self._send

        def send_next(body: str) -> Awaitable[None]:
            return send({"type": "websocket.send", "text": f"{opening}{body}}}"})

        try:
            if prepared.operation.kind == "subscription":
                await self._gateway.deliver(prepared, credentials, send_next)
            else:
                await send_next(await self._execute(prepared, credentials, started))
            last = dumps({"id": name, "type": "complete"})
        except RequestError as refusal:
            last = _error(name, refusal)
        # The client may have completed it meanwhile, and used the id again.
        if self._operations.get(name) is asyncio.current_task():
            await self._write(last)
            self._operations.pop(name, None)

    async def _execute(self, prepared: Prepared, credentials: Credentials, started: float) -> str:
        try:
            self._gateway.admit()
            try:
                result = await self._gateway.execute(prepared, credentials)
            finally:
                self._gateway.release()
        except Exception as error:
            refusal = as_request_error(error)
            self._gateway.observe(prepared.operation.kind, started, code_of(refusal.errors))
            raise refusal from None
        self._gateway.observe(prepared.operation.kind, started, result.code)
        return result.body

    def _write(self, text: str) -> Awaitable[None]:
        return self._send({"type": "websocket.send", "text": text})

    def _close(self, ending: Ending) -> Awaitable[None]:
        reason = ending.reason.encode()[:_LONGEST_REASON].decode(errors="ignore")
        return self._send({"type": "websocket.close", "code": ending.code, "reason": reason})


def _error(name: str, refusal: RequestError) -> str:
    return dumps({"id": name, "type": "error", "payload": refusal.errors})
