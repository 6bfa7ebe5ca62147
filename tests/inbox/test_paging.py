import asyncio
import random

import pytest
from inbox import desk
from inbox.desk import ALL, EDGES, ORDERS, PAGE, caller, create, create_many, error, later, page, pages, walk
from inbox.oracle import Person, expected, ids, items_of
from support.clients import api_of
from taskinbox.engine import Engine, IntRange, InvalidCursor, InvalidInput, TaskFilter

ANN, BOSS = Person("ann", ["clerks"]), Person("boss", manages=True)
ASSIGNMENTS = [{"roles": ["clerks"]}, {"users": ["ann"]}, {"users": ["ann"], "roles": ["clerks"]}]


def tied(count, seed=0):
    pick = random.Random(seed).choice
    due = [None, None, later(days=1), later(days=-1)]
    return [
        {"assign": pick(ASSIGNMENTS), "priority": pick([0, 50, 100]), "due_at": pick(due)}
        for _ in range(count)
    ]


async def test_every_order_is_walked_both_ways_through_ties_and_missing_due_dates(api, engine, ann):
    specs = tied(23)
    items = items_of(await create_many(engine, specs), specs)
    for item in items[::5]:
        await desk.complete(ann, item.id)
        item.status, item.updated_at = (
            "COMPLETED",
            desk.moment((await desk.task(ann, item.id, "updatedAt"))["updatedAt"]),
        )
    spanning = api.user("boss", permissions=[*ALL, "tenants:all"])
    for client, person, name in [(ann, ANN, "inbox"), (ann, ANN, "tasks"), (spanning, BOSS, "tasks")]:
        for order in ORDERS:
            wanted = ids(expected(items, person, name, order=order))
            for backward in (False, True):
                assert await walk(client, name, 6, backward, orderBy=order) == wanted, (name, order, backward)


async def test_a_walk_gives_each_unchanged_task_once_while_others_come_and_go(engine, ann):
    steady = set(ids(await create_many(engine, tied(14))))
    worker = caller(engine, "ann", roles=["clerks"])
    for turn, (order, backward) in enumerate((each, way) for each in ORDERS for way in (False, True)):
        seen, passing = [], []
        async for edges in pages(ann, "inbox", 6, backward, orderBy=order):
            seen += [edge["node"]["id"] for edge in edges]
            passing += await create_many(engine, tied(2, seed=len(seen) + turn))
        assert len(seen) == len(set(seen))
        assert steady <= set(seen) <= steady | set(ids(passing))
        await asyncio.gather(*(worker.complete(each.id, idempotency_key="k") for each in passing))


async def test_a_page_lies_between_two_cursors_and_outlives_their_tasks(engine, ann):
    await create_many(engine, tied(9))
    for order in ORDERS:
        edges = (await page(ann, EDGES, orderBy=order))["edges"]
        between = {"after": edges[0]["cursor"], "before": edges[-1]["cursor"], "orderBy": order}
        await desk.complete(ann, edges[0]["node"]["id"])
        assert (await page(ann, EDGES, **between))["edges"] == edges[1:-1]
        assert (await page(ann, EDGES, first=2, **between))["edges"] == edges[1:3]
        assert (await page(ann, EDGES, last=2, **between))["edges"] == edges[-3:-1]


async def test_page_sizes(engine, ann):
    await create_many(engine, tied(201))
    for arguments, size, more, earlier in [
        ({}, 50, True, False),
        ({"first": 200}, 200, True, False),
        ({"last": 200}, 200, False, True),
        ({"first": 0}, 0, True, False),
    ]:
        found = await page(ann, EDGES + " totalCount", **arguments)
        assert (len(found["edges"]), found["totalCount"]) == (size, 201)
        assert (found["pageInfo"]["hasNextPage"], found["pageInfo"]["hasPreviousPage"]) == (more, earlier)
    query = PAGE % ("inbox", EDGES)
    assert await error(ann, query, first=201) == ("LIMIT_EXCEEDED", "first is above the page limit of 200.")
    assert await error(ann, query, last=-1) == ("INVALID_INPUT", "last must not be negative.")
    assert await error(ann, query, first=1, last=1) == ("INVALID_INPUT", "Give first or last, not both.")


async def test_bad_and_foreign_cursors(boss, ann, foreigner):
    await create(boss)
    query = PAGE % ("inbox", EDGES)
    cursors = {each: (await page(ann, EDGES, orderBy=each))["pageInfo"]["endCursor"] for each in ORDERS}
    others = await boss.ask("{ liveCursor workflows { pageInfo { endCursor } } }")
    for order, own in cursors.items():
        bad = ["", "x", own[:-1], own + "0", own + "\n", own[:-1] + "G", others["liveCursor"]]
        bad += [others["workflows"]["pageInfo"]["endCursor"], *(set(cursors.values()) - {own})]
        for place, cursor in enumerate(bad):
            at = {"after" if place % 2 else "before": cursor}
            assert (await error(ann, query, orderBy=order, **at))[0] == "INVALID_CURSOR", cursor
        lowest, highest = (own[0] + digit * (len(own) - 1) for digit in "0f")
        assert len((await page(ann, EDGES, orderBy=order, after=lowest, before=highest))["edges"]) == 1
        assert (await page(ann, EDGES, orderBy=order, after=highest))["edges"] == []
        assert (await page(foreigner, EDGES, orderBy=order, after=lowest))["edges"] == []


