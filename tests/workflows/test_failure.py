from datetime import timedelta

import pytest
from support.clients import api_of
from support.flows import ANY_OBJECT, BROKEN, due, fork, join, key, signal, task
from taskinbox.engine import Conflict, Definition, Forbidden, InvalidPayload

EXPRESSION = "An expression could not be evaluated."


def beside(first):
    """A branch that will fail, and one with a task whose timers must freeze."""
    other = task("b", "j", due=due("P5D", "j"), reminders={"every": "P1D"})
    return fork("f", "a", "b", join="j"), first, other, join("j")


async def test_an_invalid_start_records_nothing(front):
    await front.define(task("a"), start={"payload": {**ANY_OBJECT, "required": ["x"]}})
    with pytest.raises(InvalidPayload):
        await front.start({})
    assert await front.admin.count_workflows() == 0


@pytest.mark.parametrize("node", ["office", "front"])
async def test_a_start_that_fails_is_migrated_and_retried(open_office, execute, node):
    async with open_office(executor=node == "office") as office:
        case = await office.run(task("a", title=BROKEN), payload={"x": 1})
        for _ in range(2):
            await execute()
            failed = await case.workflow()
            assert (failed.status, failed.failure_reason, failed.state) == ("FAILED", EXPRESSION, None)
            await office.admin.retry(case.id)
        await execute()
        await office.define(task("b"), version=2)
        assert (await office.admin.migrate(case.id, 2)).status == "FAILED"
        await office.admin.retry(case.id)
        await execute()
        mended = await case.workflow()
        assert (mended.current_steps, mended.failure_reason, mended.state) == (["b"], None, {"x": 1})


async def test_a_failed_signal_freezes_tasks_and_timers_and_keeps_later_signals(office):
    def steps(value):
        return *beside(signal("a", "go", "a2", set={"x": value})), signal("a2", "more", "j")

    case = await office.run(*steps(BROKEN))
    id = (await case.task("b")).id
    await office.ann.claim(id, lease=timedelta(hours=1))
    assert (await case.signal("go")).failure_reason == EXPRESSION
    await case.signal("more")
    before = await case.events()
    await office.later(days=3)
    for command in (office.ann.complete(id, **key()), office.ann.unclaim(id)):
        with pytest.raises(Conflict, match="frozen"):
            await command
    assert (await case.events(), [each.frozen for each in await office.ann.inbox()]) == (before, [True])

    await office.define(*steps(1), version=2)
    await office.admin.migrate(case.id, 2)
    assert (await office.admin.retry(case.id, wait=True)).current_steps == ["b"]
    assert len(await case.events("TASK_REMINDER", "TASK_UNCLAIMED")) == 2
    await office.later(days=2)
    assert (await case.standing(), (await case.workflow()).state) == ("done", {"x": 1})


async def test_an_early_signal_that_fails_is_not_laid_on_the_decision_before_it(office):
    case = await office.run(task("a", "s"), signal("s", "go", set={"x": BROKEN}))
    await case.signal("go")
    assert (await case.decide("a")).status == "APPLIED"
    assert await case.standing() == "FAILED"


async def test_a_completion_behind_a_failure_waits_for_the_retry(front, execute):
    case = await front.run(*beside(signal("a", "go", "j", set={"x": BROKEN})))
    await execute()
    await case.signal("go")
    await case.decide("b")
    await execute()
    assert (await case.standing(), await case.statuses()) == ("FAILED", [("b", "COMPLETING")])
    await front.define(*beside(signal("a", "go", "j")), version=2)
    await front.admin.migrate(case.id, 2)
    await front.admin.retry(case.id)
    await execute()
    assert (await case.standing(), await case.statuses()) == ("done", [("b", "COMPLETED")])


async def test_a_failed_deadline_is_retried_once_its_function_is_mended(open_office):
    def flow(handler):
        made = Definition("flow", version=1)
        made.start(next="a")
        step = made.task("a", roles=["staff"]).decision("ok", next="done")
        step.due(after=timedelta(days=1), apply=handler, next="done")
        made.end("done", result=lambda state: state)
        return made

    async with open_office(definitions=[flow(lambda state: state["missing"])]) as office:
        case = await office.start()
        await office.later(days=1)
        assert (await office.admin.retry(case.id, wait=True)).status == "FAILED"
        assert await case.statuses() == [("a", "OPEN")]
    async with open_office(definitions=[flow(lambda state: {"late": True})]) as office:
        assert (await office.admin.retry(case.id, wait=True)).result == {"late": True}


async def test_only_a_manager_retries_and_only_what_failed_and_a_starter_may_cancel_it(office):
    await office.define(*beside(task("a", "j", due=due("PT1H", "j", x=BROKEN))))
    eve = office.user("eve", permissions=["workflows:start"])
    id = (await eve.start("flow", **key())).id
    with pytest.raises(Conflict, match="Only a FAILED"):
        await office.admin.retry(id)
    await office.later(hours=1)
    for command in (eve.retry(id), eve.migrate(id, 1)):
        with pytest.raises(Forbidden):
            await command
    cancelled = await eve.cancel(id)
    assert (cancelled.status, cancelled.failure_reason) == ("CANCELLED", None)
    assert [(each.status, each.frozen) for each in await office.admin.tasks()] == [("CANCELLED", False)] * 2


async def test_graphql_shows_the_failure_and_mends_it(office):
    case = await office.run(task("a", title=BROKEN))
    await office.define(task("a"), version=2)
    async with api_of(office.engine) as api:
        ops, shown = api.user("ops", permissions=["workflows:manage"]), "workflow { status failureReason }"
        migrated = await ops.run("workflowMigrate", shown, id=case.id, version=2)
        assert migrated["workflow"] == {"status": "FAILED", "failureReason": EXPRESSION}
        retried = await ops.run("workflowRetry", shown, id=case.id)
        assert retried["workflow"] == {"status": "RUNNING", "failureReason": None}
