"""One run: a database, three nodes, the load and the faults, and at the end a reading of what is there."""

import asyncio
import base64
import itertools
import secrets
import shutil
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from random import Random

from chaos.faults import Faults
from chaos.followers import HOOKED_TYPES, LIST, PAGE, Followers
from chaos.guards import copy_without
from chaos.journal import Journal
from chaos.load import Case
from chaos.wire import Unanswered, Wire
from support.nodes import Node
from support.outages import Relay
from taskinbox.migrations import migrate
from taskinbox.server.cluster import Cluster

CLIENTS = 32
SUBSCRIBERS = ("first", "second")
RUNNING = "{ workflows(filter: {status: [PENDING, RUNNING]}) { totalCount } }"
HISTORY = f"""query($after: String) {{
  events(first: 200, after: $after) {{ nodes {{ id type actor step subject {{ key }} }} {PAGE} }}
}}"""
WORKFLOWS = f"""query($after: String) {{
  workflows(first: 200, after: $after) {{ nodes {{ status result subject {{ key }} }} {PAGE} }}
}}"""
UNFINISHED = f"""query($after: String) {{
  tasks(filter: {{status: [OPEN, COMPLETING]}}, first: 200, after: $after) {{ nodes {{ id status }} {PAGE} }}
}}"""


async def run(folder, *, commands, faults, seed, without=None, settle_seconds=60, programs=None):
    """Leaves the journal and the nodes' logs in the folder, and gives the journal's path."""
    path = folder / "journal.jsonl"
    async with AsyncExitStack() as stack:
        journal = Journal(stack.enter_context(path.open("wb")))
        stack.callback(shutil.rmtree, folder / "database", ignore_errors=True)
        cluster = stack.enter_context(Cluster(folder / "database", programs=programs))
        await migrate(cluster.url())
        relay = await stack.enter_async_context(Relay(cluster))
        ports = []
        wire = Wire(ports, journal, Random(seed))
        stack.callback(wire.cut)
        followers = Followers(wire, journal)
        receiver = await asyncio.start_server(followers.receive_webhooks, "127.0.0.1", 0)
        stack.callback(receiver.close)

        settings = _settings(folder, receiver.sockets[0].getsockname()[1], without)
        nodes = [Node(url, **settings) for url in (cluster.url(), cluster.url(), relay.url(cluster.url()))]
        for number, node in enumerate(nodes, 1):
            stack.callback(_retire, node, folder / f"node-{number}.log")
            ports.append(node.port)
        await asyncio.gather(*(asyncio.to_thread(node.start) for node in nodes))

        beginning = await wire.ask("auditor", "{ liveCursor }")
        following = [followers.follow_events(name, beginning) for name in SUBSCRIBERS]
        for follower in (*following, followers.follow_list(beginning)):
            stack.callback(asyncio.create_task(_noting_failure(follower, journal)).cancel)

        began = time.monotonic()
        plan = Faults(nodes, cluster, relay, wire, Random(seed)).plan(faults)
        await _load(wire, journal, seed, commands, plan)
        journal.note("load", seconds=time.monotonic() - began, postgres=cluster.programs.version, seed=seed)
        await _read_the_end(wire, journal, followers, beginning, settle_seconds)
    return path


def _settings(folder, webhook_port, without):
    return {
        "definitions": Path(__file__).parent,
        "env": {"PYTHONPATH": str(copy_without(without, folder / "patched"))} if without else None,
        "webhook_chaos_url": f"http://127.0.0.1:{webhook_port}/",
        "webhook_chaos_secret": f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}",
        "webhook_chaos_types": ",".join(HOOKED_TYPES),
        "webhook_chaos_timeout": "2s",
        "webhook_chaos_retries": ",".join(["200ms"] * 100),
    }


def _retire(node, log):
    if node.process:
        node.kill()
    log.write_text(node.output)
    node.release()


async def _noting_failure(follower, journal):
    try:
        await follower
    except Unanswered as fault:
        journal.note("unanswered", case=None, reason=str(fault))


async def _load(wire, journal, seed, commands, plan):
    """Spreads the faults over the commands. It ends after the last, or once a request goes unanswered."""
    numbers, counts = itertools.count(), journal.counts

    async def client():
        while not counts["unanswered"] and (counts["command"] < commands or counts["fault"] < len(plan)):
            await Case(next(numbers), seed, wire, journal).run()

    async with asyncio.TaskGroup() as clients:
        for _ in range(CLIENTS):
            clients.create_task(client())
        for number, fault in enumerate(plan, 1):
            # Never on the heels of the last, so that each meets work in flight.
            due = max(number * commands // (len(plan) + 1), counts["command"] + CLIENTS)
            while counts["command"] < due:
                if counts["unanswered"]:
                    return
                await asyncio.sleep(0.01)
            await fault()
            journal.note("fault", name=fault.__name__)


async def _read_the_end(wire, journal, followers, beginning, settle_seconds):
    """Waits for timers and deliveries. What has not come in time is left for the checker to miss."""
    with suppress(TimeoutError):
        async with asyncio.timeout(settle_seconds):
            while (await wire.ask("auditor", RUNNING))["totalCount"]:  # noqa: ASYNC110
                await asyncio.sleep(0.2)
    last, hooked = None, set()
    async for event in wire.pages(HISTORY, after=beginning):
        journal.note("event", case=event.pop("subject")["key"], **event)
        last = event["id"]
        if event["type"] in HOOKED_TYPES:
            hooked.add(last)
    async for workflow in wire.pages(WORKFLOWS):
        journal.note("workflow", case=workflow.pop("subject")["key"], **workflow)
    async for task in wire.pages(UNFINISHED):
        journal.note("unfinished", **task)
    listed = {task["id"]: task["version"] async for task in wire.pages(LIST)}

    def caught_up():
        heard = set(followers.last_heard.values())
        return heard == {last} and followers.listed == listed and followers.hooked >= hooked

    with suppress(TimeoutError):
        async with asyncio.timeout(settle_seconds):
            while not caught_up():  # noqa: ASYNC110
                await asyncio.sleep(0.1)
    journal.note("list", followed=followers.listed, read=listed)
