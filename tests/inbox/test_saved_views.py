import asyncio
import random
from decimal import Decimal

import pytest
from inbox import desk, oracle
from inbox.desk import caller, code, create, later
from taskinbox.engine import DataCondition, Engine, LimitExceeded, Limits, TaskFilter, TimeRange

VIEWS = "{ savedViews { id name owner filter orderBy sharedWithRole } }"


async def save(client, name, **input):
    return (await client.run("savedViewSave", "savedView { id }", name=name, **input))["savedView"]["id"]


async def names(client):
    return [view["name"] for view in (await client.ask(VIEWS))["savedViews"]]


async def test_the_stored_filter_and_order_work_as_variables(boss, ann):
    exact = Decimal("0.10000000000000000001")
    low, high, _ = [
        await create(boss, "Invoice", priority=priority, data={"n": n}, dueAt=later(days=1))
        for priority, n in [(1, exact), (9, exact), (9, Decimal("0.1"))]
    ]
    data = [{"key": "n", "in": [exact, "x"], "gte": 0}, {"key": "gone", "eq": None, "exists": False}]
    span = {"gte": "2020-01-01T00:00:00Z", "lt": "9000-01-01T00:00:00Z"}
    used = {"status": ["OPEN"], "assignedTo": {"role": "clerks"}, "claimed": False, "search": "inv"}
    used |= {"priority": {"gte": 0}, "dueAt": span, "createdAt": span, "data": data}
    whole = dict.fromkeys(("claimedBy", "completedBy", "subjectType", "subjectKey"), "x")
    whole |= {"definitionKeys": ["x"], "steps": [], "workflowIds": ["x"], "tenants": ["x"]}
    whole |= {**used, "definitionVersion": 0, "closedAt": {}}
    assert set(whole) == set(oracle.RULES)
    for name, filter, order in [("a", used, "NEWEST"), ("B", whole, "DUE"), ("c", None, "OLDEST")]:
        await save(ann, name, filter=filter, orderBy=order)
    views = (await ann.ask(VIEWS))["savedViews"]
    assert [view["filter"] for view in views] == [used, whole, {}]
    assert [
        await desk.walk(ann, "inbox", 50, filter=view["filter"], orderBy=view["orderBy"]) for view in views
    ] == [[high, low], [], [low, high, _]]


async def test_a_view_is_private_or_shared_with_a_role(api, boss, ann, bob, stranger, foreigner):
    private, shared = await save(ann, "Mine"), await save(ann, "Ours", sharedWithRole="clerks")
    assert [await names(each) for each in (ann, bob, stranger, foreigner)] == [
        ["Mine", "Ours"],
        ["Ours"],
        [],
        [],
    ]
    node = "query($id: ID!) { node(id: $id) { id } }"
    assert [(await bob.ask(node, id=id))["node"] for id in (private, shared)] == [None, {"id": shared}]
    for client, id, refusal in [
        (bob, shared, "FORBIDDEN"),
        (bob, private, "NOT_FOUND"),
        (foreigner, shared, "NOT_FOUND"),
        (ann, "nonsense", "NOT_FOUND"),
    ]:
        assert await code(client, "savedViewSave", id=id, name="Taken") == refusal
        assert await code(client, "savedViewDelete", id=id) == refusal
    assert await code(ann, "savedViewSave", name="Theirs", sharedWithRole="legal") == "FORBIDDEN"
    await save(boss, "For all", sharedWithRole="clerks")
    assert await save(ann, "Mine too", id=shared) == shared
    assert await ann.run("savedViewDelete", "deletedId", id=private) == {"deletedId": private}
    assert (await names(ann), await names(bob)) == (["For all", "Mine too"], ["For all"])


async def test_a_name_is_taken_once_and_a_bad_view_is_not_kept(ann, bob):
    results = await asyncio.gather(*(ann.attempt("savedViewSave", name="Same") for _ in range(5)))
    assert [error["code"] for each in results for error in each["userErrors"]] == ["CONFLICT"] * 4
    await save(bob, "Same")
    assert await code(ann, "savedViewSave", name=" ") == "INVALID_INPUT"
    assert await code(ann, "savedViewSave", name="Bad", filter={"data": [{"key": "a"}]}) == "INVALID_INPUT"
    assert await names(ann) == ["Same"]


async def test_python_gets_its_filter_back_and_keeps_to_the_limit(database_url):
    filter = TaskFilter(
        due_at=TimeRange(lt=later(days=1)), data=[DataCondition(key="n", eq=None, any_of=[Decimal("1.5")])]
    )
    async with Engine(database_url, limits=Limits(saved_views=1)) as engine:
        ann = caller(engine, "ann")
        view = await ann.save_view("Soon", filter, "DUE")
        assert [(each.filter, each.order_by) for each in await ann.saved_views()] == [(filter, "DUE")]
        with pytest.raises(LimitExceeded):
            await ann.save_view("Another")
        await ann.save_view("Renamed", id=view.id)
        await ann.delete_view(view.id)
        assert await ann.saved_views() == []


async def test_the_longest_names_fit(engine):
    chance = random.Random(0)
    user, tenant, name = ("".join(map(chr, chance.sample(range(0x20000, 0x2A000), 255))) for _ in range(3))
    owner = caller(engine, user, tenant=tenant, roles=[name])
    view = await owner.save_view(name, shared_with_role=name)
    assert await owner.saved_views() == [view]
