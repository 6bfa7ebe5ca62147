"""What every case is given: the options, the data, servers to start, and the report."""

import random
import signal
import sys
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from taskinbox.engine import Engine, Subject, read_definition

from . import people
from .data import chores, seeds, workflows
from .data.databases import Databases, connected
from .measuring import rate_of
from .processes import running, serving
from .report import Report, say

TASKINBOX = Path(sys.executable).with_name("taskinbox")
_SAMPLER = [sys.executable, "-m", "profiling.sampling", "attach", "--sampling-rate", "200"]
_CHORES = [read_definition(source) for source in chores.SOURCES]


@dataclass
class Rig:
    databases: Databases
    copies: int
    quick: bool
    alone: bool
    only: str
    profile: Path | None
    report: Report = field(default_factory=Report)

    def sized(self, full, quick):
        return quick if self.quick else full

    @property
    def rounds(self):
        return self.sized(5, 2)

    def chosen(self, rows):
        return [row for row in rows if self.only.lower() in row.name.lower()]

    async def small(self):
        return await self.databases.url(seeds.office, 1)

    async def large(self):
        return await self.databases.url(seeds.office, self.copies)

    async def skewed(self):
        return await self.databases.url(seeds.skewed, self.copies)

    @asynccontextmanager
    async def server(self, url):
        """`taskinbox serve` with its default settings."""
        settings = {"DATABASE_URL": url, "JWT_SECRET": people.SECRET, "LOG_LEVEL": "error"}
        environment = {f"TASKINBOX_{name}": value for name, value in settings.items()}
        async with serving([TASKINBOX, "serve"], environment) as server:
            with ExitStack() as stack:
                if self.profile:
                    say(f"Profiling into {self.profile}")
                    form = "--flamegraph" if self.profile.suffix == ".html" else "--collapsed"
                    sampler = [*_SAMPLER, form, "--output", self.profile, server.pid]
                    stack.enter_context(running(sampler, ending=signal.SIGINT, stdout=2))
                yield server


async def open_tasks(url, tenant, roles, key=workflows.KEYS[0], *, payload=None):
    """Starts a workflow for each role, and gives the `id` and `workflow_id` of their tasks in that order."""
    started, chance = {}, random.Random(0)

    async def start(caller, job):
        place, role = job
        workflow = await caller.start(
            key,
            workflows.request(chance, role) if payload is None else payload,
            subject=Subject("order", f"order-{place}", "1"),
            idempotency_key=uuid4().hex,
        )
        started[place] = workflow.id

    async with Engine(url) as engine:
        await engine.register(_CHORES, tenant=tenant)
        await rate_of([engine.acting_as(people.starter(0, tenant))] * 200, enumerate(roles), start)
        # Puts their events in the feed now, so that no later subscriber is told of them.
        await engine.acting_as(people.manager(tenant)).live_cursor()
    return await tasks_of(url, tenant, [started[place] for place in sorted(started)])


async def tasks_of(url, tenant, workflow_ids):
    async with connected(url) as connection:
        return await connection.fetch(
            "SELECT id, workflow_id FROM unnest($2::text[]) WITH ORDINALITY AS wanted(workflow_id, place)"
            " LEFT JOIN LATERAL (SELECT id FROM taskinbox.tasks"
            "   WHERE tenant = (SELECT $1) AND workflow_id = wanted.workflow_id OFFSET 0) AS task ON true"
            " ORDER BY place",
            tenant,
            workflow_ids,
        )
