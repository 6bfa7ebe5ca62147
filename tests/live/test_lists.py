from datetime import timedelta

from support.live import BOSS, ROW, Office, changes_of, error_code, gist

INBOX, TASKS = changes_of("inbox"), changes_of("tasks")


async def next_of(stream, kind, task):
    """The next change of this kind. A change may be repeated, but no other task may come between."""
    while (found := gist(change := await stream.next())) != (kind, task.id):
        assert found[1] == task.id
    return change


async def test_an_inbox_follows_a_task_through_its_life(ann, office, subscribe, clock):
    bob = office.user("bob", "clerks")
    cursor = (await ann.ask("{ inbox { liveCursor } }"))["inbox"]["liveCursor"]
    async with subscribe(ann, INBOX, after=cursor) as changes:
        task = await office.open()
        created = await changes.next()
        assert [created["edge"]] == (await ann.ask(f"{{ inbox {{ edges {{ {ROW} }} }} }}"))["inbox"]["edges"]
        tomorrow = await clock.now() + timedelta(days=1)
        for act, kind in [
            (lambda: bob.claim(task.id), "REMOVE"),
            (lambda: bob.unclaim(task.id), "UPSERT"),
            (lambda: office.reassign(task, roles=["others"]), "REMOVE"),
            (lambda: office.reassign(task, users=["ann"]), "UPSERT"),
            (lambda: office.user("ann").snooze(task.id, tomorrow), "REMOVE"),
            (lambda: clock.advance(days=2), "UPSERT"),
            (lambda: office.reassign(task, roles=["others"]), "REMOVE"),
            (lambda: office.boss.claim(task.id, user="ann"), "UPSERT"),
        ]:
            await act()
            assert gist(await changes.next()) == (kind, task.id)
        await office.complete(task, "spoil")
        assert (await next_of(changes, "UPSERT", task))["edge"]["node"]["claimedBy"] == "ann"
        await clock.advance(days=30)
        assert gist(await changes.next()) == ("REMOVE", task.id)


async def test_nothing_is_sent_of_what_the_caller_cannot_see(ann, office, engine, clock):
    cursor = (await ann.ask("{ liveCursor }"))["liveCursor"]
    shared = await office.open()
    async with ann.subscribe(TASKS) as live:
        assert gist(await live.next()) == ("RESYNC", None)
        after = (await ann.ask("{ liveCursor }"))["liveCursor"]
        await office.user("bob", "clerks").snooze(shared.id, await clock.now() + timedelta(days=1))
        for owner, options in [
            (office, {"roles": ["others"]}),
            (office, {"roles": ["ann"], "users": ["clerks"]}),
            (office, {"exclude": ["ann"]}),
            (Office(engine, "acme"), {}),
        ]:
            await owner.complete(await owner.open(**options))
        last = await office.open()
        # The node's feed may have been behind when it said RESYNC.
        while (found := gist(await live.next())) != ("UPSERT", last.id):
            assert found == ("UPSERT", shared.id)
    for start, expected in [(cursor, [shared, last]), (after, [last])]:
        async with ann.subscribe(TASKS, after=start) as replayed:
            assert [gist(await replayed.next()) for _ in expected] == [("UPSERT", t.id) for t in expected]


async def test_a_new_token_without_the_role_hears_no_more_of_its_tasks(api, ann, office, subscribe):
    claimed = await office.open()
    await ann.run("taskClaim", id=claimed.id)
    cursor = (await ann.ask("{ liveCursor }"))["liveCursor"]
    async with subscribe(api.user("ann"), TASKS, after=cursor) as changes:
        assert gist(await changes.next()) == ("RESYNC", None)
        await office.boss.update_task(claimed.id, priority=1)
        await office.open()
        own = await office.open(roles=[], users=["ann"])
        assert gist(await changes.next()) == ("UPSERT", own.id)


