"""Workflows started, and decisions recorded and applied, over HTTP."""

import random
from collections import deque
from contextlib import ExitStack
from functools import partial
from uuid import uuid4

from .. import people
from ..clients.http import connections, mutation, post
from ..data import workflows
from ..data.databases import connected, scratch_tenant
from ..measuring import Timings, in_turn, rate_of, require
from ..peers.dbos import dbos
from ..rig import open_tasks, tasks_of

CALLERS = 64
DBOS_CALLERS = (4, 16, 64)
"""It is measured with each, and its best counts."""
_START = mutation("workflowStart", "workflow { id status }")
_COMPLETE = mutation("taskComplete", "completion { status }")


def completion(user, task_id):
    given = {"decision": "approve", "payload": workflows.APPROVAL, "idempotencyKey": "once", "wait": True}
    return post(_COMPLETE, user, input={"id": task_id, **given})


async def complete(connection, request):
    result = await connection.ask(request)
    require(result["completion"]["status"] == "APPLIED", "The decision was not applied", result)


class Office:
    """A tenant in which each round of decisions takes the oldest tasks that the starts have left."""

    def __init__(self, url, server, tenant):
        self._url, self._server, self._tenant = url, server, tenant
        self._chance, self._waiting = random.Random(0), deque()
        self._starters = [people.starter(number, self._tenant) for number in range(CALLERS)]
        self._workers = [people.worker(role, self._tenant) for role in people.ROLES]

    async def starts(self, count):
        async def start(connection, job):
            worker, request = job
            workflow = (await connection.ask(request))["workflow"]
            require(workflow["status"] == "RUNNING", "The workflow is not waiting", workflow)
            self._waiting.append((worker, workflow["id"]))

        return await self._rate([self._start() for _ in range(count)], start)

    async def decisions(self, count):
        workers, ids = zip(*(self._waiting.popleft() for _ in range(count)), strict=True)
        tasks = await tasks_of(self._url, self._tenant, ids)
        requests = [completion(worker, task["id"]) for worker, task in zip(workers, tasks, strict=True)]
        rate = await self._rate(requests, complete)
        async with connected(self._url) as connection:
            approved = await connection.fetchval(
                "SELECT count(*) FROM taskinbox.workflows"
                " WHERE tenant = $1 AND id = ANY($2) AND outcome = 'approved'",
                self._tenant,
                ids,
            )
        require(approved == count, f"Not all {count} workflows were approved", approved)
        return rate

    def _start(self):
        worker = self._chance.choice(self._workers)
        payload = workflows.request(self._chance, worker.roles[0])
        given = {"key": workflows.KEYS[0], "payload": payload, "idempotencyKey": uuid4().hex}
        return worker, post(_START, self._chance.choice(self._starters), input=given)

    async def _rate(self, jobs, work):
        async with connections(self._server.port, CALLERS) as clients:
            return await rate_of(clients, jobs, work)


async def commands_vs_dbos(rig):
    url, ours, theirs = await rig.large(), rig.sized(4000, 1500), rig.sized(400, 128)
    with ExitStack() as stack:
        peer = None if rig.alone else stack.enter_context(dbos(await rig.databases.empty("dbos")))
        async with rig.server(url) as server:
            office, contenders = Office(url, server, scratch_tenant()), {}
            for work in ("starts", "decisions"):
                contenders[work, "ours"] = partial(getattr(office, work), ours)
                for callers in DBOS_CALLERS if peer else ():
                    contenders[work, callers] = partial(peer, work, theirs, callers)
            rates = await in_turn(rig.rounds, contenders)
    for work in ("decisions", "starts"):
        best = peer and max((rates[work, callers] for callers in DBOS_CALLERS), key=lambda each: each.median)
        rig.report.ratio(f"{work}_vs_dbos", rates[work, "ours"], best)


async def completions(rig):
    """One caller's wait for a decision, at both sizes."""
    for size, url in (("small", await rig.small()), ("large", await rig.large())):
        worker, timings = people.worker(people.ROLES[0], scratch_tenant()), Timings()
        tasks = await open_tasks(url, worker.tenant, worker.roles * rig.sized(520, 120))
        async with rig.server(url) as server, connections(server.port) as [connection]:
            for task in tasks:
                await timings.of(complete(connection, completion(worker, task["id"])))
        del timings[:20]
        name = f"`taskComplete` with `wait` in the {size} database"
        rig.report.figure(f"{name}, median", timings.median_ms, "ms", 20)
        rig.report.figure(f"{name}, p99", timings.p99_ms, "ms")
