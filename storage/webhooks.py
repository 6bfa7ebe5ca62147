"""What each webhook endpoint is owed: a position in the feed, and a queue for each workflow behind it.

A queue is a range of its workflow's event numbers. Whoever writes an endpoint's queues holds that
endpoint's row lock, for a few statements and never during a request.
"""

from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Integer,
    Interval,
    any_,
    case,
    delete,
    func,
    literal_column,
    null,
    select,
    true,
    update,
)
from sqlalchemy.dialects.postgresql import insert

from .conditions import Conditions, Shape, clauses, prepare, same
from .links import Link
from .rows import Projection
from .statements import TEXT, Row, Statement, arrays, constant, param, row_place, wanted
from .tables import events, feed, now, workflows
from .tables import webhook_endpoints as endpoints
from .tables import webhook_queues as queues

COLLECT_BATCH = 5000
MOST_COUNTED = 100_000

_name = param("endpoint_name")
_its = queues.c.endpoint == _name
_limit = select(param("limit", BigInteger())).scalar_subquery()


class Outcome(NamedTuple):
    """What became of a leased queue."""

    tenant: str
    workflow_id: str
    lease: str
    first_number: int
    failures: int = 0
    failure_reason: str | None = None
    wait: timedelta | None = timedelta(0)
    """Until the next try. None leaves the queue to the operator."""


_new = insert(endpoints).values(name=_name, position=select(feed.c.head).scalar_subquery())
_lock = Statement(
    _new.on_conflict_do_update(index_elements=[endpoints.c.name], set_={"name": _new.excluded.name})
)


async def lock(link: Link, name: str) -> None:
    """An endpoint that is new here begins at the feed's head."""
    await link.fetch(_lock, endpoint_name=name)


@cache
def _collecting(shape: Shape) -> Statement:
    its = endpoints.c.name == _name
    start = select(endpoints.c.position).where(its).scalar_subquery()
    span = select(events).where(events.c.position > start).order_by(events.c.position).limit(_limit)
    span = span.cte("span")
    key, number = (span.c.tenant, span.c.workflow_id), span.c.number
    ranges = select(*key, _name, func.min(number), func.max(number), now, constant(0))
    queued = insert(queues).from_select(
        ["tenant", "workflow_id", "endpoint", "first_number", "last_number", "due_at", "failures"],
        ranges.where(*clauses(shape, span)).group_by(*key),
    )
    queued = queued.on_conflict_do_update(
        index_elements=queues.primary_key, set_={"last_number": queued.excluded.last_number}
    )
    end = select(func.max(span.c.position)).scalar_subquery()
    moved = update(endpoints).where(its, end.is_not(None)).values(position=end)
    return Statement(select(func.count()).select_from(span).add_cte(queued.cte("queued"), moved.cte("moved")))


async def collect(link: Link, name: str, conditions: Conditions) -> bool:
    """Queue the next events of the feed that meet the conditions. Says whether there may be more."""
    shape, values = prepare(conditions)
    [(count,)] = await link.fetch(_collecting(shape), **values, endpoint_name=name, limit=COLLECT_BATCH)
    return count == COLLECT_BATCH


@cache
def _leasing(event: Projection, shape: Shape) -> Statement:
    due = select(row_place()).select_from(queues).where(_its, queues.c.due_at <= now)
    due = due.order_by(queues.c.due_at).limit(_limit).correlate(None)
    leased = (
        update(queues)
        .where(literal_column("ctid") == any_(func.array(due.scalar_subquery())))
        .values(lease=param("new_lease"), due_at=now + param("term", Interval()))
        .returning(queues.c.tenant, queues.c.workflow_id, queues.c.last_number, queues.c.failures)
        .returning(queues.c.first_number)
        .cte("leased")
    )
    first = event.query().where(
        same(events, leased, workflow_id="workflow_id"),
        events.c.number.between(leased.c.first_number, leased.c.last_number),
        *clauses(shape, events),
    )
    first = first.correlate(leased).order_by(events.c.number).limit(constant(1)).lateral("earliest")
    result = select(workflows.c.result_json).where(
        same(workflows, leased, id="workflow_id"), workflows.c.status == constant("COMPLETED")
    )
    result = case((first.c.type == constant("WORKFLOW_COMPLETED"), result.scalar_subquery()))
    return Statement(select(*leased.c[:4], result, *first.c).select_from(leased.outerjoin(first, true())))