async def test_a_second_node_agrees_as_soon_as_a_mutation_has_answered(database_url, boss, ann):
    async with Engine(database_url) as second, api_of(second) as there:
        ann_there, bob_there = (there.user(name, roles=["clerks"]) for name in ("ann", "bob"))
        for _ in range(3):
            id = await create(boss)
            assert await desk.listed(bob_there) == [id]
            await ann.run("taskClaim", id=id)
            assert (await desk.listed(ann_there), await desk.listed(bob_there)) == ([id], [])
            await desk.complete(ann, id, wait=False)
            assert (
                await desk.listed(ann_there) == await desk.listed(ann_there, "tasks", status=["OPEN"]) == []
            )
            assert await desk.task(bob_there, id, "completedBy") == {"completedBy": "ann"}


async def test_someone_removed_from_a_role_loses_its_tasks_and_claimed_ones_too(api, boss, ann):
    free, claimed, own = await create(boss), await create(boss), await create(boss, assign={"users": ["ann"]})
    await ann.run("taskClaim", id=claimed)
    assert await desk.listed(ann) == [free, claimed, own]
    removed = api.user("ann", queues=["clerks"])
    assert await desk.listed(removed) == await desk.listed(removed, "tasks") == [own]
    assert await desk.listed(removed, claimedBy="ann") == []
    assert await desk.task(removed, claimed, "id") is None
    assert await desk.code(removed, "taskClaim", id=claimed) == "NOT_FOUND"
    assert await desk.code(removed, "taskComplete", id=claimed, idempotencyKey="k") == "NOT_FOUND"


async def test_only_a_manager_of_all_tenants_reads_across_them_and_never_in_the_inbox(api, boss, foreigner):
    here, there = await create(boss), await create(foreigner)
    spanning = api.user("eve", roles=["clerks"], permissions=["tasks:manage", "tenants:all"])
    assert await desk.listed(spanning, "tasks") == [here, there]
    assert await desk.listed(spanning, "tasks", tenants=["elsewhere"]) == [there]
    assert await desk.listed(spanning, "tasks", tenants=["elsewhere", "default"]) == [here, there]
    assert await desk.listed(spanning, "tasks", tenants=[]) == []
    assert await desk.listed(spanning) == [here]
    assert await desk.listed(spanning, tenants=["elsewhere"]) == []
    for client in (boss, api.user("eve", roles=["clerks"], permissions=["tenants:all"])):
        assert await desk.listed(client, "tasks", tenants=["elsewhere", "default"]) == [here]


async def test_python_pages_counts_and_facets(engine):
    low, high = await create_many(engine, [{"priority": 1}, {"priority": 9}])
    ann = caller(engine, "ann", roles=["clerks"])
    first = await ann.inbox(first=1)
    assert (ids(first), first.has_next_page) == ([high.id], True)
    assert ids(await ann.inbox(after=first.end_cursor)) == [low.id]
    assert ids(await ann.tasks(TaskFilter(priority=IntRange(lte=5)))) == [low.id]
    assert await ann.count(inbox=True) == await ann.count() == 2
    assert [(each.value, each.count) for each in await ann.facets("ROLE")] == [("clerks", 2)]
    with pytest.raises(InvalidCursor):
        await ann.tasks(after=first.end_cursor)
    with pytest.raises(InvalidInput, match="order must be one of"):
        await ann.inbox(order="priority")
    for filter, cause in [
        (TaskFilter(status=["open"]), "status takes OPEN"),
        (TaskFilter(steps="review"), "steps must be a list"),
        (TaskFilter(claimed="no"), "claimed must be true or false"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            await ann.inbox(filter)


async def test_each_field_alone_is_what_a_whole_task_has(engine, boss, ann):
    subject = {"type": "order", "key": "7", "version": "1"}
    id = await create(boss, description="Why", dueAt=later(days=1), data={"a": 1}, subject=subject)
    await ann.run("taskClaim", id=id, lease="PT1H")
    await ann.run("taskSaveDraft", id=id, payload={})
    await ann.run("taskSnooze", id=id, until=later(days=1))
    inside = {
        "assignment": "{ roles }",
        "subject": "{ type key version }",
        "dataFields": "{ key value }",
        "decisions": "{ name form { values } }",
        "completion": "{ status }",
        "draft": "{ savedAt }",
        "workflow": "{ title }",
        "history": "{ nodes { type } }",
        "comments": "{ totalCount }",
    }
    for each in (await ann.ask('{ __type(name: "Task") { fields { name } } }'))["__type"]["fields"]:
        field = f"{each['name']} {inside.get(each['name'], '')}"
        assert await page(ann, f"nodes {{ {field} }}", "tasks") == {
            "nodes": [await desk.task(ann, id, field)]
        }

    [task] = await caller(engine, "boss", permissions=ALL).tasks(only=frozenset({"title"}))
    assert (task.id, task.title, task.description) == (id, "Task", None)
    with pytest.raises(InvalidInput, match="no field name"):
        await caller(engine, "boss").inbox(only=frozenset({"name"}))


async def test_times_of_creation_beyond_what_an_id_can_hold(engine, ann):
    [task] = await create_many(engine, [{}])
    for year, is_later in [("1000", False), ("1969", False), ("2113", True), ("9999", True)]:
        for bound, found in [("lt", is_later), ("gte", not is_later)]:
            filter = {"createdAt": {bound: f"{year}-01-01T00:00:00Z"}}
            assert await walk(ann, "tasks", 5, filter=filter) == [task.id] * found
