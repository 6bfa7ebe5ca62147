import asyncio
import json

from support.live import BOSS
from support.manual import blocks
from support.nodes import PATIENCE_SECONDS, SECRET, token
from support.sites import listening
from taskinbox.graph import make_endpoint
from taskinbox.server import Settings, TokenVerifier

PROGRAM = """
const show = (tasks) => console.log(JSON.stringify(tasks.map((task) => task.title)));
const [url, token] = process.argv.slice(2);
await followInbox({ url, token: () => token, show, signal: new AbortController().signal });
"""


async def test_the_client_follows_its_inbox_from_one_server_to_the_next(engine, office, tmp_path):
    async def next_shown():
        return json.loads(await asyncio.wait_for(client.stdout.readline(), PATIENCE_SECONDS))

    async def balancer(*exchange):
        await endpoints[0](*exchange)

    verifier = TokenVerifier(Settings(jwt_secret=SECRET))
    endpoints = [make_endpoint(engine, authenticate=verifier) for _ in range(2)]
    program = tmp_path / "client.mjs"
    program.write_text(blocks("docs/live.md", "js")[0] + PROGRAM)
    first = await office.open("First")
    async with listening(balancer) as port:
        arguments = program, f"http://127.0.0.1:{port}/graphql", token("ann", roles=["clerks"])
        client = await asyncio.create_subprocess_exec("node", *arguments, stdout=asyncio.subprocess.PIPE)
        try:
            assert await next_shown() == ["First"]
            await office.open("Second")
            while await next_shown() != ["First", "Second"]:
                pass
            await endpoints[0].drain()
            await office.complete(first)
            await office.boss.update_task((await office.open("Urgent")).id, priority=90)
            del endpoints[0]
            # One change at a time, so it went on from its cursor and did not read the list again.
            assert await next_shown() == ["Second"]
            while await next_shown() != ["Urgent", "Second"]:
                pass
        finally:
            client.kill()
            await client.wait()


async def test_the_events_example(api, office):
    after = await office.boss.live_cursor()
    await office.complete(await office.open())
    [query] = blocks("docs/live.md", "graphql")
    async with api.user("boss", permissions=BOSS).subscribe(query, after=after) as events:
        assert (await events.next())["workflow"] == {"outcome": "done", "result": None}
