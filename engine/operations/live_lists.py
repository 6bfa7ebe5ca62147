"""Keeping one client's list of tasks equal to what a fresh query would give."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...storage import feed as stored
from ...storage.conditions import Conditions, hold
from ..feed import (
    ALL_TENANTS,
    Listener,
    Notice,
    Topic,
    principal_tasks,
    standing,
    tenant_tasks,
)
from ..feed_cursors import Cursor, Position, parse_cursor, require_resumable
from ..node import Node
from ..pages import Ordering
from ..records import EVENT, TASK, Event, Task
from ..refusals import CursorExpired
from ..terms import Searchable
from ..viewer import Viewer

REPLAY_BATCH = 200
# Further behind than this, reading the list again costs far less than a replay.
MOST_REPLAYED = 10_000
REMEMBERED = 200


class TaskListChange(Struct, frozen=True, gc=False):
    kind: Literal["UPSERT", "REMOVE", "RESYNC"]
    cursor: str
    task: Task | None = None
    """With UPSERT."""
    list_cursor: str | None = None
    """With UPSERT: the task's place in the list's order."""
    removed_task_id: str | None = None


def list_topics(viewer: Viewer, inbox: bool) -> list[Topic]:
    if inbox or not viewer.manages_tasks:
        principals = viewer.principals if inbox else viewer.audience
        return [
            standing(viewer.tenant, viewer.user),
            *(principal_tasks(viewer.tenant, each) for each in principals),
        ]
    return [
        standing(viewer.tenant, viewer.user),
        ALL_TENANTS if viewer.spans_tasks else tenant_tasks(viewer.tenant),
    ]


class LiveList:
    def __init__(
        self,
        node: Node,
        read_viewer: Callable[[], Awaitable[Viewer]],
        inbox: bool,
        narrowing: Conditions,
        ordering: Ordering,
    ) -> None:
        self._node, self._read_viewer = node, read_viewer
        self._inbox, self._narrowing, self._ordering = inbox, narrowing, ordering
        self._listener = Listener()
        self._sent: dict[str, int] = {}
        """The version last sent of each recent task, since several events may come with one reading of it."""

    async def changes(self, after: str | None) -> AsyncGenerator[TaskListChange]:
        feed, listener = self._node.feed, self._listener
        start = None if after is None else parse_cursor(after)
        try:
            await self._follow()
            seen, stale = 0, True
            if start is not None:
                # Again, since an absence may be announced between reading the rights and listening.
                await self._follow()
                end = feed.position.number
                with suppress(CursorExpired):
                    async for notice in self._missed(start, end):
                        if change := self._change(notice):
                            yield change
                    # The cursor may come from a node that is ahead of this one.
                    seen, stale = max(end, start.position.number), False
            while True:
                if stale or listener.missed or listener.announced:
                    seen, stale = 0, False
                    yield await self._resync()
                elif listener.notices:
                    notice = listener.take()
                    if (notice.event.position or 0) > seen and (change := self._change(notice)):
                        # An absence ends by the clock, a moment before that is announced.
                        stale = bool(self._viewer.covering) and not await self._same_rights()
                        if not stale:
                            yield change
                else:
                    await listener.bell.wait()
        finally:
            feed.follow(listener, ())

    async def _follow(self) -> None:
        """Listen under the rights that the caller has now."""
        self._viewer = viewer = await self._read_viewer()
        self._conditions = [*(viewer.inbox if self._inbox else viewer.visible_tasks), *self._narrowing]
        self._node.feed.follow(self._listener, list_topics(viewer, self._inbox))

    async def _same_rights(self) -> bool:
        return (await self._read_viewer()).rights_digest == self._viewer.rights_digest

    async def _resync(self) -> TaskListChange:
        self._listener.announced = True
        while self._listener.announced:
            self._listener.reset()
            await self._follow()
        self._listener.reset()
        self._sent.clear()
        return TaskListChange("RESYNC", self._node.feed.position.cursor(self._viewer.rights_digest))

    async def _missed(self, cursor: Cursor, end: int) -> AsyncGenerator[Notice]:
        """Raises CursorExpired where the list must be read again."""
        database, viewer, width = self._node.database, self._viewer, len(EVENT.names)
        tenant = None if viewer.spans_tasks and not self._inbox else viewer.tenant
        audience = None if viewer.manages_tasks and not self._inbox else list(viewer.audience)
        span, user = (cursor.position.number, end), (viewer.tenant, viewer.user)
        count, announced = (
            await stored.survey(database, span, tenant, user, MOST_REPLAYED + 1)
            if span[0] < end
            else (0, False)
        )
        if count > MOST_REPLAYED or announced or cursor.rights_digest != viewer.rights_digest:
            raise CursorExpired("The list must be read again.")
        while True:
            span = (cursor.position.number, end)
            rows = (
                await stored.replay(database, EVENT, TASK, span, tenant, audience, REPLAY_BATCH)
                if count
                else ()
            )
            notices = [Notice(Event(*row[:width]), Searchable(Task(*row[width:]))) for row in rows]
            first = notices[0].event if notices else None
            await require_resumable(database, cursor, first, self._node.cursor_lifetime)
            if viewer.covering and not await self._same_rights():
                raise CursorExpired("An absence has ended.")
            for notice in notices:
                if self._listener.missed or self._listener.announced:
                    raise CursorExpired("The reader has been too slow for what was read to be trusted.")
                yield notice
            if len(rows) < REPLAY_BATCH:
                return
            cursor = Cursor(Position.of(notices[-1].event))

    def _change(self, notice: Notice) -> TaskListChange | None:
        event, searchable = self._listener.freshened(notice)
        viewer = self._viewer
        if searchable is None or event.private_to not in (None, viewer.user) or event.type == "TASK_REMINDER":
            return None
        task = searchable.task
        if self._sent.get(task.id, 0) >= task.version:
            return None
        belongs = hold(self._conditions, searchable)
        if not belongs and not self._could_be_listed(event, task):
            return None
        self._sent.pop(task.id, None)
        self._sent[task.id] = task.version
        if len(self._sent) > REMEMBERED:
            del self._sent[next(iter(self._sent))]
        cursor = Position.of(event).cursor(viewer.rights_digest)
        if belongs:
            return TaskListChange("UPSERT", cursor, task, self._ordering.cursor(task))
        return TaskListChange("REMOVE", cursor, removed_task_id=task.id)

    def _could_be_listed(self, event: Event, task: Task) -> bool:
        """Just before the event. Nobody else may learn the task's id."""
        if event.audience_before is None:
            return False
        before = replace(task, audience=event.audience_before)
        return (
            event.was_open and self._viewer.is_candidate(before)
            if self._inbox
            else self._viewer.sees_task(before)
        )
