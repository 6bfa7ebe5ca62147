"""One subscription over graphql-transport-ws, with only as much of WebSocket as loopback needs."""

import asyncio

import msgspec

from .. import people
from ..measuring import WrongAnswer
from .http import HOST

_TEXT, _CLOSE, _PING, _PONG = 1, 8, 9, 10
_UPGRADE = (
    f"GET /graphql HTTP/1.1\r\nhost: {HOST}\r\nupgrade: websocket\r\nconnection: Upgrade\r\n"
    "sec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\nsec-websocket-version: 13\r\n"
    "sec-websocket-protocol: graphql-transport-ws\r\n\r\n"
).encode()


def _frame(kind, payload):
    # A mask of zeros leaves the payload as it is.
    size = len(payload)
    length = bytes([0x80 | size]) if size < 126 else b"\xfe" + size.to_bytes(2)
    return bytes([0x80 | kind]) + length + bytes(4) + payload


class Subscriber(asyncio.Protocol):
    """Calls `receive` with the one field of each result, or with a `WrongAnswer`."""

    def __init__(self, identity, operation, receive):
        self._identity, self._operation, self._receive = identity, operation, receive
        self._buffer, self._upgraded = b"", False
        self.subscribed = asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self._transport = transport
        transport.write(_UPGRADE)

    def close(self):
        self._receive = lambda _: None
        self._transport.abort()

    def connection_lost(self, fault):
        self._fail(f"The socket closed: {fault}")

    def data_received(self, data):
        buffer = self._buffer + data
        if not self._upgraded:
            _, self._upgraded, rest = buffer.partition(b"\r\n\r\n")
            if not self._upgraded:
                self._buffer = buffer
                return
            buffer = rest
            bearer = f"Bearer {people.token(self._identity)}"
            self._send(type="connection_init", payload={"authorization": bearer})
        while len(buffer) >= 2:
            start, size = 2, buffer[1]
            if size >= 126:
                start = 4 if size == 126 else 10
                size = int.from_bytes(buffer[2:start])
            if len(buffer) < start + size:
                break
            self._on_frame(buffer[0] & 0x0F, buffer[start : start + size])
            buffer = buffer[start + size :]
        self._buffer = buffer

    def _on_frame(self, kind, payload):
        if kind == _TEXT:
            self._on_message(msgspec.json.decode(payload))
        elif kind == _PING:
            self._transport.write(_frame(_PONG, payload))
        elif kind == _CLOSE:
            self._fail(f"The socket was closed with {int.from_bytes(payload[:2])} {payload[2:]!r}")

    def _on_message(self, message):
        match message["type"]:
            case "next" if not message["payload"].get("errors"):
                [result] = message["payload"]["data"].values()
                self._receive(result)
            case "connection_ack":
                self._send(type="subscribe", id="1", payload=self._operation)
                self._send(type="ping")
            case "pong":
                self.subscribed.set_result(None)
            case "ping":
                self._send(type="pong")
            case _:
                self._fail(f"The subscription sent {message}")

    def _send(self, **message):
        self._transport.write(_frame(_TEXT, msgspec.json.encode(message)))

    def _fail(self, why):
        if self.subscribed.done():
            self._receive(WrongAnswer(why))
        else:
            self.subscribed.set_exception(WrongAnswer(why))


async def subscribe(port, identity, query, receive, **variables):
    """Returns once the server has read the subscription, which may be just before it listens."""
    subscriber = Subscriber(identity, {"query": query, "variables": variables}, receive)
    await asyncio.get_running_loop().create_connection(lambda: subscriber, HOST, port)
    await subscriber.subscribed
    return subscriber
