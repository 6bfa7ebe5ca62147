"""The work on a large input is done off the event loop, and once."""

import threading
import time

from api.office import ANY_OBJECT, CLERKS, on_the_module_loop, race
from support.operations import key
from taskinbox.engine import offloading
from taskinbox.engine.exact_json import ByType
from taskinbox.engine.payloads.validation import Validator

pytestmark = on_the_module_loop

LARGE = {"rows": [0.5] * 20_000}
WAITING = """
key: waiting
version: 1
title: Waiting
start: {payload: {type: object}, next: wait}
steps:
  - {id: wait, type: signal, signal: go, payload: {type: object}, next: done}
  - {id: done, type: end}
"""


def threads_of(monkeypatch, owner, name):
    """The thread of each call of a method."""
    threads, method = [], getattr(owner, name)

    def watched(*arguments):
        threads.append(threading.current_thread())
        return method(*arguments)

    monkeypatch.setattr(owner, name, watched)
    return threads


async def test_no_command_copies_or_checks_a_large_payload_on_the_loop(office, monkeypatch):
    await office.publish(WAITING)
    id = await office.task()
    copies, checks = (
        threads_of(monkeypatch, ByType, "children"),
        threads_of(monkeypatch, Validator, "violations"),
    )
    await office.ann.ask(
        f'query($p: JSON) {{ validateCompletion(taskId: "{id}", decision: "other", payload: $p) {{valid}} }}',
        p=LARGE,
    )
    await office.ann.run("taskSaveDraft", id=id, payload=LARGE)
    await office.ann.run("taskComplete", id=id, decision="other", payload=LARGE, idempotencyKey="1")
    workflow, _ = await office.start("waiting", LARGE)
    await office.meg.run("workflowSignal", id=workflow, name="go", payload=LARGE, idempotencyKey="1")
    await office.task(
        assign=CLERKS,
        data=LARGE,
        decisions=[{"name": "ok", "payloadSchema": ANY_OBJECT | {"default": LARGE}}],
    )
    assert copies
    assert checks
    assert threading.current_thread() not in copies + checks


async def test_a_completion_is_validated_once_even_when_it_loses_a_race(office, monkeypatch):
    validations = threads_of(monkeypatch, Validator, "violations")
    id = await office.task()
    decision = {"id": id, "decision": "other", "payload": {}}
    await race(office.ann.attempt("taskComplete", idempotencyKey=key(), **decision) for _ in range(5))
    assert len(validations) == 5


async def test_small_inputs_stay_on_the_loop_until_they_add_up(monkeypatch):
    now = [time.perf_counter()]
    monkeypatch.setattr(offloading, "perf_counter", lambda: now[0])
    monkeypatch.setattr(offloading, "_rested_at", 0.0)

    def work():
        now[0] += 0.004
        return threading.current_thread() is threading.main_thread()

    assert [await offloading.worked_on({"a": 1}, work) for _ in range(5)] == [True, True, True, False, True]
