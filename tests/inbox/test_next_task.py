import asyncio
from datetime import timedelta

import pytest
from inbox import desk
from inbox.desk import caller, code, create, create_many, history, later, listed
from support.operations import key
from taskinbox.engine import Engine, Forbidden, Identity, Policy

BATCH = """
key: batch
version: 1
start: {next: part}
steps:
  - id: part
    type: task
    each: {of: "${state.parts}", next: done}
    title: "Part ${item}"
    assign: {roles: [clerks]}
    decisions: [{name: done, next: done}]
  - {id: done, type: end}
"""


async def take(client, **input):
    found = await client.run("taskClaimNext", "task { id }", **{"idempotencyKey": key(), **input})
    return found["task"] and found["task"]["id"]


def workers(api, count):
    return [api.user(f"worker{number}", roles=["clerks"]) for number in range(count)]


async def test_fifty_workers_drain_a_queue_and_never_share_a_task(api, engine, boss):
    tasks = await create_many(engine, [{}] * 150)

    async def drain(worker):
        taken = []
        while id := await take(worker):
            taken.append(id)
        assert await listed(boss, "tasks", claimed=False) == []
        return taken

    taken = await asyncio.gather(*map(drain, workers(api, 50)))
    assert sorted(id for each in taken for id in each) == sorted(task.id for task in tasks)
    claimants = (await desk.page(boss, "nodes { id claimedBy }", "tasks", first=200))["nodes"]
    assert {each["id"]: each["claimedBy"] for each in claimants} == {
        id: f"worker{number}" for number, ids in enumerate(taken) for id in ids
    }


async def test_nobody_goes_without_while_free_tasks_of_one_workflow_remain(api, boss):
    await boss.run("definitionPublish", source=BATCH)
    await boss.run("workflowStart", key="batch", payload={"parts": list(range(30))}, idempotencyKey="k")
    taken = await asyncio.gather(*map(take, workers(api, 30)))
    assert sorted(map(str, taken)) == await listed(boss, "tasks")


async def test_tasks_in_an_open_transaction_are_passed_over_and_return_with_a_rollback(
    engine, connection, ann
):
    tasks = sorted(task.id for task in await create_many(engine, [{}] * 19))
    async with connection.begin() as transaction:
        slow = engine.acting_as(Identity("slow", roles=["clerks"]), within=connection)
        assert [(await slow.claim_next(idempotency_key=key())).id for _ in range(18)] == tasks[:18]
        assert [await take(ann), await take(ann)] == [tasks[18], None]
        await transaction.rollback()
    assert await take(ann) == tasks[0]


async def test_it_takes_the_first_free_task_of_the_filtered_inbox(boss, ann, bob, foreigner, stranger):
    low = await create(boss, "Red", priority=1, dueAt=later(days=1))
    high, blue = await create(boss, "Red", priority=9), await create(boss, "Blue", priority=5)
    await create(boss, priority=100, exclude=["ann"])
    await ann.run("taskSnooze", id=await create(boss, priority=100), until=later(days=1))
    await bob.run("taskClaim", id=await create(boss, priority=100))
    assert [await take(foreigner), await take(stranger), await take(boss)] == [None] * 3
    assert await take(ann, filter={"search": "red"}, orderBy="DUE") == low
    assert [await take(ann), await take(ann), await take(ann)] == [high, blue, None]
    assert await history(ann, low) == [("TASK_CLAIMED", "ann", {"user": "ann"})]


async def test_a_dead_workers_task_returns_when_its_lease_ends(engine, clock, boss, ann, bob):
    id = await create(boss)
    assert await take(ann, lease="PT10M", idempotencyKey="k") == id
    await clock.advance(minutes=9)
    await ann.run("taskClaim", id=id, lease="PT10M")
    await clock.advance(minutes=9)
    await engine.await_idle()
    assert await take(bob) is None
    await clock.advance(minutes=2)
    await engine.await_idle()
    assert await take(bob) == id
    assert [event[:2] for event in await history(bob, id)][2:] == [
        ("TASK_UNCLAIMED", None),
        ("TASK_CLAIMED", "bob"),
    ]
    assert await take(ann, lease="PT10M", idempotencyKey="k") is None
    assert await code(ann, "taskComplete", id=id, idempotencyKey="k") == "ALREADY_CLAIMED"


async def test_a_replay_gives_the_same_task_while_it_is_held_and_never_another(boss, ann):
    assert await take(ann, idempotencyKey="k") is None
    made = {await create(boss) for _ in range(6)}
    [id] = set(await asyncio.gather(*(take(ann, idempotencyKey="k") for _ in range(8))))
    assert await listed(ann, claimed=True) == [id]
    assert await code(ann, "taskClaimNext", idempotencyKey="k", lease="PT1M") == "IDEMPOTENCY_CONFLICT"
    await desk.complete(ann, id)
    assert await take(ann, idempotencyKey="k") is None
    assert set(await listed(ann, claimed=False)) == made - {id}


async def test_bad_input_takes_nothing(boss, ann):
    id = await create(boss)
    for input in ({"idempotencyKey": " "}, {"lease": "PT0S"}, {"filter": {"data": [{"key": "a"}]}}):
        assert await code(ann, "taskClaimNext", **{"idempotencyKey": "k", **input}) == "INVALID_INPUT"
    assert await take(ann, idempotencyKey="k") == id


async def test_python_takes_with_a_lease_unless_the_policy_vetoes(database_url):
    class NotBob(Policy):
        async def check(self, identity, command):
            if identity.user == "bob":
                raise Forbidden("Not Bob.")

    async with Engine(database_url, policy=NotBob()) as engine:
        await create_many(engine, [{}])
        with pytest.raises(Forbidden):
            await caller(engine, "bob", roles=["clerks"]).claim_next(idempotency_key="k")
        ann, lease = caller(engine, "ann", roles=["clerks"]), timedelta(minutes=1)
        task = await ann.claim_next(lease=lease, idempotency_key="k")
        assert (task.claimed_by, task.claim_expires_at - task.updated_at) == ("ann", lease)
