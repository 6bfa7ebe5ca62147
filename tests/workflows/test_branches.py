import pytest
from support.flows import due, fork, join, key, route, signal, task


def three(wait, next="done"):
    return fork("f", "a", "b", "c", join="j"), *(task(id, "j") for id in "abc"), join("j", next, wait)


@pytest.mark.parametrize(("wait", "needed"), [("all", 3), ("first", 1), (2, 2)])
async def test_a_join_waits_for_its_number_of_branches_and_cancels_the_rest(office, wait, needed):
    case = await office.run(*three(wait, "after"), task("after"))
    for place, id in enumerate("abc"[:needed]):
        assert await case.standing() == list("abc"[place:])
        await case.decide(id)
    statuses = ["COMPLETED"] * needed + ["CANCELLED"] * (3 - needed)
    assert dict(await case.statuses()) == {**dict(zip("abc", statuses, strict=True)), "after": "OPEN"}
    assert [each.step for each in await office.ann.inbox()] == ["after"]


async def test_arrivals_are_counted_afresh_on_each_pass_through_a_fork(office):
    case = await office.run(*three(2, "again"), task("again", {"yes": "f", "no": "done"}))
    for pair, answer in (("ab", "yes"), ("cb", "no")):
        await case.decide(pair[0])
        assert len(await case.standing()) == 2
        await case.decide(pair[1])
        await case.decide("again", answer)
    assert await case.standing() == "done"


def nested(outer):
    inner = fork("g", "b", "c", join="k"), task("b", "k"), signal("c", "go", "k"), join("k", "j")
    return fork("f", "a", "g", join="j"), task("a", "j"), *inner, join("j", "after", outer), task("after")


async def test_an_inner_fork_counts_as_one_branch(office):
    case = await office.run(*nested("all"))
    await case.decide("b")
    await case.decide("a")
    assert await case.standing() == ["c"]
    await case.signal("go")
    assert await case.standing() == ["after"]


async def test_cancelling_a_branch_cancels_the_tasks_and_signal_waits_of_its_forks(office):
    case = await office.run(*nested("first"))
    await case.decide("a")
    await case.signal("go")
    assert await case.standing() == ["after"]
    assert await case.statuses() == [("a", "COMPLETED"), ("after", "OPEN"), ("b", "CANCELLED")]


async def test_a_branch_may_loop_and_one_that_reaches_an_end_ends_the_workflow(office):
    looping = task("a", {"again": "a", "ok": "j", "veto": "vetoed"})
    case = await office.run(fork("f", "a", "b", join="j"), looping, task("b", "j"), join("j"))
    await case.decide("a", "again")
    await case.decide("a", "veto")
    assert await case.standing() == "vetoed"
    assert await case.statuses() == [("a", "COMPLETED"), ("a", "COMPLETED"), ("b", "CANCELLED")]


@pytest.mark.parametrize("branches", [("r", "b"), ("b", "r")])
@pytest.mark.parametrize(("wait", "standing"), [("all", ["b"]), ("first", "done")])
async def test_a_branch_may_arrive_without_waiting(office, branches, wait, standing):
    skipping = route("r", "${true}", "j", "a"), task("a", "j")
    case = await office.run(fork("f", *branches, join="j"), *skipping, task("b", "j"), join("j", wait=wait))
    assert await case.standing() == standing
    assert await office.ann.count(inbox=True) == (wait == "all")


async def test_the_last_write_to_a_key_wins(office):
    writers = [task(id, {"ok": {"set": {"last": id, id: True}, "next": "j"}}) for id in "ab"]
    case = await office.run(fork("f", "a", "b", join="j"), *writers, join("j"))
    await case.decide("b")
    await case.decide("a")
    assert (await case.workflow()).state == {"last": "a", "a": True, "b": True}


def approval(next="signed", **each):
    agree = {"set": {"agreed": "${state.agreed + [item]}"}, "next": next}
    repeated = {"of": "${state.approvers}", "next": next, **each}
    parts = {"each": repeated, "assign": {"users": ["${item}"]}, "due": due("P1D", next)}
    return task("approve", {"agree": agree, "veto": "declined"}, **parts)


APPROVERS = {"approvers": ["x", "y", "z"]}


async def answer(office, name, decision="agree"):
    [mine] = await office.user(name).inbox()
    await office.user(name).complete(mine.id, decision, wait=True, **key())


async def asked(case):
    return sorted(each.assignment.users[0] for each in await case.tasks(status=["OPEN"]))


@pytest.mark.parametrize(("wait", "names"), [("all", "zxy"), ("first", "y"), (2, "zx")])
async def test_a_repeated_step_asks_everyone_and_waits_for_enough(office, wait, names):
    case = await office.run(approval(wait=wait), payload=APPROVERS)
    for place, name in enumerate(names):
        assert await asked(case) == sorted(set("xyz") - set(names[:place]))
        await answer(office, name)
    assert (await case.standing(), await asked(case)) == ("signed", [])
    assert (await case.workflow()).state["agreed"] == list(names)


async def test_a_sequence_asks_one_at_a_time_and_counts_a_deadline_that_leads_on(office):
    case = await office.run(approval(order="sequence"), payload=APPROVERS)
    assert await asked(case) == ["x"]
    await answer(office, "x")
    assert await asked(case) == ["y"]
    await office.later(days=1)
    await answer(office, "z")
    assert (await case.standing(), (await case.workflow()).state["agreed"]) == ("signed", ["x", "z"])


@pytest.mark.parametrize("order", ["parallel", "sequence"])
async def test_a_decision_that_leads_elsewhere_leaves_a_repeated_step_at_once(office, order):
    case = await office.run(approval(order=order), task("declined"), payload=APPROVERS)
    await answer(office, "x", "veto")
    assert await case.standing() == ["declined"]
    assert len(await case.tasks(status=["OPEN"])) == 1


async def test_a_repeated_step_is_one_branch_of_a_fork(office):
    steps = fork("f", "approve", "b", join="j"), approval("j", wait=2), task("b", "j"), join("j")
    case = await office.run(*steps, payload=APPROVERS)
    await answer(office, "x")
    await answer(office, "y")
    assert await case.standing() == ["b"]
    await case.decide("b")
    assert await case.standing() == "done"


@pytest.mark.parametrize("approvers", [[], ["x"], None, "xy", ["x", ""], [str(n) for n in range(201)]])
async def test_a_list_that_cannot_be_asked_fails_the_step(office, approvers):
    case = await office.run(approval(wait=2), payload={"approvers": approvers})
    assert (await case.workflow()).failure_reason == "The next task could not be made."
    assert await case.tasks() == []


async def test_a_loop_that_makes_and_cancels_repeated_tasks_is_stopped_by_their_number(office):
    steps = fork("f", "approve", "r", join="j"), approval("j"), route("r", "${true}", "s", "s")
    steps += route("s", "${true}", "j", "j"), join("j", "f", "first")
    case = await office.run(*steps, payload={"approvers": [str(n) for n in range(200)]})
    assert (await case.workflow()).failure_reason == "The workflow ran too many steps without waiting."
