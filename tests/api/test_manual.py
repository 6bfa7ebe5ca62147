"""The manual's examples, run in order on the demo's data."""

import asyncio
import json
import os
import re
import signal
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import pytest
import pytest_asyncio
from api.documents import SCHEMA
from api.office import on_the_module_loop
from support.manual import blocks
from support.nodes import CHECKOUT, PATIENCE_SECONDS
from taskinbox.engine import Permission
from taskinbox.server import Settings
from taskinbox.server.demo_tasks import PEOPLE, seed

pytestmark = on_the_module_loop

ID = re.compile(r"\b(task|workflow)_[0-9a-f]{28}")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def people(site):
    await seed(site.engine)
    return {
        each.user: site.api.user(
            each.user, roles=each.roles, queues=each.queues, permissions=each.permissions
        )
        for each, _ in PEOPLE
    }


@asynccontextmanager
async def asking(client, query):
    """Runs the manual's shell function, and gives a function that reads its next answer."""
    [function] = blocks("docs/first-steps.md", "sh")
    default_url = f"http://127.0.0.1:{Settings.model_fields['port'].default}/graphql"
    assert default_url in function
    shell = await asyncio.create_subprocess_exec(
        *("sh", "-c", function.replace(default_url, client.url) + 'ask "$0"', client.token),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={**os.environ, "no_proxy": "*"},
        start_new_session=True,
    )
    shell.stdin.write(query.encode())
    shell.stdin.close()

    async def answer():
        async with asyncio.timeout(PATIENCE_SECONDS):
            async for line in shell.stdout:
                if b"{" in line:
                    return line.decode().removeprefix("data: ")
        pytest.fail("The answer ended early.")

    try:
        yield answer
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGTERM)
        await shell.communicate()


@pytest.mark.parametrize("page", ["first-steps", "tasks", "permissions", "errors"])
async def test_each_example_gets_the_answer_shown(people, page):
    ids, watching = {}, None
    async with AsyncExitStack() as running:
        for query, shown in zip(
            *(blocks(f"docs/{page}.md", each) for each in ("graphql", "json")), strict=True
        ):
            client = people[re.match(r"# as (\w+)", query)[1]]
            for kind, id in ids.items():
                query = query.replace(f"{kind}_…", id)
            read = await running.enter_async_context(asking(client, query))
            text = await read()
            ids |= {found[1]: found[0] for found in ID.finditer(text)}
            answer = json.loads(ID.sub(r"\1_…", text))
            codes = [{"extensions": each["extensions"]} for each in answer.get("errors", ())]
            assert ({"errors": codes} if codes else answer["data"]) == json.loads(shown), query
            watching = read if "subscription" in query else watching
        while watching and "COMPLETED" not in await watching():
            pass


async def test_every_code_permission_and_status_is_explained():
    for page, names in [
        ("errors", [f"| `{code}` |" for code in SCHEMA.type_map["ErrorCode"].values]),
        ("permissions", [f"| `{each}` |" for each in Permission]),
        ("tasks", [f"--> {status}" for status in SCHEMA.type_map["TaskStatus"].values]),
    ]:
        text = (CHECKOUT / f"docs/{page}.md").read_text()
        assert [name for name in names if name not in text] == []
