"""Where a list goes on from its cursor, and where it must be read again."""

import asyncio
from contextlib import aclosing
from datetime import timedelta

import pytest
from support.live import Office, changes_of, gist
from support.waiting import until
from taskinbox.engine import Engine, EventFilter, feed
from taskinbox.engine.operations import live_lists

INBOX = changes_of("inbox")
RESYNC = ("RESYNC", None)


@pytest.fixture
def first_change(engine):
    async def after(client, cursor):
        await caught_up(engine)
        async with client.subscribe(INBOX, after=cursor) as changes:
            return gist(await changes.next())

    return after


@pytest.fixture
async def cursor(ann):
    return (await ann.ask("{ liveCursor }"))["liveCursor"]


@pytest.fixture
async def deaf(database_url):
    """A node that reads the feed only when it is told to."""
    async with Engine(database_url, listen=False, poll_interval=timedelta(hours=1), executor=False) as node:
        yield node


async def caught_up(engine):
    head = await engine.node.feed.head_now()
    engine.node.feed.hinted()
    await until(lambda: engine.node.feed.position.number >= head.number)


async def test_a_replay_gives_each_missed_task_as_it_is_now(ann, office, engine, monkeypatch):
    monkeypatch.setattr(live_lists, "REPLAY_BATCH", 2)
    gone, changed = await office.open(), await office.open()
    cursor = (await ann.ask("{ liveCursor }"))["liveCursor"]
    await office.reassign(gone, roles=["others"])
    for priority in (1, 2, 3):
        await office.boss.update_task(changed.id, priority=priority)
    new = await office.open()
    await caught_up(engine)
    async with ann.subscribe(INBOX, after=cursor) as changes:
        found = [await changes.next() for _ in range(3)]
    assert list(map(gist, found)) == [("REMOVE", gone.id), ("UPSERT", changed.id), ("UPSERT", new.id)]
    assert found[1]["edge"]["node"]["priority"] == 3


async def test_resync_without_a_cursor_or_under_other_roles(api, ann, office, cursor, first_change):
    task = await office.open()
    assert await first_change(ann, cursor) == ("UPSERT", task.id)
    assert await first_change(ann, None) == RESYNC
    for other in ({}, {"roles": ["clerks", "more"]}, {"roles": ["clerks"], "tenant": "acme"}):
        assert await first_change(api.user("ann", **other), cursor) == RESYNC


async def test_only_what_the_list_missed_ages_its_cursor(ann, office, cursor, first_change, clock):
    await office.open(roles=["others"])
    await clock.advance(days=10)
    task = await office.open()
    assert await first_change(ann, cursor) == ("UPSERT", task.id)
    await clock.advance(days=8)
    assert await first_change(ann, cursor) == RESYNC


async def test_resync_behind_a_purge(ann, office, engine, cursor, first_change):
    await office.complete(await office.open())
    assert [count async for count in engine.purge(timedelta(0))] == [1]
    assert await first_change(ann, cursor) == RESYNC


async def test_resync_far_behind(ann, office, engine, cursor, first_change, monkeypatch):
    monkeypatch.setattr(live_lists, "MOST_REPLAYED", 2)
    await Office(engine, "acme").open()
    task = await office.open()
    assert await first_change(ann, cursor) == ("UPSERT", task.id)
    await office.open()
    assert await first_change(ann, cursor) == RESYNC


async def test_resync_where_an_absence_came_and_went(ann, office, cursor, first_change, clock):
    """The list may have been read in between, with the absentee's tasks in it."""
    await office.user("bob").set_absence("ann", ends_at=await clock.now() + timedelta(days=1))
    await office.user("bob").clear_absence()
    assert await first_change(ann, cursor) == RESYNC


async def test_a_node_behind_the_cursor_repeats_nothing_and_loses_nothing(office, deaf):
    await office.open()
    cursor = await office.user("ann", "clerks").live_cursor()
    task = await office.open()
    async with aclosing(Office(deaf).user("ann", "clerks").watch_inbox(after=cursor)) as changes:
        change = asyncio.ensure_future(anext(changes))
        await until(lambda: deaf.node.feed.topics)
        assert deaf.node.feed.position.number == 0
        await caught_up(deaf)
        assert (await change).task.id == task.id


async def test_a_node_whose_unread_events_were_purged_says_resync(office, engine, deaf):
    await office.open()
    task = await office.open()
    await office.open()
    await caught_up(deaf)
    async with aclosing(Office(deaf).user("ann", "clerks").watch_inbox()) as changes:
        await anext(changes)
        await office.complete(task)
        assert [count async for count in engine.purge(timedelta(0))] == [1]
        deaf.node.feed.hinted()
        assert (await asyncio.wait_for(anext(changes), 30)).kind == "RESYNC"


async def test_a_slow_list_resyncs_and_a_slow_feed_reader_catches_up(office, engine, monkeypatch):
    monkeypatch.setattr(feed, "BUFFER", 3)
    start, created = await office.boss.live_cursor(), EventFilter(types=["TASK_CREATED"])
    tasks = [await office.open()]
    async with (
        aclosing(office.user("ann", "clerks").watch_inbox()) as changes,
        aclosing(office.boss.watch_events(created, after=start)) as events,
    ):
        await anext(changes)
        assert (await anext(events)).task_id == tasks[0].id
        tasks += [await office.open() for _ in range(6)]
        await caught_up(engine)
        assert (await anext(changes)).kind == "RESYNC"
        tasks.append(await office.open())
        assert (await anext(changes)).task.id == tasks[-1].id
        assert [(await anext(events)).task_id for _ in tasks[1:]] == [task.id for task in tasks[1:]]
