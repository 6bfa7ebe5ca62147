"""Deadlines: how late one fires on an idle node, and how a flood of them drains."""

import asyncio
import random
import time
from datetime import UTC, datetime, timedelta

from .. import people
from ..clients.http import connections, mutation, post
from ..clients.sockets import subscribe
from ..data.chores import DEADLINE
from ..data.databases import connected, scratch_tenant
from ..measuring import Timings, require
from ..rig import open_tasks
from .commands import complete, completion

PATIENCE_SECONDS = 600
_START = mutation("workflowStart", "workflow { id }")
_EXPIRIES = "subscription { events(filter: { types: [TASK_EXPIRED] }) { workflowId at } }"


async def timers(rig):
    url, boss, expiries = await rig.large(), people.manager(scratch_tenant()), asyncio.Queue()
    chance, fired, heard = random.Random(0), Timings(), Timings()
    await open_tasks(url, boss.tenant, [])
    async with rig.server(url) as server, connections(server.port) as [connection]:
        socket = await subscribe(server.port, boss, _EXPIRIES, expiries.put_nowait)
        for number in range(rig.sized(30, 8)):
            due = datetime.now(UTC) + timedelta(seconds=chance.uniform(0.1, 1.3))
            given = {"key": DEADLINE, "payload": {"at": due}, "idempotencyKey": str(number)}
            started = await connection.ask(post(_START, boss, input=given))
            event = await asyncio.wait_for(expiries.get(), PATIENCE_SECONDS)
            heard.append((datetime.now(UTC) - due).total_seconds())
            require(event["workflowId"] == started["workflow"]["id"], "Another task expired", event)
            fired.append((datetime.fromisoformat(event["at"]) - due).total_seconds())
        socket.close()
    require(min(fired) >= 0, "A timer fired early", min(fired))
    for name, timings in (("fired", fired), ("heard by a subscriber", heard)):
        rig.report.row("Lateness of a deadline on an idle node", {"Until": name, **timings.cells()})


async def _make_due(connection, tenant):
    """Moves deadlines that lie far ahead to this moment, as if the time between had passed."""
    due = datetime.now(UTC)
    async with connection.transaction():
        for table, columns in (
            ("tasks", "due_at due_key"),
            ("inbox_entries", "due_at due_key"),
            ("workflows", "wake_at"),
        ):
            moved = ", ".join(f"{column} = $2" for column in columns.split())
            await connection.execute(f"UPDATE taskinbox.{table} SET {moved} WHERE tenant = $1", tenant, due)


async def _drained(database):
    while await database.fetchval("SELECT min(wake_at) <= now() FROM taskinbox.workflows"):  # noqa: ASYNC110
        await asyncio.sleep(0.1)


async def timer_flood(rig):
    url, tenant, count = await rig.large(), scratch_tenant(), rig.sized(100_000, 10_000)
    worker, timings = people.worker(people.ROLES[0], scratch_tenant()), Timings()
    ahead = {"at": (datetime.now(UTC) + timedelta(days=1)).isoformat()}
    await open_tasks(url, tenant, range(count), DEADLINE, payload=ahead)
    tasks = await open_tasks(url, worker.tenant, worker.roles * (count // 20))
    async with rig.server(url) as server, connected(url) as database:
        await _make_due(database, tenant)
        began = time.perf_counter()
        async with asyncio.timeout(PATIENCE_SECONDS), connections(server.port) as [connection]:
            draining = asyncio.create_task(_drained(database))
            for task in tasks:
                await timings.of(complete(connection, completion(worker, task["id"])))
                await asyncio.wait([draining], timeout=0.02)
                if draining.done():
                    break
            await draining
        seconds = time.perf_counter() - began
        expired = await database.fetchval(
            "SELECT count(*) FROM taskinbox.events WHERE tenant = $1 AND type = 'TASK_EXPIRED'", tenant
        )
    require(expired == count, f"Not exactly {count} tasks expired", expired)
    cells = {"Deadlines": f"{count:,}", "Drained in s": seconds, "A second": count / seconds}
    rig.report.row("Deadlines that fall due together", cells | timings.cells("Completion"))
