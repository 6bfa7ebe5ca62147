from inbox import desk
from inbox.desk import caller
from support.operations import key
from taskinbox.engine import WorkflowFilter

WORKFLOWS = """
query($filter: WorkflowFilter, $first: Int, $after: String, $last: Int, $before: String) {
  workflows(filter: $filter, first: $first, after: $after, last: $last, before: $before) {
    totalCount edges { cursor node { id createdAt } } pageInfo { hasNextPage hasPreviousPage }
  }
}"""


async def start(client, **more):
    input = {"key": "expense", "payload": {"amount": 1, "purpose": "Tea"}, **more}
    return (await client.run("workflowStart", "workflow { id }", idempotencyKey=key(), **input))["workflow"][
        "id"
    ]


async def listed(client, **filter):
    found = (await client.ask(WORKFLOWS, filter=filter))["workflows"]
    assert found["totalCount"] == len(found["edges"])
    return [edge["node"]["id"] for edge in reversed(found["edges"])]


async def test_workflows_by_every_filter_and_for_those_who_may_see_them(api, engine, boss, foreigner):
    ann = api.user("ann", permissions=["workflows:start"])
    agent = api.user("agent", permissions=["workflows:start", "workflows:impersonate"])
    rejected = await start(ann, subject={"type": "trip", "key": "1"})
    cancelled = await start(agent, onBehalfOf="ann", subject={"type": "meal", "key": "1"})
    subject = {"type": "trip", "key": "2", "version": "1"}
    contract = await start(boss, key="contract", payload={"counterparty": "Acme"}, subject=subject)
    there = await start(foreigner)
    [review] = await desk.listed(boss, "tasks", workflowIds=[rejected])
    await desk.complete(boss, review, decision="reject")
    await agent.run("workflowCancel", id=cancelled)
    middle = (await boss.ask(WORKFLOWS))["workflows"]["edges"][1]["node"]["createdAt"]
    everything = [rejected, cancelled, contract]
    for filter, wanted in [
        ({}, everything),
        ({"status": ["RUNNING", "CANCELLED"]}, [cancelled, contract]),
        ({"status": []}, []),
        ({"outcomes": ["rejected", "approved"]}, [rejected]),
        ({"startedBy": "ann"}, [rejected, cancelled]),
        ({"createdAt": {"gte": middle}}, [cancelled, contract]),
        ({"createdAt": {"lt": middle}}, [rejected]),
        ({"definitionKeys": ["contract"]}, [contract]),
        ({"subjectType": "trip"}, [rejected, contract]),
        ({"subjectKey": "1"}, [rejected, cancelled]),
        ({"subjectType": "trip", "subjectKey": "1", "startedBy": "ann"}, [rejected]),
        ({"tenants": ["default", "elsewhere"]}, everything),
        ({"tenants": ["elsewhere"]}, []),
    ]:
        for client, seen in [(boss, everything), (ann, [rejected, cancelled]), (agent, [cancelled])]:
            assert await listed(client, **filter) == [id for id in wanted if id in seen], filter
    assert await listed(api.user("lee", roles=["legal"], permissions=["tasks:manage", "tenants:all"])) == []
    spanning = api.user("eve", permissions=["workflows:manage", "tenants:all"])
    assert await listed(spanning) == [*everything, there]
    assert await listed(spanning, tenants=["elsewhere"]) == await listed(foreigner) == [there]
    in_python = await caller(engine, "ann").workflows(WorkflowFilter(status=["CANCELLED"]))
    assert [each.id for each in in_python] == [cancelled]

    facets = await desk.page(
        boss, "facets(by: DEFINITION) { value label count }", "tasks", filter={"steps": ["review"]}
    )
    assert facets == {"facets": [{"value": "expense", "label": "Expense approval", "count": 2}]}


async def test_workflows_are_paged_newest_first_in_both_directions(boss):
    ids = [await start(boss) for _ in range(5)]

    async def read(**window):
        found = (await boss.ask(WORKFLOWS, **window))["workflows"]
        return found["edges"], *found["pageInfo"].values()

    edges, *_ = await read()
    cursors = [edge["cursor"] for edge in edges]
    assert ([edge["node"]["id"] for edge in edges], cursors) == (ids[::-1], sorted(cursors))
    assert await read(first=2, after=cursors[0]) == (edges[1:3], True, True)
    assert await read(first=2, after=cursors[2]) == (edges[3:], False, True)
    assert await read(last=2) == (edges[3:], False, True)
    assert await read(last=2, before=cursors[2]) == (edges[:2], True, False)
    of_tasks = (await desk.page(boss, desk.EDGES, "tasks"))["pageInfo"]["endCursor"]
    assert (await desk.error(boss, WORKFLOWS, after=of_tasks))[0] == "INVALID_CURSOR"
