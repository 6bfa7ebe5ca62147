"""What an executor does when the database, or the code that it runs, misbehaves."""

import asyncio
import time
from datetime import timedelta

import pytest
from support.flows import due, key, task
from support.waiting import until
from taskinbox.engine import Definition, executor, waiters

FAULT = "The server could not apply it."


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(executor, "FIRST_BACKOFF", timedelta(milliseconds=1))


async def sabotage(sql, when, doing="RAISE 'broken'", times=10**6):
    """Does this to the first writes of the events that match."""
    await sql.execute(f"""
        CREATE SEQUENCE public.tries;
        CREATE FUNCTION public.sabotage() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('public.tries') <= {times} THEN {doing}; END IF;
            RETURN NEW;
        END $$;
        CREATE TRIGGER sabotage BEFORE INSERT ON taskinbox.events
        FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION public.sabotage()
    """)


async def decided(front, execute, count, **options):
    cases = [await front.start() for _ in range(count)]
    await execute(**options)
    for case in cases:
        await case.decide("a")
    return cases


@pytest.mark.parametrize(
    "doing",
    [
        "RAISE deadlock_detected",
        "RAISE serialization_failure",
        "RAISE disk_full",
        "PERFORM pg_terminate_backend(pg_backend_pid())",
    ],
)
async def test_a_passing_fault_never_rejects(front, execute, sql, monkeypatch, doing):
    monkeypatch.setattr(executor, "MOST_TRIES", 1)
    monkeypatch.setattr("taskinbox.engine.background.RETRY_SECONDS", 0.001)
    await front.define(task("a"))
    [case] = await decided(front, execute, 1)
    await sabotage(sql, "NEW.type = 'TASK_COMPLETED'", doing, times=6)
    await execute()
    assert await sql.fetchval("SELECT last_value FROM public.tries") == 7
    assert (await case.standing(), await case.events("TASK_COMPLETION_REJECTED")) == ("done", [])


async def test_a_faulty_command_is_rejected_after_five_tries_and_its_batch_goes_first(front, execute, sql):
    await front.define(task("a"))
    faulty, *others = await decided(front, execute, 4)
    await sabotage(sql, f"NEW.type = 'TASK_COMPLETED' AND NEW.workflow_id = '{faulty.id}'")
    await execute()
    [rejected] = await faulty.events("TASK_COMPLETION_REJECTED")
    assert (rejected.details["reason"], await faulty.statuses()) == (FAULT, [("a", "OPEN")])
    # Each try is one in a batch and one alone.
    assert await sql.fetchval("SELECT last_value FROM public.tries") == 10
    for case in others:
        assert [event.at < rejected.at for event in await case.events("WORKFLOW_COMPLETED")] == [True]


async def test_a_fault_that_stops_in_time_rejects_nothing(front, execute, sql):
    await front.define(task("a"))
    [case] = await decided(front, execute, 1)
    await sabotage(sql, "NEW.type = 'TASK_COMPLETED'", times=8)
    await execute()
    assert await case.standing() == "done"


async def test_a_faulty_timer_fails_its_workflow_until_it_is_retried(office, sql):
    case = await office.run(task("a", due=due("P1D", "late")))
    await sabotage(sql, "NEW.type = 'TASK_EXPIRED'", times=10)
    await office.clock.advance(days=1)
    await until(lambda: case.events("WORKFLOW_FAILED"))
    assert (await case.workflow()).failure_reason == FAULT
    assert (await office.admin.retry(case.id, wait=True)).outcome == "late"


async def test_a_workflow_that_cannot_even_be_read_holds_up_no_other(front, execute, open_office, sql):
    await front.define(task("a"))
    damaged, other = await decided(front, execute, 2)
    await sql.execute("UPDATE taskinbox.workflows SET progress_json = '[]' WHERE id = $1", damaged.id)
    async with open_office():
        await until(lambda: other.events("WORKFLOW_COMPLETED"))
    assert await damaged.statuses() == [("a", "COMPLETING")]


def applying(function):
    flow = Definition("flow", version=1)
    flow.start(next="a")
    flow.task("a", roles=["staff"]).decision("ok", apply=function, next="done")
    flow.end("done")
    return flow


@pytest.fixture
def impatient_database(monkeypatch):
    """It ends a transaction that is idle for a tenth of a second, where it would wait ten."""
    from taskinbox.storage.links import Database

    transaction = Database.transaction
    begin = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 100"
    monkeypatch.setattr(Database, "transaction", lambda self, *_: transaction(self, begin))
    monkeypatch.setattr(executor, "BATCH_SECONDS", 0.01)


@pytest.mark.usefixtures("impatient_database")
async def test_slow_functions_do_not_add_up_to_a_transaction_that_never_commits(front, execute):
    flow = applying(lambda state: time.sleep(0.02))
    await front.engine.register([flow])
    cases = await decided(front, execute, 8, definitions=[flow])
    await execute(definitions=[flow])
    assert [await case.standing() for case in cases] == ["done"] * 8


@pytest.mark.usefixtures("impatient_database")
async def test_a_function_that_outlasts_its_transaction_is_given_up_on(front, execute, monkeypatch):
    monkeypatch.setattr(executor, "OVERLONG_SECONDS", 0.05)
    monkeypatch.setattr(executor, "MOST_TRIES", 2)
    flow = applying(lambda state: time.sleep(0.2))
    await front.engine.register([flow])
    [case] = await decided(front, execute, 1, definitions=[flow])
    await execute(definitions=[flow])
    assert [event.details["reason"] for event in await case.events("TASK_COMPLETION_REJECTED")] == [FAULT]


async def test_an_executor_leaves_alone_what_it_has_no_code_for(office, open_office):
    flow = applying(lambda state: {"applied": True})
    async with open_office(definitions=[flow]) as coded:
        case = (await coded.start()).through(office)
    await case.decide("a", wait=False)
    pending, plain = await office.start(), await office.run(task("a"), name="plain")
    assert (await plain.decide("a")).status == "APPLIED"
    with pytest.raises(TimeoutError):
        await office.engine.await_idle(timedelta(milliseconds=50))
    assert (await case.statuses(), await pending.standing()) == ([("a", "COMPLETING")], "PENDING")
    async with open_office(definitions=[flow]):
        await office.engine.await_idle()
    assert ((await case.workflow()).state, await pending.standing()) == ({"applied": True}, ["a"])


async def test_waiting_ends_without_an_error_when_no_executor_answers(front, execute, monkeypatch):
    monkeypatch.setattr(waiters, "WAIT_SECONDS", 0.05)
    case = await front.run(task("a"))
    assert (await front.admin.start("flow", wait=True, **key())).status == "PENDING"
    await execute()
    assert (await case.decide("a", wait=True)).status == "RECORDED"


async def test_waiters_hold_no_connection_and_are_answered_by_another_node(open_office, execute):
    async with open_office(executor=False, pool_size=1) as front:
        await front.define(task("a"))
        starts = [asyncio.create_task(front.admin.start("flow", wait=True, **key())) for _ in range(5)]

        async def all_recorded():
            return await front.admin.count_workflows() == 5

        await until(all_recorded)
        assert not any(start.done() for start in starts)
        await execute()
        assert [each.current_steps for each in await asyncio.gather(*starts)] == [["a"]] * 5
