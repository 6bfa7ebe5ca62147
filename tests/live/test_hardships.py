import asyncio
import gc
import json
import os
import socket
import sys
from contextlib import AsyncExitStack, aclosing
from datetime import timedelta

import httpx
import pytest
from sqlalchemy import text
from support.clients import api_of
from support.live import Office, changes_of, gist
from support.waiting import until
from taskinbox.engine import Engine, feed
from taskinbox.graph.runtime import sharing

INBOX = changes_of("inbox")
LISTENERS = "FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"


@pytest.fixture
async def small(database_url, engine):
    """A second node, with one connection."""
    async with Engine(database_url, pool_size=1) as node, api_of(node) as api:
        yield node, api


async def hears(changes, office):
    task = await office.open()
    assert (await asyncio.wait_for(anext(changes), 30)).task.id == task.id


async def test_polling_alone_delivers(database_url, office):
    async with (
        Engine(database_url, listen=False, poll_interval=timedelta(milliseconds=20)) as polling,
        aclosing(Office(polling).user("ann", "clerks").watch_inbox()) as changes,
    ):
        await anext(changes)
        await hears(changes, office)


@pytest.mark.parametrize("poll_seconds", [0.02, 3600])
async def test_a_cut_listener_loses_nothing_and_comes_back(database_url, office, clock, poll_seconds):
    async def listening():
        return await clock.sql(f"SELECT count(*) {LISTENERS} AND application_name = 'ear'")

    options = {
        "listen_url": f"{database_url}&application_name=ear",
        "poll_interval": timedelta(0, poll_seconds),
    }
    async with (
        Engine(database_url, **options) as node,
        aclosing(Office(node).user("ann", "clerks").watch_inbox()) as changes,
    ):
        await anext(changes)
        await until(listening)
        await hears(changes, office)
        assert await clock.sql(
            f"SELECT pg_terminate_backend(pid, 5000) {LISTENERS} AND application_name = 'ear'"
        )
        await hears(changes, office)
        await until(listening)
        await hears(changes, office)


async def test_open_transactions_stall_nothing_and_a_late_commit_is_not_lost(
    ann, office, engine, application
):
    async with (
        application.connect() as unrelated,
        application.connect() as late,
        application.connect() as undone,
    ):
        await unrelated.execute(text("CREATE TABLE theirs ()"))
        async with ann.subscribe(INBOX) as changes:
            await changes.next()
            early = await Office(engine, within=late).open()
            await Office(engine, within=undone).open()
            overtaking = await office.open()
            change = await changes.next()
            assert gist(change) == ("UPSERT", overtaking.id)
            await undone.rollback()
            await late.commit()
            assert gist(await changes.next()) == ("UPSERT", early.id)
        async with ann.subscribe(INBOX, after=change["cursor"]) as changes:
            assert gist(await changes.next()) == ("UPSERT", early.id)


async def test_more_sockets_than_connections(small, office):
    query = "subscription { inboxChanged { edge { node { id workflow { status } } } } }"
    async with AsyncExitStack() as stack:
        users = [small[1].user(f"user{number}", roles=["clerks"]) for number in range(40)]
        streams = [await stack.enter_async_context(user.subscribe(query)) for user in users]
        await asyncio.gather(*(stream.next() for stream in streams))
        task = await office.open()
        expected = {"edge": {"node": {"id": task.id, "workflow": {"status": "RUNNING"}}}}
        assert await asyncio.gather(*(stream.next() for stream in streams)) == [expected] * 40


async def test_an_event_wakes_only_the_subscribers_whom_it_concerns(office, engine, monkeypatch):
    told, tell = [], feed.Listener.tell
    monkeypatch.setattr(feed.Listener, "tell", lambda *call: (told.append(call[0]), tell(*call)))
    bystanders = [office.user(f"user{number}", f"role{number}") for number in range(50)]
    async with AsyncExitStack() as stack:
        for user in [*bystanders, Office(engine, "acme").user("ann", "clerks"), office.user("ann", "clerks")]:
            changes = await stack.enter_async_context(aclosing(user.watch_inbox()))
            await anext(changes)
        await hears(changes, office)
    assert len(told) == 1


