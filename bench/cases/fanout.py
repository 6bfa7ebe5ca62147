"""Changes delivered to 5,000 sockets in 200 roles."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from itertools import cycle, islice, product

from .. import people
from ..clients.http import connections, mutation, post
from ..clients.sockets import subscribe
from ..data.databases import scratch_tenant
from ..measuring import Timings, WrongAnswer, in_turn, rate_of, require
from ..peers.strawberry import strawberry
from ..rig import open_tasks
from .pages import CLIENTS, FIELDS

SOCKETS_A_ROLE, CHANGES_A_SECOND, PATIENCE_SECONDS = 25, 50, 120
SOCKETS = SOCKETS_A_ROLE * len(people.ROLES)


class Ours:
    subscription = f"subscription {{ inboxChanged {{ kind cursor edge {{ node {{ {FIELDS} }} }} }} }}"
    _update = mutation("taskUpdate", "taskId")

    def variables(self, team):
        return {}

    def change(self, team):
        given = {"id": team.task_id, "priority": team.priority}
        return post(self._update, people.manager(team.tenant), input=given)

    def task_in(self, result):
        return result["edge"] and result["edge"]["node"]


class Theirs:
    subscription = f"""subscription($tenant: String!, $role: String!) {{
        inboxChanged(tenant: $tenant, role: $role) {{ {FIELDS} }} }}"""
    _update = """mutation($tenant: String!, $role: String!, $id: ID!, $priority: Int!) {
        setPriority(tenant: $tenant, role: $role, id: $id, priority: $priority) { id } }"""

    def variables(self, team):
        return {"tenant": team.tenant, "role": team.role}

    def change(self, team):
        return post(self._update, **self.variables(team), id=team.task_id, priority=team.priority)

    def task_in(self, result):
        return result


class Team:
    """A role's one task, and the sockets that must each hear that they listen, then of its every change."""

    def __init__(self, api, tenant, role, task_id, delays):
        self.tenant, self.role, self.task_id, self.priority = tenant, role, task_id, 0
        self._api, self._delays, self._fault, self._sent = api, delays, None, 0.0
        self._unaware, self._told = set(range(SOCKETS_A_ROLE)), asyncio.Event()

    async def change(self, connection):
        self.priority = 2 if self.priority == 1 else 1
        self._unaware = set(range(SOCKETS_A_ROLE))
        self._told.clear()
        request = self._api.change(self)
        self._sent = time.perf_counter()
        await connection.ask(request)

    async def told(self):
        if self._fault is None:
            await self._told.wait()
        if self._fault:
            raise self._fault

    def receive(self, socket, result):
        if socket in self._unaware and not isinstance(result, WrongAnswer) and self._is_awaited(result):
            self._delays.append(time.perf_counter() - self._sent)
            self._unaware.remove(socket)
        else:
            self._fault = WrongAnswer(f"A socket of {self.role} got {result}")
        if self._fault or not self._unaware:
            self._told.set()

    def _is_awaited(self, result):
        if task := self._api.task_in(result):
            return task["id"] == self.task_id and task["priority"] == self.priority
        return self.priority == 0


class Audience:
    def __init__(self, server, teams, delays):
        self._server, self._teams, self._delays = server, teams, delays
        self.idle_kib = server.memory_kib()

    def kib_a_socket(self):
        return (self._server.memory_kib() - self.idle_kib) / SOCKETS

    async def wave(self):
        """Changes every role's task, and returns when every socket has heard."""
        async with connections(self._server.port, CLIENTS) as clients:
            await rate_of(clients, self._teams, lambda connection, team: team.change(connection))
        await self.all_told()

    async def deliveries_a_second(self, seconds):
        began, waves = time.perf_counter(), 0
        while time.perf_counter() < began + seconds:
            await self.wave()
            waves += 1
        return SOCKETS * waves / (time.perf_counter() - began)

    async def delays_at_a_steady_rate(self, seconds):
        """Changes are sent by the clock, however slowly the earlier ones are answered."""

        async def change(team):
            await team.told()
            async with connections(self._server.port) as [connection]:
                await team.change(connection)

        self._delays.clear()
        began, count = time.perf_counter(), seconds * CHANGES_A_SECOND
        async with asyncio.timeout(seconds + PATIENCE_SECONDS), asyncio.TaskGroup() as changes:
            for number, team in enumerate(islice(cycle(self._teams), count)):
                await asyncio.sleep(began + number / CHANGES_A_SECOND - time.perf_counter())
                changes.create_task(change(team))
        await self.all_told()
        require(len(self._delays) == count * SOCKETS_A_ROLE, "Deliveries are missing", len(self._delays))
        return self._delays

    async def all_told(self):
        async with asyncio.timeout(PATIENCE_SECONDS):
            for team in self._teams:
                await team.told()


@asynccontextmanager
async def _audience(api, url, start):
    tenant, delays, sockets = scratch_tenant(), Timings(), []
    tasks = await open_tasks(url, tenant, people.ROLES)
    teams = [
        Team(api, tenant, role, task["id"], delays) for role, task in zip(people.ROLES, tasks, strict=True)
    ]

    async def join(_, job):
        number, team = job
        user, receive = people.worker(team.role, tenant, number), partial(team.receive, number)
        sockets.append(await subscribe(server.port, user, api.subscription, receive, **api.variables(team)))

    async with start(url) as server:
        audience = Audience(server, teams, delays)
        try:
            await rate_of(range(50), product(range(SOCKETS_A_ROLE), teams), join)
            await audience.all_told()
            yield audience
        finally:
            for socket in sockets:
                socket.close()


async def fanout_vs_strawberry(rig):
    url, contenders = await rig.large(), {}
    async with AsyncExitStack() as stack:
        sides = {"ours": (Ours(), rig.server)} | ({} if rig.alone else {"theirs": (Theirs(), strawberry)})
        for side, (api, start) in sides.items():
            audience = await stack.enter_async_context(_audience(api, url, start))
            contenders[side] = partial(audience.deliveries_a_second, rig.sized(3, 1))
        rates = await in_turn(rig.sized(5, 1), contenders)
    rig.report.ratio("fanout_vs_strawberry", rates["ours"], rates.get("theirs"))


async def sockets(rig):
    async with _audience(Ours(), await rig.large(), rig.server) as audience:
        await audience.wave()
        kib_a_socket = audience.kib_a_socket()
        delays = await audience.delays_at_a_steady_rate(rig.sized(20, 5))
    rig.report.figure("Memory of an idle process", audience.idle_kib / 1024, "MiB", 150)
    rig.report.figure("Memory of an idle socket", kib_a_socket, "KiB", 100)
    name = f"From command to client, {SOCKETS:,} sockets, {CHANGES_A_SECOND} changes a second"
    rig.report.figure(f"{name}, median", delays.median_ms, "ms")
    rig.report.figure(f"{name}, p99", delays.p99_ms, "ms", 100)
