"""Histories that the engine itself writes, under a clock that is set back."""

import asyncio
import random
from datetime import UTC, datetime, timedelta

from taskinbox.engine import Assignment, Engine, Identity, Subject

from .. import people
from . import workflows
from .copies import MOST_COPIES, PERIOD

SEED_TASKS = 10_000
OPEN_SHARE = 0.3
RARE_EVERY = 500
_BATCH = 250
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


async def office(url, connection):
    """One tenant's tasks in 200 roles, of which three in ten stay open."""
    chance = random.Random(1)
    places = [
        (people.TENANT, role, turn < OPEN_SHARE * SEED_TASKS / len(people.ROLES))
        for role in people.ROLES
        for turn in range(SEED_TASKS // len(people.ROLES))
    ]
    await _write(url, connection, chance, places)


async def skewed(url, connection):
    """Open tasks: half of them in a single role, and half spread over 1,000 tenants."""
    crowded = [(people.TENANT, people.CROWDED_ROLE, True)] * 2000
    spread = [(tenant, people.CROWDED_ROLE, True) for tenant in people.TENANTS] * 2
    await _write(url, connection, random.Random(2), crowded + spread)


async def _write(url, connection, chance, places):
    chance.shuffle(places)
    clock = await connection.fetchval("SELECT pg_get_functiondef('taskinbox.now'::regproc)")
    began = _EPOCH + ((datetime.now(UTC) - _EPOCH) // PERIOD - MOST_COPIES) * PERIOD
    batches = range(0, len(places), _BATCH)
    step = PERIOD / (2 * len(batches) + 2)
    moments = (began + step * number for number in range(1, 2 * len(batches) + 1))

    await _set_clock(connection, began)
    async with Engine(url, definitions=workflows.reviews(), poll_interval=timedelta(seconds=1)) as engine:
        for first in batches:
            batch = list(enumerate(places[first : first + _BATCH], first))
            await _set_clock(connection, next(moments))
            started = await asyncio.gather(*(_start(engine, n, *place[:2]) for n, place in batch))
            tasks = await _tasks_of(connection, started)
            await _set_clock(connection, next(moments))
            await asyncio.gather(
                *(
                    _work(engine, number, tasks[workflow.id], *place)
                    for (number, place), workflow in zip(batch, started, strict=True)
                )
            )
            await engine.await_idle(timedelta(minutes=5))
        await engine.acting_as(people.manager()).live_cursor()
    await connection.execute(clock)


async def _set_clock(connection, moment):
    behind = (datetime.now(UTC) - moment).total_seconds()
    await connection.execute(
        "CREATE OR REPLACE FUNCTION taskinbox.now() RETURNS timestamptz LANGUAGE sql STABLE"
        f" RETURN statement_timestamp() - interval '{behind} seconds'"
    )


async def _tasks_of(connection, started):
    return dict(
        await connection.fetch(
            "SELECT workflow_id, id FROM taskinbox.tasks WHERE tenant = ANY($1) AND workflow_id = ANY($2)",
            {workflow.tenant for workflow in started},
            [workflow.id for workflow in started],
        )
    )


def _start(engine, number, tenant, role):
    chance = random.Random(number)
    return engine.acting_as(people.starter(number % 500, tenant)).start(
        chance.choices(workflows.KEYS, (6, 3, 1))[0],
        workflows.request(chance, role, rare=number % RARE_EVERY == 0),
        subject=Subject("order", f"order-{number}"),
        idempotency_key=str(number),
    )


async def _work(engine, number, task, tenant, role, stays_open):
    chance = random.Random(-number)
    worker = engine.acting_as(Identity(f"user-{chance.randrange(200)}", tenant, [role]))
    if chance.random() < 0.05:
        await worker.comment(task, "Is there a second quote for this?")
    if chance.random() < 0.03:
        await worker.reassign(task, Assignment([worker.identity.user], [role]), idempotency_key="once")
    if chance.random() < (0.1 if stays_open else 0.4):
        await worker.claim(task)
    if not stays_open:
        decision = ("approve", workflows.APPROVAL) if chance.random() < 0.85 else ("reject",)
        await worker.complete(task, *decision, idempotency_key="once")
