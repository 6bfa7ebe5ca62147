"""GraphQL over server-sent events, with a connection for each operation."""

import asyncio
from collections.abc import Awaitable

from starlette.types import Receive, Send

from ...engine.exact_json import dumps
from .errors import RequestError
from .executor import Prepared
from .gateway import Credentials, Gateway
from .origins import Headers
from .streams import EXPIRED, FINISHED, GONE, Ending

_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]
_COMPLETE = "event: complete\ndata:\n\n"
_HEARTBEAT = ":\n\n"


def _next(body: str) -> str:
    # JSON that was stored with line breaks would end the event early. In JSON they are only spacing.
    return "event: next\ndata: " + body.replace("\n", " ").replace("\r", " ") + "\n\n"


class EventResponse:
    def __init__(self, send: Send, headers: Headers) -> None:
        self._send = send
        self._headers = headers

    async def answer(self, body: str) -> None:
        await self._start()
        await self._write(_next(body) + _COMPLETE, more=False)

    async def follow(
        self,
        gateway: Gateway,
        prepared: Prepared,
        credentials: Credentials,
        receive: Receive,
        heartbeat_seconds: float,
    ) -> None:
        async def deliver() -> None:
            try:
                await gateway.deliver(prepared, credentials, lambda body: self._write(_next(body)))
            except RequestError as refusal:
                await self._write(_next(dumps({"errors": refusal.errors})))
            await self._write(_COMPLETE)
            stream.end(FINISHED)

        async def beat() -> None:
            while True:
                await self._write(_HEARTBEAT)
                await asyncio.sleep(heartbeat_seconds)

        async def watch() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            stream.end(GONE)

        await self._start()
        stream = gateway.open_stream()
        stream.end_at(credentials.expires_at, EXPIRED)
        for work in (beat, deliver, watch):
            stream.spawn(work())
        await stream.run(self._farewell)

    def _farewell(self, ending: Ending) -> Awaitable[None]:
        # Without a `complete` event the client connects again, with its newest token.
        return self._write("" if ending is FINISHED else f": {ending.code} {ending.reason}\n\n", more=False)

    def _start(self) -> Awaitable[None]:
        return self._send({"type": "http.response.start", "status": 200, "headers": _HEADERS + self._headers})

    def _write(self, text: str, more: bool = True) -> Awaitable[None]:
        return self._send({"type": "http.response.body", "body": text.encode(), "more_body": more})
