"""Subscriptions. None holds a database connection, and each frees what it held when it is closed."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Generator
from contextlib import aclosing, contextmanager

from ...storage.conditions import hold
from ..feed import Listener, Topic, one, standing, tenant_events
from ..feed_cursors import Cursor, Position, parse_cursor
from ..filters import EventFilter, TaskFilter
from ..orders import TaskOrder, task_ordering
from ..pages import Window
from ..records import Comment, Event, Task, Workflow
from ..refusals import NotFound
from .counting import TaskCounts
from .event_reads import EventReads
from .live_lists import LiveList, TaskListChange, list_topics

COUNT_PAUSE_SECONDS = 0.25
CATCH_UP_BATCH = 200


class Live(EventReads, TaskCounts):
    def watch_task(self, id: str) -> AsyncGenerator[Task | None]:
        """The task now, then after each change. None, and the end, once the caller may not see it."""
        return self._watch(id, self.task)

    def watch_workflow(self, id: str) -> AsyncGenerator[Workflow | None]:
        return self._watch(id, self.workflow)

    def watch_inbox(
        self, filter: TaskFilter | None = None, order: TaskOrder = "PRIORITY", *, after: str | None = None
    ) -> AsyncGenerator[TaskListChange]:
        """From a `live_cursor`, or the cursor of the last change. Without one it begins with RESYNC."""
        return LiveList(self._node, self.viewer, True, self._narrowing(filter), task_ordering(order)).changes(
            after
        )

    def watch_tasks(
        self, filter: TaskFilter | None = None, order: TaskOrder = "NEWEST", *, after: str | None = None
    ) -> AsyncGenerator[TaskListChange]:
        return LiveList(
            self._node, self.viewer, False, self._narrowing(filter), task_ordering(order)
        ).changes(after)

    async def watch_inbox_count(self, filter: TaskFilter | None = None) -> AsyncGenerator[int]:
        """The count now, then a few times a second at most as it changes."""
        last = None
        with self._listening(list_topics(self._rights, inbox=True)) as listener:
            while True:
                listener.reset()
                self._node.feed.follow(listener, list_topics(await self.viewer(), inbox=True))
                if (count := await self.count(filter, inbox=True)) != last:
                    yield (last := count)
                await asyncio.sleep(COUNT_PAUSE_SECONDS)
                await listener.bell.wait()

    async def watch_comments(self, task_id: str, *, after: str | None = None) -> AsyncGenerator[Comment]:
        """Those after a comment's cursor, or else from now on. It ends once the task is out of sight."""
        async with aclosing(self.watch_task(task_id)) as versions:
            from_now = after is None
            async for task in versions:
                more = task is not None
                while task and more:
                    [page] = await self.related.comments(
                        [task], Window(last=1) if from_now else Window(after=after)
                    )
                    after, more = page.end_cursor or after, page.has_next_page
                    for comment in () if from_now else page:
                        yield comment
                    from_now = False
                    # The reader may have taken any time over that page.
                    task = await _unless_gone(self.task(task_id)) if more else task

    async def watch_events(
        self, filter: EventFilter | None = None, *, after: str | None = None
    ) -> AsyncGenerator[Event]:
        """Each event after the cursor, or else from now on, once. A slow reader catches up from the table."""
        conditions, feed = self._feed_conditions(filter), self._node.feed
        position, _, visit = Cursor(await feed.head_now()) if after is None else parse_cursor(after)
        with self._listening([tenant_events(self.identity.tenant)]) as listener:
            listener.missed = True
            while True:
                if listener.notices:
                    event = listener.take().event
                    if (event.position or 0) > position.number:
                        position = Position.of(event)
                        if hold(conditions, event):
                            yield event
                elif listener.missed:
                    listener.reset()
                    more = True
                    while more:
                        start = Cursor(position, visit=visit)
                        events, visit = await self._events_after(start, conditions, CATCH_UP_BATCH)
                        more = len(events) == CATCH_UP_BATCH
                        for event in events:
                            position = Position.of(event)
                            yield event
                else:
                    await listener.bell.wait()

    async def _watch[Watched: (Task, Workflow)](
        self, id: str, read: Callable[[str], Awaitable[Watched]]
    ) -> AsyncGenerator[Watched | None]:
        version, identity = 0, self.identity
        with self._listening([one(id), standing(identity.tenant, identity.user)]) as listener:
            while True:
                if (current := await _unless_gone(read(id))) is None:
                    yield None
                    return
                if current.version > version:
                    version = current.version
                    yield current
                while not (
                    listener.missed
                    or listener.announced
                    or any(hold(self._rights.visible_events, n.event) for n in listener.notices)
                ):
                    listener.reset()
                    await listener.bell.wait()
                listener.reset()

    @contextmanager
    def _listening(self, topics: Collection[Topic]) -> Generator[Listener]:
        listener = Listener()
        self._node.feed.follow(listener, topics)
        try:
            yield listener
        finally:
            self._node.feed.follow(listener, ())


async def _unless_gone[Watched: (Task, Workflow)](reading: Awaitable[Watched]) -> Watched | None:
    try:
        return await reading
    except NotFound:
        return None
