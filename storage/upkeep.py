"""Purging ended workflows, and keeping the planner's picture of the tables true."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import BigInteger, Interval, column, delete, func, or_, select, table, tuple_, update

from . import tables
from .absences import ANNOUNCEMENT
from .conditions import same
from .links import Database, Link
from .rows import Key
from .statements import Statement, constant, param
from .tables import SCHEMA, events, feed, now, tasks, webhook_queues, workflows

_too_old = now - param("age", Interval())
_last_event = select(events.c.at).where(same(events, workflows, workflow_id="id", number="event_count"))
# Closed tasks still take comments. One that commits during a purge leaves this null, and spares its workflow.
_long_quiet = (workflows.c.ended_at < _too_old) & (
    _last_event.correlate(workflows).scalar_subquery() < _too_old
)
_key = (workflows.c.tenant, workflows.c.id)
_collected = select(func.min(tables.webhook_endpoints.c.position)).scalar_subquery()
_uncollected = select(events.c.number).where(
    same(events, workflows, workflow_id="id"), events.c.position.is_(None) | (events.c.position > _collected)
)
_queued = select(webhook_queues.c.endpoint).where(same(webhook_queues, workflows, workflow_id="id"))
# OFFSET keeps each a lookup for one workflow, where the planner might hash a whole table.
_owed_to_webhooks = _collected.is_not(None) & or_(
    *(each.correlate(workflows).offset(constant(0)).exists() for each in (_queued, _uncollected))
)
_ended = (
    select(*_key)
    .where(~_owed_to_webhooks)
    .where(_long_quiet, tuple_(*_key) > tuple_(param("after_tenant"), param("after_id")))
    .order_by(*_key)
    .limit(param("limit", BigInteger()))
)


def _purging() -> Statement:
    doomed = _ended.with_for_update(skip_locked=True).cte("doomed")
    gone_tasks = delete(tasks).where(same(tasks, doomed, workflow_id="id"))
    gone_tasks = gone_tasks.returning(tasks.c.tenant, tasks.c.id).cte("gone_tasks")
    gone_events = delete(events).where(same(events, doomed, workflow_id="id")).returning(events.c.position)
    last = select(func.max(gone_events.cte("gone_events").c.position)).scalar_subquery()
    rest = [
        delete(workflows).where(same(workflows, doomed, id="id")),
        delete(tables.receipts).where(same(tables.receipts, doomed, workflow_id="id")),
        *(
            delete(each).where(same(each, gone_tasks, task_id="id"))
            for each in (tables.task_terms, tables.completions, tables.comments)
        ),
        # Whoever resumes from before here is told so, and never silently skips what is gone.
        update(feed).values(purged_through=func.greatest(feed.c.purged_through, last)),
    ]
    steps = [step.cte(f"step_{place}") for place, step in enumerate(rest)]
    return Statement(select(doomed).order_by(*doomed.c).add_cte(*steps))


_list, _purge = Statement(_ended), _purging()
_forget_announcements = Statement(
    delete(events).where(
        events.c.position < select(feed.c.purged_through).scalar_subquery(),
        events.c.type == constant(ANNOUNCEMENT),
    )
)


async def purge(link: Link, age: timedelta, after: Key, limit: int, dry_run: bool) -> Sequence[Key]:
    """Remove the next workflows that ended and last changed longer ago than this, and give their keys."""
    async with link.transaction() as inside:
        statement = _list if dry_run else _purge
        keys = await inside.fetch(statement, age=age, after_tenant=after[0], after_id=after[1], limit=limit)
        if not keys and not dry_run:
            await inside.fetch(_forget_announcements)
        return keys


_kept = Statement(select(func.count()).where(_long_quiet, _owed_to_webhooks))


async def kept_for_webhooks(link: Link, age: timedelta) -> int:
    """How many workflows a purge leaves because an endpoint has yet to get their events."""
    return (await link.fetch_planned(_kept, age=age))[0][0]


_classes = table("pg_class", column("oid"), column("relname"), column("relpages"), column("relnamespace"))
_BLOCK_BYTES, _SMALL_PAGES = 8192, 8
_outgrown = Statement(
    select(_classes.c.relname).where(
        _classes.c.relnamespace == func.to_regnamespace(constant(SCHEMA)),
        column("relkind") == constant("r"),
        func.pg_has_role(column("relowner"), constant("USAGE")),
        func.pg_relation_size(_classes.c.oid)
        > (_classes.c.relpages * constant(3) + constant(_SMALL_PAGES)).cast(BigInteger())
        * constant(_BLOCK_BYTES),
    )
)


async def analyze_outgrown(database: Database) -> None:
    """A plan prepared while a table was tiny may scan it whole, and autovacuum takes a minute to notice."""
    for (name,) in await database.fetch(_outgrown):
        if f"{SCHEMA}.{name}" in tables.metadata.tables:
            async with database.transaction() as inside:
                await inside.execute(f"ANALYZE (SKIP_LOCKED) {SCHEMA}.{name}")
