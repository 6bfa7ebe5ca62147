import pytest
from support.clients import api_at
from support.live import BOSS, Office
from support.nodes import Node
from support.waiting import until
from websockets.exceptions import ConnectionClosed

TASK = "subscription($id: ID!) { taskChanged(id: $id) { claimedBy priority } }"
WORKFLOW = "subscription($id: ID!) { workflowChanged(id: $id) { status outcome state } }"


async def test_a_task_is_followed_until_it_is_out_of_sight(ann, office, subscribe):
    task = await office.open()
    async with subscribe(ann, TASK, id=task.id) as versions:
        assert await versions.next() == {"claimedBy": None, "priority": 50}
        await office.user("bob", "clerks").claim(task.id)
        assert await versions.next() == {"claimedBy": "bob", "priority": 50}
        await office.reassign(task, roles=["others"])
        assert await versions.next() is None
        assert (await versions.message())["type"] == "complete"


async def test_a_workflow_is_followed_to_its_end(api, ann, office, subscribe):
    task = await office.open()
    async with (
        subscribe(api.user("boss", permissions=BOSS), WORKFLOW, id=task.workflow_id) as managed,
        subscribe(ann, WORKFLOW, id=task.workflow_id) as worked,
    ):
        assert (await managed.next())["state"]["title"] == "Job"
        assert await worked.next() == {"status": "RUNNING", "outcome": None, "state": None}
        await office.complete(task)
        assert (await managed.next())["outcome"] == "done"
        assert await worked.next() == {"status": "COMPLETED", "outcome": "done", "state": None}


async def test_changes_made_in_another_process_arrive(database_url, office):
    task = await office.open()
    with Node(database_url, executor=False, poll_interval="1h") as node:
        async with api_at(node.graphql_url) as there:
            ann = there.user("ann", roles=["clerks"])
            async with (
                ann.subscribe(TASK, id=task.id) as tasks,
                ann.subscribe(WORKFLOW, id=task.workflow_id) as workflows,
            ):
                assert (await tasks.next())["claimedBy"] is None
                assert (await workflows.next())["status"] == "RUNNING"
                await office.boss.claim(task.id)
                assert (await tasks.next())["claimedBy"] == "boss"
                await office.complete(task)
                assert (await workflows.next())["outcome"] == "done"


async def test_the_unseen_answers_as_the_missing(ann, office, engine):
    hidden, foreign = await office.open(roles=["others"]), await Office(engine, "acme").open()
    for query, id in [
        *((TASK, id) for id in (hidden.id, foreign.id, "nonsense")),
        *((WORKFLOW, id) for id in (hidden.workflow_id, foreign.workflow_id, hidden.id)),
    ]:
        async with ann.subscribe(query, id=id) as versions:
            assert await versions.next() is None
            assert (await versions.message())["type"] == "complete"


async def test_a_stream_ends_with_its_token(api, office, engine, subscribe):
    task = await office.open()
    async with subscribe(api.user("ann", roles=["clerks"], seconds=2), TASK, id=task.id) as versions:
        await versions.next()
        if hasattr(versions, "socket"):
            with pytest.raises(ConnectionClosed, match="4403"):
                await versions.message()
        else:
            assert await versions.message() == {"type": "closed"}
    await until(lambda: engine.node.feed.topics == 0)
