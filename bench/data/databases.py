"""Building each database once, and putting it back as it was after cases that write."""

import hashlib
import secrets
from contextlib import asynccontextmanager
from pathlib import Path

import asyncpg
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateIndex, CreateTable
from taskinbox.engine import placement, terms
from taskinbox.migrations import migrate
from taskinbox.storage import tables, task_counts
from taskinbox.storage.links import Database

from ..report import say
from . import copies, seeds, workflows

_SCRATCH = "tenant >= 'scratch-' AND tenant < 'scratch.'"
_OF_TENANTS = [table.fullname for table in tables.metadata.sorted_tables if "tenant" in table.c]


@asynccontextmanager
async def connected(url):
    connection = await asyncpg.connect(url)
    try:
        yield connection
    finally:
        await connection.close()


def scratch_tenant():
    """Whatever a case writes goes in one of these."""
    return f"scratch-{secrets.token_hex(4)}"


def _fingerprint():
    """Changes with the tables, and with the code that decides what their rows hold."""
    dialect, parts = postgresql.dialect(), []
    for table in tables.metadata.sorted_tables:
        statements = [CreateTable(table), *map(CreateIndex, table.indexes)]
        parts += sorted(str(statement.compile(dialect=dialect)) for statement in statements)
    parts += [Path(module.__file__).read_text() for module in (copies, seeds, workflows, placement, terms)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:10]


class Databases:
    def __init__(self, cluster):
        self._cluster = cluster
        self._fingerprint = _fingerprint()
        self._used = set()

    async def url(self, seed, count):
        """The database that holds `count` copies of a seed's history."""
        name = self._name(seed, count)
        async with connected(self._cluster.url()) as server:
            known = [row[0] for row in await server.fetch("SELECT datname FROM pg_database")]
            if name not in known:
                for stale in known:
                    if stale.startswith("data_") and not stale.endswith(self._fingerprint):
                        await server.execute(f"DROP DATABASE {stale} WITH (FORCE)")
                await self._build(server, seed, count)
        url = self._cluster.url(name)
        if url not in self._used:
            self._used.add(url)
            await _remove_scratch(url)
        return url

    async def empty(self, name, template="template1"):
        async with connected(self._cluster.url()) as server:
            await server.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
            await server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self._cluster.url(name)

    async def restore(self):
        for url in self._used:
            await _remove_scratch(url)

    def _name(self, seed, count):
        return f"data_{seed.__name__}_{count}_{self._fingerprint}"

    async def _build(self, server, seed, count):
        if count > 1:
            await self.url(seed, 1)
            say(f"Repeating the {seed.__name__} history {count} times")
            url = await self.empty("unfinished", self._name(seed, 1))
            await copies.multiply(url, count)
        else:
            say(f"Writing the {seed.__name__} history")
            url = await self.empty("unfinished")
            await migrate(url)
            async with connected(url) as connection:
                await seed(url, connection)
            await _fold_tallies(url)
        async with connected(url) as connection:
            await connection.execute("VACUUM (FREEZE, ANALYZE)")
        await server.execute(f"ALTER DATABASE unfinished RENAME TO {self._name(seed, count)}")
        await server.execute("CHECKPOINT")


async def _fold_tallies(url):
    database = Database(url, 1)
    await database.open()
    async with connected(url) as connection:
        while await connection.fetchval("SELECT count(*) FROM taskinbox.inbox_tallies WHERE NOT folded"):
            await task_counts.fold_tallies(database)
    await database.close()


async def _remove_scratch(url):
    async with connected(url) as connection:
        if await connection.fetchval(f"SELECT min(tenant) FROM taskinbox.workflows WHERE {_SCRATCH}"):
            say("Removing what the cases wrote")
            await connection.execute(";".join(f"DELETE FROM {name} WHERE {_SCRATCH}" for name in _OF_TENANTS))
            # Dead entries in the indexes of queued work would slow the next run.
            await connection.execute(f"VACUUM (INDEX_CLEANUP ON) {', '.join(_OF_TENANTS)}")
            await connection.execute("CHECKPOINT")
