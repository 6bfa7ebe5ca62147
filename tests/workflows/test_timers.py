from datetime import UTC, datetime, timedelta

import pytest
from support.flows import BROKEN, due, fork, join, key, task
from support.waiting import until
from taskinbox.engine import AlreadyClaimed, TaskNotOpen

HOUR = timedelta(hours=1)
DEADLINE = task(
    "a",
    {"ok": "done", "bad": {"set": {"x": BROKEN}, "next": "done"}},
    due=due("P1D", "late", by="${actor}", late=True),
)


async def test_a_deadline_expires_the_task_at_its_time_and_no_sooner(office):
    case = await office.run(DEADLINE)
    await office.ann.claim((await case.task("a")).id)
    await office.later(hours=23, minutes=58)
    assert await case.standing() == ["a"]
    await office.later(minutes=2)
    assert (await case.standing(), (await case.workflow()).state) == ("late", {"late": True})
    assert await case.statuses() == [("a", "EXPIRED")]
    assert [event.actor for event in await case.events("TASK_EXPIRED")] == [None]
    with pytest.raises(TaskNotOpen):
        await case.decide("a", "ok")


async def test_an_idle_node_fires_a_timer_unprompted_however_seldom_it_polls(open_office):
    async with open_office(poll_interval=HOUR) as office:
        case = await office.run(task("a", due=due("PT0.05S", "late")))
        await until(lambda: case.events("TASK_EXPIRED"))


async def test_a_deadline_may_come_from_the_state(office):
    at = await office.clock.now() + HOUR
    step = task("a", due={"at": "${state.at}", "set": {}, "next": "late"})
    case = await office.run(step, payload={"at": at})
    assert (await case.task("a")).due_at == at
    await office.later(hours=1)
    assert await case.standing() == "late"


async def test_a_day_is_24_hours_where_the_databases_clocks_change(open_office, sql, clock):
    name = await sql.fetchval("SELECT current_database()")
    noon_before_summer_time = datetime(2040, 3, 24, 11, tzinfo=UTC)
    await clock.advance(seconds=(noon_before_summer_time - await clock.now()).total_seconds())
    await sql.execute(f"ALTER DATABASE {name} SET timezone = 'Europe/Berlin'")
    try:
        async with open_office() as office:
            case = await office.run(DEADLINE)
            claimed = await office.ann.claim((await case.task("a")).id, lease=timedelta(days=1))
            assert claimed.due_at - claimed.created_at == 24 * HOUR
            await office.later(hours=23, minutes=30)
            assert (await case.standing(), (await case.task("a")).claimed_by) == (["a"], "ann")
            await office.later(minutes=30)
            assert await case.standing() == "late"
    finally:
        await sql.execute(f"ALTER DATABASE {name} RESET timezone")


async def test_a_decision_or_a_cancellation_ends_the_timers(office):
    decided = await office.run({**DEADLINE, "reminders": {"every": "PT1H"}})
    cancelled = await office.start()
    await decided.decide("a", "ok")
    await office.admin.cancel(cancelled.id)
    before = [await case.events() for case in (decided, cancelled)]
    await office.later(days=2)
    assert [await case.events() for case in (decided, cancelled)] == before


@pytest.mark.parametrize(
    ("reminders", "hours", "counts"),
    [
        ({"after": ["PT1H", "PT3H"]}, [1, 1, 1, 9], [1, 1, 2, 2]),
        ({"every": "PT2H", "times": 2}, [1, 1, 2, 9], [0, 1, 2, 2]),
        ({"every": "PT2H"}, [101, 0.5, 0.5, 2], [1, 1, 2, 3]),
        ({"after": ["PT1H", "PT2H", "PT3H", "P1D"]}, [5, 1, 18], [1, 1, 2]),
    ],
)
async def test_reminders_change_nothing_and_those_missed_come_as_one(office, reminders, hours, counts):
    case = await office.run(task("a", reminders=reminders))
    workflow, seen = await case.workflow(), []
    for each in hours:
        await office.later(hours=each)
        seen.append(len(await case.events("TASK_REMINDER")))
    assert seen == counts
    assert ((await case.task("a")).version, (await case.workflow()).version) == (1, workflow.version)


