"""Waiting for a condition without blocking the test's event loop."""

import asyncio
import inspect
import time

from support.nodes import PATIENCE_SECONDS


async def until(check, what="the condition"):
    """Polls until `check()`, which may be a coroutine, gives something true, and returns it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := await found if inspect.isawaitable(found := check()) else found):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.01)
    return result
