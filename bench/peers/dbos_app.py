"""A DBOS workflow that waits for a decision, driven inside its own process.

It reads lines of `starts COUNT CALLERS`, or `decisions` likewise, and answers each with the rate a second.
"""

import asyncio
import os
import sys
import time

from dbos import DBOS

REQUEST = {"title": "Approve freight from Bakedo, order 1234", "team": "team-001", "amount": 1200}
DECISION = {"decision": "approve", "costCentre": "sales", "note": "Checked against the order."}

DBOS(config={"name": "approvals", "system_database_url": os.environ["DATABASE_URL"], "log_level": "WARNING"})
arrivals = asyncio.Queue()
waiting = []


@DBOS.workflow()
async def approval(request):
    arrivals.put_nowait(None)
    return await DBOS.recv_async("decision", timeout_seconds=3600)


async def starts():
    waiting.append(await DBOS.start_workflow_async(approval, REQUEST))
    await arrivals.get()


async def decisions():
    handle = waiting.pop()
    await DBOS.send_async(handle.workflow_id, DECISION, "decision")
    if await handle.get_result() != DECISION:
        raise RuntimeError("The workflow ended with another decision.")


async def rate(work, count, callers):
    jobs = iter(range(count))

    async def keep_working():
        for _ in jobs:
            await work()

    began = time.perf_counter()
    await asyncio.gather(*(keep_working() for _ in range(callers)))
    return count / (time.perf_counter() - began)


async def main():
    DBOS.launch()
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, *numbers = line.split()
        measured = await rate({"starts": starts, "decisions": decisions}[name], *map(int, numbers))
        # The last workflows are still recording their wait, which must not fall in the next round.
        await asyncio.sleep(0.3)
        print(measured, flush=True)


asyncio.run(main())
