"""The GraphQL API. It translates to and from the engine, and decides nothing."""

from collections.abc import Iterable
from functools import cache

import strawberry

from ..engine import Engine
from .context import Context
from .personal_commands import PersonalCommands
from .queries import Query
from .runtime import GraphQLEndpoint, QueryLimits, make_schema
from .runtime.gateway import Authenticate, Observe
from .subscriptions import Subscription
from .task_commands import TaskCommands
from .workflow_commands import WorkflowCommands


@strawberry.type(description="A refusal is an entry of userErrors, and has written nothing.")
class Mutation(TaskCommands, WorkflowCommands, PersonalCommands):
    pass


@cache
def schema() -> strawberry.Schema:
    return make_schema(Query, Mutation, Subscription)


def make_endpoint(
    engine: Engine,
    *,
    authenticate: Authenticate,
    limits: QueryLimits | None = None,
    allowed_origins: Iterable[str] = (),
    observe: Observe | None = None,
) -> GraphQLEndpoint:
    return GraphQLEndpoint(
        schema(),
        authenticate=authenticate,
        make_context=lambda identity: Context(engine.acting_as(identity)),
        limits=limits,
        allowed_origins=allowed_origins,
        observe=observe,
    )
