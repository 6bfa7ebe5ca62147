"""Bringing a database's schema up to this release, and checking that it is."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, NullPool, func, inspect, select
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine
from sqlalchemy.schema import CreateSchema

from ..storage.connections import connect
from ..storage.links import Borrowed
from ..storage.revision import SchemaMismatch, refuse_newer, require_revision, stored_revision
from ..storage.tables import SCHEMA

OLDEST_POSTGRESQL = 15
_LOCK = int.from_bytes(b"taskinbx")


async def migrate(url: str) -> None:
    """Apply the missing migrations in one transaction. Nodes that do so at the same moment take turns."""
    async with transaction(url) as connection:
        await connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))
        refuse_newer(await _revision(connection))
        await connection.run_sync(_upgrade)


async def require_current(url: str) -> None:
    async with transaction(url) as connection:
        require_revision(await _revision(connection))


@asynccontextmanager
async def transaction(url: str) -> AsyncGenerator[AsyncConnection]:
    def unprepared() -> object:
        """Keeps no prepared statement, so that it works through a transaction pooler too."""
        driver: Any = engine.dialect.dbapi
        opener = partial(connect, url, statement_cache_size=0)
        return driver.connect(async_creator_fn=opener, prepared_statement_cache_size=0)

    # Under a stricter default, whoever waited for its turn would not see what was migrated meanwhile.
    engine = create_async_engine(
        "postgresql+asyncpg://", creator=unprepared, poolclass=NullPool, isolation_level="READ COMMITTED"
    )
    try:
        async with engine.begin() as connection:
            yield connection
    finally:
        await engine.dispose()


async def _revision(connection: AsyncConnection) -> str | None:
    if int((connection.dialect.server_version_info or (0,))[0]) < OLDEST_POSTGRESQL:
        raise SchemaMismatch(f"taskinbox needs PostgreSQL {OLDEST_POSTGRESQL} or newer.")
    return await stored_revision(Borrowed(connection))


def _upgrade(connection: Connection) -> None:
    # Checked first, because IF NOT EXISTS would still ask for the right to create schemas.
    if not inspect(connection).has_schema(SCHEMA):
        connection.execute(CreateSchema(SCHEMA))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
