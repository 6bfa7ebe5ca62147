"""Drafts, comments, priority and due date, and snoozes."""

import asyncio
from decimal import Decimal

from inbox import desk
from inbox.desk import caller, change, code, create, history, later, listed, moment, task
from inbox.mirror import watching

DRAFT = "draft { decision payload }"
COMMENTS = """
query($id: ID!, $first: Int, $after: String, $last: Int, $before: String) {
  task(id: $id) {
    comments(first: $first, after: $after, last: $last, before: $before) {
      totalCount edges { cursor node { id author body } } pageInfo { hasNextPage hasPreviousPage }
    }
  }
}"""
ADDED = """
subscription($id: ID!, $after: String) { commentAdded(taskId: $id, after: $after) { node { body } } }"""


async def test_outsiders_find_no_task_to_annotate(boss, stranger, foreigner):
    id, until = await create(boss), later(days=1)
    for mutation, input in {
        "taskSaveDraft": {},
        "taskDiscardDraft": {},
        "taskComment": {"body": "Hello"},
        "taskUpdate": {"priority": 1},
        "taskSnooze": {"until": until},
        "taskUnsnooze": {},
    }.items():
        for client in (stranger, foreigner):
            assert await code(client, mutation, id=id, **input) == "NOT_FOUND"
    assert await task(boss, id, "version") == {"version": 1}


async def test_a_draft_is_private_unvalidated_and_kept_until_the_task_closes(boss, ann, bob):
    id = await create(boss)
    draft = {"decision": "no such", "payload": {"n": Decimal("0.10000000000000000001"), "half": [None]}}
    assert await ann.run("taskSaveDraft", f"task {{ {DRAFT} }}", id=id, **draft) == {"task": {"draft": draft}}
    assert await task(bob, id, DRAFT) == await task(boss, id, DRAFT) == {"draft": None}
    assert (await task(ann, id, "version"), await history(ann, id)) == ({"version": 1}, [])
    await bob.run("taskSaveDraft", id=id, payload="his")
    await desk.reassign(boss, id, users=["cy"])
    await desk.reassign(boss, id, roles=["clerks"])
    await bob.run("taskDiscardDraft", id=id)
    await bob.run("taskDiscardDraft", id=id)
    assert (await task(ann, id, DRAFT), await task(bob, id, DRAFT)) == ({"draft": draft}, {"draft": None})
    await ann.run("taskSaveDraft", id=id)
    assert await task(ann, id, DRAFT) == {"draft": {"decision": None, "payload": None}}
    await desk.complete(bob, id)
    assert await task(ann, id, DRAFT) == {"draft": None}
    assert await code(ann, "taskSaveDraft", id=id) == "TASK_NOT_OPEN"


async def test_a_refused_draft_leaves_the_saved_one(api, boss, ann):
    id = await create(boss, exclude=["boss"])
    saved = await ann.run("taskSaveDraft", "task { draft { savedAt } }", id=id, payload=0)
    tabs = [
        ann.attempt("taskSaveDraft", id=id, payload=tab, expectedSavedAt=saved["task"]["draft"]["savedAt"])
        for tab in range(5)
    ]
    codes = [[error["code"] for error in each["userErrors"]] for each in await asyncio.gather(*tabs)]
    assert sorted(codes) == [[], *[["CONFLICT"]] * 4]
    assert await code(ann, "taskSaveDraft", id=id, payload="x" * 256 * 1024) == "INVALID_PAYLOAD"
    assert await code(ann, "taskSaveDraft", id=id, decision="") == "INVALID_INPUT"
    assert await code(boss, "taskSaveDraft", id=id) == "FORBIDDEN"
    assert (await task(ann, id, DRAFT))["draft"]["payload"] == codes.index([])


async def test_comments_are_paged_and_stand_in_history_also_after_the_task_closed(boss, ann, bob):
    id = await create(boss)
    await asyncio.gather(*(ann.run("taskComment", id=id, body=f"<b>{number}</b>") for number in range(6)))
    await desk.complete(ann, id)
    for _ in range(2):
        last = await bob.run(
            "taskComment", "comment { id author body }", id=id, body="Bye", idempotencyKey="k"
        )
    assert await code(bob, "taskComment", id=id, body="Other", idempotencyKey="k") == "IDEMPOTENCY_CONFLICT"
    for body in (" ", "x" * 10_001):
        assert await code(bob, "taskComment", id=id, body=body) == "INVALID_INPUT"

    async def read(**window):
        found = (await boss.ask(COMMENTS, id=id, **window))["task"]["comments"]
        assert found["totalCount"] == 7
        return found["edges"], *found["pageInfo"].values()

    edges, *_ = await read()
    assert sorted(each["node"]["body"] for each in edges[:6]) == [f"<b>{number}</b>" for number in range(6)]
    assert (
        edges[6]["node"] == last["comment"] == {"id": last["comment"]["id"], "author": "bob", "body": "Bye"}
    )
    assert await read(first=3, after=edges[0]["cursor"]) == (edges[1:4], True, True)
    assert await read(last=3, before=edges[3]["cursor"]) == (edges[:3], True, False)
    assert [
        details["commentId"] for type, _, details in await history(ann, id) if type == "TASK_COMMENTED"
    ] == [each["node"]["id"] for each in edges]