async def lease_due(
    link: Link, name: str, event: Projection, conditions: Conditions, lease: str, term: timedelta, limit: int
) -> Sequence[Row]:
    """Each queue's tenant, workflow, last number and failures, the workflow's result, and the first event.

    The event is all nulls where the conditions have changed, and nothing in the queue meets them.
    """
    shape, values = prepare(conditions)
    return await link.fetch(
        _leasing(event, shape), **values, endpoint_name=name, new_lease=lease, term=term, limit=limit
    )


_outcomes = wanted(
    tenant=TEXT,
    workflow_id=TEXT,
    lease=TEXT,
    first_number=Integer(),
    failures=Integer(),
    failure_reason=TEXT,
    wait=Interval(),
)
# A node that outlived its lease finds another's there, and changes nothing.
_still_leased = (_its, same(queues, _outcomes, workflow_id="workflow_id", lease="lease"))
_emptied = _outcomes.c.first_number > queues.c.last_number
_settle = Statement(
    update(queues)
    .where(*_still_leased, ~_emptied)
    .values({name: _outcomes.c[name] for name in ("first_number", "failures", "failure_reason")})
    .values(lease=null(), due_at=now + _outcomes.c.wait)
    .add_cte(delete(queues).where(*_still_leased, _emptied).cte("emptied"))
)


async def settle(link: Link, name: str, outcomes: Sequence[Outcome]) -> None:
    await link.fetch(_settle, endpoint_name=name, **arrays(Outcome._fields, outcomes))


_next_due = Statement(select(func.min(queues.c.due_at) - now).where(_its))


async def until_due(link: Link, name: str) -> timedelta | None:
    return (await link.fetch(_next_due, endpoint_name=name))[0][0]


_failing = queues.c.failures > constant(0)
# Metrics ask often, and an endpoint that no node serves any more falls behind without end.
_unread = select(events.c.position).where(events.c.position > endpoints.c.position).correlate(endpoints)
_unread = _unread.order_by(events.c.position).limit(constant(MOST_COUNTED)).subquery("unread")
_counts = select(
    endpoints.c.name,
    func.count(queues.c.due_at).filter(~_failing),
    func.count(queues.c.due_at).filter(_failing),
    func.count(queues.c.endpoint).filter(queues.c.due_at.is_(None)),
    select(func.count()).select_from(_unread).scalar_subquery(),
).select_from(endpoints.outerjoin(queues, queues.c.endpoint == endpoints.c.name))
_status = Statement(_counts.group_by(endpoints.c.name).order_by(endpoints.c.name))


async def status(link: Link) -> Sequence[Row]:
    """Each endpoint's name, its queues that wait, retry and have given up, and the events not collected."""
    return await link.fetch_planned(_status)


@cache
def _listing_failures(event: Projection) -> Statement:
    return Statement(
        event.query()
        .add_columns(queues.c.failures, queues.c.failure_reason, queues.c.due_at)
        .where(_its, _failing, same(events, queues, workflow_id="workflow_id", number="first_number"))
        .order_by(events.c.position)
        .limit(_limit)
    )


async def failures(link: Link, name: str, event: Projection, limit: int) -> Sequence[Row]:
    """The oldest events that fail, each followed by its failures, their last reason and its next try."""
    return await link.fetch_planned(_listing_failures(event), endpoint_name=name, limit=limit)


_chosen = (_its, _failing, queues.c.workflow_id == func.coalesce(param("workflow"), queues.c.workflow_id))


def _restarting(first_number: object) -> Statement:
    # A request that is under way keeps its lease's time, so that nothing overtakes it.
    due_at = case((queues.c.lease.is_(None), now), else_=queues.c.due_at)
    afresh = {"failures": constant(0), "failure_reason": null(), "lease": null(), "due_at": due_at}
    changed = update(queues).where(*_chosen).values(first_number=first_number, **afresh)
    return Statement(select(func.count()).select_from(changed.returning(queues.c.tenant).cte("changed")))


_replay, _skip = _restarting(queues.c.first_number), _restarting(queues.c.first_number + constant(1))


async def restart(link: Link, name: str, workflow_id: str | None, *, skip: bool) -> int:
    """Give failing queues all their tries again, from the event that fails or the one after. How many."""
    return (await link.fetch(_skip if skip else _replay, endpoint_name=name, workflow=workflow_id))[0][0]


_forget = Statement(
    delete(endpoints).where(endpoints.c.name == _name).add_cte(delete(queues).where(_its).cte("dropped"))
)


async def forget(link: Link, name: str) -> None:
    await link.fetch(_forget, endpoint_name=name)
