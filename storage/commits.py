"""The one statement that writes workflows and everything of theirs.

A command reads without a lock, decides, and writes here. Its rows go in only if the workflow's revision is
still the one it read and its idempotency key is still free, so it needs no transaction of its own, and many
commands can share the statement and its flush to disk. Every write is an insert or an upsert, whose plan
does not depend on how large a table was when it was prepared.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import asyncpg
import msgspec
from sqlalchemy import CTE, Table, any_, cast, column, delete, func, literal_column, select, union_all
from sqlalchemy.dialects.postgresql import JSON, insert
from sqlalchemy.sql.selectable import TableValuedAlias

from . import tables
from .conditions import same
from .connections import Unavailable
from .links import Database, Link
from .statements import TEXT, Expression, Statement, constant, for_each, param, plain, row_place
from .tables import workflows

_encode = msgspec.json.Encoder(decimal_format="number").encode

# What to write: rows for a table, or the keys of rows to delete from it.
_WRITTEN: Mapping[str, Table] = {
    name: table for table in tables.metadata.sorted_tables for name in [table.name]
}
_DELETED: Mapping[str, tuple[Table, tuple[str, ...]]] = {
    "left_inbox": (tables.inbox_entries, ("lane", "id")),
    "closed_tasks": (tables.drafts, ("task_id",)),
    "discarded_drafts": (tables.drafts, ("task_id", "author")),
}
_UPSERTED = {"workflows", "tasks", "task_terms", "inbox_entries", "completions", "drafts"}
_KEPT_WHEN_NULL = {
    "start_payload_json",
    "state_json",
    "result_json",
    "plan_json",
    "data_json",
    "payload_json",
    "terms",
    "scalars",
}


@dataclass(slots=True)
class Commit:
    """One workflow's changes. Every row has a `workflow_id`, whether or not its table does."""

    tenant: str
    workflow_id: str
    revision_read: int
    """Zero for a new workflow."""
    rows: dict[str, list[Any]] = field(default_factory=dict[str, list[Any]])

    def add(self, part: str, row: object) -> None:
        self.rows.setdefault(part, []).append(row)


def _given(part: str, table: Table, names: Sequence[str]) -> TableValuedAlias:
    typed = [column(name, plain(table.c[name].type)) for name in names]
    if "workflow_id" not in names:
        typed.append(column("workflow_id", TEXT))
    records = func.json_to_recordset(cast(param(f"rows_{part}"), JSON))
    return records.table_valued(*typed).render_derived(f"given_{part}", with_types=True)


def _among(workflow_id: Expression, winners: CTE) -> Expression:
    # IS TRUE makes it a hashed lookup, whatever the planner guesses of the sizes.
    return workflow_id.in_(select(winners.c.workflow_id)).is_(True)


def _writing(part: str, winners: CTE) -> Any:
    table = _WRITTEN[part]
    names = [each.name for each in table.c if each.identity is None]
    given = _given(part, table, names)
    statement = insert(table).from_select(
        names, select(*(given.c[name] for name in names)).where(_among(given.c.workflow_id, winners))
    )
    if part not in _UPSERTED:
        return statement
    new = statement.excluded
    changed = {
        name: func.coalesce(new[name], table.c[name]) if name in _KEPT_WHEN_NULL else new[name]
        for name in names
        if not table.c[name].primary_key
    }
    return statement.on_conflict_do_update(index_elements=table.primary_key, set_=changed)


def _deleting(part: str, winners: CTE) -> Any:
    table, key = _DELETED[part]
    given, old = _given(part, table, ["tenant", *key]), table.alias("old")
    lookup = select(row_place("old.")).correlate(given)
    joined, found = for_each(given, lookup.where(same(old, given, **{name: name for name in key})), "found")
    places = select(found.c.place).select_from(joined).where(_among(given.c.workflow_id, winners))
    return delete(table).where(literal_column("ctid") == any_(func.array(places.scalar_subquery())))


def _unchanged(waits: bool) -> CTE:
    guards = _given("guards", workflows, ["tenant", "revision"])
    row = select(workflows.c.id).where(same(workflows, guards, id="workflow_id", revision="revision"))
    locked = row.correlate(guards).with_for_update(key_share=True, skip_locked=not waits)
    is_new = guards.c.revision == constant(0)
    return select(guards.c.workflow_id).where(is_new | locked.scalar_subquery().is_not(None)).cte("unchanged")


def _with_free_keys(unchanged: CTE, waits: bool) -> CTE:
    names = [each.name for each in tables.receipts.c]
    given = _given("receipts", tables.receipts, names)
    # One order for all nodes, so that two batches with the same keys cannot deadlock.
    rows = select(given).where(_among(given.c.workflow_id, unchanged)).order_by(given.c.tenant, given.c.key)
    if not waits:
        # A key taken by someone's open transaction must not hold up the rest of the batch.
        impatient = func.set_config(constant("lock_timeout"), constant("250ms"), constant("true"))
        rows = rows.where(select(impatient).scalar_subquery().is_not(None))
    taken = insert(tables.receipts).from_select(names, rows).on_conflict_do_nothing()
    keyed = taken.returning(tables.receipts.c.workflow_id).cte("keyed")
    unkeyed = select(unchanged).where(unchanged.c.workflow_id.not_in(select(given.c.workflow_id)))
    return union_all(select(keyed), unkeyed).cte("winners")


@lru_cache(maxsize=256)
def _committing(parts: frozenset[str], waits: bool) -> Statement:
    winners = _unchanged(waits)
    if "receipts" in parts:
        winners = _with_free_keys(winners, waits)
    writes = [
        (_deleting if part in _DELETED else _writing)(part, winners).cte(f"write_{part}")
        for part in sorted(parts - {"receipts"})
    ]
    return Statement(select(winners.c.workflow_id).add_cte(*writes))


async def commit(link: Link, commits: Sequence[Commit]) -> list[bool]:
    """Whether each was written. On the pool, one that would have to wait for another writer is not."""
    waits = not isinstance(link, Database)
    firsts: dict[str, Commit] = {}
    rows: dict[str, list[Any]] = {}
    for each in commits:
        if firsts.setdefault(each.workflow_id, each) is each:
            for part, part_rows in each.rows.items():
                rows.setdefault(part, []).extend(part_rows)
    statement = _committing(frozenset(rows), waits)
    rows["guards"] = [
        {"tenant": each.tenant, "workflow_id": each.workflow_id, "revision": each.revision_read}
        for each in firsts.values()
    ]
    try:
        written = await link.fetch(
            statement, **{f"rows_{part}": _encode(rows[part]).decode() for part in rows}
        )
    except (Unavailable, asyncpg.PostgresError) as fault:
        refused = isinstance(fault.__cause__ or fault, asyncpg.LockNotAvailableError | asyncpg.DataError)
        if waits or not (refused or isinstance(fault, asyncpg.PostgresError)):
            raise
        # Each command now runs alone, so only the one at fault waits or fails.
        written = ()
    winners = {row[0] for row in written}
    return [each.workflow_id in winners and firsts[each.workflow_id] is each for each in commits]
