"""Execution a column at a time: each field is resolved and completed for all of its parents at once.

That leaves the loops over rows to `map` and `set`, and gives a batched resolver all its parents for free.
No paths are tracked. A failure takes its value's place in the column, and only a response that has one is
walked again (`settle`) to find the paths and to pass nulls up.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from itertools import chain
from types import NoneType
from typing import Any

import msgspec
from graphql import FieldNode

from .errors import Fault

type Column = list[Any]
type Pending = Column | Coroutine[Any, Any, Column]
type Path = tuple[str | int, ...]


class Run(msgspec.Struct):
    """One execution of a plan: a request, or one event of a subscription."""

    context: object
    variables: dict[str, Any]
    json_room: int
    failed: bool = False


class Nulled(Exception):
    """A fault on its way up to the nearest place that may be null."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


def then(column: Pending, finish: Callable[[Column], Column]) -> Pending:
    async def later(awaited: Awaitable[Column]) -> Column:
        return finish(await awaited)

    return finish(column) if isinstance(column, list) else later(column)


async def all_of(columns: list[Any], finish: Callable[[list[Column]], Column]) -> Column:
    """Awaits those of the columns that are pending, side by side."""
    waiting = [index for index, column in enumerate(columns) if not isinstance(column, list)]
    if len(waiting) == 1:
        columns[waiting[0]] = await columns[waiting[0]]
    else:
        scatter(columns, waiting, await asyncio.gather(*(columns[index] for index in waiting)))
    return finish(columns)


def scatter(column: Column, indexes: Iterable[int], values: Iterable[object]) -> Column:
    for index, value in zip(indexes, values, strict=True):
        column[index] = value
    return column


def attempt_each(function: Callable[[Any], object], values: Column) -> Column:
    results: Column = []
    for value in values:
        try:
            results.append(function(value))
        except Exception as error:
            results.append(error)
    return results


async def _outcome(value: Awaitable[object]) -> object:
    try:
        return await value
    except Exception as error:
        return error


class Shape:
    """Completes a column of one GraphQL type. Subclasses see only values that are there."""

    shareable = True
    """Whether every viewer gets the same rendering of a value."""

    def __init__(self, required: bool) -> None:
        self.required = required
        self.verbatim = set[type](() if required else (NoneType,))
        """The classes whose values go out as they are."""
        self._ordinary: set[type] = set()

    def render(self, values: Column, run: Run) -> Pending:
        raise NotImplementedError

    def settle_inside(
        self, value: Any, nodes: Sequence[FieldNode], path: Path, faults: list[Fault]
    ) -> object:
        return value

    def complete(self, values: Column, run: Run) -> Pending:
        if self._ordinary.issuperset(map(type, values)):
            return self.render(values, run) if values else values
        return self._complete_mixed(values, run)

    def _complete_mixed(self, values: Column, run: Run) -> Pending:
        column: Column = [None] * len(values)
        present: list[int] = []
        for index, value in enumerate(values):
            if value is None:
                if self.required:
                    column[index] = TypeError("A field that cannot be null is null.")
                    run.failed = True
            elif value.__class__ in self._ordinary:
                present.append(index)
            elif isinstance(value, Exception):
                column[index] = value
                run.failed = True
            elif hasattr(value, "__await__"):
                return self._complete_awaited(values, run)
            else:
                self._ordinary.add(value.__class__)
                present.append(index)
        if not present:
            return column
        rendered = self.render([values[index] for index in present], run)
        return then(rendered, lambda done: scatter(column, present, done))

    async def _complete_awaited(self, values: Column, run: Run) -> Column:
        if len(values) == 1:
            values = [await _outcome(values[0])]
        else:
            waiting = [index for index, value in enumerate(values) if hasattr(value, "__await__")]
            outcomes = await asyncio.gather(*(_outcome(values[index]) for index in waiting))
            values = scatter(values.copy(), waiting, outcomes)
        column = self.complete(values, run)
        return column if isinstance(column, list) else await column

    def settle(self, value: object, nodes: Sequence[FieldNode], path: Path, faults: list[Fault]) -> object:
        """Gives a completed value without its failures, which go to `faults` or are raised as Nulled."""
        try:
            if isinstance(value, Exception):
                raise Nulled(Fault(value, nodes, path))
            return None if value is None else self.settle_inside(value, nodes, path, faults)
        except Nulled as nulled:
            if self.required:
                raise
            faults.append(nulled.fault)
            return None


class ListShape(Shape):
    def __init__(self, required: bool, item: Shape) -> None:
        super().__init__(required)
        self.item = item
        self.shareable = item.shareable

    def render(self, values: Column, run: Run) -> Pending:
        if not _SEQUENCES.issuperset(map(type, values)):
            return self.complete(attempt_each(_as_list, values), run)
        items = list(chain.from_iterable(values))
        completed = self.item.complete(items, run)
        if completed is items:
            return values
        return then(completed, lambda done: _split(done, values))

    def settle_inside(
        self, value: Any, nodes: Sequence[FieldNode], path: Path, faults: list[Fault]
    ) -> object:
        return [self.item.settle(item, nodes, (*path, index), faults) for index, item in enumerate(value)]


_SEQUENCES = frozenset[type]({list, tuple})


def _as_list(value: Any) -> Column:
    if isinstance(value, str | bytes | Mapping):
        raise TypeError("A list field has a value that is not a list.")
    return list(value)


def _split(items: Column, lists: Column) -> Column:
    if len(lists) == 1:
        return [items]
    parts: Column = []
    end = 0
    for original in lists:
        start, end = end, end + len(original)
        parts.append(items[start:end])
    return parts
