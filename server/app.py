"""One process's ASGI application: the GraphQL API, the web inbox, and the routes for operators."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from ..engine import Health, Unavailable
from ..engine.webhooks import EndpointStatus, Ledger, Webhooks
from ..graph import make_endpoint
from . import web_inbox
from .database import open_engine
from .loading import load_workflows
from .metrics import Metrics
from .settings import Settings, read_settings
from .tokens import TokenVerifier
from .webhook_settings import read_webhooks
lazy from .tracing import traced

access_log = logging.getLogger("taskinbox.access")

HEALTH_SECONDS = 2.0


def create_app(settings: Settings | None = None, *, routes: Sequence[BaseRoute] = ()) -> Application:
    """All that `taskinbox serve` serves, for another ASGI server. It needs a `database_url`."""
    return Application(settings or read_settings(), routes)


class Application:
    def __init__(self, settings: Settings, routes: Sequence[BaseRoute]) -> None:
        self._settings = settings
        self._verifier = TokenVerifier(settings)
        self._metrics = Metrics()
        self.engine = open_engine(settings, load_workflows(settings), executor=settings.executor)
        self._webhooks = Webhooks(self.engine, read_webhooks())
        self._endpoint = make_endpoint(
            self.engine,
            authenticate=self._verifier,
            limits=settings.query_limit,
            allowed_origins=settings.allowed_origins,
            observe=self._observe_and_log if settings.access_log else self._metrics.observe,
        )
        self._graphql: ASGIApp = self._endpoint
        self._draining: asyncio.Task[None] | None = None
        self._site = Starlette(
            lifespan=self._lifespan,
            routes=[
                Route("/healthz", self._healthz),
                Route("/readyz", self._readyz),
                Route("/metrics", self._scrape),
                *routes,
                WebSocketRoute("/{path:path}", WebSocketClose()),
                *(
                    [Mount("/", web_inbox.WebInbox(settings.allowed_origins))]
                    if web_inbox.FOLDER.is_dir()
                    else []
                ),
            ],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The API takes nearly all requests, so it goes round the router and its middleware.
        if scope.get("path", "").removeprefix(scope.get("root_path", "")) in ("/graphql", "/graphql/"):
            await self._graphql(scope, receive, send)
        else:
            await self._site(scope, receive, send)

    def drain(self, delay: float = 0) -> None:
        """Stops being ready now, and after the delay sends subscribers to another node."""

        async def end_streams() -> None:
            await asyncio.sleep(delay)
            await self._endpoint.drain()

        self._draining = self._draining or asyncio.create_task(end_streams())

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncGenerator[None]:
        async with AsyncExitStack() as stack:
            if self._settings.tracing:
                self._graphql = stack.enter_context(traced(self._endpoint))
            await stack.enter_async_context(self._verifier)
            await stack.enter_async_context(self.engine)
            await stack.enter_async_context(self._webhooks)
            sampling = asyncio.create_task(self._metrics.keep_sampling(self._endpoint, self.engine))
            stack.callback(sampling.cancel)
            yield

    def _observe_and_log(self, kind: str, seconds: float, code: str | None) -> None:
        self._metrics.observe(kind, seconds, code)
        access_log.info(kind, extra={"milliseconds": round(seconds * 1000, 1), "code": code or "OK"})

    async def _health(self) -> Health | None:
        try:
            async with asyncio.timeout(HEALTH_SECONDS):
                return await self.engine.health()
        except Unavailable, TimeoutError:
            return None

    async def _healthz(self, _: Request) -> Response:
        """Asks nothing of the database: restarting a node would not bring that back."""
        return JSONResponse({"status": "alive"})

    async def _readyz(self, _: Request) -> Response:
        if self._draining:
            status = "shutting down"
        elif not self._verifier.ready:
            status = "no key set"
        else:
            status = "ready" if await self._health() else "no database"
        return JSONResponse({"status": status}, 200 if status == "ready" else 503)

    async def _scrape(self, _: Request) -> Response:
        self._metrics.sample(self._endpoint, self.engine)
        health, webhooks = await self._health(), list[EndpointStatus]()
        if health:
            with suppress(Unavailable):
                webhooks = await Ledger(self.engine).status()
        return Response(self._metrics.render(health, webhooks), media_type=CONTENT_TYPE_LATEST)
