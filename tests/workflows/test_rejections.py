import pytest
from pydantic import BaseModel, field_validator
from support.clients import api_of
from support.flows import BROKEN, OPEN_STATE, fork, join, key, route, task
from taskinbox.engine import Conflict, Definition, Limits, TaskNotOpen

SECRET = "4111-1111"
TASK, ENDLESS = "The next task could not be made.", "The workflow ran too many steps without waiting."
EXPRESSION, TOO_LARGE = "An expression could not be evaluated.", "The workflow's state would be too large."


async def assert_rejected(case, reason, payload=None):
    """Nothing but the task's own history has changed, and a new key completes it."""
    ann, id, first = case.office.ann, (await case.task("a")).id, key()
    claimed, before = await ann.claim(id), await case.workflow()
    for _ in range(2):
        completion = (await ann.complete(id, "bad", payload, wait=True, **first)).completion
        assert (completion.status, completion.rejection_reason) == ("REJECTED", reason)
    after, [reopened] = await case.workflow(), await case.tasks()
    assert (after.state, after.version, after.current_steps) == (before.state, before.version, ["a"])
    assert (reopened.status, reopened.claimed_by, reopened.version) == ("OPEN", "ann", claimed.version + 2)
    assert [each.id for each in await ann.inbox()] == [id]
    assert (await case.events())[-1].details == {"decision": "bad", "reason": reason}
    assert (await case.decide("a", "ok")).status == "APPLIED"


@pytest.mark.parametrize(
    ("assigned", "following", "reason"),
    [
        ({"x": BROKEN}, task("b"), EXPRESSION),
        ({}, route("b", "${state.unset > 1}", "done", "done"), EXPRESSION),
        ({}, task("b", title=BROKEN), EXPRESSION),
        ({}, {"id": "b", "type": "end", "result": BROKEN}, EXPRESSION),
        ({"count": "many"}, task("b"), "The new state does not fit its declaration."),
        ({"x": "${state.text}${state.text}"}, task("b"), TOO_LARGE),
        ({}, route("b", "${true}", "b", "done"), ENDLESS),
        ({}, task("b", assign={"users": ["${state.unset}"]}), TASK),
        ({}, task("b", assign={"users": ["${actor}"]}, exclude=["ann"]), TASK),
        ({}, task("b", priority="${101}"), TASK),
        ({}, task("b", due={"in": "${state.text}", "set": {}, "next": "done"}), TASK),
    ],
)
async def test_a_failure_that_would_repeat_rejects_the_completion(open_office, assigned, following, reason):
    first = task("a", {"ok": "done", "bad": {"set": {"touched": True, **assigned}, "next": "b"}})
    state = {**OPEN_STATE, "properties": {"count": {"type": "integer"}}}
    async with open_office(limits=Limits(state_bytes=1000)) as office:
        case = await office.run(first, following, state=state, payload={"text": "x" * 400})
        await assert_rejected(case, reason)


@pytest.mark.parametrize(
    ("step", "start", "said"),
    [
        (route("a", "${state.card > 1}", "done", "done"), {}, "/steps/0/routes/0/when: " + EXPRESSION),
        (task("a", data={"a": "${1}", "b": BROKEN}), {}, f"/steps/0/data/b: {EXPRESSION} It divides by zero"),
        (task("a", title="${timestamp(state.card)}"), {}, "no time with an offset"),
        (task("a", softDue={"at": "${state.card}"}), {}, f"/steps/0/softDue/at: {TASK} A time is written"),
        (task("a", each={"of": "${state.card}", "next": "done"}), {}, "a list of 1 to 200 items"),
        (task("a"), {"set": {"count": "${state.card}"}}, "At /count: Must be a whole number"),
        (task("a", assign={"users": ["${state.boss}"]}), {}, f"step a: {TASK}"),
    ],
    ids=range(7),
)
async def test_the_log_says_where_a_document_failed_and_quotes_no_data(office, caplog, step, start, said):
    state = {**OPEN_STATE, "properties": {"count": {"type": "integer"}}}
    case = await office.run(step, start=start, state=state, payload={"card": SECRET})
    assert await case.standing() == "FAILED"
    assert f"Workflow {case.id}, definition flow version 1" in caplog.text
    assert said in caplog.text
    assert SECRET not in caplog.text


