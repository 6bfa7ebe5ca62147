"""The one reader of the feed in a process, which hands each event to those whom it concerns."""

import asyncio
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ..storage import feed as stored
from ..storage.absences import ANNOUNCEMENT
from ..storage.links import Database
from .background import Bell
from .feed_cursors import Cursor, Position, head, require_resumable
from .loading import tasks_by_key
from .records import EVENT, Event
from .refusals import CursorExpired
from .terms import Searchable
from .waiters import Waiters

READ_BATCH = 500
BUFFER = 1000
# Lets the events of a busy moment share one round.
PAUSE_SECONDS = 0.005

EVENTS_HINT, WORK_HINT = "events", "work"

Topic = tuple[str, ...]
ALL_TENANTS: Topic = ("tenants",)


def tenant_tasks(tenant: str) -> Topic:
    return ("tasks", tenant)


def principal_tasks(tenant: str, principal: str) -> Topic:
    return ("principal", tenant, principal)


def one(id: str) -> Topic:
    """A task or a workflow."""
    return ("one", id)


def tenant_events(tenant: str) -> Topic:
    return ("events", tenant)


def standing(tenant: str, user: str) -> Topic:
    return ("standing", tenant, user)


class Notice(NamedTuple):
    event: Event
    task: Searchable | None
    """As read after the event, so it may be newer. Shared by all who are told."""


class Listener:
    __slots__ = ("_newest", "announced", "bell", "missed", "notices", "topics")

    def __init__(self) -> None:
        self.notices: deque[Notice] = deque()
        self._newest: dict[str | None, Notice] = {}
        """The last of the notices about each task."""
        self.bell = Bell()
        self.missed = False
        """Those after `notices` were dropped, because the reader was too slow or the feed began anew."""
        self.announced = False
        """An absence began or ended. Kept apart from the notices, so that it is never dropped."""
        self.topics: Collection[Topic] = ()

    def tell(self, notice: Notice) -> None:
        if is_announcement(notice.event):
            self.announced = True
            self.bell.ring()
        elif len(self.notices) >= BUFFER:
            self.miss()
        elif not self.missed:
            self.notices.append(notice)
            self._newest[notice.event.task_id] = notice
            self.bell.ring()

    def take(self) -> Notice:
        notice = self.notices.popleft()
        if self._newest.get(notice.event.task_id) is notice:
            del self._newest[notice.event.task_id]
        return notice

    def freshened(self, notice: Notice) -> Notice:
        """With the task as last heard of, since a slow reader may have lost sight of it by now."""
        task, later = notice.task, self._newest.get(notice.event.task_id)
        if task and later and later.task and later.task.task.version > task.task.version:
            return Notice(notice.event, later.task)
        return notice

    def miss(self) -> None:
        """The oldest notice stays, as a recent place to catch up from after however long a quiet."""
        self.missed = True
        self.notices = deque(islice(self.notices, 1))
        self._newest.clear()
        self.bell.ring()

    def reset(self) -> None:
        """Call it before reading afresh, so that what comes during the read counts."""
        self.notices.clear()
        self._newest.clear()
        self.missed = self.announced = False


