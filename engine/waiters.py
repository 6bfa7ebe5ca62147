"""Callers who wait for an executor. They hold no database connection meanwhile."""

import asyncio
from collections.abc import Awaitable, Callable

from ..storage.connections import Unavailable
from .run import Run

WAIT_SECONDS = 10.0
# For news that was lost, or came before the caller began to wait.
RECHECK_SECONDS = 1.0


def is_settled(run: Run, number: int) -> bool:
    """Whether the commands up to this one are applied, or never will be without a retry."""
    return not run.live or all(command.number > number for command in run.progress.queue)


class Waiters:
    def __init__(self) -> None:
        self._waiting: dict[str, set[asyncio.Future[Run | None]]] = {}

    def tell(self, workflow_id: str, run: Run | None = None) -> None:
        """With the run as this node's executor wrote it, or without, which has them read it."""
        for waiter in self._waiting.pop(workflow_id, ()):
            _wake(waiter, run)

    async def until_settled(self, run: Run, number: int, read: Callable[[], Awaitable[Run | None]]) -> Run:
        """The run once the command is applied, or as it stands when the time is up."""
        loop, workflow_id = asyncio.get_running_loop(), run.workflow.id
        deadline = loop.time() + WAIT_SECONDS
        news: asyncio.Future[Run | None] | None = None
        try:
            while not is_settled(run, number) and loop.time() < deadline:
                if news is None:
                    news = self._expect(workflow_id)
                recheck = loop.call_at(min(loop.time() + RECHECK_SECONDS, deadline), _wake, news, None)
                try:
                    written = await news
                finally:
                    recheck.cancel()
                    self._forget(workflow_id, news)
                # Expect the next news before reading, so that none falls between the two.
                news = None if written else self._expect(workflow_id)
                fresh = written or await read() or run
                run = fresh if fresh.workflow.revision > run.workflow.revision else run
        except Unavailable:
            pass  # The command is recorded, and an error now would suggest that it is not.
        finally:
            self._forget(workflow_id, news)
        return run

    def _expect(self, workflow_id: str) -> asyncio.Future[Run | None]:
        news: asyncio.Future[Run | None] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(workflow_id, set()).add(news)
        return news

    def _forget(self, workflow_id: str, news: asyncio.Future[Run | None] | None) -> None:
        if news is not None and (others := self._waiting.get(workflow_id)) is not None:
            others.discard(news)
            if not others:
                del self._waiting[workflow_id]


def _wake(waiter: asyncio.Future[Run | None], run: Run | None) -> None:
    if not waiter.done():
        waiter.set_result(run)
