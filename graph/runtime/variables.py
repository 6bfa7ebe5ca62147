"""Coerces variables as graphql-core does, by functions built once per type, and never quotes a value."""

# graphql-core leaves its generic types without arguments.
# pyright: reportUnknownVariableType=false

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from graphql import (
    GraphQLBoolean,
    GraphQLEnumType,
    GraphQLError,
    GraphQLID,
    GraphQLInputObjectType,
    GraphQLInt,
    GraphQLList,
    GraphQLNonNull,
    GraphQLScalarType,
    GraphQLSchema,
    GraphQLString,
    Undefined,
    VariableDefinitionNode,
    type_from_ast,
)
from graphql.pyutils import did_you_mean, print_path_list, suggestion_list
from graphql.utilities.coerce_input_value import coerce_default_value, coerce_input_literal

from .errors import RequestError, coded
from .scalars import ScalarError

Coercer = Callable[[Any], Any]

_ALREADY_RIGHT: Mapping[object, type] = {GraphQLString: str, GraphQLID: str, GraphQLBoolean: bool}


class _Mismatch(Exception):
    def __init__(self, reason: str, *path: str | int) -> None:
        self.reason = reason
        self.path = list(path)


class Coercers:
    """The coercers of one schema's input types."""

    def __init__(self, schema: GraphQLSchema) -> None:
        self._schema = schema
        self._objects: dict[str, Coercer] = {}

    def for_variables(self, nodes: Sequence[VariableDefinitionNode]) -> Coercer:
        variables: list[tuple[str, VariableDefinitionNode, Any, Coercer]] = []
        for node in nodes:
            declared: Any = type_from_ast(self._schema, node.type)
            variables.append((node.variable.name.value, node, declared, self._for_type(declared)))

        def coerce_variables(given: Mapping[str, Any]) -> dict[str, Any]:
            coerced: dict[str, Any] = {}
            for name, node, declared, coerce in variables:
                try:
                    if name in given:
                        coerced[name] = coerce(given[name])
                    elif node.default_value:
                        coerced[name] = coerce_input_literal(node.default_value, declared)
                    elif isinstance(declared, GraphQLNonNull):
                        raise _Mismatch(f"A value of type '{declared}' is required.")
                except _Mismatch as fault:
                    message = f"Variable '${name}' is invalid{print_path_list(fault.path)}: {fault.reason}"
                    error = {**GraphQLError("", node).formatted, **coded("INVALID_INPUT", message)}
                    raise RequestError([error]) from None
            return coerced

        return coerce_variables

    def _for_type(self, declared: Any) -> Coercer:
        required = isinstance(declared, GraphQLNonNull)
        inner: Any = cast(Any, declared).of_type if required else declared
        already_right = _ALREADY_RIGHT.get(inner)
        if isinstance(inner, GraphQLList):
            coerce = self._for_list(cast(Any, inner).of_type)
        elif isinstance(inner, GraphQLInputObjectType):
            coerce = self._objects.get(inner.name) or self._for_object(inner)
        else:
            coerce = _for_leaf(inner)

        def coerce_value(value: object) -> object:
            if type(value) is already_right:
                return value
            if value is not None:
                return coerce(value)
            if required:
                raise _Mismatch(f"A value of type '{declared}' cannot be null.")
            return None

        return coerce_value

    def _for_list(self, item_type: object) -> Coercer:
        coerce = self._for_type(item_type)

        def coerce_list(value: Any) -> list[object]:
            if not isinstance(value, list | tuple):
                return [coerce(value)]
            items: list[object] = []
            try:
                for item in cast(Sequence[object], value):
                    items.append(coerce(item))
            except _Mismatch as fault:
                fault.path.insert(0, len(items))
                raise
            return items

        return coerce_list

    def _for_object(self, declared: GraphQLInputObjectType) -> Coercer:
        members: dict[str, Coercer] = {}
        defaults: dict[str, object] = {}
        required: set[str] = set()

        def coerce_object(value: object) -> object:
            if not isinstance(value, dict):
                raise _Mismatch(f"Expected an object of type '{declared.name}'.")
            coerced = defaults.copy()
            for name, member in cast(dict[str, object], value).items():
                coerce = members.get(name)
                if coerce is None:
                    hint = did_you_mean(suggestion_list(name[:64], list(members)))
                    raise _Mismatch(f"'{declared.name}' has no field {name[:64]!r}.{hint}")
                try:
                    coerced[name] = coerce(member)
                except _Mismatch as fault:
                    fault.path.insert(0, name)
                    raise
            if not coerced.keys() >= required:
                raise _Mismatch("This field is required.", min(required - coerced.keys()))
            try:
                return declared.out_type(coerced)
            except GraphQLError as error:  # Strawberry checks @oneOf here.
                raise _Mismatch(error.message) from None

        # Registered before its members are built, since an input type may contain itself.
        self._objects[declared.name] = coerce_object
        for name, field in declared.fields.items():
            members[name] = self._for_type(field.type)
            if (default := coerce_default_value(field)) is not Undefined:
                defaults[name] = default
            elif isinstance(field.type, GraphQLNonNull):
                required.add(name)
        return coerce_object


def _for_leaf(declared: GraphQLScalarType | GraphQLEnumType) -> Coercer:
    if isinstance(declared, GraphQLEnumType):
        expected = f"Expected a value of '{declared.name}': {', '.join(declared.values)}."
    elif declared is GraphQLInt:
        expected = "Expected an Int: a whole number that fits in 32 bits."
    else:
        expected = f"Expected a value of type '{declared.name}'."

    def coerce_leaf(value: Any) -> object:
        try:
            return declared.coerce_input_value(value)
        except ScalarError as error:
            raise _Mismatch(error.message) from None
        except Exception:
            raise _Mismatch(expected) from None

    return coerce_leaf
