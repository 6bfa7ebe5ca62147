"""One caller's wait for each read, over HTTP and in Python. The two must give the same answers."""

from itertools import cycle

from taskinbox.engine import Engine, FacetCount, Page, Statistics, Violation

from .. import people
from ..clients.http import connections, post, result_of
from ..data.chores import BULKY, LARGE_PAYLOAD, ROLE
from ..data.databases import connected, scratch_tenant
from ..measuring import Timings, for_seconds, require
from ..rig import open_tasks
from . import read_list


def _gist(answer):
    """What a GraphQL result and a Python one have in common."""
    match answer:
        case Page(nodes=items) | {"nodes": items} | {"edges": items} | {"violations": items} | [*items]:
            return [_gist(item) for item in items]
        case {"node": inner} | {"totalCount": inner}:
            return _gist(inner)
        case {"id": part} | {"count": part} | {"path": part} | FacetCount(count=part) | Violation(path=part):
            return part
        case {"open": open, "completed": completed} | Statistics(open=open, completed=completed):
            return open, completed
        case dict():
            return [part for value in answer.values() if isinstance(value, list) for part in _gist(value)]
    return getattr(answer, "id", answer)


class Reading:
    def __init__(self, read, seconds):
        self.read, self.timings = read, {}
        self._seconds, self._gists = seconds, {}

    async def over_http(self, server):
        requests = {
            user: post(self.read.query, user, **self.read.variables or {}) for user in self.read.users
        }
        async with connections(server.port) as [connection]:
            await self._time("HTTP", lambda user: connection.send(requests[user]), result_of)
        require(any(self._gists.values()) or not self.read.finds, "It found nothing")

    async def in_python(self, engine):
        if self.read.call:
            await self._time("Python", lambda user: self.read.call(engine.acting_as(user)), lambda same: same)

    async def _time(self, way, ask, decode):
        users = cycle(self.read.users)
        for seconds in (self._seconds / 4, self._seconds):
            timings = Timings()
            for user in for_seconds(seconds, users):
                gist = _gist(decode(await timings.of(ask(user))))
                # A cursor holds the time at which it was given.
                if self.read.name != "liveCursor":
                    require(gist == self._gists.get(user, gist), "Two answers differ", gist)
                self._gists[user] = gist
        self.timings[way] = timings


async def _sweep(rig, title, url, reads, plain=None):
    readings = [
        Reading(read, rig.sized(1.0, 0.15)) for read in (*([plain] if plain else []), *rig.chosen(reads))
    ]
    plain_ms = {}
    async with rig.server(url) as server:
        for reading in readings:
            with rig.report.attempt(f"{reading.read.name} over HTTP"):
                await reading.over_http(server)
                if plain:
                    # Timed again beside each read, since a shared machine's speed drifts during a sweep.
                    beside = Reading(plain, rig.sized(0.3, 0.1))
                    await beside.over_http(server)
                    plain_ms[reading] = beside.timings["HTTP"].median_ms
    async with Engine(url) as engine:
        for reading in readings:
            with rig.report.attempt(f"{reading.read.name} in Python"):
                await reading.in_python(engine)
    for reading in (each for each in readings if "HTTP" in each.timings):
        cells = {"Read": reading.read.name}
        if reading in plain_ms:
            cells["Plain pages"] = reading.timings["HTTP"].median_ms / plain_ms[reading]
        for way, timings in reading.timings.items():
            cells |= timings.cells(way)
        rig.report.row(title, cells)


async def reads(rig):
    url = await rig.large()
    async with connected(url) as connection:
        claims = await connection.fetch(
            "SELECT * FROM taskinbox.tasks WHERE tenant = $1 AND status = 'OPEN' AND claimed_by = ANY($2)",
            people.TENANT,
            [user.user for user in read_list.USERS],
        )
    roles = {user.user: user.roles for user in read_list.USERS}
    in_inbox = [task for task in claims if task["assigned"][-1][2:] in roles[task["claimed_by"]]]
    middle = sorted(in_inbox, key=lambda task: task["id"])[len(in_inbox) // 2]
    await _sweep(rig, "Reads", url, read_list.of_office(middle), read_list.PLAIN)


async def skewed(rig):
    await _sweep(rig, "Reads of skewed data", await rig.skewed(), list(read_list.of_skewed()))


async def large_payloads(rig):
    url, boss = await rig.large(), people.manager(scratch_tenant(), roles=[ROLE])
    tasks = await open_tasks(url, boss.tenant, range(50), BULKY, payload=LARGE_PAYLOAD)
    id, workflow = tasks[0]
    reads = [
        read_list.page("inbox without data", [boss]),
        read_list.Read(
            "inbox with data",
            [boss],
            "{ inbox(first: 50) { nodes { id data } } }",
            lambda c: c.inbox(first=50),
        ),
        read_list.single("task", f'id: "{id}"', "id data", lambda caller: caller.task(id)),
        read_list.single("task", f'id: "{id}"', "id dataFields { key value }", note=" with data fields"),
        read_list.single(
            "workflow", f'id: "{workflow}"', "id state", lambda caller: caller.workflow(workflow)
        ),
        read_list.validation(
            "validateStart",
            f'key: "{BULKY}"',
            LARGE_PAYLOAD,
            lambda c: c.validate_start(BULKY, LARGE_PAYLOAD),
        ),
    ]
    await _sweep(
        rig, "Reads with 256 KiB of data a task", url, [read._replace(users=[boss]) for read in reads]
    )
