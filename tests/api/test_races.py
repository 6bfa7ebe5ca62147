"""Fifty callers at one moment, on one node and spread over two."""

import asyncio

import pytest
import pytest_asyncio
from api.office import CLERKS, DECISIONS, EXPENSE, Office, on_the_module_loop, race, site_on

pytestmark = on_the_module_loop


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def second_site(site):
    async with site_on(site.url) as serving:
        yield serving


@pytest.fixture(params=["one node", "two nodes"])
def fifty(request, office, second_site):
    """The same tenant through each caller's node."""
    return [office, office if request.param == "one node" else Office(second_site, office.tenant)] * 25


def clerks(offices):
    return [each.user(f"clerk{number}", roles=["clerks"]) for number, each in enumerate(offices)]


async def test_one_claim_wins(office, fifty):
    id = await office.task()
    codes = await race(clerk.attempt("taskClaim", id=id) for clerk in clerks(fifty))
    assert (codes.count(None), codes.count("ALREADY_CLAIMED")) == (1, 49)
    winner = f"clerk{codes.index(None)}"
    assert await office.read(id, "claimedBy") == {"claimedBy": winner}
    assert (await office.history(id))[1:] == [("TASK_CLAIMED", winner)]


async def test_one_completion_wins(office, fifty):
    id = await office.task()
    codes = await race(
        clerk.attempt("taskComplete", id=id, decision="other", payload={"n": n}, idempotencyKey="1")
        for n, clerk in enumerate(clerks(fifty))
    )
    assert (codes.count(None), codes.count("TASK_NOT_OPEN")) == (1, 49)
    n = codes.index(None)
    assert await office.read(id, "workflow { result }") == {"workflow": {"result": {"n": n}}}
    assert (await office.history(id))[1:] == [
        ("TASK_COMPLETION_RECORDED", f"clerk{n}"),
        ("TASK_COMPLETED", f"clerk{n}"),
    ]


async def test_racing_replays_all_succeed_and_act_once(office, fifty):
    async def same_for_all(who, mutation, selection, **input):
        calls = (
            getattr(each, who).run(mutation, selection, idempotencyKey="1", **input) for each in fifty[:12]
        )
        first, *others = await asyncio.gather(*calls)
        assert others == [first] * 11
        return first

    await same_for_all("sam", "workflowStart", "workflow { id status }", key="expense", payload=EXPENSE)
    id = (
        await same_for_all("sam", "taskCreate", "taskId", title="Check", assign=CLERKS, decisions=DECISIONS)
    )["taskId"]
    await same_for_all("ann", "taskReassign", "task { id }", id=id, to={"users": ["bob"]})
    await same_for_all("bob", "taskComplete", "completion { status recordedAt }", id=id, decision="yes")
    assert await office.meg.ask("{ workflows { totalCount } }") == {"workflows": {"totalCount": 2}}
    assert [actor for _, actor in await office.history(id)] == ["sam", "ann", "bob", "bob"]


async def test_one_key_with_racing_inputs_makes_one_task(office, fifty):
    codes = await race(
        each.sam.attempt("taskCreate", title=str(n), assign=CLERKS, decisions=DECISIONS, idempotencyKey="1")
        for n, each in enumerate(fifty[:12])
    )
    assert (codes.count(None), codes.count("IDEMPOTENCY_CONFLICT")) == (1, 11)
    assert await office.meg.ask("{ tasks { nodes { title } } }") == {
        "tasks": {"nodes": [{"title": str(codes.index(None))}]}
    }
