"""Turns a valid operation into shapes and resolvers, for one setting of its @skip and @include variables."""

# graphql-core leaves its generic types without arguments.
# pyright: reportUnknownMemberType=false

import inspect
from dataclasses import replace
from typing import Any, cast

from graphql import (
    GraphQLEnumType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLScalarType,
    OperationType,
)
from graphql.execution.collect_fields import (
    FieldDetailsList,
    FragmentDetails,
    GroupedFieldSet,
    collect_fields,
    collect_subfields,
)
from graphql.execution.values import VariableValues

from .arguments import Converters, uses_variables
from .columns import Column, ListShape, Run, Shape
from .cost import Cost, Rows
from .leaves import leaf_shape
from .limits import QueryLimits, exceeded
from .marks import marks_of
from .objects import AbstractShape, Field, ObjectShape, Resolve
from .operation import Operation
from .resolution import Site, from_attribute, from_resolver
from .schema import declaration, resolver_of
from .sharing import Renderings, SharedObjectShape

# The selections under an interface are planned once for each type that implements it.
_MOST_FIELDS_PER_SELECTION = 4


def _events(events: Column, run: Run) -> Column:
    return events


class Plan:
    def __init__(
        self,
        operation: Operation,
        variables: dict[str, Any],
        converters: Converters,
        renderings: Renderings,
        limits: QueryLimits,
    ) -> None:
        self._operation = operation
        self._schema = operation.schema
        self._fragments = {name: FragmentDetails(node) for name, node in operation.fragments.items()}
        self._conditions = VariableValues(
            {}, {name: variables[name] for name in operation.conditions if name in variables}
        )
        self._converters = converters
        self._renderings = renderings if operation.node.operation is OperationType.SUBSCRIPTION else None
        self._limits = limits

        self.cost = Cost(limits.default_page)
        self.field_count = 0
        self.covered = True
        """False where the operation needs graphql-core's executor."""

        root_type = self._schema.get_root_type(operation.node.operation)
        assert root_type is not None
        collected = collect_fields(self._schema, self._fragments, self._conditions, root_type, operation.node)
        fields = self._fields(root_type, collected.grouped_field_set, Rows())
        self.root_fields = fields
        if operation.node.operation is OperationType.SUBSCRIPTION:
            # The root field's resolver makes the stream, and each event then stands for its value.
            parts = [[replace(fields[0], resolve=_events)]]
        elif operation.node.operation is OperationType.MUTATION:
            parts = [[field] for field in fields]
        else:
            parts = [fields]
        self.steps = [ObjectShape(True, part) for part in parts]
        """Parts of the root selection that run one after another."""

    def _fields(self, parent: GraphQLObjectType, grouped: GroupedFieldSet, rows: Rows) -> list[Field]:
        return [self._field(parent, key, details, rows) for key, details in grouped.items()]

    def _field(self, parent: GraphQLObjectType, key: str, details: FieldDetailsList, parents: Rows) -> Field:
        self.field_count += 1
        if self.field_count > self._limits.selections * _MOST_FIELDS_PER_SELECTION:
            raise exceeded("The number of selections, with interfaces expanded,", self._limits.selections)
        nodes = [each.node for each in details]
        definition = self._schema.get_field(parent, nodes[0].name.value)
        assert definition is not None
        site = Site(self._schema, self._operation.node, self._operation.fragments, parent, definition, nodes)
        shape = self._shape(definition.type, site, details, self.cost.add(site, parents))
        declared = declaration(definition)
        if declared and declared.is_basic_field:
            name = declared.python_name
            return Field(key, nodes, from_attribute(name), shape, shape.shareable, name)
        resolve, shareable = self._resolver(site)
        return Field(key, nodes, resolve, shape, shareable and shape.shareable)

    def _resolver(self, site: Site) -> tuple[Resolve, bool]:
        """How to get the field's values, and whether they are the same for everyone."""
        node = site.nodes[0]
        if node.name.value == "__typename":
            name = site.parent.name
            return (lambda parents, run: [name] * len(parents)), True
        declared = declaration(site.definition)
        if declared is None or declared.extensions:
            self.covered = False
            return from_attribute(node.name.value), False

        function = resolver_of(declared).wrapped_func
        if inspect.isasyncgenfunction(function) and not declared.is_subscription:
            self.covered = False
        resolve = from_resolver(
            site, declared, self._converters.for_arguments(site.definition, declared, node)
        )
        fixed = not any(uses_variables(argument.value) for argument in node.arguments or ())
        return resolve, fixed and marks_of(function).shared

    def _shape(self, declared: Any, site: Site, details: FieldDetailsList, rows: Rows) -> Shape:
        required = isinstance(declared, GraphQLNonNull)
        inner: Any = cast(Any, declared).of_type if required else declared
        if isinstance(inner, GraphQLList):
            return ListShape(required, self._shape(cast(Any, inner).of_type, site, details, rows))
        if isinstance(inner, GraphQLScalarType | GraphQLEnumType):
            return leaf_shape(required, inner)
        if isinstance(inner, GraphQLObjectType):
            return self._object(required, inner, details, rows)

        def type_of(value: object, run: Run) -> str:
            return inner.resolve_type(value, site.core_info(run), inner)

        possible = self._schema.get_possible_types(inner)
        choosers = [inner.resolve_type, *(each.is_type_of for each in possible)]
        if any(map(inspect.iscoroutinefunction, choosers)):
            self.covered = False
        types = {each.name: self._object(required, each, details, rows) for each in possible}
        return AbstractShape(required, types, type_of)

    def _object(
        self, required: bool, declared: GraphQLObjectType, details: FieldDetailsList, rows: Rows
    ) -> ObjectShape:
        collected = collect_subfields(
            self._schema, self._fragments, self._conditions, self._operation.node, declared, details
        )
        fields = self._fields(declared, collected.grouped_field_set, rows)
        if self._renderings and all(field.shareable for field in fields):
            return SharedObjectShape(required, fields, self._renderings)
        return ObjectShape(required, fields)
