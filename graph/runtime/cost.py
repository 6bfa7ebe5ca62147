"""An operation's cost, worked out once as a sum of products so that a request only fills in its variables."""

# graphql-core leaves its generic types without arguments.
# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, cast

from graphql import (
    GraphQLInputObjectType,
    GraphQLList,
    IntValueNode,
    ListValueNode,
    ObjectValueNode,
    ValueNode,
    VariableNode,
    get_nullable_type,
)

from .marks import marks_of
from .resolution import Site
from .schema import declaration, resolver_of

Size = int | Callable[[Mapping[str, Any]], int]

_ROOT_WEIGHT = 1_000
_ASYNC_WEIGHT = 100
_BULK_ITEM_WEIGHT = 100
_USUAL_FIELDS_OF_A_TYPE = 5


class Rows(NamedTuple):
    """How many objects there may be at a place in the response."""

    factors: tuple[Size, ...] = ()
    page: Size | None = None
    """The length of the lists directly inside each of them."""


class Cost:
    def __init__(self, default_page: int) -> None:
        self._default_page = default_page
        self._terms: Counter[tuple[Callable[[Mapping[str, Any]], int], ...]] = Counter()

    def total(self, variables: Mapping[str, Any]) -> int:
        total = 0
        for sizes, product in self._terms.items():
            for size in sizes:
                product *= size(variables) or 1
            total += product
        return total

    def add(self, site: Site, parents: Rows) -> Rows:
        """Counts a field, and gives the rows that its own selections apply to."""
        declared = declaration(site.definition)
        resolver = getattr(resolver_of(declared), "wrapped_func", None)
        marks = marks_of(resolver)
        schema = site.schema
        if marks.weight is not None:
            weight = marks.weight
        elif declared and site.parent in (schema.query_type, schema.mutation_type, schema.subscription_type):
            weight = _ROOT_WEIGHT
        else:
            weight = _ASYNC_WEIGHT if inspect.iscoroutinefunction(resolver) and not marks.batch else 1
        self._add(weight, *parents.factors)

        page = self._page(site)
        if (items := _listed_items(site)) is not None:
            if site.parent is schema.mutation_type:
                page = items
            self._add(_BULK_ITEM_WEIGHT if page is items else 1, items, *parents.factors)

        if not isinstance(get_nullable_type(cast(Any, site.definition.type)), GraphQLList):
            return Rows(parents.factors, page)
        return Rows((*parents.factors, page or marks.items or parents.page or _introspected_items(site)))

    def _add(self, weight: int, *factors: Size) -> None:
        for factor in factors:
            if isinstance(factor, int):
                weight *= factor
        self._terms[tuple(factor for factor in factors if not isinstance(factor, int))] += weight

    def _page(self, site: Site) -> Size | None:
        given = {argument.name.value: argument.value for argument in site.nodes[0].arguments or ()}
        paging = [
            (given.get(name), argument.default_value)
            for name, argument in site.definition.args.items()
            if name in ("first", "last")
        ]

        def page(variables: Mapping[str, Any]) -> int:
            largest = 0
            for node, size in paging:
                if isinstance(node, VariableNode):
                    size = variables.get(node.name.value, size)
                elif node:
                    size = int(node.value) if isinstance(node, IntValueNode) else None
                if isinstance(size, int):
                    largest = max(largest, size, 1)
            return largest or self._default_page

        if any(isinstance(node, VariableNode) for node, _ in paging):
            return page
        return page({}) if paging else None


def _introspected_items(site: Site) -> int:
    match site.parent.name, site.nodes[0].name.value:
        case "__Schema", "types":
            return len(site.schema.type_map)
        case "__Type", "fields":
            return _USUAL_FIELDS_OF_A_TYPE
        case _:
            return 1


def _listed_items(site: Site) -> Size | None:
    """The items of the outermost lists among a field's arguments."""
    written = 0
    in_variables: list[tuple[str, tuple[str, ...]]] = []

    def visit(node: ValueNode, declared: Any) -> None:
        nonlocal written
        declared = get_nullable_type(declared)
        if isinstance(node, VariableNode):
            in_variables.extend((node.name.value, path) for path in _list_paths(declared, ()))
        elif isinstance(node, ListValueNode) and isinstance(declared, GraphQLList):
            written += len(node.values)
        elif isinstance(node, ObjectValueNode) and isinstance(declared, GraphQLInputObjectType):
            for member in node.fields:
                visit(member.value, declared.fields[member.name.value].type)

    for argument in site.nodes[0].arguments or ():
        visit(argument.value, site.definition.args[argument.name.value].type)

    def items(variables: Mapping[str, Any]) -> int:
        count = written
        for name, path in in_variables:
            value: Any = variables.get(name)
            for key in path:
                value = value and value.get(key)
            count += len(value or ())
        return count

    return items if in_variables else written or None


def _list_paths(declared: Any, within: tuple[object, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(declared, GraphQLList):
        yield ()
    elif isinstance(declared, GraphQLInputObjectType) and declared not in within:
        for name, member in declared.fields.items():
            for path in _list_paths(get_nullable_type(member.type), (*within, declared)):
                yield (name, *path)
