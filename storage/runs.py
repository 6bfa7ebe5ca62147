"""Reading workflows in order to change them, and finding those that have work for an executor."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cache

from sqlalchemy import BigInteger, Interval, and_, any_, case, func, not_, select, true, update

from .conditions import same
from .links import Link
from .rows import Key, Projection
from .statements import TEXT, Expression, Row, Statement, arrays, constant, for_each, param, wanted
from .tables import NAMES, now, tasks, workflows

COMMANDS = "queued_at"
TIMERS = "wake_at"

_BY_ID = ("tenant", "id")


@cache
def _loading(workflow: Projection, task: Projection | None) -> Statement:
    keys = wanted(tenant=TEXT, id=TEXT)
    if task is None:
        joined, found_task, belongs = keys, None, same(workflows, keys, id="id")
    else:
        joined, found_task = for_each(
            keys, task.query().where(same(tasks, keys, id="id")).correlate(keys), "t"
        )
        belongs = same(workflows, found_task, id="workflow_id")
    joined, found = for_each(joined, workflow.query().where(belongs).correlate_except(workflows), "w")
    task_columns = () if found_task is None else found_task.c
    return Statement(select(keys.c.place, now, *found.c, *task_columns).select_from(joined))


async def load(
    link: Link, workflow: Projection, task: Projection | None, keys: Sequence[Key]
) -> list[Row | None]:
    """For each id, the time and the workflow. With `task` they are task ids, and the task follows."""
    found: list[Row | None] = [None] * len(keys)
    for row in await link.fetch(_loading(workflow, task), **arrays(_BY_ID, keys)):
        found[row[0] - 1] = row[1:]
    return found


_this = (workflows.c.tenant == param("of_tenant"), workflows.c.id == param("of_id"))
_lock = {
    wait: Statement(
        select(workflows.c.id).where(*_this).with_for_update(key_share=True, skip_locked=not wait)
    )
    for wait in (True, False)
}


async def lock(link: Link, tenant: str, workflow_id: str, *, wait: bool) -> bool:
    """A workflow's row is the only lock that writers wait for, so they cannot deadlock with each other."""
    return bool(await link.fetch(_lock[wait], of_tenant=tenant, of_id=workflow_id))


_lock_unchanged = Statement(
    select(workflows.c.id)
    .where(*_this, workflows.c.revision == param("revision", BigInteger()))
    .with_for_update(key_share=True, skip_locked=True)
)


async def lock_if_unchanged(link: Link, tenant: str, workflow_id: str, revision: int) -> bool:
    """Without waiting, since a caller's transaction may hold the row for as long as it likes."""
    return bool(await link.fetch(_lock_unchanged, of_tenant=tenant, of_id=workflow_id, revision=revision))


def _later(agenda: str) -> Expression:
    due = workflows.c[agenda]
    return case((due <= now, now + param("delay", Interval())), else_=due)


_postpone = Statement(
    update(workflows).where(*_this).values({each: _later(each) for each in (COMMANDS, TIMERS)})
)


async def postpone(link: Link, tenant: str, workflow_id: str, delay: timedelta) -> None:
    await link.fetch(_postpone, of_tenant=tenant, of_id=workflow_id, delay=delay)


def _locking_first() -> Statement:
    keys = wanted(tenant=TEXT, id=TEXT)
    unclaimed = select(workflows.c.id).where(
        same(tasks, keys, id="id"),
        same(workflows, tasks, id="workflow_id"),
        tasks.c.claimed_by.is_(None),
        tasks.c.status == constant("OPEN"),
    )
    locked = unclaimed.correlate(keys).with_for_update(of=workflows, key_share=True, skip_locked=True)
    return Statement(select(keys.c.place).where(locked.scalar_subquery().is_not(None)).limit(constant(1)))


_lock_first = _locking_first()


async def lock_first_unclaimed(link: Link, task_keys: Sequence[Key]) -> int | None:
    """Lock the workflow of the first of these tasks that nobody else is changing, and give its index."""
    rows = await link.fetch(_lock_first, **arrays(_BY_ID, task_keys))
    return rows[0][0] - 1 if rows else None


def _runnable() -> Expression:
    return not_(workflows.c.needs_code) | (workflows.c.definition_id == any_(param("code", NAMES)))


@cache
def _taking(workflow: Projection, agenda: str) -> Statement:
    due = workflows.c[agenda]
    query = select(now, *workflow.query().selected_columns).where(due <= now, _runnable())
    # A limit that the planner cannot see keeps it on the index however few rows it expects.
    query = query.order_by(due).limit(select(param("limit", BigInteger())).scalar_subquery())
    return Statement(query.with_for_update(key_share=True, skip_locked=True))


async def take(
    link: Link, workflow: Projection, agenda: str, code: Sequence[str], limit: int
) -> Sequence[Row]:
    """Lock workflows with COMMANDS or TIMERS due that no other executor holds. Rows are as from `load`."""
    return await link.fetch(_taking(workflow, agenda), code=code, limit=limit)


def _earliest(agenda: str, *conditions: Expression) -> Expression:
    due = workflows.c[agenda]
    first = select(due).where(due.is_not(None), and_(true(), *conditions)).order_by(due).limit(constant(1))
    return func.date_part(constant("epoch"), first.scalar_subquery() - now)


_next_work = Statement(select(_earliest(COMMANDS, _runnable()), _earliest(TIMERS, _runnable())))
_any_work = select(_earliest(COMMANDS), _earliest(TIMERS))
_overdue = select(func.count()).where(workflows.c.wake_at <= now).scalar_subquery()
_next_of_any, _backlog = Statement(_any_work), Statement(_any_work.add_columns(_overdue))


async def seconds_until_work(link: Link, code: Sequence[str]) -> Row:
    """Until the next command and the next timer that this code can run; None where there is none."""
    return (await link.fetch(_next_work, code=code))[0]


async def is_idle(link: Link) -> bool:
    [(command, timer)] = await link.fetch(_next_of_any)
    return command is None and (timer is None or timer > 0)


async def backlog(link: Link) -> Row:
    """Seconds until the next command and the next timer of any workflow, and how many have timers overdue."""
    return (await link.fetch(_backlog))[0]
