from decimal import Decimal

import pytest
from support.flows import ANY_OBJECT, fork, join, key, signal, task
from taskinbox.engine import Conflict, InvalidInput, InvalidPayload, Limits

NUMBERED = {"type": "object", "required": ["n"], "properties": {"n": {"type": "number"}}}


def noting(id, next="done", name="go"):
    return signal(id, name, next, payload=NUMBERED, set={id: "${payload.n}", "by": "${actor}"})


async def test_early_signals_are_kept_exactly_and_used_in_order_one_a_wait(office):
    case = await office.run(
        task("a", "s1"),
        noting("s1", "s2"),
        noting("s2", "b"),
        task("b", "s3"),
        noting("s3", "s4"),
        noting("s4"),
    )
    numbers = [2**70 + 1, Decimal("0.12345678901234567890123"), 3]
    for number in numbers:
        assert (await case.signal("go", {"n": number})).state == {}
    await case.decide("a")
    assert await case.standing() == ["b"]
    await case.decide("b")
    assert await case.standing() == ["s4"]
    assert (await case.workflow()).state == {"s1": numbers[0], "s2": numbers[1], "s3": 3, "by": "admin"}
    assert len(await case.events("WORKFLOW_SIGNALLED")) == 3


async def test_commands_recorded_before_the_start_is_applied_follow_it_in_order(front, execute):
    case = await front.run(noting("s1", "s2"), noting("s2"))
    for number in (1, 2, 3):
        assert (await case.signal("go", {"n": number})).status == "PENDING"
    await execute()
    assert (await case.standing(), (await case.workflow()).state) == (
        "done",
        {"s1": 1, "s2": 2, "by": "admin"},
    )


async def test_one_signal_serves_one_of_two_waits(office):
    case = await office.run(fork("f", "a", "b", join="j"), noting("a", "j"), noting("b", "j"), join("j"))
    await case.signal("go", {"n": 1})
    assert await case.standing() == ["b"]


async def test_a_kept_signal_whose_wait_is_cancelled_stays_first_in_line(office):
    race = fork("f", "x", "y", join="j"), signal("x", "stop", "j"), noting("y", "j"), join("j", "b", "first")
    case = await office.run(task("a", "f"), *race, task("b", "z"), noting("z"))
    await case.signal("stop")
    for number in (1, 2):
        await case.signal("go", {"n": number})
    await case.decide("a")
    await case.decide("b")
    assert (await case.workflow()).state == {"z": 1, "by": "admin"}


async def test_of_two_early_signals_that_race_the_earlier_wins(office):
    race = (
        fork("f", "x", "y", join="j"),
        noting("x", "j", "x"),
        noting("y", "j", "y"),
        join("j", wait="first"),
    )
    case = await office.run(task("a", "f"), *race)
    for name in "yx":
        await case.signal(name, {"n": 1})
    await case.decide("a")
    assert (await case.workflow()).state == {"y": 1, "by": "admin"}


async def test_inputs_merge_into_the_state_and_a_payload_does_not(office):
    variables = [{"key": "amount", "format": "INTEGER"}]
    first = signal("a", "paid", "b", inputs=[{"variable": "amount", "required": True}])
    case = await office.run(first, signal("b", "sent", payload=ANY_OBJECT), variables=variables, state=None)
    with pytest.raises(InvalidPayload):
        await case.signal("paid", {})
    await case.signal("paid", {"amount": "12"})
    assert (await case.signal("sent", {"amount": 5})).state == {"amount": 12}


async def test_a_refused_signal_records_nothing_and_a_repeated_one_acts_once(office):
    case, once = await office.run(noting("s1", "s2"), noting("s2")), key()
    with pytest.raises(InvalidInput, match="no such signal"):
        await office.admin.signal(case.id, "stop", **once)
    with pytest.raises(InvalidPayload):
        await office.admin.signal(case.id, "go", {"n": "one"}, **once)
    for _ in range(2):
        await office.admin.signal(case.id, "go", {"n": 1}, wait=True, **once)
    assert (await case.standing(), len(await case.events("WORKFLOW_SIGNALLED"))) == (["s2"], 1)
    await case.signal("go", {"n": 2})
    with pytest.raises(Conflict):
        await case.signal("go", {"n": 3})


async def test_kept_signals_are_limited_but_never_shut_out_the_awaited_one(open_office):
    async with open_office(limits=Limits(state_bytes=1000)) as office:
        case = await office.run(signal("a", "first", "b"), signal("b", "second", payload=ANY_OBJECT))
        await case.signal("second", {"text": "x" * 1000})
        with pytest.raises(InvalidInput, match="1000 bytes of signals"):
            await case.signal("second", {})
        assert (await case.signal("first")).outcome == "done"