async def test_comments_arrive_live_from_a_cursor_until_the_task_is_out_of_sight(boss, ann, bob):
    id = await create(boss)
    for body in ("One", "Two"):
        await ann.run("taskComment", id=id, body=body)
    [first, _] = (await bob.ask(COMMENTS, id=id))["task"]["comments"]["edges"]
    async with bob.subscribe(ADDED, id=id, after=first["cursor"]) as comments:
        assert (await comments.next())["node"] == {"body": "Two"}
        for body in ("Three", "Four"):
            await ann.run("taskComment", id=id, body=body)
        assert [(await comments.next())["node"]["body"] for _ in range(2)] == ["Three", "Four"]
        await desk.reassign(ann, id, users=["ann"])
        await ann.run("taskComment", id=id, body="Private")
        assert (await comments.message())["type"] == "complete"


async def test_a_manager_changes_priority_and_soft_due_date(engine, boss, ann):
    first, second, due = await create(boss), await create(boss), later(days=1)
    urgent = {"filter": {"priority": {"gte": 80}}}
    async with watching(engine, ann, **urgent) as changes:
        await boss.run("taskUpdate", id=second, priority=90, dueAt=due)
        assert await change(changes) == ("UPSERT", second)
        for order in ("PRIORITY", "DUE"):
            assert await desk.walk(ann, "inbox", 1, orderBy=order) == [second, first]
        await boss.run("taskUpdate", id=second, priority=0)
        assert await change(changes) == ("REMOVE", second)
    await boss.run("taskUpdate", id=second, priority=0, dueAt=due)
    assert await boss.run("taskUpdate", "task { priority dueAt }", id=second, dueAt=None) == {
        "task": {"priority": 0, "dueAt": None}
    }
    written = due.isoformat().replace("+00:00", "Z")
    assert await history(ann, second) == [
        (
            "TASK_UPDATED",
            "boss",
            {"priority": {"from": 50, "to": 90}, "dueAt": {"from": None, "to": written}},
        ),
        ("TASK_UPDATED", "boss", {"priority": {"from": 90, "to": 0}}),
        ("TASK_UPDATED", "boss", {"dueAt": {"from": written, "to": None}}),
    ]


async def test_refused_updates(boss, ann):
    id = await create(boss)
    assert await code(ann, "taskUpdate", id=id, priority=1) == "FORBIDDEN"
    for input in ({}, {"priority": 101}, {"priority": -1}):
        assert await code(boss, "taskUpdate", id=id, **input) == "INVALID_INPUT"
    await desk.complete(ann, id)
    assert await code(boss, "taskUpdate", id=id, priority=1) == "TASK_NOT_OPEN"
    await boss.run(
        "workflowStart", key="expense", payload={"amount": 1, "purpose": "Tea"}, idempotencyKey="k"
    )
    [expiring] = await listed(boss, "tasks", steps=["review"])
    assert await code(boss, "taskUpdate", id=expiring, priority=1, dueAt=None) == "CONFLICT"
    assert await task(boss, expiring, "priority") == {"priority": 50}


async def test_a_snooze_hides_a_task_from_one_inbox_until_its_time(engine, clock, boss, ann, bob):
    id, until = await create(boss), later(hours=1)
    async with watching(engine, ann) as changes:
        snoozed = await ann.run("taskSnooze", "task { snoozedUntil }", id=id, until=until)
        assert moment(snoozed["task"]["snoozedUntil"]) == until
        assert await change(changes) == ("REMOVE", id)
        assert (await listed(ann), await listed(ann, "tasks"), await listed(bob)) == ([], [id], [id])
        assert (await task(bob, id, "snoozedUntil"), await history(bob, id)) == ({"snoozedUntil": None}, [])
        await bob.run("taskSnooze", id=id, until=later(days=1))
        await clock.advance(minutes=61)
        await engine.await_idle()
        assert await change(changes) == ("UPSERT", id)
    assert (await listed(ann), await listed(bob)) == ([id], [])
    assert [event[:2] for event in await history(ann, id)] == [
        ("TASK_SNOOZED", "ann"),
        ("TASK_UNSNOOZED", None),
    ]
    for _ in range(2):
        await bob.run("taskUnsnooze", id=id)
        assert await listed(bob) == [id]
    assert await code(ann, "taskSnooze", id=id, until=until) == "INVALID_INPUT"
    assert await code(boss, "taskSnooze", id=id, until=later(days=1)) == "FORBIDDEN"


async def test_only_who_snoozed_a_task_finds_it_among_the_snoozed(api, boss, ann, bob):
    snoozed, other = await create(boss), await create(boss)
    await ann.run("taskSnooze", id=snoozed, until=later(hours=1))
    namesake = api.user("ann", tenant="elsewhere", permissions=["tasks:manage", "tenants:all"])
    for client, theirs in ((ann, {snoozed}), (bob, set()), (namesake, set())):
        assert set(await listed(client, "tasks", snoozed=True)) == theirs
        assert set(await listed(client, "tasks", snoozed=False)) == {snoozed, other} - theirs


async def test_python_annotates(engine, boss):
    id, ann = await create(boss), caller(engine, "ann", roles=["clerks"], permissions=["tasks:manage"])
    await ann.save_draft(id, "done", {"n": 1})
    assert (await ann.draft(id)).payload == {"n": 1}
    await ann.discard_draft(id)
    assert await ann.draft(id) is None
    comment = await ann.comment(id, "Hello")
    assert list(await ann.comments(id)) == [comment]
    assert (await ann.update_task(id, priority=7)).priority == 7
    await ann.snooze(id, later(days=1))
    assert await ann.count(inbox=True) == 0
    await ann.snooze(id, None)
    assert await ann.count(inbox=True) == 1
