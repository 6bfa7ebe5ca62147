"""Runs a Strawberry schema quickly, within limits, over HTTP, WebSocket and SSE. Knows nothing of tasks.

    @strawberry.type
    class Book(Node):
        title: str                 # copied from the attribute or property of whatever a resolver returned
        printed_at: DateTime
        notes: JSON                # any JSON value, or a msgspec.Raw, which goes out unparsed

        @classmethod
        def is_type_of(cls, value: object, info: object) -> bool:   # on each type that has an interface
            return isinstance(value, BookRow)

        @strawberry.field
        @shared                    # the same for every viewer, so subscribers may share its rendering
        @staticmethod
        def label(book: strawberry.Parent[BookRow]) -> str: ...

        @strawberry.field
        @weight(5)                 # what one book's reviews add to the query's cost
        @batched                   # one call for all the books at this place in the query
        @staticmethod
        async def reviews(parents: list[BookRow], context: Context, first: int = 5) -> list[list[Review]]: ...

    @strawberry.type
    class Query:
        @strawberry.field
        async def books(self, info: strawberry.Info[Context], first: int | None = None) -> BookConnection:
            count = "totalCount" in selected(info)
            notes = "notes" in selected(info, "edges", "node")

    schema = make_schema(Query, Mutation, Subscription, types=[Book])
    endpoint = GraphQLEndpoint(schema, authenticate=authenticate, make_context=Context)
    app = Starlette(routes=[Route("/graphql", endpoint), WebSocketRoute("/graphql", endpoint)])

Without a transport:

    executor = Executor(schema)
    result = await executor.execute(executor.prepare(query, variables), context)    # result.body is JSON

Resolvers
    Execution goes a field at a time over all the rows, so `info.path` is not available. A resolver's
    `Refusal` reaches the client with its message and code, `Unavailable` as UNAVAILABLE, and anything else as
    INTERNAL with a `logId`. Operations with introspection, field extensions or permission classes run on
    graphql-core's own executor, which is far slower.

Subscriptions
    What a subscription yields must never change afterwards: the rendering of an object is reused, by its
    identity, wherever only attributes and `shared` resolvers are selected on it.

Cost
    A field costs its weight for each parent: 1,000 at the root, 100 with an async resolver that isn't
    batched, otherwise 1. `first` or `last` multiplies the list that the field returns, or the lists directly
    inside it (`edges`, `nodes`). Each item of a list argument adds 1; in a mutation it adds 100, and the
    items multiply the payload's lists. Other lists count as one item, unless `weight(items=...)` says more.

Serving
    Call `await endpoint.drain()` when shutdown begins, before the server waits for its connections. Turn
    uvicorn's `ws_per_message_deflate` off: it compresses each delivery anew and keeps buffers per socket.
    With thousands of sockets, `gc.freeze()` and a high first `gc` threshold save a fifth of a delivery.
"""

from .endpoint import GraphQLEndpoint
from .errors import RequestError, Unauthenticated, request_id
from .executor import Executor, Result
from .gateway import Credentials
from .limits import QueryLimits
from .marks import batched, shared, weight
from .resolution import selected
from .scalars import JSON, SCALARS, DateTime, Duration
from .schema import make_schema

__all__ = [
    "JSON",
    "SCALARS",
    "Credentials",
    "DateTime",
    "Duration",
    "Executor",
    "GraphQLEndpoint",
    "QueryLimits",
    "RequestError",
    "Result",
    "Unauthenticated",
    "batched",
    "make_schema",
    "request_id",
    "selected",
    "shared",
    "weight",
]
