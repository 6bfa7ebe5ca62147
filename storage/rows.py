"""Reading any table by keys, by conditions, or a page for each of several parents."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Table, func, select

from .conditions import Conditions, Shape, clauses, meeting, prepare
from .links import Link
from .statements import Query, Row, Statement, arrays, columns, for_each, param, wanted
from .tables import workflows

Key = Sequence[Any]


class Projection(NamedTuple):
    """The columns to read, in order. Those in `blank` come as None."""

    table: Table
    names: tuple[str, ...]
    blank: frozenset[str] = frozenset()

    @property
    def read(self) -> list[str]:
        return [name for name in self.names if name not in self.blank]

    def without(self, *names: str) -> Projection:
        return self._replace(blank=self.blank.union(names))

    def query(self) -> Query:
        return select(*columns(self.table, self.names, self.blank))


class Slice(NamedTuple):
    """The first rows in the order of one column."""

    column: str
    descending: bool
    limit: int


def _sliced(query: Query, table: Table, order: tuple[str, bool] | None) -> Query:
    if order is None:
        return query
    column = table.c[order[0]]
    return query.order_by(column.desc() if order[1] else column).limit(param("limit", BigInteger()))


@lru_cache(maxsize=512)
def _by_keys(
    projection: Projection | Table, key: tuple[str, ...], shape: Shape, order: tuple[str, bool] | None
) -> Statement:
    table, query = (
        (projection, select(func.count().label("count")))
        if isinstance(projection, Table)
        else (projection.table, projection.query())
    )
    keys = wanted(**{name: table.c[name].type for name in key})
    query = query.where(*(table.c[name] == keys.c[name] for name in key), *meeting(shape, table))
    joined, found = for_each(keys, _sliced(query.correlate(keys), table, order), "found")
    return Statement(select(*found.c, keys.c.place).select_from(joined))


async def for_keys(
    link: Link,
    projection: Projection | Table,
    key: tuple[str, ...],
    keys: Sequence[Key],
    conditions: Conditions = (),
    first: Slice | None = None,
) -> list[list[Row]]:
    """The rows for each key, in one statement. A bare table gives one row with their count."""
    found: list[list[Row]] = [[] for _ in keys]
    if keys:
        shape, values = prepare(conditions)
        statement = _by_keys(projection, key, shape, first and first[:2])
        for row in await link.fetch(statement, **values, **arrays(key, keys), limit=first and first.limit):
            place: int = row[-1]
            found[place - 1].append(row[:-1])
    return found


async def one_each(
    link: Link, projection: Projection, keys: Sequence[Key], conditions: Conditions = ()
) -> list[Row | None]:
    """The row for each primary key."""
    key = tuple(column.name for column in projection.table.primary_key)
    return [rows[0] if rows else None for rows in await for_keys(link, projection, key, keys, conditions)]


@lru_cache(maxsize=512)
def _matching(projection: Projection, shape: Shape, order: tuple[str, bool] | None) -> Statement:
    query = projection.query().where(*clauses(shape, projection.table))
    return Statement(_sliced(query, projection.table, order))


async def matching(
    link: Link, projection: Projection, conditions: Conditions, first: Slice | None = None
) -> Sequence[Row]:
    shape, values = prepare(conditions)
    statement = _matching(projection, shape, first and first[:2])
    return await link.fetch_planned(statement, **values, limit=first and first.limit)


def _listing_tenants() -> Statement:
    """One index probe a tenant, however many rows each has."""
    tenant = workflows.c.tenant
    found = select(func.min(tenant).label("tenant")).cte("found", recursive=True)
    following = select(func.min(tenant)).where(tenant > found.c.tenant).correlate(found).scalar_subquery()
    found = found.union_all(select(following).select_from(found).where(found.c.tenant.is_not(None)))
    return Statement(select(found).where(found.c.tenant.is_not(None)))


_tenants = _listing_tenants()


async def tenants(link: Link) -> list[str]:
    return [row[0] for row in await link.fetch(_tenants)]


@lru_cache(maxsize=128)
def _counting(table: Table, shape: Shape) -> Statement:
    return Statement(select(func.count()).select_from(table).where(*clauses(shape, table)))


async def count(link: Link, table: Table, conditions: Conditions) -> int:
    shape, values = prepare(conditions)
    return (await link.fetch_planned(_counting(table, shape), **values))[0][0]
