"""Behind PgBouncer in transaction mode, with fewer server connections than the nodes open."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support.clients import api_of
from support.clock import Clock
from support.expenses import EVENTS, live_cursor, next_start, people, start
from support.nodes import eventually, free_port
from taskinbox.engine import Engine
from taskinbox.migrations import migrate, require_current

CONFIGURATION = """
[databases]
* = host={sockets} user=taskinbox
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""
INBOX = """query($search: String) {
  inbox(filter: {search: $search}) { totalCount nodes { id priority } facets(by: STEP) { count } }
}"""


@pytest.fixture(scope="module")
def pooled(cluster):
    """Turns a database's URL into one through PgBouncer."""
    port, owner = free_port(), cluster.socket_folder.stat()
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        Path(file.name).write_text(CONFIGURATION.format(sockets=cluster.socket_folder, port=port))
        os.chown(file.name, owner.st_uid, -1)
        with subprocess.Popen([program, "--quiet", file.name], user=owner.st_uid) as process:

            def listens():
                assert process.poll() is None
                with socket.socket() as client:
                    return client.connect_ex(("127.0.0.1", port)) == 0

            try:
                eventually(listens)
                yield lambda url: f"postgresql://taskinbox@127.0.0.1:{port}{urlsplit(url).path}"
            finally:
                process.kill()


async def test_migrating(pooled, empty_database_url):
    url = pooled(empty_database_url)
    await asyncio.gather(migrate(url), migrate(url))
    await require_current(url)


@pytest.mark.parametrize("listener", ["through the pooler", "direct", "none"])
async def test_commands_lists_timers_and_live_changes_across_two_nodes(
    pooled, database_url, examples, listener
):
    options = {
        "through the pooler": {},
        # With polls an hour apart, only the listener can bring the other node's changes.
        "direct": {"listen_url": database_url, "poll_interval": timedelta(hours=1)},
        "none": {"listen": False},
    }[listener]
    async with (
        Engine(pooled(database_url), definitions=examples, **options) as first,
        Engine(pooled(database_url), definitions=examples, **options) as second,
        api_of(first) as here,
        api_of(second) as there,
    ):
        (ann, bob_here), (_, bob) = people(here), people(there)
        async with bob.subscribe(EVENTS, after=await live_cursor(bob)) as events:
            started = await asyncio.gather(*(start(ann, str(n % 20)) for n in range(30)))
            assert {await next_start(events) for _ in range(20)} == set(started)
            inbox = (await bob.ask(INBOX, search="tea"))["inbox"]
            assert (inbox["totalCount"], inbox["facets"]) == (20, [{"count": 20}])

            racing = [
                client.attempt("taskComplete", id=task["id"], decision="reject", idempotencyKey=key)
                for task in inbox["nodes"][:10]
                for key, client in (("here", bob_here), ("there", bob))
            ]
            assert sum(not answer["userErrors"] for answer in await asyncio.gather(*racing)) == 10

            await Clock(database_url).advance(days=4)
            await first.await_idle()
            seen = []
            while seen.count("TASK_EXPIRED") < 10:
                seen.append((await events.next())["type"])
            assert seen.count("WORKFLOW_COMPLETED") == 10
        escalated = await there.user("cy", roles=["controllers"]).ask(INBOX)
        assert [task["priority"] for task in escalated["inbox"]["nodes"]] == [90] * 10