async def test_a_filtered_list_gains_and_loses_tasks(api, office, subscribe):
    boss = api.user("boss", permissions=BOSS)
    filter = {"priority": {"gte": 60}, "search": "roof", "data": [{"key": "size", "gte": 5}]}
    async with subscribe(boss, TASKS, filter=filter) as changes:
        assert gist(await changes.next()) == ("RESYNC", None)
        for title, size, kind in [("Door", 9, "REMOVE"), ("Roof", 1, "REMOVE"), ("Roof", 9, "UPSERT")]:
            task = await office.open(title, size=size)
            await office.boss.update_task(task.id, priority=70)
            assert gist(await changes.next()) == (kind, task.id)
        await office.boss.cancel(task.workflow_id)
        while (await next_of(changes, "UPSERT", task))["edge"]["node"]["status"] != "CANCELLED":
            pass


async def test_a_manager_of_all_tenants_follows_them_all(api, engine):
    root = api.user("root", permissions=[*BOSS, "tenants:all"])
    cursor = (await root.ask("{ liveCursor }"))["liveCursor"]
    missed = await Office(engine, "acme").open()
    async with root.subscribe(TASKS, after=cursor) as changes:
        assert gist(await changes.next()) == ("UPSERT", missed.id)
        task = await Office(engine, "globex").open()
        assert gist(await changes.next()) == ("UPSERT", task.id)


async def test_each_change_is_rendered_afresh(ann, office):
    query = "subscription { inboxChanged { edge { node { actions comments { totalCount } } } } }"
    async with ann.subscribe(query) as changes:
        await changes.next()
        task = await office.open()
        assert "CLAIM" in (await changes.next())["edge"]["node"]["actions"]
        await office.boss.claim(task.id, user="ann")
        assert "CLAIM" not in (await changes.next())["edge"]["node"]["actions"]
        for count in (1, 2):
            await office.boss.comment(task.id, "Soon")
            assert (await changes.next())["edge"]["node"]["comments"] == {"totalCount": count}


async def test_a_substitutes_list_follows_the_absence(ann, office, clock):
    bob, now = office.user("bob"), await clock.now()
    async with ann.subscribe(INBOX) as changes:
        await changes.next()
        await bob.set_absence("ann", starts_at=now + timedelta(hours=1), ends_at=now + timedelta(hours=3))
        await office.open(roles=[], users=["bob"])
        await clock.advance(hours=2)
        assert gist(await changes.next()) == ("RESYNC", None)
        task = await office.open(roles=[], users=["bob"])
        while (found := gist(await changes.next())) != ("UPSERT", task.id):
            assert found == ("RESYNC", None)
        await clock.advance(hours=2)
        await office.open(roles=[], users=["bob"])
        own = await office.open()
        assert gist(await changes.next()) == ("RESYNC", None)
        await office.boss.update_task(own.id, priority=1)
        while (found := gist(await changes.next())) != ("UPSERT", own.id):
            assert found == ("RESYNC", None)
            await office.boss.comment(own.id, "Still there")


async def test_the_count_follows_the_inbox(ann, office, subscribe, clock):
    query = "subscription { inboxCountChanged(filter: {priority: {gte: 50}}) }"
    task, bob = await office.open(), office.user("bob")
    await office.open(roles=[], users=["bob"])
    async with subscribe(ann, query) as counts:
        assert await counts.next() == 1
        await bob.set_absence("ann", ends_at=await clock.now() + timedelta(days=1))
        assert await counts.next() == 2
        await office.open(roles=[], users=["bob"])
        assert await counts.next() == 3
        await office.boss.update_task(task.id, priority=1)
        assert await counts.next() == 2
        await bob.clear_absence()
        assert await counts.next() == 0


async def test_a_malformed_cursor_is_an_error(ann, subscribe):
    async with subscribe(ann, INBOX, after="F00") as changes:
        assert await error_code(changes) == "INVALID_CURSOR"
