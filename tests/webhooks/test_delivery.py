import asyncio
import random
from datetime import timedelta

import pytest
from starlette.responses import RedirectResponse, Response, StreamingResponse
from support.nodes import free_port
from support.waiting import until
from taskinbox.engine import Engine
from taskinbox.engine.webhooks import Ledger, Webhooks, delivery

JOB = ["WORKFLOW_STARTED", "TASK_CREATED", "TASK_COMPLETION_RECORDED", "TASK_COMPLETED", "WORKFLOW_COMPLETED"]
FIRST_ONLY = ["WORKFLOW_STARTED"]


async def test_two_nodes_and_a_flaky_endpoint_keep_each_workflows_order(
    engine, database_url, receiver, whole_job, reaches
):
    chance, under_way, overlaps = random.Random(5), set(), []

    async def flaky(message):
        workflow_id = message["data"]["workflowId"]
        overlaps.extend(under_way & {workflow_id})
        under_way.add(workflow_id)
        await asyncio.sleep(chance.random() / 200)
        under_way.discard(workflow_id)
        return chance.choice([200, 204, 500])

    receiver.answer, endpoints = flaky, [receiver.webhook(concurrency=4)]
    async with Engine(database_url) as other, Webhooks(engine, endpoints), Webhooks(other, endpoints):
        workflows = await asyncio.gather(*(whole_job() for _ in range(30)))
        await reaches()
    assert receiver.numbers() == {each: [1, 2, 3, 4, 5] for each in workflows}
    assert overlaps == []


async def test_a_new_endpoint_begins_now_and_then_misses_nothing_while_nodes_are_down(
    engine, receiver, whole_job, reaches
):
    await whole_job()
    async with Webhooks(engine, [receiver.webhook()]):
        await reaches()
    missed = await whole_job()
    async with Webhooks(engine, [receiver.webhook()]):
        await reaches()
    assert receiver.types() == receiver.types(missed) == JOB


async def test_silent_and_dead_endpoints_hold_no_connection_and_delay_no_other(
    database_url, receiver, whole_job, reaches
):
    released = asyncio.Event()

    async def silent(message):
        if message["path"] == "/silent":
            await released.wait()
        return 204

    receiver.answer = silent
    dead = receiver.webhook("dead", url=f"http://127.0.0.1:{free_port()}", retries=[])
    endpoints = [receiver.webhook("silent", concurrency=3, timeout=timedelta(hours=1)), dead]
    async with (
        Engine(database_url, pool_size=1) as small,
        Webhooks(small, [*endpoints, receiver.webhook()]),
    ):
        try:
            await asyncio.gather(*(whole_job() for _ in range(5)))
            await reaches()
            await reaches("dead", given_up=5)
            assert len(receiver.types()) == 25
            assert sum(each["path"] == "/silent" for each in receiver.tried) == 3
        finally:
            released.set()
        await reaches("silent")
        assert (await Ledger(small).failures("dead"))[0].reason == "ConnectError (ConnectionRefusedError)"


async def test_a_failing_workflow_backs_off_and_holds_back_only_its_own_events(
    engine, receiver, whole_job, reaches, clock
):
    async def refuse_acme(message):
        return 500 if message["data"]["tenant"] == "acme" else 204

    async def failure_after(tries):
        return [each for each in await Ledger(engine).failures("billing") if each.tries == tries]

    receiver.answer, waits = refuse_acme, [timedelta(hours=1), timedelta(hours=5)]
    async with Webhooks(engine, [receiver.webhook(retries=waits, concurrency=1)]):
        stuck, free = await whole_job("acme"), await whole_job()
        await reaches(retrying=1)
        assert receiver.types() == receiver.types(free) == JOB
        for tries, wait in enumerate(waits, 1):
            [failure] = await until(lambda tries=tries: failure_after(tries))
            assert wait * 0.95 < failure.next_try - await clock.now() <= wait * 1.2
            await clock.advance(seconds=wait.total_seconds() * 1.2)
        await reaches(given_up=1)
        assert [each["type"] for each in receiver.tried if each not in receiver.taken] == FIRST_ONLY * 3
        del receiver.answer
        assert await Ledger(engine).replay("billing") == 1
        await reaches()
    assert receiver.types(stuck) == JOB


