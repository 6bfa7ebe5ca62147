"""What commands answer while no executor runs, and when one comes."""

import asyncio

import pytest
from api.office import EXPENSE, on_the_module_loop
from taskinbox.engine import Engine, waiters

pytestmark = on_the_module_loop

STATUSES = "task { status } completion { status }"
RECORDED = {"task": {"status": "COMPLETING"}, "completion": {"status": "RECORDED"}}


@pytest.fixture(scope="module")
def engine_options():
    return {"executor": False, "pool_size": 2}


async def test_without_waiting_the_task_is_completing_and_takes_no_more_commands(office):
    id = await office.task()
    decision = {"id": id, "decision": "yes", "idempotencyKey": "1", "wait": False}
    assert await office.ann.run("taskComplete", STATUSES, **decision) == RECORDED
    assert await office.ann.ask("{ inbox { totalCount } }") == {"inbox": {"totalCount": 0}}
    for mutation, input in [
        ("taskClaim", {"id": id}),
        ("taskReassign", {"id": id, "to": {"users": ["bob"]}, "idempotencyKey": "1"}),
        ("taskComplete", decision | {"idempotencyKey": "2"}),
    ]:
        assert await office.code(office.ann, mutation, **input) == "TASK_NOT_OPEN"


async def test_waiting_in_vain_is_no_error(office, monkeypatch):
    monkeypatch.setattr(waiters, "WAIT_SECONDS", 0.01)
    id = await office.task()
    assert (
        await office.ann.run("taskComplete", STATUSES, id=id, decision="yes", idempotencyKey="1") == RECORDED
    )
    started = await office.sam.run(
        "workflowStart", "workflow { status }", key="expense", payload=EXPENSE, idempotencyKey="1"
    )
    assert started == {"workflow": {"status": "PENDING"}}


async def completing(office, id):
    """Starts a completion that waits, and returns once it is recorded."""
    async with office.meg.subscribe(
        "subscription($id: ID!) { taskChanged(id: $id) { status } }", id=id
    ) as changes:
        await changes.next()
        answer = asyncio.create_task(
            office.ann.attempt("taskComplete", STATUSES, id=id, decision="yes", idempotencyKey="1")
        )
        assert await changes.next() == {"status": "COMPLETING"}
    return answer


async def test_more_callers_than_connections_wait_for_an_executor_on_another_node(office):
    waiting = [await completing(office, await office.task()) for _ in range(3)]
    assert not any(answer.done() for answer in waiting)
    async with Engine(office.site.url):
        for answer in waiting:
            assert await answer == {
                "task": {"status": "COMPLETED"},
                "completion": {"status": "APPLIED"},
                "userErrors": [],
            }


async def test_a_caller_who_waits_hears_that_cancelling_came_first(office):
    id = await office.task()
    waiting = await completing(office, id)
    await office.sam.run("workflowCancel", id=(await office.read(id, "workflowId"))["workflowId"])
    answer = await waiting
    assert (answer["task"], answer["completion"]) == ({"status": "CANCELLED"}, {"status": "REJECTED"})
    assert [each["code"] for each in answer["userErrors"]] == ["COMPLETION_REJECTED"]
