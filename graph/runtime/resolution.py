"""Gets a field's values for a column of parents: from an attribute, a resolver or a batched resolver."""

# graphql-core leaves its generic types without arguments.
# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, cast

import strawberry
from graphql import (
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLField,
    GraphQLIncludeDirective,
    GraphQLObjectType,
    GraphQLResolveInfo,
    GraphQLSchema,
    GraphQLSkipDirective,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    get_directive_values,
)
from graphql.execution.values import VariableValues
from graphql.pyutils import is_awaitable
from strawberry.types.field import StrawberryField

from .arguments import ArgumentReader
from .columns import Column, Run, attempt_each
from .marks import BatchResolver, marks_of
from .objects import Resolve
from .schema import resolver_of


@dataclass(frozen=True, slots=True)
class Site:
    """A field at one place of a planned operation."""

    schema: GraphQLSchema
    operation: OperationDefinitionNode
    fragments: dict[str, FragmentDefinitionNode]
    parent: GraphQLObjectType
    definition: GraphQLField
    nodes: list[FieldNode]
    selected: dict[tuple[str, ...], frozenset[str]] = field(default_factory=dict[Any, Any])

    def core_info(self, run: Run) -> Any:
        info: Any = dict.fromkeys(GraphQLResolveInfo._fields)
        info.update(
            field_name=self.nodes[0].name.value,
            field_nodes=self.nodes,
            return_type=self.definition.type,
            parent_type=self.parent,
            schema=self.schema,
            fragments=self.fragments,
            operation=self.operation,
            variable_values=VariableValues({}, run.variables),
            context=run.context,
            is_awaitable=is_awaitable,
        )
        return cast(Any, GraphQLResolveInfo)(**info)


class ColumnInfo(strawberry.Info):
    """One Info for a whole column, which builds graphql-core's only if it is asked for."""

    def __init__(self, site: Site, declared: StrawberryField, run: Run) -> None:
        self.site = site
        self._field = declared
        self._run = run

    @property
    def context(self) -> Any:
        return self._run.context

    @cached_property
    def _raw_info(self) -> Any:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.site.core_info(self._run)


def selected(info: strawberry.Info[Any, Any], *path: str) -> frozenset[str]:
    """The GraphQL names of the fields selected under the current one, or under `path` below it."""
    known = info.site.selected if isinstance(info, ColumnInfo) else {}
    names = known.get(path)
    if names is None:
        core = cast(Any, info)._raw_info
        variables = VariableValues({}, info.variable_values)

        def fields(selections: SelectionSetNode | None) -> Iterator[FieldNode]:
            for node in cast(Sequence[Any], selections.selections if selections else ()):
                skip = get_directive_values(GraphQLSkipDirective, node, variables)
                include = get_directive_values(GraphQLIncludeDirective, node, variables)
                if (skip and skip["if"]) or (include and not include["if"]):
                    continue
                if isinstance(node, FragmentSpreadNode):
                    yield from fields(core.fragments[node.name.value].selection_set)
                elif isinstance(node, InlineFragmentNode):
                    yield from fields(node.selection_set)
                else:
                    yield node

        nodes: list[FieldNode] = core.field_nodes
        for name in path:
            nodes = [each for node in nodes for each in fields(node.selection_set) if each.name.value == name]
        names = known[path] = frozenset(
            each.name.value for node in nodes for each in fields(node.selection_set)
        )
    return names


def from_attribute(name: str) -> Resolve:
    read = attrgetter(name)

    def resolve(parents: Column, run: Run) -> Column:
        try:
            values = list(map(read, parents))
            if len(values) == len(parents):  # A property's StopIteration ends `map` without a word.
                return values
        except Exception:
            pass
        return attempt_each(read, parents)

    return resolve


def from_resolver(site: Site, declared: StrawberryField, read_arguments: ArgumentReader) -> Resolve:
    resolver = resolver_of(declared)
    if batch := marks_of(resolver.wrapped_func).batch:
        return partial(_resolve_batch, batch, read_arguments)

    function = cast(Callable[..., object], resolver.wrapped_func)
    info_name = resolver.info_parameter and resolver.info_parameter.name
    takes_parent = (resolver.self_parameter, resolver.root_parameter, resolver.parent_parameter)
    parent_names = list(dict.fromkeys(parameter.name for parameter in takes_parent if parameter))
    parent_is_first = len(parent_names) == 1 and parent_names[0] == next(iter(resolver.signature.parameters))
    if parent_is_first and not info_name and not declared.arguments:
        return lambda parents, run: attempt_each(function, parents)

    def resolve(parents: Column, run: Run) -> Column:
        try:
            arguments = read_arguments(run.variables)
        except Exception as error:
            return [error] * len(parents)
        if info_name:
            arguments[info_name] = ColumnInfo(site, declared, run)
        if parent_is_first:
            return attempt_each(partial(function, **arguments), parents)
        return attempt_each(
            lambda parent: function(**dict.fromkeys(parent_names, parent), **arguments), parents
        )

    return resolve


async def _resolve_batch(
    batch: BatchResolver, read_arguments: ArgumentReader, parents: Column, run: Run
) -> Column:
    try:
        # A copy, since the other fields read the same list.
        results = list(await batch(parents.copy(), run.context, **read_arguments(run.variables)))
        if len(results) != len(parents):
            raise ValueError("A batched resolver must give one result for each parent.")
    except Exception as error:
        return [error] * len(parents)
    return results
