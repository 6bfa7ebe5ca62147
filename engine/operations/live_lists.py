"""Keeping one client's list of tasks equal to what a fresh query would give."""

from collections.abc import AsyncGenerator, Awaitable, Callable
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
    is_announcement,
    principal_tasks,
    standing,
    tenant_tasks,
)
from ..feed_cursors import Position, parse_cursor, require_resumable
from ..node import Node
from ..pages import Ordering
from ..records import EVENT, TASK, Event, Task
from ..refusals import CursorExpired
from ..terms import Searchable
from ..viewer import Viewer

REPLAY_BATCH = 200
REMEMBERED = 1000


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
        start, digest = parse_cursor(after) if after is not None else (None, None)
        try:
            await self._follow()
            seen = feed.position.number
            if start is not None and digest == self._viewer.rights_digest and await self._resumable(start):
                async for notice in self._missed(start.number, seen):
                    if change := self._change(notice):
                        yield change
                seen = max(seen, start.number)
            else:
                yield self._resync()
            while True:
                await listener.bell.wait()
                while listener.notices or listener.missed:
                    notice = None if listener.missed else listener.notices.popleft()
                    if notice is None or is_announcement(notice.event):
                        if await self._follow() or notice is None:
                            seen = 0
                            yield self._resync()
                    elif (notice.event.position or 0) > seen and (change := self._change(notice)):
                        yield change
                if len(self._sent) > REMEMBERED or not listener.notices:
                    self._sent = {}
        finally:
            feed.follow(listener, ())

    async def _follow(self) -> bool:
        """Listen under the rights that the caller has now, and say whether those have changed."""
        old, feed = vars(self).get("_viewer"), self._node.feed
        self._viewer = viewer = await self._read_viewer()
        self._conditions = [*(viewer.inbox if self._inbox else viewer.visible_tasks), *self._narrowing]
        feed.follow(self._listener, list_topics(viewer, self._inbox))
        if old is None:
            # An absence may have been announced between reading the rights and listening.
            await self._follow()
        return old is not None and old.rights_digest != viewer.rights_digest

    def _resync(self) -> TaskListChange:
        self._listener.clear()
        self._listener.missed = False
        return TaskListChange("RESYNC", self._node.feed.position.cursor(self._viewer.rights_digest))

    async def _resumable(self, start: Position) -> bool:
        try:
            await require_resumable(self._node.database, start, self._node.cursor_lifetime)
        except CursorExpired:
            return False
        return True

    async def _missed(self, start: int, end: int) -> AsyncGenerator[Notice]:
        viewer, width = self._viewer, len(EVENT.names)
        tenant = None if viewer.spans_tasks and not self._inbox else viewer.tenant
        audience = None if viewer.manages_tasks and not self._inbox else list(viewer.audience)
        while start < end:
            rows = await stored.replay(
                self._node.database, EVENT, TASK, (start, end), tenant, audience, REPLAY_BATCH
            )
            for row in rows:
                event = Event(*row[:width])
                start = event.position or end
                yield Notice(event, Searchable(Task(*row[width:])))
            if len(rows) < REPLAY_BATCH:
                return

    def _change(self, notice: Notice) -> TaskListChange | None:
        event, searchable = notice
        viewer = self._viewer
        if searchable is None or event.private_to not in (None, viewer.user) or event.type == "TASK_REMINDER":
            return None
        task = searchable.task
        if self._sent.get(task.id, 0) >= task.version:
            return None
        belongs = hold(self._conditions, searchable)
        if not belongs and not self._could_be_listed(event, task):
            return None
        self._sent[task.id] = task.version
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
