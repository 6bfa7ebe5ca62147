"""Columns of scalars and enums. Most are right as they are, which one pass in C can tell."""

from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import msgspec
from graphql import GraphQLEnumType, GraphQLScalarType

from ...engine.exact_json import dumps
from .columns import Column, Pending, Run, Shape, attempt_each

_ZONE = attrgetter("tzinfo")
_TIMES = frozenset({datetime})
_ONLY_UTC = frozenset({UTC})


class Leaf(Shape):
    """Coerces by the type's own function, unless the whole column is of the class that needs none."""

    def __init__(self, required: bool, declared: GraphQLScalarType | GraphQLEnumType, *usual: type) -> None:
        super().__init__(required)
        self._coerce = declared.coerce_output_value
        self.verbatim.update(usual)

    def complete(self, values: Column, run: Run) -> Pending:
        if self.verbatim.issuperset(map(type, values)):
            return values
        return super().complete(values, run)

    def render(self, values: Column, run: Run) -> Pending:
        column = attempt_each(self._coerce, values)
        if any(isinstance(value, Exception) for value in column):
            run.failed = True
        return column


class _Int(Leaf):
    def complete(self, values: Column, run: Run) -> Pending:
        for value in values:
            if not (type(value) is int and -0x80000000 <= value <= 0x7FFFFFFF) and (
                value is not None or self.required
            ):
                return Shape.complete(self, values, run)
        return values


class _DateTime(Leaf):
    def complete(self, values: Column, run: Run) -> Pending:
        present = values if self.required else [value for value in values if value is not None]
        # The encoder writes a time in UTC just as the scalar does.
        if _TIMES.issuperset(map(type, present)) and _ONLY_UTC.issuperset(map(_ZONE, present)):
            return values
        return Shape.complete(self, values, run)


class _Enum(Leaf):
    def __init__(self, required: bool, declared: GraphQLEnumType) -> None:
        super().__init__(required, declared)
        # A StrEnum's members find their values here. Other enums take the long way.
        names: dict[Any, str | None] = {
            member.value: name for name, member in declared.values.items() if isinstance(member.value, str)
        }
        self._name_of = (names if required else {**names, None: None}).__getitem__

    def complete(self, values: Column, run: Run) -> Pending:
        try:
            return list(map(self._name_of, values))
        except KeyError, TypeError:
            return Shape.complete(self, values, run)


class _Json(Shape):
    """Encoded here, so that aliases of a large value are stopped before they fill the memory."""

    def render(self, values: Column, run: Run) -> Pending:
        column: Column = []
        for value in values:
            if run.json_room < 0:
                return values
            try:
                encoded = value if type(value) is msgspec.Raw else msgspec.Raw(dumps(value))
                run.json_room -= len(encoded)
                column.append(encoded)
            except Exception as error:
                run.failed = True
                column.append(error)
        return column


def leaf_shape(required: bool, declared: GraphQLScalarType | GraphQLEnumType) -> Shape:
    if isinstance(declared, GraphQLEnumType):
        return _Enum(required, declared)
    match declared.name:
        case "String" | "ID":
            return Leaf(required, declared, str)
        case "Boolean":
            return Leaf(required, declared, bool)
        case "Int":
            return _Int(required, declared)
        case "DateTime":
            return _DateTime(required, declared)
        case "JSON":
            return _Json(required)
        case _:
            return Leaf(required, declared)