class Feed:
    def __init__(self, database: Database, waiters: Waiters, poll_seconds: float, notifies: bool) -> None:
        self._database, self._waiters = database, waiters
        self._poll_seconds, self._notifies = poll_seconds, notifies
        self._listeners: dict[Topic, set[Listener]] = {}
        self._tenants: dict[str, int] = {}
        """How many topics of lists each tenant has."""
        self._bell = Bell()
        self._committed = self._left_work = False
        self.position = Position(0, 0)
        self.bells: set[Bell] = set()
        """Rung whenever `position` has moved."""

    async def open(self) -> None:
        self.position = await head(self._database)

    @property
    def topics(self) -> int:
        """How many someone listens to."""
        return len(self._listeners)

    async def head_now(self) -> Position:
        """A position past everything that has committed."""
        if await stored.sequence(self._database):
            self.committed()
        return await head(self._database)

    def hinted(self) -> None:
        self._bell.ring()

    def committed(self, *, left_work: bool = False) -> None:
        """This node wrote events, and perhaps commands that only another node can apply."""
        self._committed = True
        self._left_work |= left_work
        self._bell.ring()

    def follow(self, listener: Listener, topics: Collection[Topic]) -> None:
        """From now on tell the listener of these topics alone, starting after `position`."""
        for topic in listener.topics:
            self._listeners[topic].discard(listener)
            if not self._listeners[topic]:
                del self._listeners[topic]
                self._count(topic, -1)
        listener.topics = topics
        for topic in topics:
            if topic not in self._listeners:
                self._count(topic, 1)
            self._listeners.setdefault(topic, set()).add(listener)

    def _count(self, topic: Topic, change: int) -> None:
        if topic[0] in ("tasks", "principal") and (count := self._tenants.pop(topic[1], 0) + change):
            self._tenants[topic[1]] = count

    async def turn(self) -> None:
        rung = await self._bell.wait(self._poll_seconds)
        committed, left_work = self._committed, self._left_work
        self._committed = self._left_work = False
        # Polling sequences too: a node may die after its commit, and a caller's transaction gives no sign.
        sequenced = (committed or not rung) and await stored.sequence(self._database)
        while await self._read():
            pass
        if self._notifies and (committed or sequenced):
            await stored.notify(self._database, WORK_HINT if left_work else EVENTS_HINT)
        await asyncio.sleep(PAUSE_SECONDS)

    async def _read(self) -> bool:
        """Says whether there may be more."""
        rows = await stored.read_from(self._database, EVENT, self.position.number, READ_BATCH)
        events = [Event(*row) for row in rows]
        if events and Position.of(events[0]) == self.position:
            del events[0]
        else:
            try:
                await require_resumable(self._database, Cursor(self.position))
            except CursorExpired:
                self.position = await head(self._database)
                for listener in set(chain.from_iterable(self._listeners.values())):
                    listener.miss()
                return False
        if events:
            self._dispatch(events, await self._fresh_tasks(events))
        return len(rows) == READ_BATCH

    async def _fresh_tasks(self, events: Sequence[Event]) -> dict[str, Searchable | None]:
        tasks: dict[str, Searchable | None] = {}
        # Again after each read, since someone may have begun to listen during it.
        while keys := list(
            {(e.tenant, e.task_id) for e in events if self._needs_task(e) and e.task_id not in tasks}
        ):
            for (_, task_id), task in zip(keys, await tasks_by_key(self._database, keys), strict=True):
                tasks[task_id or ""] = task and Searchable(task)
        return tasks

    def _needs_task(self, event: Event) -> bool:
        return event.task_id is not None and (
            event.tenant in self._tenants
            or ALL_TENANTS in self._listeners
            or one(event.task_id) in self._listeners
        )

    def _dispatch(self, events: Sequence[Event], tasks: dict[str, Searchable | None]) -> None:
        for event in events:
            if event.type != "TASK_COMPLETION_RECORDED":
                self._waiters.tell(event.workflow_id)
            if self._listeners:
                notice = Notice(event, tasks.get(event.task_id or ""))
                groups = (self._listeners.get(topic, ()) for topic in _topics(notice))
                for listener in set(chain.from_iterable(groups)):
                    listener.tell(notice)
        self.position = Position.of(events[-1])
        for bell in self.bells:
            bell.ring()


def is_announcement(event: Event) -> bool:
    """Of an absence, to the substitute's live lists. No caller sees it as an event."""
    return str(event.type) == ANNOUNCEMENT


def _topics(notice: Notice) -> Iterable[Topic]:
    event, task = notice
    if is_announcement(event):
        return [standing(event.tenant, event.private_to or "")]
    topics = [one(event.workflow_id), tenant_events(event.tenant)]
    if task is not None and event.type != "TASK_REMINDER":
        audience = {*task.task.audience, *(event.audience_before or ())}
        topics += [one(task.task.id), tenant_tasks(event.tenant), ALL_TENANTS]
        topics += [principal_tasks(event.tenant, principal) for principal in audience]
    return topics
