"""Fifty workers that drain one queue."""

from uuid import uuid4

from .. import people
from ..clients.http import connections, mutation, post
from ..data.databases import scratch_tenant
from ..measuring import Timings, rate_of, require
from ..rig import open_tasks
from .commands import complete, completion

WORKERS = 50
_CLAIM_NEXT = mutation("taskClaimNext", "taskId")


async def _drain(rig, url, server, name, *, completes):
    tenant, role, timings, taken = scratch_tenant(), people.ROLES[0], Timings(), []
    tasks = await open_tasks(url, tenant, [role] * rig.sized(5000, 1000))

    async def work(worker, _):
        user, connection = worker
        request = post(_CLAIM_NEXT, user, input={"lease": "PT10M", "idempotencyKey": uuid4().hex})
        taken.append(id := (await timings.of(connection.ask(request)))["taskId"])
        require(id, "A worker got no task while some were left")
        if completes:
            await complete(connection, completion(user, id))

    async with connections(server.port, WORKERS) as clients:
        workers = [(people.worker(role, tenant, number), client) for number, client in enumerate(clients)]
        rate = await rate_of(workers, tasks, work)
    require(sorted(taken) == sorted(task["id"] for task in tasks), "Not every task was taken exactly once")
    rig.report.row(f"{WORKERS} workers", {"Work": name, "Tasks a second": rate, **timings.cells("Claim")})


async def claim_next(rig):
    url = await rig.large()
    async with rig.server(url) as server:
        await _drain(rig, url, server, "claim the next", completes=False)
        await _drain(rig, url, server, "claim the next and complete it", completes=True)
