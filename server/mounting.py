"""The GraphQL API for a Starlette or FastAPI application that has its own engine and its own sign-in."""

from collections.abc import Awaitable, Callable, Iterable

from starlette.requests import HTTPConnection

from ..engine import Engine, Identity
from ..graph import make_endpoint
from ..graph.runtime import Credentials, GraphQLEndpoint, QueryLimits, Unauthenticated

Authenticate = Callable[[HTTPConnection, str | None], Awaitable[Identity | Credentials | None]]


def graphql_app(
    engine: Engine,
    *,
    authenticate: Authenticate,
    limits: QueryLimits | None = None,
    allowed_origins: Iterable[str] = (),
    observe: Callable[[str, float, str | None], None] | None = None,
) -> GraphQLEndpoint:
    """An ASGI application for HTTP and WebSockets: `app.mount("/approvals", graphql_app(engine, ...))`.

    `authenticate(connection, authorization)` gives an Identity, or Credentials so that streams end when the
    session does. None or Unauthenticated refuses the caller. The host enters and leaves the engine.
    """

    async def credentials(connection: HTTPConnection, authorization: str | None) -> Credentials:
        caller = await authenticate(connection, authorization)
        if caller is None:
            raise Unauthenticated("You are not signed in.")
        return caller if isinstance(caller, Credentials) else Credentials(caller)

    return make_endpoint(
        engine,
        authenticate=credentials,
        limits=limits or QueryLimits(),
        allowed_origins=allowed_origins,
        observe=observe,
    )
