"""A primary that dies under load, and its synchronous standby, both named in one URL."""

import asyncio
import os
import shutil
from urllib.parse import urlsplit

import pytest
from support.clients import api_of
from support.expenses import COUNT, EVENTS, START, live_cursor, next_start, people, retried
from support.outages import Relay, connected
from support.waiting import until
from taskinbox.engine import Engine, Unavailable
from taskinbox.migrations import migrate

WRITERS, STARTS_EACH = 8, 10


@pytest.fixture
async def pair(start_cluster, tmp_path):
    primary = start_cluster(tmp_path / "primary")
    await migrate(primary.url())
    primary.stop()
    copy, owner = shutil.copytree(primary.data, tmp_path / "standby/postgres"), primary.data.stat()
    (copy / "standby.signal").touch()
    (copy / "postgresql.auto.conf").write_text(
        f"primary_conninfo = 'host={primary.socket_folder} user=taskinbox'"
    )
    for path in (copy, *copy.rglob("*")):
        os.chown(path, owner.st_uid, owner.st_gid)
    primary.settings["synchronous_standby_names"] = "*"
    primary.start()
    standby = start_cluster(tmp_path / "standby")
    async with connected(primary.url()) as connection:
        await until(lambda: connection.fetchval("SELECT sync_state = 'sync' FROM pg_stat_replication"))
    return primary, standby


async def test_no_acknowledged_command_and_no_event_is_lost(pair, examples):
    primary, standby = pair
    with pytest.raises(Unavailable):
        await Engine(standby.url()).__aenter__()

    async with Relay(primary) as to_primary, Relay(standby) as to_standby:
        url = (
            f"postgresql://taskinbox@{to_primary.address},{to_standby.address}{urlsplit(primary.url()).path}"
        )
        async with Engine(url, definitions=examples) as engine, api_of(engine) as api:
            ann, bob = people(api)
            acknowledged, under_way = [], asyncio.Event()

            async def write(writer):
                for number in range(STARTS_EACH):
                    started = await retried(ann, START, key=f"{writer}-{number}")
                    acknowledged.append(started["workflowStart"]["workflow"]["id"])
                    if len(acknowledged) == 2 * WRITERS:
                        # The machine vanishes: no connection to it is closed, and no new one is refused.
                        to_primary.fall_silent()
                        under_way.set()

            async with bob.subscribe(EVENTS, after=await live_cursor(bob)) as events:
                writing = asyncio.gather(*map(write, range(WRITERS)))
                await under_way.wait()
                await asyncio.to_thread(primary.crash)
                async with connected(standby.url()) as connection:
                    assert await connection.fetchval("SELECT pg_promote()")
                await writing
                assert sorted([await next_start(events) for _ in acknowledged]) == sorted(acknowledged)
            assert await retried(bob, COUNT) == {"inbox": {"totalCount": WRITERS * STARTS_EACH}}
