"""After random commands, every way of reading a list gives what the oracle does."""

import os
import random
from contextlib import AsyncExitStack

import pytest
from inbox import desk, oracle
from inbox.desk import FACETS, ORDERS
from inbox.mirror import Mirror, mark
from inbox.simulation import Office
from taskinbox.storage.task_counts import fold_tallies

# After a change to the statements, try more: TASKINBOX_TEST_SEEDS=10 pytest tests/inbox/test_agreement.py
SEEDS = range(int(os.environ.get("TASKINBOX_TEST_SEEDS", "1")))
OF_WORKFLOWS = """
query($filter: TaskFilter, $by: TaskFacet!, $id: ID!) {
  workflow(id: $id) {
    tasks(filter: $filter) { nodes { id } totalCount facets(by: $by) { value definitionKey count } }
  }
}"""


async def check_list(office, person, name, filter, facets):
    client, order = office.client(person), office.chance.choice(ORDERS)
    wanted = oracle.expected(office.items, person, name, filter, order)
    counts = " ".join(f"{by}: facets(by: {by}) {{ value definitionKey count }}" for by in facets)
    found = await desk.page(
        client, f"nodes {{ id }} totalCount {counts}", name, filter=filter, orderBy=order, first=200
    )
    assert found == {
        "nodes": [{"id": item.id} for item in wanted],
        "totalCount": len(wanted),
        **{by: oracle.facets(wanted, by) for by in facets},
    }, (person, name, filter, order)
    return len(wanted)


async def check_workflow(office, person, filter):
    seen = oracle.expected(office.items, person, "tasks")
    matching = oracle.expected(seen, person, "tasks", filter)
    for item in [*matching[-1:], *[each for each in seen if each not in matching][-1:]]:
        by = office.chance.choice(FACETS)
        wanted = [each for each in matching if each.workflow == item.workflow]
        found = await office.client(person).ask(OF_WORKFLOWS, filter=filter, by=by, id=item.workflow)
        assert found["workflow"]["tasks"] == {
            "nodes": [{"id": each.id} for each in wanted],
            "totalCount": len(wanted),
            "facets": oracle.facets(wanted, by),
        }, (person, filter)


async def work_while_watched(office, filters, time_passes):
    chance, people = office.chance, [*office.people, office.boss]
    views = [
        (chance.choice(people), chance.choice(["inbox", "tasks"]), each, chance.choice(ORDERS))
        for each in filters
    ]
    async with AsyncExitStack() as stack:
        mirrors = [
            await Mirror.open(stack, office.engine, office.client(person), name, filter=filter, orderBy=order)
            for person, name, filter, order in views
        ]
        for turn in range(60):
            await (office.add() if turn % 4 == 0 else office.act())
            if turn % 25 == 0:
                await fold_tallies(office.engine.node.database)
            if turn == 30 and time_passes:
                await office.let_time_pass()
        marker = await mark(office.engine, [person.name for person in people])
        for mirror, view in zip(mirrors, views, strict=True):
            assert await mirror.at(marker) == oracle.ids(oracle.expected(office.items, *view)), view
    office.items += oracle.items_of([marker], [{"assign": {"users": ["nobody"]}}])


@pytest.mark.parametrize("seed", SEEDS)
async def test_lists_counts_facets_and_subscriptions_agree_with_the_oracle(api, engine, clock, seed):
    chance = random.Random(seed)
    office, names = Office(api, engine, clock, chance), list(oracle.FILTERS)
    await office.open()
    for _ in range(25):
        await office.add()
    found = []
    for combined in (False, True):
        await office.reorganise()
        choices = [{name, *chance.sample(names, chance.randint(1, 2) * combined)} for name in names]
        filters = [office.filter_of(sorted(each)) for each in [*choices, *[["data"]] * 3, [], []]]
        await work_while_watched(office, filters, time_passes=combined)
        for person in [*office.people, office.boss, office.foreigner]:
            for name in ("inbox", "tasks"):
                await check_list(office, person, name, None, FACETS)
        for filter in filters:
            for name in ("inbox", "tasks"):
                person = chance.choice([*office.people, office.boss])
                facets = chance.sample(FACETS, chance.randint(1, 3))
                found.append(await check_list(office, person, name, filter, facets))
            await check_workflow(office, person, filter)
    assert sum(map(bool, found)) > len(found) / 2, "too many lists were empty to prove anything"


async def test_the_oracle_knows_every_filter(boss):
    found = await boss.ask('{ __type(name: "TaskFilter") { inputFields { name } } }')
    assert {each["name"] for each in found["__type"]["inputFields"]} == set(oracle.FILTERS)