async def raw_stream(client, query):
    """An event stream on a bare socket with a small buffer, read as far as its first result."""
    url, body, bare = httpx.URL(client.url), json.dumps({"query": query}), socket.socket()
    bare.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    bare.connect((url.host, url.port))
    reader, writer = await asyncio.open_connection(sock=bare)
    writer.write(
        f"POST /graphql HTTP/1.1\r\nhost: {url.host}\r\nauthorization: Bearer {client.token}\r\n"
        f"accept: text/event-stream\r\ncontent-type: application/json\r\n"
        f"content-length: {len(body)}\r\n\r\n{body}".encode()
    )
    await reader.readuntil(b"data: ")
    return reader, writer


async def test_a_stalled_socket_delays_nobody_and_then_gets_resync(ann, office, monkeypatch):
    monkeypatch.setattr(feed, "BUFFER", 5)
    copies = " ".join(f"copy{number}: data" for number in range(10))
    reader, writer = await raw_stream(
        ann, f"subscription {{ inboxChanged {{ kind edge {{ node {{ {copies} }} }} }} }}"
    )
    await reader.readuntil(b"RESYNC")
    async with ann.subscribe(INBOX) as changes:
        await changes.next()
        for _ in range(20):
            task = await office.open(size="x " * 50_000)
            assert gist(await changes.next()) == ("UPSERT", task.id)
    received = bytearray()
    while b"RESYNC" not in received[-70_000:]:
        received += await asyncio.wait_for(reader.read(65_536), 30)
    writer.transport.abort()
    assert received.count(b"UPSERT") < 15


async def test_a_thousand_abrupt_disconnects_leave_nothing_behind(small, office, monkeypatch):
    # Each connection's statements, and the last second's renderings, would blur the measure of memory.
    monkeypatch.setattr(sharing, "_KEPT_SECONDS", 0)
    engine, api = small
    task, ann = await office.open(), api.user("ann", roles=["clerks"], permissions=["events:read"])
    _, start = await office.open(), (await ann.ask("{ events { edges { cursor } } }"))["events"]["edges"][0]
    fields = [
        "inboxChanged { kind }",
        "tasksChanged { kind }",
        "inboxCountChanged",
        f'taskChanged(id: "{task.id}") {{ id }}',
        f'events(after: "{start["cursor"]}") {{ id }}',
    ]

    async def vanish(number):
        query = f"subscription {{ {fields[number % 5]} }}"
        if number % 2:
            (await raw_stream(ann, query))[1].transport.abort()
        else:
            async with ann.subscribe(query) as stream:
                # Some leave while the server is still setting their subscription up.
                if number % 3:
                    await stream.next()
                stream.socket.transport.abort()

    async def after(rounds):
        for number in range(rounds):
            await asyncio.gather(office.boss.update_task(task.id, priority=number), *map(vanish, range(50)))
        await until(
            lambda: not (api.endpoint.sockets or api.endpoint.subscriptions or engine.node.feed.topics)
        )

    def tasks_and_sockets():
        pooled = engine.pool_use[0] + office.engine.pool_use[0]
        return len(asyncio.all_tasks()), len(os.listdir("/dev/fd")) - pooled

    def memory_blocks():
        sys._clear_internal_caches()  # They keep up to 4,096 attribute names alive.
        gc.collect()
        return sys.getallocatedblocks()

    baseline = tasks_and_sockets()

    async def growth():
        before = memory_blocks()
        await after(20)
        await until(lambda: all(now <= then for now, then in zip(tasks_and_sockets(), baseline, strict=True)))
        return memory_blocks() - before

    # Caches fill and timers come and go, but a leak adds a block or more for each connection, every time.
    for _ in range(6):
        if await growth() < 500:
            return
    pytest.fail("memory grew with every thousand connections")
