"""Lists that take several statements to fill a page."""

import asyncio
import random
from functools import partial
from itertools import product

from inbox import desk, oracle
from inbox.desk import ALL, ORDERS, caller, create_many, later, page, walk
from inbox.oracle import Person, expected, ids, items_of
from sqlalchemy import event, text
from sqlalchemy.util import await_only
from taskinbox.engine import Assignment, Identity, TaskFilter


async def test_long_lists_with_many_roles_and_scarce_or_clustered_matches(api, engine):
    chance, roles = random.Random(7), [f"role{number}" for number in range(40)]
    due = [None, *(later(days=days) for days in range(1, 4))]
    specs = [
        {
            "assign": {"roles": chance.sample(roles, 3), "users": ["ann"] * (place % 7 == 0)},
            "exclude": ["ann"] * (place % 11 == 0),
            "title": chance.choice(["Plain"] * 9 + ["Tenth"]) + " rare" * (place % 450 == 449),
            "priority": chance.choice([10, 50, 90]),
            "due_at": chance.choice(due),
            "data": {"place": place, "ends": not 12 < place < 1340},
        }
        for place in range(1400)
    ]
    # In every order, two matches come first and two last, with all the rest between them.
    for place, priority, days in [(1, 100, -2), (2, 100, -1), (-2, 0, None), (-1, 0, None)]:
        specs[place] |= {"title": "Edge", "priority": priority, "due_at": days and later(days=days)}
        specs[place]["assign"]["users"] = ["ann"]
    items = items_of(await create_many(engine, specs), specs)
    filters = [
        {"search": "tenth"},
        {"search": "rare"},
        {"search": "nowhere"},
        {"data": [{"key": "ends", "eq": True}]},
        {"data": [{"key": "place", "gte": 1330}], "priority": {"gte": 50}},
        {"assignedTo": {"role": "role1"}},
    ]
    for turn, (filter, order) in enumerate(product(filters, ORDERS)):
        person = Person("ann", roles[: 37 if turn % 3 else 9])
        client = api.user("ann", roles=person.roles)
        for name, backward in [("inbox", turn % 2 == 0), ("tasks", turn % 2 == 1)]:
            wanted = ids(expected(items, person, name, filter, order))
            found = await walk(client, name, 50, backward, filter=filter, orderBy=order)
            assert found == wanted, (name, filter, order, backward)
    person, edge = Person("ann", roles), {"search": "edge"}
    for name, order, backward in product(["inbox", "tasks"], ORDERS, [False, True]):
        found = await walk(api.user("ann", roles=roles), name, 2, backward, filter=edge, orderBy=order)
        assert found == ids(expected(items, person, name, edge, order)), (name, order, backward)
    for count in (1, 9, 40, 600):
        person = Person("ann", [*roles, *map(str, range(560))][:count])
        client, wanted = (
            api.user("ann", roles=person.roles),
            expected(items, person, "inbox", order="PRIORITY"),
        )
        assert await walk(client, "inbox", 200, orderBy="PRIORITY") == ids(wanted)
        counts = await page(client, "totalCount facets(by: ROLE) { value definitionKey count }")
        assert counts == {"totalCount": len(wanted), "facets": oracle.facets(wanted, "ROLE")}


async def test_a_task_that_moves_down_while_a_page_is_read_comes_once(engine, connection):
    specs = [{"title": "Wanted", "priority": 99}, *[{}] * 350, {"title": "Wanted", "priority": 1}]
    moving, *_, steady = await create_many(engine, specs)
    boss = caller(engine, "boss", permissions=ALL)

    @event.listens_for(connection.sync_connection, "after_cursor_execute")
    def move_once_it_was_read(_connection, _cursor, statement, *_):
        if "title" in statement:
            await_only(boss.update_task(moving.id, priority=0))

    ann = engine.acting_as(Identity("ann", roles=["clerks"]), within=connection)
    assert ids(await ann.inbox(TaskFilter(search="wanted"))) == [moving.id, steady.id]
    assert ids(await ann.inbox(TaskFilter(search="wanted"))) == [steady.id, moving.id]


async def test_a_tenant_newer_than_the_statistics_is_not_read_once_for_each_of_its_tasks(engine, connection):
    await create_many(engine, [{"title": f"Old {place}"} for place in range(1500)])
    await connection.execute(text("ANALYZE"))
    await connection.commit()
    newcomer = Identity("boss", "newcomer", ["clerks"], permissions=ALL)
    making = partial(engine.acting_as(newcomer).create_task, "New", Assignment(roles=["clerks"]), ["done"])
    await asyncio.gather(*(making(idempotency_key=str(place)) for place in range(100)))
    boss = engine.acting_as(newcomer, within=connection)
    rows_read = text("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables")

    for inbox in (True, False):
        before = await connection.scalar(rows_read)
        assert await boss.count(TaskFilter(search="new"), inbox=inbox) == 100
        assert await connection.scalar(rows_read) - before < 2000


async def test_a_rare_word_is_found_by_whoever_has_the_task_now(engine, boss):
    specs = [*[{"assign": {"users": ["ann", "bob", "sam"]}}] * 150, {"title": "Rare", "priority": 1}]
    *_, rare = await create_many(engine, specs)

    async def finders():
        found = {user: caller(engine, user, roles=[f"{user}s"]) for user in ("ann", "bob", "sam")}
        wanted = TaskFilter(search="rare")
        listed = [user for user, each in found.items() if await each.inbox(wanted)]
        assert listed == [user for user, each in found.items() if await each.count(wanted, inbox=True)]
        return listed

    assert await finders() == []
    await desk.reassign(boss, rare.id, roles=["anns", "bobs"])
    assert await finders() == ["ann", "bob"]
    await boss.run("taskClaim", id=rare.id, user="sam")
    assert await finders() == ["sam"]
    await boss.run("taskUnclaim", id=rare.id)
    await caller(engine, "bob", roles=["bobs"]).claim(rare.id)
    assert await finders() == ["bob"]
    assert await caller(engine, "bob", roles=["bobs"]).count(
        TaskFilter(search="rare", claimed=True), inbox=True
    )
