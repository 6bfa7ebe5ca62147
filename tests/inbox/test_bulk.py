from inbox import desk
from inbox.desk import caller, code, create, create_many, history, listed
from taskinbox.engine import NotFound


async def codes(client, mutation, items):
    """Each item's error code, or None."""
    results = (await client.run(mutation, "results { taskId userErrors { code } }", items=items))["results"]
    assert [each["taskId"] for each in results if not each["userErrors"]] == [
        item["id"] for item, each in zip(items, results, strict=True) if not each["userErrors"]
    ]
    return [each["userErrors"][0]["code"] if each["userErrors"] else None for each in results]


async def test_two_hundred_at_once_and_not_one_more(engine, ann, bob):
    *ids, extra = sorted(task.id for task in await create_many(engine, [{}] * 201))
    for client, mutation, input, filter in [
        (ann, "taskBulkClaim", {}, {"claimedBy": "ann"}),
        (
            ann,
            "taskBulkReassign",
            {"to": {"users": ["bob"]}, "idempotencyKey": "k"},
            {"assignedTo": {"user": "bob"}},
        ),
        (bob, "taskBulkComplete", {"idempotencyKey": "k"}, {"status": ["COMPLETED"]}),
    ]:
        items = [{"id": id, **input} for id in ids]
        assert await code(client, mutation, items=[*items, {"id": extra, **input}]) == "INVALID_INPUT"
        assert await listed(bob, "tasks", **filter) == []
        for _ in range(2):
            assert await codes(client, mutation, items) == [None] * 200
            assert await listed(bob, "tasks", **filter) == ids
        assert await codes(client, mutation, []) == []
    assert len(await history(bob, ids[0])) == 4


async def test_each_item_has_the_result_of_the_single_command(boss, ann, bob, foreigner):
    free, taken, closed = [await create(boss) for _ in range(3)]
    unseen = [await create(boss, exclude=["ann"]), await create(foreigner), "nonsense"]
    await bob.run("taskClaim", id=taken)
    await desk.complete(bob, closed)
    for mutation, input, (bad, refusal) in [
        ("taskBulkClaim", {}, ({"user": "bob"}, "FORBIDDEN")),
        ("taskBulkReassign", {"to": desk.CLERKS, "idempotencyKey": "k"}, ({"to": {}}, "INVALID_INPUT")),
        ("taskBulkComplete", {"idempotencyKey": "k"}, ({"decision": "other"}, "INVALID_PAYLOAD")),
    ]:
        items = [
            {"id": free, **input, **bad},
            *({"id": id, **input} for id in [taken, free, closed, *unseen]),
        ]
        wanted = [refusal, "ALREADY_CLAIMED", None, "TASK_NOT_OPEN", *["NOT_FOUND"] * 3]
        assert await codes(ann, mutation, items) == wanted
    assert await listed(boss, "tasks", completedBy="ann") == [free]


async def test_items_for_one_task_run_in_their_order(boss, ann):
    id = await create(boss)
    users = [f"user{number}" for number in range(12)]
    moves = [{"id": id, "to": {"users": [user, "ann"]}, "idempotencyKey": user} for user in users]
    assert await codes(ann, "taskBulkReassign", moves) == [None] * 12
    assert [details["to"]["users"][0] for _, _, details in await history(ann, id)] == users
    assert await codes(ann, "taskBulkClaim", [{"id": id}] * 2) == [None, None]
    twice = [{"id": id, "idempotencyKey": key} for key in "aab"]
    assert await codes(ann, "taskBulkComplete", twice) == [None, None, "TASK_NOT_OPEN"]


async def test_python_runs_any_command_in_bulk(engine, boss):
    ann = caller(engine, "ann", roles=["clerks"])
    claimed, missing = await ann.bulk([await create(boss), "nonsense"], ann.claim)
    assert (claimed.result.claimed_by, claimed.refusal) == ("ann", None)
    assert (missing.result, type(missing.refusal)) == (None, NotFound)
