"""Repeating a history in SQL, each copy one period later than the last.

An id begins with its time in hexadecimal microseconds. With a period of 16^9 of them, the ids of one copy
share their first four digits, and moving a row to another copy is a plain replacement in its text.
"""

import asyncio
from datetime import timedelta

import asyncpg
from sqlalchemy import DateTime
from taskinbox.storage import tables

PERIOD = timedelta(microseconds=16**9)
MOST_COPIES = 100

_HOLD_IDS = {"id", "workflow_id", "task_id", "progress_json"}
_INDEXES = """
    SELECT coalesce('ALTER TABLE ' || indrelid::regclass || ' DROP CONSTRAINT ' || conname,
                    'DROP INDEX ' || indexrelid::regclass),
           coalesce('ALTER TABLE ' || indrelid::regclass || ' ADD CONSTRAINT ' || conname || ' '
                    || pg_get_constraintdef(c.oid), pg_get_indexdef(indexrelid))
    FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid WHERE indrelid = $1::text::regclass
"""


async def multiply(url, copies):
    async with asyncpg.create_pool(url, min_size=2, max_size=2) as pool:
        prefix = await pool.fetchval("SELECT DISTINCT substr(id, 6, 4) FROM taskinbox.tasks")
        head = await pool.fetchval("SELECT head FROM taskinbox.feed")
        of_workflows = [
            table
            for table in tables.metadata.sorted_tables
            if table is tables.workflows or {"workflow_id", "task_id"} & {*table.c.keys()}
        ]
        repeated = [*of_workflows, tables.inbox_entries]
        await asyncio.gather(*(_repeat(pool, table, copies, prefix, head) for table in repeated))
        await pool.execute("UPDATE taskinbox.inbox_tallies SET change = change * $1", copies)
        await pool.execute("UPDATE taskinbox.feed SET head = head * $1", copies)


async def _repeat(pool, table, copies, prefix, head):
    columns = [column for column in table.c if column.identity is None]
    names = ", ".join(f'"{column.name}"' for column in columns)
    async with pool.acquire() as connection:
        indexes = await connection.fetch(_INDEXES, table.fullname)
        for drop, _ in indexes:
            await connection.execute(drop)
        await connection.execute(f"CREATE TEMPORARY TABLE original AS TABLE {table.fullname}")
        for copy in range(1, copies):
            moved = ", ".join(_moved(column, copy, prefix, head) for column in columns)
            await connection.execute(f"INSERT INTO {table.fullname} ({names}) SELECT {moved} FROM original")
        await connection.execute("DROP TABLE original")
        for _, create in indexes:
            await connection.execute(create)


def _moved(column, copy, prefix, head):
    name = f'"{column.name}"'
    if isinstance(column.type, DateTime):
        return f"{name} + interval '{(PERIOD * copy).total_seconds()} seconds'"
    if column.name in _HOLD_IDS:
        return f"replace({name}, '_{prefix}', '_{int(prefix, 16) + copy:04x}')"
    if column is tables.receipts.c.key:
        return f"md5({name} || '{copy}')"
    if column is tables.events.c.position:
        return f"{name} + {head * copy}"
    return f"{name} || '-{copy}'" if column.name == "subject_key" else name
