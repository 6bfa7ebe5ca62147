"""How long a node keeps another caller waiting while it works on one of the worst payloads or schemas."""

import asyncio
import statistics
from uuid import uuid4

import msgspec
from taskinbox.engine.exact_json import dumps

from .. import people
from ..clients.http import connections, mutation, post
from ..data.databases import scratch_tenant
from ..measuring import Timings, require
from .worst_payloads import PAYLOADS, SCHEMAS, holding

TABLE = "Longest wait of another caller, ms"
_CREATE = mutation("taskCreate", "task { id }")
_COMPLETE = mutation("taskComplete", "completion { status }")
_READ = "query($id: ID!) { task(id: $id) { data dataFields { label } decisions { form { schema } } } }"


def _exact(value):
    return msgspec.Raw(dumps(value))


class Bystander:
    def __init__(self, sender, waiter, boss):
        self._sender, self._waiter, self._boss = sender, waiter, boss
        self._trifle = post("{ __typename }", boss)

    async def longest_wait(self, query, **variables):
        """Gives it with the query's result. A refusal is a result too: many of these inputs deserve one."""
        sending = asyncio.create_task(self._sender.send(post(query, self._boss, **variables)))
        waits = Timings()
        while not sending.done():
            await waits.of(self._waiter.ask(self._trifle))
        # The numbers may be beyond a double.
        answer = msgspec.json.Decoder(float_hook=str).decode(sending.result())
        require(not answer.get("errors"), "The answer has errors", answer.get("errors"))
        [result] = answer["data"].values()
        return max(waits) * 1000, result

    async def through_a_task(self, schema, payload):
        # A new title makes it a schema that the node has not compiled yet.
        decision = {"name": "done", "payloadSchema": _exact(schema | {"title": uuid4().hex})}
        task = {"title": "Heavy", "assign": {"users": [self._boss.user]}, "data": _exact(payload)}
        waits, once = {}, {"idempotencyKey": uuid4().hex}
        waits["Create"], made = await self.longest_wait(
            _CREATE, input=task | once | {"decisions": [decision]}
        )
        if made["task"]:
            waits["Read"], _ = await self.longest_wait(_READ, **made["task"])
            given = made["task"] | once | {"payload": _exact(payload)}
            waits["Complete"], _ = await self.longest_wait(_COMPLETE, input=given)
        return waits


async def stalls(rig):
    inputs = {name: (holding(schema), {"x": value}) for name, (schema, value) in PAYLOADS.items()}
    inputs |= {name: (schema, {}) for name, schema in SCHEMAS.items()}
    async with rig.server(await rig.small()) as server, connections(server.port, 2) as pair:
        bystander = Bystander(*pair, people.manager(scratch_tenant()))
        for name in (name for name in inputs if rig.only.lower() in name.lower()):
            rounds = [await bystander.through_a_task(*inputs[name]) for _ in range(rig.rounds)]
            medians = {step: statistics.median(each[step] for each in rounds) for step in rounds[0]}
            rig.report.row(TABLE, {"Input": name, **medians})
