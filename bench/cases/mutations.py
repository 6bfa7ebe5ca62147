"""One caller's wait for each mutation, over HTTP and in Python, each call on a subject of its own."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import msgspec
from taskinbox.engine import Engine

from .. import people
from ..clients.http import connections, mutation, post, result_of
from ..data.chores import BULKY, LARGE_PAYLOAD, ROLE
from ..data.databases import scratch_tenant
from ..measuring import Timings, require
from ..rig import open_tasks
from .mutation_list import MUTATIONS, REVIEW, USER

WARM_UP = 3


@dataclass
class Subject:
    task: str | None = None
    workflow: str | None = None
    each: list[Subject] = field(default_factory=list)
    key: str = field(default_factory=lambda: uuid4().hex)
    made: Any = None


async def prepare(url, command, count):
    """A manager in a new tenant, and subjects that are ready for the command."""
    boss = people.manager(scratch_tenant(), USER, [ROLE])
    roles = [ROLE] * count * command.tasks if command.key else []
    payload = {REVIEW: None, BULKY: LARGE_PAYLOAD}.get(command.key, {})
    tasks = await open_tasks(url, boss.tenant, roles, command.key, payload=payload)
    subjects = [Subject(*task) for task in tasks] or [Subject() for _ in range(count)]
    if command.tasks > 1:
        subjects = [Subject(each=subjects[first::count]) for first in range(count)]
    if command.before:
        async with Engine(url) as engine:
            for subject in subjects:
                subject.made = await command.before(engine.acting_as(boss), subject)
    return boss, subjects


def request_of(command, boss, subject):
    return post(mutation(command.field, command.selection), boss, input=command.given(subject))


def check(command, body):
    found = msgspec.json.encode(result_of(body)).count(command.expected.encode())
    require(found == command.tasks, f"The result lacks {command.expected}", body)


async def _over_http(server, command, boss, subjects):
    timings = Timings()
    async with connections(server.port) as [connection]:
        for subject in subjects:
            request = request_of(command, boss, subject)
            check(command, await timings.of(connection.send(request)))
    return Timings(timings[WARM_UP:])


async def _in_python(url, command, boss, subjects):
    timings = Timings()
    async with Engine(url) as engine:
        for subject in subjects:
            await timings.of(command.call(engine.acting_as(boss), subject))
    return Timings(timings[WARM_UP:])


async def mutations(rig):
    url, cells = await rig.large(), {}
    commands = rig.chosen(MUTATIONS)

    def calls(command):
        # A user may have only 100 saved views.
        return WARM_UP + (rig.sized(15, 3) if command.note.endswith(("KiB", "200")) else rig.sized(95, 20))

    async with rig.server(url) as server:
        for command in commands:
            with rig.report.attempt(f"{command.name} over HTTP"):
                prepared = await prepare(url, command, calls(command))
                cells[command.name] = (await _over_http(server, command, *prepared)).cells("HTTP")
    for command in (each for each in commands if each.name in cells):
        with rig.report.attempt(f"{command.name} in Python"):
            prepared = await prepare(url, command, calls(command))
            cells[command.name] |= (await _in_python(url, command, *prepared)).cells("Python")
        rig.report.row("Mutations", {"Mutation": command.name, **cells[command.name]})
