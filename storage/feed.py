"""The feed: giving committed events their position, reading from one, and hints between nodes.

Serial numbers commit out of order, so a reader that asked for "above the last seen" would miss events.
Positions are given afterwards instead, by one statement at a time, to whatever has committed.
"""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache
from typing import NoReturn

from sqlalchemy import BigInteger, and_, exists, func, literal_column, select, true, update

from .absences import ANNOUNCEMENT
from .conditions import same
from .connections import PASSING_FAULTS, Unavailable, connect
from .links import Link
from .rows import Key, Projection
from .statements import Query, Row, Statement, constant, for_each, param, row_place
from .tables import NAMES, events, feed, now, tasks

SEQUENCE_BATCH = 5000
CHANNEL = "taskinbox"
LISTENER_CHECK_SECONDS = 5.0

_unsequenced = events.c.position.is_(None)
_position = param("position", BigInteger())
_limit = select(param("limit", BigInteger())).scalar_subquery()


def _sequencing() -> Statement:
    oldest = select(events.c.serial).where(_unsequenced).order_by(events.c.serial)
    batch = oldest.add_columns(row_place()).limit(_limit).cte("batch")
    size = select(func.count()).select_from(batch).scalar_subquery()
    # Waits for the row's lock, which the last sequencer holds until it has committed.
    moved = update(feed).values(head=feed.c.head + size).where(exists(batch.select()))
    start = moved.returning((feed.c.head - size).label("start")).cte("moved")
    number = func.row_number().over(order_by=batch.c.serial).label("number")
    numbered = select(batch.c.place, number).subquery("numbered")
    # What another node sequenced meanwhile is skipped, and leaves a harmless gap.
    given = (
        update(events)
        .values(position=select(start.c.start).scalar_subquery() + numbered.c.number)
        .where(literal_column("taskinbox.events.ctid") == numbered.c.place, _unsequenced)
        .where(
            literal_column("taskinbox.events.ctid")
            == func.any(func.array(select(batch.c.place).scalar_subquery()))
        )
        .cte("given")
    )
    return Statement(select(size).add_cte(given))


_sequence = _sequencing()


async def sequence(link: Link) -> bool:
    """Give positions to all committed events. Says whether there were any."""
    found = False
    while size := (await link.fetch(_sequence, limit=SEQUENCE_BATCH))[0][0]:
        found = True
        if size < SEQUENCE_BATCH:
            break
    return found


_last = select(events.c.position, events.c.at).where(events.c.position.is_not(None))
_last = _last.order_by(events.c.position.desc()).limit(constant(1)).subquery()
_head = Statement(select(feed.c.purged_through, _last).select_from(feed.outerjoin(_last, true())))


async def head(link: Link) -> Row:
    """The position purged through, and the last event's position and time (None if there is none)."""
    return (await link.fetch(_head))[0]


_around = Statement(
    select(
        feed.c.purged_through,
        select(events.c.at).where(events.c.position == _position).scalar_subquery(),
        now,
    )
)


async def around(link: Link, position: int) -> Row:
    """The position purged through, the time of the event at this one, and the time now."""
    return (await link.fetch(_around, position=position))[0]


@cache
def _reading(event: Projection) -> Statement:
    unbroken = select(feed.c.purged_through).scalar_subquery() <= _position
    following = event.query().where(events.c.position >= _position, unbroken)
    return Statement(following.order_by(events.c.position).limit(_limit))


async def read_from(link: Link, event: Projection, position: int, limit: int) -> Sequence[Row]:
    """Events of all tenants, from this position on and including it. None if later ones were purged."""
    return await link.fetch(_reading(event), position=position, limit=limit)


def _span(query: Query, one_tenant: bool) -> Query:
    query = query.where(events.c.position > _position, events.c.position <= param("until", BigInteger()))
    return (query.where(events.c.tenant == param("tenant")) if one_tenant else query).order_by(
        events.c.position
    )


@cache
def _surveying(one_tenant: bool) -> Statement:
    announced = and_(
        events.c.type == constant(ANNOUNCEMENT),
        events.c.tenant == param("home"),
        events.c.private_to == param("user"),
    )
    span = _span(select(announced.label("announced")), one_tenant).limit(_limit).subquery("span")
    return Statement(select(func.count(), func.bool_or(span.c.announced)))


async def survey(link: Link, span: tuple[int, int], tenant: str | None, user: Key, limit: int) -> Row:
    """How many events a replay would read, up to a limit, and whether one tells the user of an absence."""
    values = {"position": span[0], "until": span[1], "tenant": tenant, "home": user[0], "user": user[1]}
    return (await link.fetch(_surveying(tenant is not None), **values, limit=limit))[0]


@cache
def _replaying(event: Projection, task: Projection, one_tenant: bool, for_audience: bool) -> Statement:
    missed = _span(event.query(), one_tenant).offset(constant(0)).subquery("missed")
    its_task = task.query().where(same(tasks, missed, id="task_id")).correlate(missed)
    if for_audience:
        either = func.array_cat(tasks.c.audience, missed.c.audience_before)
        its_task = its_task.where(either.bool_op("&&")(param("audience", NAMES)))
    joined, found = for_each(missed, its_task, "found")
    return Statement(
        select(*missed.c, *found.c).select_from(joined).order_by(missed.c.position).limit(_limit)
    )


async def replay(
    link: Link,
    event: Projection,
    task: Projection,
    span: tuple[int, int],
    tenant: str | None,
    audience: Sequence[str] | None,
    limit: int,
) -> Sequence[Row]:
    """Task events after one position and up to another, each followed by its task as it is now."""
    statement = _replaying(event, task, tenant is not None, audience is not None)
    return await link.fetch(
        statement, position=span[0], until=span[1], tenant=tenant, audience=audience, limit=limit
    )


_next_at = select(events.c.at).where(events.c.position > _position).order_by(events.c.position)
_oldest_unread = func.least(
    select(events.c.at).where(_unsequenced).order_by(events.c.serial).limit(constant(1)).scalar_subquery(),
    _next_at.limit(constant(1)).scalar_subquery(),
)
_lag = Statement(select(func.date_part(constant("epoch"), now - _oldest_unread)))


async def lag(link: Link, position: int) -> float:
    """The age in seconds of the oldest event that a reader at this position has not seen."""
    return (await link.fetch(_lag, position=position))[0][0] or 0.0


_notify = Statement(select(func.pg_notify(constant(CHANNEL), param("hint"))))


async def notify(link: Link, hint: str) -> None:
    """Sent after the commit that it tells of, because NOTIFY makes all notifying commits take turns."""
    await link.fetch(_notify, hint=hint)


async def listen(url: str, on_hint: Callable[[str], None]) -> NoReturn:
    """Pass on hints until the connection fails."""
    connection = await connect(url, command_timeout=LISTENER_CHECK_SECONDS, statement_cache_size=0)
    lost = asyncio.Event()

    def received(_connection: object, _pid: int, _channel: str, hint: str) -> None:
        on_hint(hint)

    def terminated(_connection: object) -> None:
        lost.set()

    try:
        connection.add_termination_listener(terminated)
        await connection.add_listener(CHANNEL, received)
        # For whatever was announced while nobody listened.
        on_hint("")
        while not lost.is_set():
            try:
                await asyncio.wait_for(lost.wait(), LISTENER_CHECK_SECONDS)
            except TimeoutError:
                await connection.execute("SELECT 1")
        raise Unavailable
    except PASSING_FAULTS as fault:
        raise Unavailable from fault
    finally:
        connection.terminate()
