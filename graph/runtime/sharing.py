"""Renders an object once for all the subscribers who are sent it under the same selection."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Any

import msgspec

from ...engine.exact_json import dumps
from .columns import Column, Pending, Run
from .objects import Field, ObjectShape

_KEPT_SECONDS = 1.0
_MOST_RENDERINGS = 4096
_MOST_BYTES = 8 * 1024 * 1024
_PATIENCE = 32


class Renderings:
    """Holds each object beside its rendering, so that its id isn't reused, while a change fans out."""

    def __init__(self) -> None:
        self.entries: dict[tuple[object, int], tuple[object, Any]] = {}
        self._bytes = 0

    def keep(self, shape: object, value: object, rendering: object, size: int) -> None:
        if len(self.entries) >= _MOST_RENDERINGS or self._bytes + size > _MOST_BYTES:
            self._forget()
        elif not self.entries:
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._forget)
        self.entries[shape, id(value)] = (value, rendering)
        self._bytes += size

    def _forget(self) -> None:
        self.entries.clear()
        self._bytes = 0


class SharedObjectShape(ObjectShape):
    def __init__(self, required: bool, fields: Sequence[Field], renderings: Renderings) -> None:
        super().__init__(required, fields)
        self._renderings = renderings
        self._misses = 0

    def render(self, values: Column, run: Run) -> Pending:
        if len(values) != 1:
            return super().render(values, run)
        value = values[0]
        if entry := self._renderings.entries.get((self, id(value))):
            self._misses = 0
            rendering = entry[1]
            return [rendering] if type(rendering) is msgspec.Raw else _join(rendering, run)
        # Where each subscriber has an object of their own, keeping them all would only push out the rest.
        self._misses += 1
        if self._misses > _PATIENCE and self._misses % _PATIENCE:
            return super().render(values, run)

        own = Run(run.context, run.variables, run.json_room)
        column = super().render(values, own)
        if isinstance(column, list):
            return _adopt(self._keep(value, column, own), own, run)

        async def finish() -> tuple[Column, Run]:
            try:
                done = await column
            finally:
                self._renderings.entries.pop((self, id(value)), None)
            return self._keep(value, done, own), own

        # A task of its own, which outlives a subscriber who leaves while others wait for it.
        task = asyncio.create_task(finish())
        self._renderings.keep(self, value, task, 0)
        return _join(task, run)

    def _keep(self, value: object, column: Column, own: Run) -> Column:
        if own.failed or own.json_room < 0:
            return column
        try:
            rendering = msgspec.Raw(dumps(column[0]))
        except UnicodeError:  # Met again, and reported, when the whole response is encoded.
            return column
        self._renderings.keep(self, value, rendering, len(rendering))
        return [rendering]


def _adopt(column: Column, own: Run, run: Run) -> Column:
    run.failed |= own.failed
    run.json_room = min(run.json_room, own.json_room)
    return column


async def _join(task: Awaitable[tuple[Column, Run]], run: Run) -> Column:
    column, own = await asyncio.shield(task)
    return _adopt(column, own, run)