async def test_what_counts_as_an_answer(engine, receiver, whole_job, reaches, clock):
    released = asyncio.Event()

    async def endless():
        while not released.is_set():
            yield b"x" * 65536
            await asyncio.sleep(0)

    async def answer(message):
        if message["path"] == "/late":
            await released.wait()
        return {
            "/moved": RedirectResponse("/elsewhere"),
            "/endless": StreamingResponse(endless()),
            "/busy": Response(status_code=429, headers={"retry-after": "9" * 5000}),
        }.get(message["path"], 204)

    receiver.answer, once = answer, {"types": FIRST_ONLY, "retries": []}
    endpoints = [
        receiver.webhook("moved", **once),
        receiver.webhook("late", timeout=timedelta(milliseconds=100), **once),
        receiver.webhook("endless", timeout=timedelta(hours=1), **once),
        receiver.webhook("busy", types=FIRST_ONLY),
    ]
    async with Webhooks(engine, endpoints):
        try:
            await whole_job()
            await reaches("endless")
            await reaches("busy", retrying=1)
            for name, reason in [("moved", "HTTP 307"), ("late", "no answer in time")]:
                await reaches(name, given_up=1)
                assert [each.reason for each in await Ledger(engine).failures(name)] == [reason]
        finally:
            released.set()
    [busy] = await Ledger(engine).failures("busy")
    assert (busy.next_try - await clock.now()).total_seconds() == pytest.approx(3600, abs=120)
    assert "/elsewhere" not in [each["path"] for each in receiver.tried]


async def test_a_node_that_outlives_its_lease_changes_nothing(engine, receiver, whole_job, reaches, clock):
    released = asyncio.Event()

    async def first_is_stuck(message):
        if message is receiver.tried[0]:
            await released.wait()
            return 500
        return 500 if message["type"] == "TASK_COMPLETED" else 204

    receiver.answer = first_is_stuck
    webhook = receiver.webhook(concurrency=1, timeout=timedelta(hours=1), retries=[])
    async with Webhooks(engine, [webhook]):
        await whole_job()
        await until(lambda: receiver.tried)
        await clock.advance(hours=2)
        async with Webhooks(engine, [webhook]):
            await reaches(given_up=1)
        released.set()
    assert [each.event.type for each in await Ledger(engine).failures("billing")] == ["TASK_COMPLETED"]


async def test_a_narrowed_filter_also_holds_for_what_is_queued(engine, receiver, whole_job, reaches):
    dead = receiver.webhook(url=f"http://127.0.0.1:{free_port()}", retries=[])
    async with Webhooks(engine, [dead]):
        await asyncio.gather(whole_job(), whole_job("acme"))
        await reaches(given_up=2)
    async with Webhooks(engine, [receiver.webhook(tenants=["acme"], types=["TASK_COMPLETED"])]):
        await Ledger(engine).replay("billing")
        await reaches()
    assert [(each["type"], each["data"]["tenant"]) for each in receiver.tried] == [("TASK_COMPLETED", "acme")]


async def test_purge_keeps_what_is_unread_or_failed(engine, receiver, whole_job, reaches):
    async def purged():
        return sum([count async for count in engine.purge(timedelta(0))])

    async def refuse(_):
        return 500

    async with Webhooks(engine, [receiver.webhook()]):
        await whole_job()
        await reaches()
    kept, ledger = await whole_job(), Ledger(engine)
    await engine.node.feed.head_now()
    assert await ledger.status() == [("billing", 0, 0, 0, len(JOB))]
    assert (await purged(), await ledger.kept_from_purge(timedelta(0))) == (1, 1)
    receiver.answer = refuse
    async with Webhooks(engine, [receiver.webhook(retries=[])]):
        await reaches(given_up=1)
        assert await purged() == 0
        del receiver.answer
        await ledger.replay("billing", kept)
        await reaches()
    assert (receiver.types(kept), await purged()) == (JOB, 1)


async def test_a_node_that_stops_hands_its_requests_back(engine, receiver, whole_job, reaches, monkeypatch):
    released = asyncio.Event()

    async def first_is_stuck(message):
        if message is receiver.tried[0]:
            await released.wait()
        return 204

    monkeypatch.setattr(delivery, "GRACE_SECONDS", 0.01)
    receiver.answer, endpoints = first_is_stuck, [receiver.webhook(timeout=timedelta(hours=1), retries=[])]
    try:
        async with Webhooks(engine, endpoints):
            await whole_job()
            await until(lambda: receiver.tried)
        async with Webhooks(engine, endpoints):
            await reaches()
        assert receiver.types() == JOB
    finally:
        released.set()
