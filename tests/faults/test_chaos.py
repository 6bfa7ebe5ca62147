"""A short run of scripts/chaos, and proof that its checker can fail."""

import asyncio
from collections import defaultdict

import pytest
from chaos.checker import refusal, violations
from chaos.figures import table
from chaos.journal import read_journal
from chaos.running import run


@pytest.fixture(scope="module")
def entries(tmp_path_factory, postgres_programs):
    folder = tmp_path_factory.mktemp("chaos")
    return read_journal(asyncio.run(run(folder, commands=1500, faults=8, seed=1, programs=postgres_programs)))


def test_every_promise_is_kept_through_one_fault_of_each_kind(entries):
    assert violations(entries) == {}
    assert len({fault["name"] for fault in entries["fault"]}) == 8
    assert all(entries[kind] for kind in ("retry", "resumption", "heard", "hooked", "inbox"))
    assert entries["list"][0]["read"]
    assert "| Violations | 0 |" in table(entries, {})


def of_type(events, type):
    return next(event for event in events if event["type"] == type)


def two_winners(commands):
    loser = next(each for each in commands if each["step"] == "review" and refusal(each))
    return [{**each, "answers": [{"userErrors": []}]} if each is loser else each for each in commands]


@pytest.mark.parametrize(
    ("promise", "kind", "forged"),
    [
        ("exactly once", "event", lambda log: [*log, of_type(log, "TASK_COMMENTED")]),
        ("exactly once", "event", lambda log: [e for e in log if e is not of_type(log, "TASK_REASSIGNED")]),
        ("exactly once", "workflow", lambda log: [*log, log[0]]),
        ("one winner", "command", two_winners),
        ("timers", "event", lambda log: [*log, of_type(log, "TASK_EXPIRED")]),
        ("timers", "event", lambda log: [e for e in log if e["type"] != "TASK_EXPIRED"]),
        ("timers", "event", lambda log: [*log, of_type(log, "TASK_REMINDER")]),
        ("nothing stuck", "unfinished", lambda _: [{"id": "task", "status": "COMPLETING"}]),
        ("fresh reads", "inbox", lambda log: [{**log[0], "steps": ["review"]}]),
        ("subscribers", "heard", lambda log: log[1:]),
        ("subscribers", "heard", lambda log: log[::-1]),
        ("live lists", "list", lambda log: [{**log[0], "followed": dict.fromkeys(log[0]["read"], 1)}]),
        ("webhooks", "hooked", lambda log: [each for each in log if each != log[0]]),
        ("answers", "unanswered", lambda _: [{"case": "1", "reason": "INTERNAL"}]),
    ],
)
def test_the_checker_finds_each_fault_in_a_forged_log(entries, promise, kind, forged):
    assert promise in violations(defaultdict(list, {**entries, kind: forged(entries[kind])}))


async def test_the_checker_fails_a_server_that_keeps_no_receipts(tmp_path, postgres_programs):
    options = {"without": "idempotency", "settle_seconds": 3, "programs": postgres_programs}
    found = violations(read_journal(await run(tmp_path, commands=300, faults=0, seed=1, **options)))
    assert any(
        "'WORKFLOW_STARTED', None, 'starter') happened 2 times" in each for each in found["exactly once"]
    )
