"""Who stands in for whom. A change is announced to the substitute's live lists by a private event."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import CTE, Text, case, cast, delete, false, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from .conditions import same
from .links import Link
from .rows import Key
from .statements import TEXT, Row, Statement, arrays, constant, param, wanted
from .tables import TIME, absences, events, now

ANNOUNCEMENT = "STANDING_CHANGED"
ANNOUNCEMENT_PREFIX = "absence_"

_keys = wanted(tenant=TEXT, substitute=TEXT)
_covered = select(absences.c.absentee).where(
    same(absences, _keys, substitute="substitute"), absences.c.starts_at <= now, absences.c.ends_at > now
)
_covering = Statement(
    select(func.array(_covered.scalar_subquery())).select_from(_keys).order_by(_keys.c.place)
)


async def covered_by(link: Link, substitutes: Sequence[Key]) -> list[list[str]]:
    """For each (tenant, user), those whom the user stands in for now."""
    return [row[0] for row in await link.fetch(_covering, **arrays(("tenant", "substitute"), substitutes))]


def _announcing(changed: CTE) -> Statement:
    values: dict[str, Any] = {
        "tenant": changed.c.tenant,
        "workflow_id": func.concat(constant(ANNOUNCEMENT_PREFIX), cast(func.gen_random_uuid(), Text())),
        "number": constant(1),
        "type": constant(ANNOUNCEMENT),
        "at": now,
        "definition_key": constant(""),
        "details_json": constant("{}"),
        "private_to": changed.c.substitute,
        "was_open": false(),
    }
    return Statement(
        insert(events).from_select(list(values), select(*values.values())).returning(events.c.at)
    )


_told = (absences.c.tenant, absences.c.substitute)
_theirs = (absences.c.tenant == param("owner"), absences.c.absentee == param("user"))
_remove = _announcing(delete(absences).where(*_theirs).returning(*_told).cte("changed"))

_next_turn = case(
    (absences.c.starts_at > now, absences.c.starts_at), (absences.c.ends_at > now, absences.c.ends_at)
)
_key = (absences.c.tenant, absences.c.absentee)
_due = select(*_key).where(absences.c.announce_at <= now).with_for_update(skip_locked=True)
_announce = _announcing(
    update(absences)
    .values(announce_at=_next_turn)
    .where(tuple_(*_key).in_(_due))
    .returning(*_told)
    .cte("changed")
)

_add = Statement(
    insert(absences)
    .values(
        tenant=param("owner"),
        absentee=param("user"),
        substitute=param("stand_in"),
        starts_at=param("start", TIME),
        ends_at=param("end", TIME),
        announce_at=param("start", TIME),
    )
    .on_conflict_do_nothing()
    .returning(absences.c.tenant)
)


async def remove(link: Link, tenant: str, user: str) -> None:
    await link.fetch(_remove, owner=tenant, user=user)


async def replace(
    link: Link, tenant: str, user: str, substitute: str, start: datetime, end: datetime
) -> None:
    async with link.transaction() as inside:
        added: Sequence[Row] = ()
        # A second turn only where another call added one between the two statements.
        while not added:
            await remove(inside, tenant, user)
            added = await inside.fetch(
                _add, owner=tenant, user=user, stand_in=substitute, start=start, end=end
            )
        await announce_due(inside)


async def announce_due(link: Link) -> bool:
    """Announce the absences that have begun or ended. Says whether there were any."""
    return bool(await link.fetch(_announce))
