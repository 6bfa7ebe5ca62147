"""One PostgreSQL for each test process, and a database of its own for each test."""

import asyncio
import gc
import os
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import make_url
from sqlalchemy.ext.asyncio import create_async_engine
from support.browser import chromium
from support.clients import api_of
from support.clock import Clock
from support.nodes import EXAMPLES
from support.outages import connected
from taskinbox.engine import Engine, Limits, read_folder
from taskinbox.server.cluster import Cluster

DISPOSABLE = {
    "fsync": "off",
    "full_page_writes": "off",
    "shared_buffers": "64MB",
    "log_error_verbosity": "default",
}


def pytest_collection_finish():
    """As `taskinbox serve` does, so that collections pass over the modules and the tests."""
    gc.freeze()
    gc.set_threshold(20_000)


def finish(coroutine):
    """Runs a coroutine from a plain fixture, whether or not this thread's event loop is running."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


async def execute(url, statement):
    async with connected(url) as connection:
        await connection.execute(statement)


@contextmanager
def cloned(cluster, template):
    name = f"test_{uuid.uuid4().hex}"
    finish(execute(cluster.url(), f"CREATE DATABASE {name} TEMPLATE {template}"))
    try:
        yield cluster.url(name)
    finally:
        finish(execute(cluster.url(), f"DROP DATABASE IF EXISTS {name} WITH (FORCE)"))


@pytest.fixture(scope="session")
def postgres_programs():
    """The folder of PostgreSQL programs to test on, or None for the machine's newest."""
    folder = os.environ.get("TASKINBOX_TEST_POSTGRES")
    return Path(folder) if folder else None


@pytest.fixture(scope="session")
def cluster(postgres_programs):
    """Shared by the tests of this process. A test that stops it starts it again."""
    with (
        tempfile.TemporaryDirectory(prefix="taskinbox-test-") as folder,
        Cluster(Path(folder), settings=DISPOSABLE, programs=postgres_programs) as running,
    ):
        yield running


@pytest.fixture(scope="session")
def new_database(cluster):
    """`with new_database() as url` gives a migrated database, for fixtures that outlive one test."""
    from taskinbox.migrations import migrate

    finish(execute(cluster.url(), "CREATE DATABASE migrated"))
    finish(migrate(cluster.url("migrated")))
    return lambda: cloned(cluster, "migrated")


@pytest.fixture
def database_url(new_database):
    with new_database() as url:
        yield url


@pytest.fixture
def empty_database_url(cluster):
    with cloned(cluster, "template0") as url:
        yield url


@pytest.fixture(scope="session")
def examples():
    return read_folder(EXAMPLES, Limits())


@pytest.fixture
async def engine(database_url, examples):
    async with Engine(database_url, definitions=examples) as running:
        yield running


@pytest.fixture
async def api(engine):
    async with api_of(engine) as served:
        yield served


@pytest.fixture
def clock(database_url):
    return Clock(database_url)


@pytest.fixture
async def application(database_url):
    """The SQLAlchemy engine of an application that embeds ours."""
    made = create_async_engine(make_url(database_url).set(drivername="postgresql+asyncpg"), max_overflow=-1)
    yield made
    await made.dispose()


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running
