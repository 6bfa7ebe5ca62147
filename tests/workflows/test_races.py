"""Each race is run many times at once, from two nodes, and must end in one of its lawful outcomes."""

import asyncio
import random

import pytest
from support.flows import due, fork, join, key, task
from taskinbox.engine import Assignment, Refusal

ROUNDS = 25


@pytest.fixture
async def other(open_office):
    async with open_office() as opened:
        yield opened


@pytest.fixture
def race(office, other, caplog, sql):
    """Gives the set of outcomes: each command's refusal or None, the workflow's standing, its tasks."""
    jitter = random.Random(4)

    async def attempt(command, case, ids):
        await asyncio.sleep(jitter.random() * 0.05)
        try:
            await command(case, ids)
        except Refusal as refusal:
            return refusal.code

    async def run(steps, *commands, meanwhile=None):
        await office.define(*steps)
        cases = await asyncio.gather(*(office.start() for _ in range(ROUNDS)))
        ids = [{each.step: each.id for each in await case.tasks()} for case in cases]
        rounds = (
            asyncio.gather(*(attempt(each, *round) for each in commands))
            for round in zip(cases, ids, strict=True)
        )
        answers, *_ = await asyncio.gather(asyncio.gather(*rounds), *([meanwhile] if meanwhile else []))
        await office.engine.await_idle()
        assert [record.message for record in caplog.records if record.name == "taskinbox.engine"] == []
        outcomes = set()
        for case, codes in zip(cases, answers, strict=True):
            closings = await case.events("TASK_COMPLETED", "TASK_EXPIRED", "TASK_CANCELLED")
            statuses = [status for _, status in await case.statuses()]
            assert len(closings) == len(statuses) - statuses.count("OPEN")
            outcomes.add((*codes, " ".join(statuses), str(await case.standing())))
        return outcomes

    return run


def completing(caller, step):
    return lambda case, ids: caller.complete(ids[step], **key())


async def test_complete_against_due(office, other, race):
    async def passing():
        await asyncio.sleep(0.01)
        await other.later(days=1)

    outcomes = await race(
        [task("a", due=due("P1D", "late"))], completing(office.ann, "a"), meanwhile=passing()
    )
    assert outcomes <= {(None, "COMPLETED", "done"), ("TASK_NOT_OPEN", "EXPIRED", "late")}


async def test_complete_against_reassign(office, other, race):
    def reassigning(case, ids):
        return other.bob.reassign(ids["a"], Assignment(users=["bob"]), **key())

    outcomes = await race([task("a")], completing(office.ann, "a"), reassigning)
    assert outcomes <= {(None, "TASK_NOT_OPEN", "COMPLETED", "done"), ("NOT_FOUND", None, "OPEN", "['a']")}


async def test_complete_against_cancel(office, other, race):
    outcomes = await race(
        [task("a")], completing(office.ann, "a"), lambda case, ids: other.admin.cancel(case.id)
    )
    assert outcomes <= {
        (None, "CONFLICT", "COMPLETED", "done"),
        (None, None, "CANCELLED", "CANCELLED"),
        ("TASK_NOT_OPEN", None, "CANCELLED", "CANCELLED"),
    }


def siblings(wait):
    return (
        fork("f", "a", "b", join="j"),
        task("a", "j"),
        task("b", "j"),
        join("j", "next", wait),
        task("next"),
    )


async def test_siblings_both_complete_and_their_join_fires_once(office, other, race):
    outcomes = await race(siblings("all"), completing(office.ann, "a"), completing(other.bob, "b"))
    assert outcomes == {(None, None, "COMPLETED COMPLETED OPEN", "['next']")}


async def test_one_sibling_wins_a_join_that_waits_for_the_first(office, other, race):
    outcomes = await race(siblings("first"), completing(office.ann, "a"), completing(other.bob, "b"))
    assert outcomes <= {
        *((None, late, "COMPLETED CANCELLED OPEN", "['next']") for late in (None, "TASK_NOT_OPEN")),
        *((late, None, "CANCELLED COMPLETED OPEN", "['next']") for late in (None, "TASK_NOT_OPEN")),
    }
