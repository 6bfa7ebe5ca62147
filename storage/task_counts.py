"""Counting tasks: an inbox from its tallies, anything else from the tasks themselves."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import lru_cache

from sqlalchemy import (
    BigInteger,
    and_,
    any_,
    case,
    cast,
    delete,
    func,
    insert,
    literal_column,
    not_,
    select,
    true,
    tuple_,
)
from sqlalchemy.dialects.postgresql import ARRAY, INTERVAL, array

from .conditions import Conditions, Shape, meeting, prepare, same
from .links import Link
from .statements import Expression, Row, Statement, constant, for_each, param, row_place
from .tables import NAMES, TIME, inbox_tallies, now, tasks

BUCKET = ("lane", "definition_key", "step", "audience", "claimed_by")
FOLD_BATCH = 5000

_tallies = inbox_tallies
_total = cast(func.sum(_tallies.c.change), BigInteger())

_sums = Statement(
    select(*(_tallies.c[name] for name in BUCKET), _total)
    .where(_tallies.c.tenant == param("tenant"), _tallies.c.lane == any_(param("lanes", NAMES)))
    .group_by(*(_tallies.c[name] for name in BUCKET))
    .having(_total != constant(0))
)


async def tallies(link: Link, tenant: str, lanes: Sequence[str]) -> Sequence[Row]:
    """The BUCKET columns and the sum of each bucket in these lanes."""
    return await link.fetch(_sums, tenant=tenant, lanes=lanes)


def _folding() -> Statement:
    fresh = (
        select(_tallies.c.tenant, _tallies.c.lane, _tallies.c.bucket)
        .where(not_(_tallies.c.folded))
        .order_by(_tallies.c.tenant)
        .limit(constant(FOLD_BATCH))
        .subquery()
    )
    buckets = select(fresh).distinct().subquery("buckets")
    old = _tallies.alias("old")
    # Skipping lets nodes fold at once: any part of a bucket can be replaced by its sum.
    in_bucket = (
        select(row_place("old.")).where(same(old, buckets, lane="lane", bucket="bucket")).correlate(buckets)
    )
    joined, found = for_each(buckets, in_bucket.with_for_update(skip_locked=True), "found")
    places = func.array(select(found.c.place).select_from(joined).scalar_subquery())
    gone = delete(_tallies).where(literal_column("ctid") == any_(places)).returning(_tallies).cte("gone")
    names = ["tenant", "bucket", *BUCKET]
    total = func.sum(gone.c.change)
    sums = select(*(gone.c[name] for name in names), total, true())
    sums = sums.group_by(*(gone.c[name] for name in names)).having(total != constant(0))
    kept = insert(_tallies).from_select([*names, "change", "folded"], sums).cte("kept")
    return Statement(select(func.count()).select_from(gone).where(not_(gone.c.folded)).add_cte(kept))


_fold = _folding()


async def fold_tallies(link: Link) -> None:
    """Replace each changed bucket's rows by their sum."""
    while (await link.fetch(_fold))[0][0] >= FOLD_BATCH:
        pass


Grouping = tuple[str, ...]


@lru_cache(maxsize=256)
def _grouped(groupings: tuple[Grouping, ...], in_inbox: bool, shape: Shape) -> tuple[Statement, list[str]]:
    """A row has its grouping's place, its count, and the columns of all groupings, whose names are given."""
    names = sorted({name for by in groupings for name in by})
    groups = [tasks.c[name] for name in names]
    # With grouping sets PostgreSQL counts in one process only.
    place, sets = constant(0), groups
    if len(groupings) > 1:
        left_out = [int("".join("0" if name in by else "1" for name in names), 2) for by in groupings]
        place = func.array_position(array(map(constant, left_out)), func.grouping(*groups)) - constant(1)
        sets = [func.grouping_sets(*(tuple_(*(tasks.c[name] for name in by)) for by in groupings))]
    query = select(place, func.count(), *groups).select_from(tasks)
    return Statement(query.where(*meeting(shape, tasks, in_inbox=in_inbox)).group_by(*sets)), names


async def grouped(
    link: Link, groupings: Collection[Grouping], inbox_lanes: Sequence[str] | None, conditions: Conditions
) -> dict[Grouping, list[Row]]:
    """For each grouping, rows of its columns and a count. The tasks are read once for all of them."""
    distinct, (shape, values) = tuple(sorted(set(groupings))), prepare(conditions)
    statement, names = _grouped(distinct, inbox_lanes is not None, shape)
    found: dict[Grouping, list[Row]] = {by: [] for by in distinct}
    for place, count, *cells in await link.fetch_planned(statement, **values, lanes=inbox_lanes):
        by = distinct[int(place)]
        found[by].append([*(cells[names.index(name)] for name in by), count])
    return found


@lru_cache(maxsize=64)
def _statistics(by: tuple[str, ...], shape: Shape) -> Statement:
    only = tasks.c.assigned[constant(1)]
    named_alone = and_(
        func.cardinality(tasks.c.assigned) == constant(1), func.starts_with(only, constant("u:"))
    )
    assignee = func.coalesce(
        tasks.c.completed_by, tasks.c.claimed_by, case((named_alone, func.substr(only, constant(3))))
    )
    groups: list[Expression] = [assignee if name == "assignee" else tasks.c[name] for name in by]
    is_open = tasks.c.status == constant("OPEN")
    done = and_(tasks.c.status == constant("COMPLETED"), tasks.c.closed_at >= param("since", TIME))
    times = func.percentile_cont(array([literal_column("0.5"), literal_column("0.9")]))
    took = cast(times.within_group(case((done, tasks.c.closed_at - tasks.c.created_at))), ARRAY(INTERVAL()))
    counts = [func.count().filter(each) for each in (is_open, is_open & (tasks.c.due_at < now), done)]
    query = select(*groups, *counts, took).where(is_open | done, *meeting(shape, tasks))
    return Statement(query.group_by(*groups).order_by(*groups))


async def statistics(
    link: Link, by: tuple[str, ...], conditions: Conditions, since: datetime
) -> Sequence[Row]:
    """For each group: open, overdue, completed, and the median and 90th percentile time to complete."""
    shape, values = prepare(conditions)
    return await link.fetch_planned(_statistics(by, shape), **values, since=since)
