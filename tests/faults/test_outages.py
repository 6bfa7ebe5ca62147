"""A database that is stopped, frozen or cut off. A limit on time here tells a refusal from a hang."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from support.clients import api_of
from support.expenses import COUNT, EVENTS, START, live_cursor, next_start, people, retried, start
from support.operations import error_code
from support.outages import Relay, frozen
from taskinbox.engine import Engine
from taskinbox.storage.links import STATEMENT_SECONDS

BEFORE_ANY_STATEMENT_TIMES_OUT = STATEMENT_SECONDS / 2


@asynccontextmanager
async def stopped(cluster):
    await asyncio.to_thread(cluster.stop)
    try:
        yield
    finally:
        await asyncio.to_thread(cluster.start)


@pytest.mark.parametrize("outage", [stopped, frozen])
async def test_requests_are_refused_and_then_all_goes_on_unaided(api, cluster, outage):
    ann, bob = people(api)
    async with bob.subscribe(EVENTS, after=await live_cursor(bob)) as events:
        assert await start(ann, "before") == await next_start(events)
        async with outage(cluster), asyncio.timeout(BEFORE_ANY_STATEMENT_TIMES_OUT):
            for _ in range(2):
                requests = [bob.post(COUNT) for _ in range(30)] + [ann.post(START, key="during")]
                assert set(map(error_code, await asyncio.gather(*requests))) == {"UNAVAILABLE"}
        started = await retried(ann, START, key="during")
        assert await next_start(events) == started["workflowStart"]["workflow"]["id"]
    assert await bob.ask(COUNT) == {"inbox": {"totalCount": 2}}


async def test_an_engine_that_was_never_entered_says_so():
    with pytest.raises(RuntimeError, match="async with engine"):
        await Engine("postgresql://").health()


async def test_an_engine_stops_while_its_database_is_frozen(database_url, cluster):
    engine = await Engine(database_url).__aenter__()
    async with frozen(cluster), asyncio.timeout(BEFORE_ANY_STATEMENT_TIMES_OUT):
        asking = asyncio.create_task(engine.health())
        await asyncio.sleep(0)
        asking.cancel()
        with pytest.raises(asyncio.CancelledError):
            await asking
        await engine.__aexit__()


async def test_connections_that_are_cut_lose_and_repeat_nothing(database_url, cluster, examples):
    async with (
        Relay(cluster) as relay,
        Engine(relay.url(database_url), definitions=examples) as engine,
        api_of(engine) as api,
    ):
        ann, bob = people(api)
        for answered in asyncio.as_completed([retried(ann, START, key=str(n)) for n in range(40)]):
            await answered
            relay.cut()
        assert await retried(bob, COUNT) == {"inbox": {"totalCount": 40}}
