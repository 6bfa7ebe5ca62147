"""A page of tasks, in any order and under any conditions.

A list is made of lanes: a principal's inbox entries, or the tasks of one status. Each lane has an index in
every order, and a UNION ALL of them runs as a merge that reads only as far as the page needs. Conditions that
few tasks meet would make that walk long, so it is bounded, and when it finds too little the planner gathers
the matches by whichever index suits.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Table, any_, case, func, null, select, true, tuple_, union_all
from sqlalchemy.sql.elements import Grouping
from sqlalchemy.sql.selectable import FromClause

from .conditions import (
    Condition,
    Conditions,
    Shape,
    clauses,
    columns_read,
    finds_by_term,
    meeting,
    prepare,
    same,
    term_clauses,
)
from .links import Link
from .rows import Projection
from .statements import Expression, Query, Row, Statement, columns, constant, param, plain
from .tables import NAMES, inbox_entries, task_terms, tasks

LONGEST_WALK = 20_000
# The first walk's length, and one match in how many rows makes walking on cost as much as gathering.
WALK = (300, 300)
# Gathering is cheaper where the index of terms gives only one inbox's matches.
WALK_FOR_TERM = (120, 40)
_ENTRY_FILTERS = ("priority", "due_at", "created_at", "definition_key", "step")
_FEW_TASKS_EACH = {"workflow_id", "subject_key"}


class Lanes(NamedTuple):
    tenant: str
    table: Table
    """inbox_entries, whose lanes are principals, or tasks, whose lanes are statuses."""
    names: Sequence[str]
    with_claims: int = 0
    """How many of them, from the first, can hold an entry that is claimed."""


class Range(NamedTuple):
    """Rows in the order of `columns`, strictly between two positions."""

    columns: tuple[str, ...]
    descending: bool
    start: Sequence[Any] | None
    stop: Sequence[Any] | None


class _RangeShape(NamedTuple):
    columns: tuple[str, ...]
    descending: bool
    starts: bool
    stops: bool

    def order(self, table: FromClause) -> list[Expression]:
        return [table.c[name].desc() if self.descending else table.c[name] for name in self.columns]

    def bounds(self, table: FromClause) -> list[Expression]:
        key = tuple_(*(table.c[name] for name in self.columns))

        def bound(end: str, above: bool) -> Expression:
            edge = tuple_(*(param(f"{end}_{name}", plain(table.c[name].type)) for name in self.columns))
            return key > edge if above else key < edge

        ends = [("start", self.starts, not self.descending), ("stop", self.stops, self.descending)]
        return [bound(end, above) for end, given, above in ends if given]


def _prepare_range(span: Range) -> tuple[_RangeShape, dict[str, Any]]:
    values = {
        f"{end}_{name}": value
        for end, position in (("start", span.start), ("stop", span.stop))
        if position is not None
        for name, value in zip(span.columns, position, strict=True)
    }
    return _RangeShape(span.columns, span.descending, span.start is not None, span.stop is not None), values


@lru_cache(maxsize=256)
def _walk(
    projection: Projection, table: Table, lanes: int, with_claims: int, span: _RangeShape, shape: Shape
) -> Statement:
    # Hidden in a subquery, the bound does not tempt the planner to read and sort whole lanes.
    bound = select(param("bound", BigInteger())).scalar_subquery()
    tenant, names = param("tenant"), param("lanes", NAMES)
    lane_column = table.c.lane if table is inbox_entries else table.c.status
    # A condition on another order's key would tempt the planner to that order's index, and a sort.
    checked = {span.columns[0], *(_ENTRY_FILTERS if table is inbox_entries else ())}

    def lane(place: int) -> Query:
        name: Expression = Grouping(names)[constant(place)]
        # Setting a check up in every lane costs a tenth of a page, so it stands only where it can fail.
        own_checks = checked | {"claimed_by"} if place <= with_claims else checked
        narrowing = [*span.bounds(table), *clauses(shape, table, own_checks)]
        return (
            select(*(table.c[column] for column in span.columns))
            .where(table.c.tenant == tenant, lane_column == name, *narrowing)
            .order_by(*span.order(table))
            .limit(bound)
        )

    merged = union_all(*(lane(place + 1) for place in range(lanes))).subquery("merged")
    distinct = select(merged).distinct().order_by(*span.order(merged)).limit(bound).subquery("once")
    step = func.row_number().over(order_by=span.order(distinct), rows=(None, 0)).label("step")
    walked = select(distinct, step).subquery("walked")

    task = select(*columns(tasks, projection.read)).where(
        tasks.c.tenant == tenant, tasks.c.id == walked.c.id, *clauses(shape, tasks)
    )
    if on_terms := term_clauses(shape):
        # As a scalar subquery it is checked first, and spares reading the tasks that fail it.
        terms = select(true()).where(task_terms.c.tenant == tenant, task_terms.c.task_id == walked.c.id)
        task = task.where(terms.where(*on_terms).correlate(walked).scalar_subquery())
    found = task.correlate(walked).offset(constant(0)).lateral("found")
    last = walked.c.step == bound
    # The walk's last step always gives a row, which says where a walk that was cut short goes on.
    cut_at = [case((last, walked.c[name])).label(f"cut_{name}") for name in span.columns]
    return Statement(
        select(*found.c, null(), *cut_at)
        .select_from(walked.outerjoin(found, true()))
        .where(found.c.id.is_not(None) | last)
        .order_by(*span.order(walked))
        .limit(select(param("limit", BigInteger())).scalar_subquery())
    )


@lru_cache(maxsize=256)
def _gather(projection: Projection, table: Table | None, span: _RangeShape, shape: Shape) -> Statement:
    keys = select(tasks.c.tenant, *(tasks.c[name] for name in span.columns))
    if table is tasks:
        # Naming every status opens the indexes that begin with one.
        keys = keys.where(tasks.c.status == any_(param("lanes", NAMES)))
    # The fence keeps the planner off the ordered indexes, where the walk has already found too little.
    matches = (
        keys.where(*meeting(shape, tasks, in_inbox=table is inbox_entries), *span.bounds(tasks))
        .offset(constant(0))
        .subquery()
    )
    first = select(matches).order_by(*span.order(matches)).limit(param("limit", BigInteger())).subquery()
    return Statement(
        projection.query().join_from(first, tasks, same(tasks, first, id="id")).order_by(*span.order(first))
    )


@lru_cache(maxsize=256)
def _places(projection: Projection) -> tuple[int, int, int, Callable[[Row], Row]]:
    """A walk sends one null for all blanks, and then where it was cut short.

    Gives the id's place with and without the blanks, the cut's place, and what adds the blanks.
    """
    read = projection.read
    places = [len(read) if name in projection.blank else read.index(name) for name in projection.names]
    return projection.names.index("id"), read.index("id"), len(read) + 1, itemgetter(*places)


def _padded(lanes: int) -> int:
    """Round up, so that a few statements serve every number of lanes."""
    unit = 1 if lanes <= 8 else 2 if lanes <= 32 else 16 if lanes <= 128 else 128
    return -(-lanes // unit) * unit


async def page(
    link: Link, projection: Projection, lanes: Lanes | None, span: Range, conditions: Conditions, limit: int
) -> list[Row]:
    """The first tasks of the range that meet the conditions. Without lanes, the list spans tenants."""
    id_place, read_id_place, cut_place, widen = _places(projection)
    rows: list[Row] = []

    def remainder() -> tuple[_RangeShape, Shape, dict[str, Any]]:
        # A task that moves down the order between two statements must not come twice.
        unseen = [Condition("id", "not in", {row[id_place] for row in rows})] if rows else []
        (span_shape, span_values), (shape, values) = _prepare_range(span), prepare([*conditions, *unseen])
        place = {"tenant": lanes.tenant, "lanes": lanes.names} if lanes else {}
        return span_shape, shape, {**values, **span_values, **place, "limit": limit - len(rows)}

    if lanes is not None and not lanes.names:
        return rows
    span_shape, shape, values = remainder()
    first, rare = WALK_FOR_TERM if lanes and lanes.table is inbox_entries and finds_by_term(shape) else WALK
    bound, walked = max(first, 2 * limit), 0
    while lanes is not None and _FEW_TASKS_EACH.isdisjoint(columns_read(conditions)):
        statement = _walk(
            projection, lanes.table, _padded(len(lanes.names)), lanes.with_claims, span_shape, shape
        )
        # Those who share a statement wait for each other, so long walks and large rows go alone.
        fetch = link.fetch if walked or "data_json" not in projection.blank else link.fetch_shared
        found = await fetch(statement, **values, bound=bound)
        rows += map(widen, found[:-1] if found and found[-1][read_id_place] is None else found)
        if len(rows) == limit or not found or found[-1][cut_place] is None:
            return rows
        span = span._replace(start=found[-1][cut_place : cut_place + len(span.columns)])
        span_shape, shape, values = remainder()
        walked += bound
        if len(rows) * rare < walked or walked > LONGEST_WALK:
            break
        bound = min(2 * walked * limit // len(rows), LONGEST_WALK)
    statement = _gather(projection, lanes and lanes.table, span_shape, shape)
    return [*rows, *await link.fetch_planned(statement, **values)]