class Card(BaseModel):
    number: str

    @field_validator("number")
    @classmethod
    def _known(cls, number):
        if number.endswith("!"):
            raise ValueError(number)
        return number


def charge(state, card):
    state["touched"] = True
    raise OSError(card.number)


@pytest.mark.parametrize(
    ("number", "reason"),
    [
        (SECRET, "A function of the workflow raised an error."),
        (SECRET + "!", "The payload does not fit its model."),
    ],
)
async def test_application_code_rejects_without_its_words_reaching_anyone(
    open_office, caplog, number, reason
):
    flow = Definition("flow", version=1)
    flow.start(next="a")
    flow.task("a", roles=["staff"]).decision("ok", next="done").decision(
        "bad", payload=Card, apply=charge, next="done"
    )
    flow.end("done")
    async with open_office(definitions=[flow]) as office:
        await assert_rejected(await office.start(), reason, {"number": number})
    assert reason in caplog.text
    assert SECRET not in caplog.text


@pytest.mark.parametrize(("rounds", "standing"), [(999, "done"), (1000, "FAILED")])
async def test_a_thousand_steps_may_pass_without_a_wait(office, rounds, standing):
    steps = [
        route(f"r{n}", "${true}", *[f"r{n + 1}" if n + 1 < rounds else "done"] * 2) for n in range(rounds)
    ]
    assert await (await office.run(*steps)).standing() == standing


async def test_graphql_reports_a_rejection_to_a_caller_who_waits(office):
    case = await office.run(task("a", {"bad": {"set": {"x": BROKEN}, "next": "done"}}))
    async with api_of(office.engine) as api:
        ann, id = api.user("ann", roles=["staff"]), (await case.task("a")).id
        waited = await ann.attempt("taskComplete", "task { status }", id=id, idempotencyKey="1")
        assert [error["code"] for error in waited["userErrors"]] == ["COMPLETION_REJECTED"]
        assert waited["task"] == {"status": "OPEN"}
        recorded = await ann.run("taskComplete", "task { status }", id=id, idempotencyKey="2", wait=False)
        assert recorded == {"task": {"status": "COMPLETING"}}


async def assert_superseded(case, step, once):
    closed = await case.task(step)
    completion = (await case.office.ann.complete(closed.id, **once)).completion
    assert (completion.status, completion.rejection_reason) == ("REJECTED", "The task was cancelled first.")
    assert (closed.status, closed.completed_by) == ("CANCELLED", None)
    assert await case.office.ann.count(inbox=True) == 0
    with pytest.raises(TaskNotOpen):
        await case.decide(step)


async def test_cancelling_supersedes_a_recorded_completion(front, execute):
    case, once = await front.run(task("a", {"ok": {"set": {"x": 1}, "next": "done"}})), key()
    await execute()
    await case.decide("a", **once)
    await front.admin.cancel(case.id)
    await execute()
    await assert_superseded(case, "a", once)
    assert (await case.standing(), (await case.workflow()).state) == ("CANCELLED", {})
    for command in (front.admin.cancel(case.id), front.admin.retry(case.id), front.admin.migrate(case.id, 1)):
        with pytest.raises(Conflict, match="CANCELLED"):
            await command


async def test_the_completion_recorded_first_wins_a_join_and_supersedes_its_sibling(front, execute):
    steps = fork("f", "a", "b", join="j"), task("a", "j"), task("b", "j"), join("j", wait="first")
    case, once = await front.run(*steps), key()
    await execute()
    await case.decide("b")
    await case.decide("a", **once)
    await execute()
    await assert_superseded(case, "a", once)
    assert (await case.task("b")).status == "COMPLETED"


async def test_a_rejection_does_not_hold_up_the_completion_behind_it(front, execute):
    bad = task("a", {"bad": {"set": {"x": BROKEN}, "next": "j"}})
    case = await front.run(fork("f", "a", "b", join="j"), bad, task("b", "j"), join("j"))
    await execute()
    await case.decide("a")
    await case.decide("b")
    await execute()
    assert await case.statuses() == [("a", "OPEN"), ("b", "COMPLETED")]
