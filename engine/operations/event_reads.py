"""Reading history and the feed."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from ...storage import rows
from ...storage.conditions import Condition, Conditions, hold
from ...storage.rows import Slice
from ..feed_cursors import Cursor, Position, Visit, beginning, parse_cursor, require_resumable
from ..filters import EventFilter
from ..identity import Permission
from ..ids import kind_of
from ..orders import COMMENTS
from ..pages import Page, Window
from ..records import COMMENT, EVENT, PAST_EVENT, Comment, Event
from ..refusals import Forbidden, NotFound
from .related import Related
from .workflow_reads import WorkflowReads

_EVENT_ID, _COMMENT_ID = (
    re.compile(kind + r"_([0-9a-f]{28})_([1-9][0-9]{0,8})") for kind in ("event", "comment")
)


class EventReads(WorkflowReads):
    @cached_property
    def related(self) -> Related:
        return Related(self._node, self._link, self._rights, self.viewer)

    async def history(self, id: str, *, first: int | None = None, after: str | None = None) -> Page[Event]:
        """Of a task, or of a workflow for those who manage it. Oldest first."""
        if kind_of(id) != "workflow":
            return (await self.related.task_histories([await self.task(id)], Window(first, after)))[0]
        [page] = await self.related.workflow_histories([await self.workflow(id)], Window(first, after))
        if page is None:
            raise Forbidden(f"This needs the permission {Permission.MANAGE_WORKFLOWS}.")
        return page

    async def comments(
        self, task_id: str, *, first: int | None = None, after: str | None = None
    ) -> Page[Comment]:
        return (await self.related.comments([await self.task(task_id)], Window(first, after)))[0]

    async def comment_by_id(self, id: str) -> Comment:
        if match := _COMMENT_ID.fullmatch(id):
            with suppress(NotFound):
                task = await self.task(f"task_{match[1]}")
                if row := (await rows.one_each(self._link, COMMENT, [(task.tenant, task.id, int(match[2]))]))[
                    0
                ]:
                    return Comment(*row)
        raise NotFound("There is no such comment.")

    async def event(self, id: str) -> Event:
        if match := _EVENT_ID.fullmatch(id):
            tenants = (
                await rows.tenants(self._link)
                if self._rights.may(Permission.ALL_TENANTS)
                else [self.identity.tenant]
            )
            keys = [(tenant, f"workflow_{match[1]}", int(match[2])) for tenant in tenants]
            for row in await rows.one_each(self._link, PAST_EVENT, keys, self._rights.visible_events):
                if row is not None and await self._may_read(event := Event(*row)):
                    return event
        raise NotFound("There is no such event.")

    async def _may_read(self, event: Event) -> bool:
        rights = self._rights
        reads_all = rights.may(Permission.READ_EVENTS, Permission.MANAGE_WORKFLOWS) and hold(
            [rights.in_tenant], event
        )
        return (
            reads_all
            or rights.spans_workflows
            or (await self.related.tasks_of_events([event]))[0] is not None
        )

    async def live_cursor(self) -> str:
        """Take it before reading a list, and a subscription from it misses no later change."""
        return (await self._node.feed.head_now()).cursor((await self.viewer()).rights_digest)

    def recent_live_cursor(self) -> str:
        """As safe as `live_cursor` and free, but a subscription from it may repeat the last few changes."""
        return self._node.feed.position.cursor((self._latest or self._rights).rights_digest)

    async def events(
        self, filter: EventFilter | None = None, *, first: int | None = None, after: str | None = None
    ) -> Page[Event]:
        """The tenant's feed, oldest first."""
        conditions, window = self._feed_conditions(filter), Window(first, after)
        size, start = (
            window.size(self.limits),
            await beginning(self._link) if after is None else parse_cursor(after),
        )
        head = await self._node.feed.head_now()
        found, visit = await self._events_after(start, conditions, size + 1)
        page = window.page(found, size, lambda event: visit.cursor(Position.of(event)))
        # A poller that finds nothing still moves on, so that it never reads the same stretch twice.
        return replace(page, end_when_empty=after if page.has_next_page else head.cursor())

    def _feed_conditions(self, filter: EventFilter | None) -> Conditions:
        self._rights.require(Permission.READ_EVENTS)
        return [
            self._rights.in_tenant,
            Condition("private_to", "is null"),
            *self._narrowing(filter),
        ]

    async def _events_after(
        self, start: Cursor, conditions: Conditions, limit: int
    ) -> tuple[list[Event], Visit]:
        later = [*conditions, Condition("position", ">", start.position.number)]
        found = await rows.matching(self._link, EVENT, later, Slice("position", False, limit))
        events = [Event(*row) for row in found]
        first = events[0] if events else None
        return events, await require_resumable(self._link, start, first, self._node.cursor_lifetime)


comment_cursor = COMMENTS.cursor


def event_cursor(event: Event) -> str:
    return Position.of(event).cursor()
