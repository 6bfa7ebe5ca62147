from contextlib import asynccontextmanager

import pytest
from support.clock import Clock
from support.flows import Office
from support.outages import connected
from taskinbox.engine import Engine
from taskinbox.storage import tables

EMPTY = [
    *(f"DELETE FROM {table}" for table in reversed(tables.metadata.sorted_tables) if "tenant" in table.c),
    "DROP SCHEMA public CASCADE",
    "CREATE SCHEMA public",
]


@pytest.fixture(scope="package")
def reused_database(new_database):
    with new_database() as url:
        yield url


@pytest.fixture
async def sql(reused_database):
    """A connection to the test's database, which is emptied because that is quicker than making one."""
    async with connected(reused_database) as connection:
        await connection.execute(";".join(EMPTY))
        await Clock(reused_database).advance()
        yield connection


@pytest.fixture
def database_url(reused_database, sql):
    return reused_database


@pytest.fixture
def open_office(database_url, clock):
    """Takes an Engine's options."""

    @asynccontextmanager
    async def opened(**options):
        async with Engine(database_url, **{"pool_size": 4, "listen": False, **options}) as engine:
            yield Office(engine, clock)

    return opened


@pytest.fixture
async def office(open_office):
    async with open_office() as opened:
        yield opened


@pytest.fixture
async def front(open_office):
    """A node that only records. Nothing is applied until a test calls `execute`."""
    async with open_office(executor=False) as opened:
        yield opened


@pytest.fixture
def execute(open_office):
    async def until_idle(**options):
        async with open_office(**options) as back:
            await back.engine.await_idle()

    return until_idle
