"""A field's arguments as its resolver takes them. Strawberry would look up every type again on each call."""

# graphql-core leaves its generic types without arguments.
# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false, reportUnknownArgumentType=false

from collections.abc import Callable
from dataclasses import MISSING
from typing import Any

import strawberry
from graphql import (
    FieldNode,
    GraphQLField,
    ListValueNode,
    ObjectValueNode,
    ValueNode,
    VariableNode,
    get_argument_values,
    is_non_null_type,
    is_required_argument,
)
from graphql.execution.values import VariableValues, coerce_argument
from strawberry.relay import GlobalID
from strawberry.types.arguments import convert_argument
from strawberry.types.base import StrawberryList, StrawberryMaybe, StrawberryOptional, get_object_definition
from strawberry.types.field import StrawberryField
from strawberry.types.lazy_type import LazyType

Converter = Callable[[Any], Any]
ArgumentReader = Callable[[dict[str, Any]], dict[str, Any]]


def uses_variables(node: ValueNode) -> bool:
    if isinstance(node, ListValueNode):
        return any(map(uses_variables, node.values))
    if isinstance(node, ObjectValueNode):
        return any(uses_variables(member.value) for member in node.fields)
    return isinstance(node, VariableNode)


class Converters:
    """Turn coerced values into instances of one schema's input classes. None stands for no change."""

    def __init__(self, schema: strawberry.Schema) -> None:
        self._config = schema.config
        self._scalars = schema.schema_converter.scalar_registry
        self._objects: dict[type, Converter] = {}

    def for_arguments(
        self, field: GraphQLField, declared: StrawberryField, node: FieldNode
    ) -> ArgumentReader:
        """Gives a function from the coerced variables to the resolver's keyword arguments."""
        coerce = _argument_coercer(field, node)
        name_of = self._config.name_converter.from_argument
        members = {
            name_of(each): (each.python_name, self._for_type(each.type)) for each in declared.arguments
        }
        return lambda variables: _convert_members(coerce(variables), members, {})

    def _for_type(self, declared: Any) -> Converter | None:
        definition = get_object_definition(declared)
        if (
            isinstance(declared, StrawberryMaybe)
            or declared is GlobalID
            or (definition and definition.from_input)
        ):
            return lambda value: convert_argument(value, declared, self._scalars, self._config)
        if isinstance(declared, StrawberryOptional):
            return self._for_type(declared.of_type)
        if isinstance(declared, LazyType):
            lazy: Any = declared
            return self._for_type(lazy.resolve_type())
        if isinstance(declared, StrawberryList):
            convert = self._for_type(declared.of_type)
            # Always a new list: a default is the same object in every request.
            return lambda items: None if items is None else list(map(convert, items) if convert else items)
        if definition and declared not in self._scalars:
            return self._objects.get(declared) or self._for_object(declared)
        return None

    def _for_object(self, input_class: Any) -> Converter:
        definition = get_object_definition(input_class, strict=True)
        members: dict[str, tuple[str, Converter | None]] = {}
        absent = {
            field.python_name: None
            for field in definition.fields
            if field.default_value is MISSING and field.default_factory is MISSING
        }

        def convert(value: dict[str, Any] | None) -> object:
            return None if value is None else input_class(**_convert_members(value, members, absent.copy()))

        self._objects[input_class] = convert
        for field in definition.fields:
            converter = self._for_type(field.resolve_type(type_definition=definition))
            members[self._config.name_converter.from_field(field)] = (field.python_name, converter)
        return convert


def _convert_members(
    values: dict[str, Any], members: dict[str, tuple[str, Converter | None]], converted: dict[str, Any]
) -> dict[str, Any]:
    for name, value in values.items():
        python_name, convert = members[name]
        converted[python_name] = convert(value) if convert else value
    return converted


def _argument_coercer(field: GraphQLField, node: FieldNode) -> ArgumentReader:
    def in_full(variables: dict[str, Any]) -> dict[str, Any]:
        return get_argument_values(field, node, VariableValues({}, variables))

    given = {argument.name.value: argument for argument in node.arguments or ()}
    if any(isinstance(argument.value, ListValueNode | ObjectValueNode) for argument in given.values()):
        return in_full

    fixed: dict[str, Any] = {}
    from_variables: list[tuple[str, str, bool]] = []
    for name, declared in field.args.items():
        argument = given.get(name)
        if argument and isinstance(argument.value, VariableNode):
            from_variables.append((name, argument.value.name.value, is_non_null_type(declared.type)))
            if is_required_argument(declared):
                continue
            argument = None  # The default stands where the variable is left out.
        coerce_argument(fixed, node, name, declared, argument, None, None)

    def by_lookup(variables: dict[str, Any]) -> dict[str, Any]:
        values = fixed.copy()
        for name, variable, non_null in from_variables:
            if variable in variables:
                value = values[name] = variables[variable]
                if value is None and non_null:
                    return in_full(variables)
        return values

    return by_lookup
