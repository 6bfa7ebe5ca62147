"""What the transports have in common: who is asking, whether there is room, and running the operation."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from starlette.requests import HTTPConnection

from ...engine.exact_json import InexactData, loads
from ...engine.offloading import worked_on_text
from .errors import RequestError, Unauthenticated, code_of, explain, refused
from .executor import Executor, Prepared, Result
from .limits import QueryLimits
from .streams import EXPIRED, RESTARTING, Stream


@dataclass(frozen=True, slots=True)
class Credentials:
    identity: Any
    expires_at: float | None = None
    """Seconds since the epoch. Streams end then."""


Authenticate = Callable[[HTTPConnection, str | None], Awaitable[Credentials]]
Observe = Callable[[str, float, str | None], None]

_STATUS_OF_CODE = {"UNAUTHENTICATED": 401, "FORBIDDEN": 403, "UNAVAILABLE": 503, "INTERNAL": 500}


class Request(NamedTuple):
    query: str
    variables: dict[str, Any] | None
    operation_name: str | None


def malformed(message: str) -> RequestError:
    return refused("INVALID_INPUT", message, 400)


async def read_json(text: str | bytes) -> object:
    try:
        return await worked_on_text(len(text), loads, text)
    except InexactData as fault:
        raise refused(
            "LIMIT_EXCEEDED" if fault.kind == "depth" else "INVALID_INPUT", str(fault), 400
        ) from None
    except ValueError:
        raise malformed(
            "The request is not valid JSON in UTF-8. JSON has no NaN, and no half of a surrogate pair."
        ) from None


def read_request(parameters: object) -> Request:
    if not isinstance(parameters, dict):
        raise malformed("A request is one JSON object with a query.")
    get = cast(dict[str, Any], parameters).get
    query, variables, name = get("query"), get("variables"), get("operationName")
    if not isinstance(query, str):
        raise malformed("query must be a string.")
    if not isinstance(name, str | None):
        raise malformed("operationName must be a string.")
    for key in ("variables", "extensions"):
        if not isinstance(get(key), dict | None):
            raise malformed(f"{key} must be an object.")
    return Request(query, variables, name or None)


def as_request_error(error: Exception) -> RequestError:
    if isinstance(error, RequestError):
        return error
    errors = explain(error)
    return RequestError(errors, _STATUS_OF_CODE.get(code_of(errors) or "", 400))


class Gateway:
    def __init__(
        self,
        executor: Executor,
        limits: QueryLimits,
        authenticate: Authenticate,
        make_context: Callable[[Any], object],
        observe: Observe | None,
    ) -> None:
        self.executor = executor
        self.limits = limits
        self._authenticate = authenticate
        self._make_context = make_context
        self._observe = observe
        self._in_flight = 0
        self._streams: set[Stream] = set()
        self._draining = False
        self.sockets = 0
        self.subscriptions = 0

    def admit(self) -> None:
        """Takes a place among the requests in flight, until `release`."""
        if self._in_flight >= self.limits.requests_in_flight:
            raise refused(
                "UNAVAILABLE", "The server has too many requests in flight. Try again shortly.", 503
            )
        self._in_flight += 1

    def release(self) -> None:
        self._in_flight -= 1

    def observe(self, kind: str, started: float, code: str | None) -> None:
        if self._observe:
            self._observe(kind, time.perf_counter() - started, code)

    async def authenticate(self, connection: HTTPConnection, authorization: str | None) -> Credentials:
        credentials = await self._authenticate(connection, authorization)
        if credentials.expires_at is not None and credentials.expires_at <= time.time():
            raise Unauthenticated(EXPIRED.reason)
        return credentials

    def execute(self, prepared: Prepared, credentials: Credentials) -> Awaitable[Result]:
        return self.executor.execute(prepared, self._make_context(credentials.identity))

    async def deliver(
        self, prepared: Prepared, credentials: Credentials, send: Callable[[str], Awaitable[None]]
    ) -> None:
        """Sends a subscription's results until it ends. A slow `send` holds up only this generator."""
        started, code = time.perf_counter(), None
        self.subscriptions += 1
        try:
            try:
                context = self._make_context(credentials.identity)
            except Exception as error:
                raise as_request_error(error) from None
            async with aclosing(self.executor.subscribe(prepared, context)) as results:
                async for result in results:
                    await send(result.body)
        except RequestError as refusal:
            code = code_of(refusal.errors)
            raise
        finally:
            self.subscriptions -= 1
            self.observe("subscription", started, code)

    def open_stream(self) -> Stream:
        stream = Stream()
        self._streams.add(stream)
        stream.closed.add_done_callback(lambda _: self._streams.discard(stream))
        if self._draining:
            stream.end(RESTARTING)
        return stream

    async def drain(self) -> None:
        self._draining = True
        for stream in self._streams:
            stream.end(RESTARTING)
        if self._streams:
            await asyncio.wait([stream.closed for stream in self._streams])
