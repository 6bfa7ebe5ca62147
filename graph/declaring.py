"""Shorthands for declaring fields. Resolvers give the engine's own records, so nothing is copied."""

from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
import strawberry

from ..engine import NotFound


def about(description: str, **options: Any) -> Any:
    """A member of an input, or a field that is read from the record's attribute of the same name."""
    return strawberry.field(description=description, **options)


def gives(graphql_type: Any, description: str) -> Callable[[Any], Any]:
    """Declares a resolver's field."""
    return strawberry.field(graphql_type=graphql_type, description=description)


def stored_json(text: str | None) -> msgspec.Raw | None:
    """Goes out as it was stored, without being parsed."""
    return None if text is None else msgspec.Raw(text)


async def or_null[Found](reading: Awaitable[Found]) -> Found | None:
    try:
        return await reading
    except NotFound:
        return None


@strawberry.interface(description="An object that `node` can fetch. Ids are unique across types and tenants.")
class Node:
    id: strawberry.ID = about("Opaque.")
