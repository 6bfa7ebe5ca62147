"""What each role finds when it asks for every field that the schema has."""

import re

import pytest
from api.documents import ROOM_FOR_EVERYTHING, everything
from api.office import Office, on_the_module_loop
from api.scene import LATER, scene

pytestmark = on_the_module_loop

SPANNING = ["tasks:manage", "workflows:manage", "tenants:all"]


@pytest.fixture(scope="module")
def engine_options():
    return {"query_limits": ROOM_FOR_EVERYTHING}


async def secrets_seen(client, ids):
    query = f"""query($task: ID!, $workflow: ID!) {{
        task(id: $task) {{ {everything("Task")} }}
        workflow(id: $workflow) {{ {everything("Workflow")} }}
    }}"""
    return set(re.findall(r"SECRET-(\w+)", str(await client.ask(query, **ids))))


async def test_each_secret_reaches_only_those_it_is_for(office):
    ids = await scene(office)
    await office.ann.run("taskSaveDraft", id=ids["task"], payload={"note": "SECRET-draft"})
    seen = [await secrets_seen(each, ids) for each in (office.ann, office.bob, office.meg)]
    assert seen == [{"data", "draft"}, {"data"}, {"data", "start", "step"}]

    await office.ann.run(
        "taskComplete",
        id=ids["task"],
        decision="accept",
        payload={"note": "SECRET-payload"},
        idempotencyKey="1",
    )
    of_workflow = {"start", "result", "state", "payload"}
    for client, expected in [
        (office.ann, {"data", "payload"}),
        (office.bob, {"data"}),
        (office.sam, {"start", "result"}),
        (office.zoe, set()),
        (office.user("bob", roles=["clerks"], permissions=["workflows:start"]), {"data"}),
        (office.user("bob", roles=["clerks"], permissions=["definitions:read"]), {"data", "step"}),
        (office.user("x", permissions=["tasks:manage"]), {"data", "payload"}),
        (office.user("x", permissions=["workflows:manage"]), of_workflow),
        (Office(office.site).meg, set()),
        (Office(office.site).user("x", permissions=SPANNING), {"data", *of_workflow}),
    ]:
        assert await secrets_seen(client, ids) == expected
    histories = [
        await office.read(ids["workflow"], "history { __typename }", each)
        for each in (office.sam, office.ann)
    ]
    assert histories == [{"history": None}] * 2


async def test_whoever_made_a_task_keeps_seeing_it_and_its_payload(office):
    id = await office.task()
    await office.ann.run("taskComplete", id=id, decision="no", payload={"reason": "Paid"}, idempotencyKey="1")
    seen = [
        await office.read(id, "completion { payload }", each) for each in (office.user("sam"), office.bob)
    ]
    assert [each["completion"]["payload"] for each in seen] == [{"reason": "Paid"}, None]


async def test_node_follows_the_rights_of_each_type(office):
    ids = await scene(office)
    comment = (await office.ann.run("taskComment", "comment { id }", id=ids["task"], body="Seen"))["comment"][
        "id"
    ]
    [(event,), *_] = await office.history(ids["task"], "id")
    definition = (await office.read(ids["workflow"], "definition { id }"))["definition"]["id"]
    types = {ids["task"]: "Task", ids["workflow"]: "Workflow", ids["view"]: "SavedView"}
    types |= {comment: "Comment", event: "Event", definition: "Definition"}
    owner = office.user("ann", roles=["clerks"], permissions=["definitions:read"])
    query = "query($id: ID!) { node(id: $id) { id __typename } }"
    for id, name in types.items():
        found = [
            (await each.ask(query, id=id))["node"] for each in (owner, office.zoe, Office(office.site).meg)
        ]
        assert found == [{"id": id, "__typename": name}, None, None]


async def test_the_tenants_filter_only_narrows(office):
    elsewhere = Office(office.site)
    for each in (office, elsewhere):
        await each.task()
    query = """query($tenants: [String!]) {
        inbox(filter: {tenants: $tenants}) { totalCount nodes { tenant } }
        tasks(filter: {tenants: $tenants}) { totalCount nodes { tenant } }
        workflows(filter: {tenants: $tenants}) { totalCount nodes { tenant } }
    }"""

    async def counts(permissions, *offices):
        client = office.user("x", roles=["clerks"], permissions=permissions)
        lists = (await client.ask(query, tenants=[each.tenant for each in offices])).values()
        assert all(each["totalCount"] == len(each["nodes"]) for each in lists)
        return [each["totalCount"] for each in lists]

    assert await counts(SPANNING, office, elsewhere) == [1, 2, 2]
    assert await counts(SPANNING, elsewhere) == [0, 1, 1]
    assert await counts(SPANNING[:2], office, elsewhere) == [1, 1, 1]
    assert await counts(SPANNING[:2], elsewhere) == [0, 0, 0]
    assert await counts(["tenants:all"], office, elsewhere) == [1, 1, 0]


async def test_reading_across_tenants_gives_no_actions_and_nothing_of_a_namesake(office):
    id = await office.task()
    await office.ann.run("taskSaveDraft", id=id, payload={})
    await office.ann.run("taskSnooze", id=id, until=LATER)
    namesake = Office(office.site).user("ann", roles=["clerks"], permissions=["tasks:manage", "tenants:all"])
    seen = await office.read(
        id, "workflowId actions snoozedUntil draft { savedAt } history { nodes { type } }", namesake
    )
    assert await office.read(seen.pop("workflowId"), "state actions", namesake) == {
        "state": None,
        "actions": [],
    }
    assert seen == {
        "actions": [],
        "snoozedUntil": None,
        "draft": None,
        "history": {"nodes": [{"type": "TASK_CREATED"}]},
    }
