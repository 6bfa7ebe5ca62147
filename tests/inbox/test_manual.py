"""The examples of the two pages, and the worker."""

import ast
import asyncio
import re
import sys

import pytest
from inbox import desk
from support.clients import read
from support.manual import blocks
from support.nodes import CHECKOUT
from support.operations import key

BOB = {"roles": ["finance"], "permissions": ["tasks:manage"]}
ANSWERED = re.compile(r"^```graphql\n([^`]*)```\n\n```json\n([^`]*)```$", re.MULTILINE)


@pytest.mark.parametrize("page", ["docs/lists.md", "docs/inbox.md"])
async def test_the_examples_run_in_order_and_answer_as_shown(api, engine, boss, page):
    for amount, purpose in [(1200, "Taxi to Zürich"), (40, "Taxi home"), (300, "Hotel")]:
        payload = {"amount": amount, "purpose": purpose}
        await boss.run("workflowStart", key="expense", payload=payload, idempotencyKey=purpose)
    bob, shown = api.user("bob", **BOB), dict(ANSWERED.findall((CHECKOUT / page).read_text()))
    assert len(shown) == len(blocks(page, "json"))
    variables = {"id": (await desk.listed(bob))[0], "monday": desk.later(days=2)}
    for operation in blocks(page, "graphql"):
        answer = await bob.ask(operation, **variables)
        assert not any("userErrors" in each and each["userErrors"] for each in answer.values())
        if operation in shown:
            assert answer == read(shown[operation])
    for source in blocks(page, "python"):
        code = compile(source, page, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        await eval(code, {"caller": desk.caller(engine, "bob", **BOB)})


async def test_the_searches_in_the_table_find_what_it_says(boss, ann):
    rows = re.findall(
        r"^\| [A-Z][^|`]+ \| `(.+)` \| (.+) \|$", (CHECKOUT / "docs/lists.md").read_text(), re.M
    )
    assert len(rows) == 6
    for search, title in rows:
        id = await desk.create(boss, title)
        assert await desk.listed(ann, search=search) == [id]


async def test_two_example_workers_drain_their_queue_and_leave_the_rest(api, boss):
    other = await desk.create(boss, assign={"queues": ["other"]})
    for count in range(6):
        await boss.run(
            "taskCreate",
            title="Count",
            assign={"queues": ["word-counts"]},
            data={"text": "word " * count},
            decisions=[{"name": "counted", "payloadSchema": {"type": "object"}}],
            idempotencyKey=key(),
        )
    workers = [
        await asyncio.create_subprocess_exec(
            sys.executable,
            CHECKOUT / "examples/worker.py",
            api.url,
            env={"TASKINBOX_TOKEN": api.user(name, queues=["word-counts", "other"]).token},
        )
        for name in ("one", "two")
    ]
    try:
        for id in (await desk.listed(boss, "tasks"))[1:]:
            watching = "subscription($id: ID!) { taskChanged(id: $id) { status data workflow { result } } }"
            async with boss.subscribe(watching, id=id) as changes:
                while (task := await changes.next())["status"] != "COMPLETED":
                    pass
            assert task["workflow"]["result"] == {"words": task["data"]["text"].count("word")}
    finally:
        for worker in workers:
            worker.terminate()
            await worker.wait()
    assert await desk.listed(boss, "tasks", status=["OPEN"], claimed=False) == [other]
