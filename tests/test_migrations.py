import asyncio

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from support.outages import connected
from taskinbox.engine import Engine, SchemaMismatch
from taskinbox.migrations import migrate, require_current, transaction
from taskinbox.storage.tables import SCHEMA, metadata

DEFINITIONS = """
    SELECT indexdef FROM pg_indexes WHERE schemaname = 'taskinbox' AND tablename <> 'alembic_version'
    UNION ALL
    SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
    WHERE contype = 'c' AND connamespace = 'taskinbox'::regnamespace
    UNION ALL
    SELECT concat_ws(' ', table_name, column_name, collation_name) FROM information_schema.columns
    WHERE table_schema = 'taskinbox' AND table_name <> 'alembic_version'
"""


async def test_migrations_and_tables_agree(database_url, empty_database_url):
    def differences(connection):
        connection.exec_driver_sql("SET LOCAL search_path = public")
        connection.dialect.default_schema_name = "public"
        options = {"version_table_schema": SCHEMA, "include_schemas": True}
        return compare_metadata(MigrationContext.configure(connection, opts=options), metadata)

    async with transaction(database_url) as migrated, transaction(empty_database_url) as declared:
        assert await migrated.run_sync(differences) == []
        # Alembic compares neither checks, index predicates nor collations.
        await declared.exec_driver_sql("CREATE SCHEMA taskinbox")
        await declared.run_sync(metadata.create_all)
        found = [sorted(await each.exec_driver_sql(DEFINITIONS)) for each in (migrated, declared)]
        assert found[0] == found[1]


async def start_engine(url):
    async with Engine(url):
        pass


async def test_a_schema_that_is_missing_behind_or_too_new_is_refused(empty_database_url):
    async def refused(checks, message):
        for check in checks:
            with pytest.raises(SchemaMismatch, match=message):
                await check(empty_database_url)

    await refused([require_current, start_engine], "no taskinbox schema. Run `taskinbox migrate`")
    await asyncio.gather(*(migrate(empty_database_url) for _ in range(3)))
    await require_current(empty_database_url)

    async with connected(empty_database_url) as connection:
        await connection.execute("UPDATE taskinbox.alembic_version SET version_num = '0000'")
        await refused([require_current, start_engine], "behind this release. Run `taskinbox migrate`")
        await connection.execute("UPDATE taskinbox.alembic_version SET version_num = '9999'")
        await refused([require_current, start_engine, migrate], "newer release")
