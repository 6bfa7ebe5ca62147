"""Columns of objects: a selection's fields side by side, and the choice of type behind an interface."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from graphql import FieldNode

from .columns import Column, Path, Pending, Run, Shape, all_of, scatter
from .errors import Fault

Resolve = Callable[[Column, Run], Pending]


@dataclass(frozen=True, slots=True)
class Field:
    key: str
    nodes: Sequence[FieldNode]
    resolve: Resolve
    shape: Shape
    shareable: bool
    attribute: str | None = None
    """Set where resolving is no more than reading this."""


class ObjectShape(Shape):
    def __init__(self, required: bool, fields: Sequence[Field]) -> None:
        super().__init__(required)
        self.fields = fields
        self.shareable = all(field.shareable for field in fields)
        self._steps = [(field.attribute, field.resolve, field.shape) for field in fields]
        # Structs are made and encoded several times faster than dicts.
        keys = {f"f{index}": field.key for index, field in enumerate(fields)}
        self.row = msgspec.defstruct("Row", list(keys), rename=keys)

    def render(self, values: Column, run: Run) -> Pending:
        columns: list[Any] = []
        waiting = False
        # For a lone object, as in every delivery to a subscriber, the set-up of a column is most of the work.
        lone = values[0] if len(values) == 1 else None
        for attribute, resolve, shape in self._steps:
            if lone is not None and attribute:
                try:
                    value = getattr(lone, attribute)
                except Exception as error:
                    value = error
                column = [value] if type(value) in shape.verbatim else shape.complete([value], run)
            else:
                resolved = resolve(values, run)
                is_ready = isinstance(resolved, list)
                column = shape.complete(resolved, run) if is_ready else _complete(resolved, shape, run)
            if type(column) is not list:
                waiting = True
            columns.append(column)
        if waiting:
            return all_of(columns, self._rows)
        return list(map(self.row, *columns, strict=True)) if columns else [self.row()] * len(values)

    def _rows(self, columns: list[Column]) -> Column:
        return list(map(self.row, *columns, strict=True))

    def settle_inside(
        self, value: Any, nodes: Sequence[FieldNode], path: Path, faults: list[Fault]
    ) -> object:
        if type(value) is not self.row:  # A shared rendering, which holds no failure.
            return value
        return self.settled(value, faults, path)

    def settled(self, row: Any, faults: list[Fault], path: Path = ()) -> dict[str, object]:
        return {
            field.key: field.shape.settle(member, field.nodes, (*path, field.key), faults)
            for field, member in zip(self.fields, msgspec.structs.astuple(row), strict=True)
        }


async def _complete(resolved: Any, shape: Shape, run: Run) -> Column:
    column = shape.complete(await resolved, run)
    return column if isinstance(column, list) else await column


class AbstractShape(Shape):
    def __init__(
        self, required: bool, types: Mapping[str, ObjectShape], type_of: Callable[[object, Run], str]
    ) -> None:
        super().__init__(required)
        self._types = types
        self._type_of = type_of
        self._by_row: dict[object, ObjectShape] = {shape.row: shape for shape in types.values()}
        self.shareable = all(shape.shareable for shape in types.values())

    def render(self, values: Column, run: Run) -> Pending:
        column: Column = [None] * len(values)
        groups: dict[ObjectShape, list[int]] = {}
        for index, value in enumerate(values):
            try:
                groups.setdefault(self._types[self._type_of(value, run)], []).append(index)
            except Exception as error:
                column[index] = error
                run.failed = True

        def merge(parts: list[Any]) -> Column:
            for indexes, part in zip(groups.values(), parts, strict=True):
                scatter(column, indexes, part)
            return column

        parts = [shape.render([values[index] for index in indexes], run) for shape, indexes in groups.items()]
        return merge(parts) if all(isinstance(part, list) for part in parts) else all_of(parts, merge)

    def settle_inside(
        self, value: Any, nodes: Sequence[FieldNode], path: Path, faults: list[Fault]
    ) -> object:
        shape = self._by_row.get(value.__class__)
        return shape.settle_inside(value, nodes, path, faults) if shape else value
