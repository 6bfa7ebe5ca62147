"""More work than the database takes, and callers who give up."""

import asyncio
from contextlib import asynccontextmanager

import asyncpg
import pytest
from sqlalchemy import Integer, func, select
from support.clients import api_of
from support.expenses import COUNT, START, people, retried
from support.operations import error_code
from support.outages import connected
from support.waiting import until
from taskinbox.engine import Engine, Unavailable
from taskinbox.graph.runtime import QueryLimits
from taskinbox.storage import batches
from taskinbox.storage.links import Database
from taskinbox.storage.statements import Statement, param

SHARE = Statement(select(100 // param("divisor", Integer())))
WAIT = Statement(select(func.pg_advisory_xact_lock(1)))
WAITING = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"


@pytest.fixture
async def database(database_url):
    database = Database(database_url, pool_size=2)
    await database.open()
    yield database
    await database.close()


@asynccontextmanager
async def holding_the_lock(url):
    """Gives a function that returns once so many statements wait for it."""
    async with connected(url) as holder:
        await holder.execute("SELECT pg_advisory_lock(1)")
        yield lambda count: until(lambda: holder.fetchval(f"SELECT ({WAITING}) = {count}"))


async def shares(link, divisors):
    await link.fetch(WAIT)
    return [(await link.fetch(SHARE, divisor=each))[0][0] for each in divisors]


async def test_the_excess_is_refused_while_the_rest_waits_and_is_served(database_url, examples):
    async with (
        Engine(database_url, definitions=examples, pool_size=3) as engine,
        api_of(engine, limits=QueryLimits(requests_in_flight=10)) as api,
        connected(database_url) as blocker,
    ):
        ann, bob = people(api)
        await blocker.execute("BEGIN; LOCK taskinbox.workflows")
        answers = asyncio.as_completed([ann.post(START, key=str(n)) for n in range(40)])
        assert [error_code(await next(answers)) for _ in range(30)] == ["UNAVAILABLE"] * 30
        assert engine.pool_use[0] <= 3
        await blocker.execute("ROLLBACK")
        assert [error_code(await answer) for answer in answers] == [None] * 10
        assert await retried(bob, COUNT) == {"inbox": {"totalCount": 10}}


async def test_waits_for_a_connection_or_a_batch_end_and_slow_statements_go_on(impatient, database):
    async with holding_the_lock(database.url) as waiting:
        slow = []
        for count in range(1, batches.LANES + 1):
            slow.append(asyncio.create_task(database.batched(shares, 1)))
            await waiting(count)
        for excess in (database.fetch(SHARE, divisor=1), database.batched(shares, 1)):
            with pytest.raises(Unavailable, match="overloaded"):
                await excess
    assert await asyncio.gather(*slow) == [100] * batches.LANES


async def test_a_cancelled_or_faulty_caller_takes_nothing_from_its_batch(database):
    async with holding_the_lock(database.url) as waiting:
        first, *others = [asyncio.create_task(database.batched(shares, n)) for n in (1, 2, 0, 4)]
        await waiting(1)
        first.cancel()
    half, fault, quarter = await asyncio.gather(*others, return_exceptions=True)
    assert (half, type(fault), quarter) == (50, asyncpg.DivisionByZeroError, 25)


@pytest.mark.parametrize("method", ["fetch", "fetch_planned"])
async def test_cancelled_statements_stop_and_give_their_places_back(database, method):
    async with holding_the_lock(database.url) as waiting:
        for _ in range(3):
            callers = [asyncio.create_task(getattr(database, method)(WAIT)) for _ in range(5)]
            await waiting(2)
            for caller in callers:
                caller.cancel()
            await asyncio.wait(callers)
            assert all(caller.cancelled() for caller in callers)
            await waiting(0)
    async with database.transaction() as one, database.transaction() as other:
        assert await shares(one, [5]) == [20]
        assert (await other.fetch(SHARE, divisor=4))[0][0] == 25


async def test_a_transaction_that_swallowed_an_error_is_not_taken_for_committed(database):
    async def swallow():
        async with database.transaction() as link:
            with pytest.raises(asyncpg.DivisionByZeroError):
                await link.fetch(SHARE, divisor=0)

    with pytest.raises(RuntimeError, match="rolled back"):
        await swallow()