async def test_a_lease_ends_with_its_event_unless_it_was_renewed(office):
    case = await office.run(task("a"))
    id = (await case.task("a")).id
    await office.ann.claim(id, lease=HOUR)
    await office.ann.claim(id, lease=3 * HOUR)
    await office.later(hours=2)
    with pytest.raises(AlreadyClaimed):
        await office.bob.claim(id)
    await office.later(hours=1)
    [ended] = await case.events("TASK_UNCLAIMED")
    assert (ended.actor, ended.details) == (None, {"user": "ann", "leaseEnded": True})
    await office.bob.claim(id)
    await office.later(days=999)
    assert (await case.task("a")).claimed_by == "bob"


async def test_a_command_on_one_task_leaves_its_siblings_timer_armed(office):
    first, second = task("a", "j", due=due("PT1H", "j")), task("b", "j")
    case = await office.run(fork("f", "a", "b", join="j"), first, second, join("j"))
    await office.ann.claim((await case.task("b")).id, lease=9 * HOUR)
    await office.later(hours=1)
    assert await case.statuses() == [("a", "EXPIRED"), ("b", "OPEN")]


async def test_a_completion_recorded_while_the_task_is_open_beats_its_timer(front, execute):
    case = await front.run(DEADLINE)
    await execute()
    await front.clock.advance(days=2)
    await case.decide("a", "ok")
    await execute()
    assert (await case.standing(), await case.events("TASK_EXPIRED")) == ("done", [])


async def test_a_rejection_arms_the_deadline_again(front, execute):
    case = await front.run(DEADLINE)
    await execute()
    await case.decide("a", "bad")
    await front.clock.advance(days=2)
    await execute()
    events = await case.events("TASK_COMPLETION_REJECTED", "TASK_EXPIRED")
    assert [event.type for event in events] == ["TASK_COMPLETION_REJECTED", "TASK_EXPIRED"]
    assert await case.standing() == "late"


async def test_a_rejection_arms_the_lease_and_the_reminders_again(office):
    case = await office.run({**DEADLINE, "reminders": {"after": ["PT2H"]}})
    await office.ann.claim((await case.task("a")).id, lease=HOUR)
    await case.decide("a", "bad")
    await office.later(hours=2)
    assert len(await case.events("TASK_UNCLAIMED", "TASK_REMINDER")) == 2


async def test_a_draft_outlives_a_rejection_and_goes_when_the_task_expires(office):
    case = await office.run(DEADLINE)
    id = (await case.task("a")).id
    await office.ann.save_draft(id, "bad", {"half": "done"})
    assert (await case.task("a")).version == 1
    await case.decide("a", "bad")
    assert ((await office.ann.draft(id)).payload, await office.bob.draft(id)) == ({"half": "done"}, None)
    await office.later(days=1)
    assert await office.ann.draft(id) is None


async def test_timers_survive_a_restart_and_fire_in_the_order_of_their_times(open_office, clock):
    slow, quick = task("a", "j", due=due("P2D", "j", won="a")), task("b", "j", due=due("P1D", "j", won="b"))
    async with open_office() as office:
        case = await office.run(fork("f", "a", "b", join="j"), slow, quick, join("j", wait="first"))
    await clock.advance(days=3)
    async with open_office() as office:
        await office.engine.await_idle()
        case = case.through(office)
        assert await case.statuses() == [("a", "CANCELLED"), ("b", "EXPIRED")]
        assert (await case.workflow()).state == {"won": "b"}


async def test_deadlines_that_have_passed_already_are_no_wait(office):
    def past(next):
        return {"at": "2001-01-01T00:00:00Z", "set": {}, "next": next}

    chain = await office.run(task("a", due=past("b")), task("b", due=past("c")), task("c"))
    loop = await office.run(task("a", due=past("a")), name="loop")
    await office.engine.await_idle()
    assert await chain.statuses() == [("a", "EXPIRED"), ("b", "EXPIRED"), ("c", "OPEN")]
    assert (await loop.workflow()).failure_reason == "The workflow ran too many steps without waiting."
    assert await loop.statuses() == [("a", "OPEN")]


async def test_more_timers_than_a_batch_holds_all_fire_once_across_two_nodes(office, open_office):
    await office.define(DEADLINE)
    for _ in range(130):
        await office.admin.start("flow", **key())
    async with open_office():
        await office.later(days=1)
    workflows = await office.admin.workflows(first=200)
    assert [(each.outcome, each.event_count) for each in workflows] == [("late", 4)] * 130
