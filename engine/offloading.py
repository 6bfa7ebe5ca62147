"""Keeps long computations from holding the event loop, and lets short ones run where they are."""

import asyncio
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import cast

from pydantic import BaseModel

_SMALL_VALUES = 500
_CHARACTERS_PER_VALUE = 16
_SMALL_TEXT = 32 * 1024
_BURST_SECONDS = 0.01

# One thread: each further one would take another share of the interpreter from the loop.
_worker = ThreadPoolExecutor(1, "taskinbox-large-input")
_rested_at = 0.0


async def off_loop[**Arguments, Result](
    work: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
) -> Result:
    return await asyncio.wrap_future(_worker.submit(work, *arguments, **named))


async def worked_on[**Arguments, Result](
    value: object, work: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
) -> Result:
    """Runs work whose time grows with `value`: here if that is small, or else off the loop."""
    global _rested_at
    started = perf_counter()
    # Many small inputs, as in a bulk command, add up to a large one.
    if _rested_at - started > _BURST_SECONDS or _is_large(value):
        return await off_loop(work, *arguments, **named)
    try:
        return work(*arguments, **named)
    finally:
        _rested_at = max(_rested_at, started) + 2 * (perf_counter() - started)


async def worked_on_text[**Arguments, Result](
    length: int, work: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
) -> Result:
    """The same for work that reads this many characters of JSON, and takes little longer than that."""
    return await off_loop(work, *arguments, **named) if length > _SMALL_TEXT else work(*arguments, **named)


def _is_large(value: object) -> bool:
    values, room = [value], _SMALL_VALUES
    for each in values:
        if isinstance(each, str | bytes):
            room -= len(each) // _CHARACTERS_PER_VALUE
        elif (members := _members(each)) and (room := room - len(members)) >= 0:
            values += members
        if room < 0:
            return True
    return False


def _members(value: object) -> Collection[object]:
    if isinstance(value, dict):
        return cast("dict[object, object]", value).values()
    if isinstance(value, list | tuple):
        return cast("Collection[object]", value)
    return vars(value).values() if BaseModel in type(value).__mro__ else ()
