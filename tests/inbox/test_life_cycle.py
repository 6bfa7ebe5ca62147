"""Lists and counts through the states that no command leads to directly."""

from inbox import desk
from inbox.desk import listed
from support.clients import api_of
from support.operations import key
from taskinbox.engine import Engine

BRITTLE = """
key: brittle
version: 1
start: {next: check}
steps:
  - id: check
    type: task
    title: Check
    assign: {roles: [clerks]}
    decisions: [{name: done, set: {n: "${1 / state.zero}"}, next: over}]
    due: {in: P1D, set: {n: "${1 / state.divisor}"}, next: over}
  - {id: over, type: end}
"""


async def start(boss, divisor):
    await boss.run("definitionPublish", source=BRITTLE)
    payload = {"zero": 0, "divisor": divisor}
    await boss.run("workflowStart", key="brittle", payload=payload, idempotencyKey=key())
    return (await listed(boss, "tasks"))[-1]


async def test_a_task_leaves_the_inbox_while_completing_and_returns_claimed_when_rejected(database_url):
    async with Engine(database_url, executor=False) as recorder, api_of(recorder) as api:
        ann, bob = (api.user(name, roles=["clerks"]) for name in ("ann", "bob"))
        async with Engine(database_url):
            id = await start(api.user("boss", permissions=desk.ALL), 1)
        await ann.run("taskClaim", id=id)
        await desk.complete(ann, id, wait=False)
        assert (await listed(ann), await listed(bob, "tasks", status=["COMPLETING"])) == ([], [id])
        async with Engine(database_url) as executor:
            await executor.await_idle()
        assert (await listed(ann), await listed(bob)) == ([id], [])
        assert await listed(bob, "tasks", completedBy="ann") == []


async def test_an_expired_task_leaves_and_a_frozen_one_stays_but_is_not_taken(engine, clock, boss, ann):
    frozen, expired = await start(boss, 0), await start(boss, 1)
    await clock.advance(days=2)
    await engine.await_idle()
    free = await desk.create(boss)
    assert (await listed(ann), await listed(ann, "tasks", status=["EXPIRED"])) == ([frozen, free], [expired])
    for wanted in ({"id": free}, None):
        assert await ann.run("taskClaimNext", "task { id }", idempotencyKey=key()) == {"task": wanted}
    assert await desk.code(ann, "taskSnooze", id=frozen, until=desk.later(days=9)) == "CONFLICT"
    assert await desk.code(boss, "taskUpdate", id=frozen, priority=1) == "CONFLICT"
