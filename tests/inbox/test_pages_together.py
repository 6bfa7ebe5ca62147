"""Pages that are asked for at the same moment share a statement, and each caller still gets their own."""

import asyncio
import random
from itertools import product

import pytest
from inbox.desk import ALL, ORDERS, caller, later
from taskinbox.engine import Assignment, DataCondition, IntRange, TaskFilter, TimeRange
from taskinbox.storage.statements import Statement

TENANTS, ROLES, ONLY = ["north", "south"], [f"role{number}" for number in range(14)], frozenset(["title"])
FILTERS = [
    lambda n: None,
    lambda n: TaskFilter(search=["red", "green", "blue"][n % 3], priority=IntRange(gte=n * 5)),
    lambda n: TaskFilter(data=[DataCondition("size", gte=n)], due_at=TimeRange(lt=later(days=2 + n % 2))),
    lambda n: TaskFilter(steps=["absent"] * n + ["task"], data=[DataCondition("size", any_of=[n, n + 1])]),
]


@pytest.fixture
def sharing(monkeypatch):
    """For each shared page statement, how many callers it served."""
    sizes, bind = [], Statement.bind

    def noting(statement, values):
        if "each_bound" in values:
            sizes.append(len(values["each_bound"]))
        return bind(statement, values)

    monkeypatch.setattr(Statement, "bind", noting)
    return sizes


@pytest.fixture
async def people(engine):
    """Namesakes in two tenants, with 9 or 10 lanes each, which one statement serves."""
    chance = random.Random(3)

    def make(tenant, place):
        return caller(engine, "boss", tenant=tenant, permissions=ALL).create_task(
            f"{chance.choice(['Red', 'Green', 'Blue'])} {tenant}",
            Assignment(roles=chance.sample(ROLES, 2)),
            ["done"],
            exclude=[f"user{place % 6}"],
            priority=chance.choice([10, 50, 90]),
            due_at=chance.choice([None, later(days=1), later(days=2.5)]),
            data={"size": place % 13},
            idempotency_key=str(place),
        )

    await asyncio.gather(*(make(*each) for each in product(TENANTS, range(450))))
    return [
        caller(engine, f"user{number}", tenant=tenant, roles=chance.sample(ROLES, 8 + number % 2))
        for number, tenant in product(range(5), TENANTS)
    ]


async def test_each_caller_gets_the_pages_that_they_would_get_alone(people, sharing):
    async def two_pages(n, name, filter, order):
        read = getattr(people[n], name)
        first = await read(filter, order, first=3 + n * 4, only=ONLY)
        assert first.nodes
        assert {task.title.split()[1] for task in first.nodes} == {people[n].identity.tenant}
        second = await read(filter, order, first=20, after=first.end_cursor, only=ONLY)
        return [(page.nodes, page.has_next_page) for page in (first, second)]

    for turn, (filter, order) in enumerate(product(FILTERS, ORDERS)):
        asked = [(n, "tasks" if turn % 3 == 2 else "inbox", filter(n), order) for n in range(len(people))]
        alone = [await two_pages(*each) for each in asked]
        assert sharing == []
        assert await asyncio.gather(*(two_pages(*each) for each in asked)) == alone, asked[0]
        assert max(sharing) == 4
        sharing.clear()


async def test_a_caller_who_gives_up_takes_nothing_from_the_others(people, sharing):
    alone = [(await each.inbox(only=ONLY)).nodes for each in people[:4]]
    leaving, *staying = [asyncio.create_task(each.inbox(only=ONLY)) for each in people[:4]]
    while not (sharing or leaving.done()):  # noqa: ASYNC110
        await asyncio.sleep(0)
    assert leaving.cancel()
    assert [page.nodes for page in await asyncio.gather(*staying)] == alone[1:]
    assert sharing == [4]
