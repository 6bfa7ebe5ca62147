"""A Strawberry schema with the exact scalars, and the way back from its graphql-core form."""

from collections.abc import Iterable
from typing import Any

import strawberry
from graphql import GraphQLField, GraphQLObjectType, GraphQLSchema, Undefined
from strawberry.schema.config import StrawberryConfig
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.field import StrawberryField

from .scalars import SCALARS


def make_schema(
    query: type, mutation: type | None = None, subscription: type | None = None, *, types: Iterable[type] = ()
) -> strawberry.Schema:
    config = StrawberryConfig(scalar_map=SCALARS)
    schema = strawberry.Schema(query, mutation, subscription, types=types, config=config)
    for declared in core_schema(schema).type_map.values():
        for field in declared.fields.values() if isinstance(declared, GraphQLObjectType) else ():
            resolver = resolver_of(declaration(field))
            # Strawberry would pass `self: Parent[Row]` twice, and only when it is the one executing.
            if resolver and resolver.parent_parameter is resolver.self_parameter:
                resolver.parent_parameter = None
            for argument in field.args.values():
                # Python's own default stands in, and the schema is spared an "= null" on each.
                if argument.default_value is None:
                    argument.default_value, argument.default = Undefined, None
    return schema


def core_schema(schema: strawberry.Schema) -> GraphQLSchema:
    return schema._schema  # pyright: ignore[reportPrivateUsage]


def resolver_of(declared: StrawberryField | None) -> Any:
    """The StrawberryResolver of a field that has one."""
    return getattr(declared, "base_resolver", None)


def declaration(field: GraphQLField) -> StrawberryField | None:
    """None for the fields of introspection."""
    return field.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF)
