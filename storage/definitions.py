"""Published definitions. A tenant that has its own versions of a key sees only those."""

from collections.abc import Sequence

from sqlalchemy import BigInteger, Boolean, Integer, case, exists, select, true
from sqlalchemy.dialects.postgresql import distinct_on, insert

from .links import Link
from .rows import Key
from .statements import TEXT, Row, Statement, arrays, constant, param, wanted
from .tables import SHARED, definitions, now

_all, _own = definitions, definitions.alias("own")
_WANTED = {"tenant": TEXT, "key": TEXT, "version": Integer(), "shared": Boolean()}


def _resolving() -> Statement:
    keys = wanted(**_WANTED)
    has_own = exists().where(_own.c.tenant == keys.c.tenant, _own.c.key == keys.c.key).correlate(keys)
    owner = case((keys.c.shared, constant(SHARED)), (has_own, keys.c.tenant), else_=constant(SHARED))
    found = (
        select(_all.c.title, _all.c.id)
        .where(_all.c.tenant == owner, _all.c.key == keys.c.key)
        .where(keys.c.version.is_(None) | (_all.c.version == keys.c.version))
        .order_by(_all.c.version.desc())
        .limit(constant(1))
        .correlate(keys)
        .lateral("found")
    )
    return Statement(select(now, found).select_from(keys.outerjoin(found, true())).order_by(keys.c.place))


_resolve = _resolving()


async def resolve(link: Link, wanted_versions: Sequence[Key]) -> Sequence[Row]:
    """For each (tenant, key, version or None for the newest, shared only): the time, the title and the id."""
    return await link.fetch(_resolve, **arrays(_WANTED, wanted_versions))


_newest = Statement(
    select(_all.c.key, _all.c.id)
    .where(_all.c.tenant.in_([param("tenant"), constant(SHARED)]), _all.c.key > param("after"))
    .ext(distinct_on(_all.c.key))
    .order_by(_all.c.key, _all.c.tenant.desc(), _all.c.version.desc())
    .limit(param("limit", BigInteger()))
)


async def newest(link: Link, tenant: str, after: str, limit: int) -> Sequence[Row]:
    """The key and id of the newest version of each key."""
    return await link.fetch(_newest, tenant=tenant, after=after, limit=limit)


_insert = Statement(
    insert(definitions)
    .values(
        {
            each.name: param(f"new_{each.name}", Integer() if each.name == "version" else TEXT)
            for each in _all.c
        }
    )
    .on_conflict_do_nothing()
)
_stored_id = Statement(
    select(_all.c.id).where(
        _all.c.tenant == param("tenant"),
        _all.c.key == param("key"),
        _all.c.version == param("version", Integer()),
    )
)


async def publish(link: Link, owner: str, key: str, version: int, id: str, title: str, plan: str) -> str:
    """Store a version unless it is there. Gives the id of the one that is stored."""
    await link.fetch(
        _insert,
        new_tenant=owner,
        new_key=key,
        new_version=version,
        new_id=id,
        new_title=title,
        new_plan_json=plan,
    )
    return (await link.fetch(_stored_id, tenant=owner, key=key, version=version))[0][0]
