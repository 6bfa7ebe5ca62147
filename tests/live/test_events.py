from datetime import timedelta

from support.live import BOSS, Office, error_code
from support.waiting import until

EVENTS = """subscription($after: String, $filter: EventFilter) {
    events(after: $after, filter: $filter) { id type cursor taskId } }"""
PAGE = (
    "query($after: String) { events(first: 2, after: $after) { nodes { id type } pageInfo { endCursor } } }"
)
CREATED = {"types": ["TASK_CREATED"]}


async def walk(client, after=None):
    """Every event after a cursor, and the cursor to poll with next."""
    found = []
    while True:
        page = (await client.ask(PAGE, after=after))["events"]
        found, after = found + page["nodes"], page["pageInfo"]["endCursor"]
        if not page["nodes"]:
            return found, after


async def purge(engine):
    return sum([count async for count in engine.purge(timedelta(0))])


async def test_the_query_and_the_subscription_give_the_tenants_public_events_once(
    api, office, engine, subscribe, clock
):
    boss = api.user("boss", permissions=BOSS)
    _, start = await walk(boss)
    task = await office.open()
    async with subscribe(boss, EVENTS, after=start) as stream:
        seen = [await stream.next() for _ in range(2)]
        await Office(engine, "acme").open()
        await office.user("ann", "clerks").snooze(task.id, await clock.now() + timedelta(days=1))
        await office.user("ann").set_absence("boss", ends_at=await clock.now() + timedelta(days=1))
        await office.complete(task)
        seen += [await stream.next() for _ in range(3)]
    polled, _ = await walk(boss, start)
    assert polled == [{"id": each["id"], "type": each["type"]} for each in seen]
    assert polled[-1]["type"] == "WORKFLOW_COMPLETED"
    async with subscribe(boss, EVENTS, after=seen[2]["cursor"]) as stream:
        assert [await stream.next() for _ in range(2)] == seen[3:]


async def test_without_a_cursor_it_begins_now(api, office, engine):
    await office.open()
    async with api.user("boss", permissions=BOSS).subscribe(EVENTS, filter=CREATED) as stream:
        await until(lambda: engine.node.feed.topics)
        for _ in range(2):
            task = await office.open()
            assert (await stream.next())["taskId"] == task.id


async def test_the_feed_needs_its_permission(ann, subscribe):
    assert (await ann.post(PAGE))["errors"][0]["extensions"]["code"] == "FORBIDDEN"
    async with subscribe(ann, EVENTS) as stream:
        assert await error_code(stream) == "FORBIDDEN"


async def assert_expired(client, cursor, subscribe):
    assert (await client.post(PAGE, after=cursor))["errors"][0]["extensions"]["code"] == "CURSOR_EXPIRED"
    async with subscribe(client, EVENTS, after=cursor) as stream:
        assert await error_code(stream) == "CURSOR_EXPIRED"


async def test_a_cursor_expires_by_age_by_a_purge_and_by_a_restore(api, office, engine, clock, subscribe):
    boss = api.user("boss", permissions=BOSS)
    task = await office.open()
    _, old = await walk(boss)
    await office.complete(task)
    await clock.advance(days=6)
    assert len((await walk(boss, old))[0]) == 3
    await clock.advance(days=2)
    await assert_expired(boss, old, subscribe)

    _, young = await walk(boss)
    await office.complete(await office.open())
    assert await purge(engine) == 2
    await assert_expired(boss, young, subscribe)

    await office.open()
    _, restored = await walk(boss)
    await clock.sql("UPDATE taskinbox.events SET at = at + interval '1 second'")
    await assert_expired(boss, restored, subscribe)


async def test_a_quiet_filters_cursor_outlasts_the_events_of_others(api, office, engine, clock):
    boss = api.user("boss", permissions=BOSS)
    task = await office.open()
    _, cursor = await walk(boss)
    await office.complete(task)
    await Office(engine, "acme").open()
    await clock.advance(days=10)
    task = await office.open()
    async with boss.subscribe(EVENTS, after=cursor, filter=CREATED) as stream:
        assert (await stream.next())["taskId"] == task.id


async def test_old_and_partly_purged_history_can_be_walked_from_its_start(api, office, engine, clock):
    kept = [await office.open() for _ in range(3)]
    await office.complete(await office.open())
    await clock.advance(days=10)
    await engine.await_idle()
    assert await purge(engine) == 1
    found, _ = await walk(api.user("boss", permissions=BOSS))
    assert [each["type"] for each in found] == ["WORKFLOW_STARTED", "TASK_CREATED"] * 3 + [
        "TASK_REMINDER"
    ] * len(kept)
