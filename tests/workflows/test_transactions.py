"""Operations inside the caller's own SQLAlchemy transaction."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncSession
from support.flows import ADMIN, Case, document, due, key, signal, task
from support.waiting import until
from taskinbox.engine import (
    AlreadyClaimed,
    Assignment,
    IdempotencyConflict,
    Identity,
    InvalidPayload,
    NotFound,
    Subject,
    TaskFilter,
    Unavailable,
    turns,
)
from taskinbox.storage import tables

ANN = Identity("ann", roles=["staff"])
INSERT = text("INSERT INTO notes VALUES ('ours')")


@pytest.fixture(params=["connection", "session"])
async def begin(request, application, sql):
    """`async with begin() as theirs` gives the application's connection or session. The test commits."""
    await sql.execute("CREATE TABLE public.notes (note text)")

    @asynccontextmanager
    async def opened(isolation_level="READ COMMITTED"):
        database = application.execution_options(isolation_level=isolation_level)
        async with database.connect() if request.param == "connection" else AsyncSession(database) as theirs:
            yield theirs

    return opened


async def notes(sql):
    return await sql.fetchval("SELECT count(*) FROM public.notes")


async def row_counts(sql):
    ours = (tables.workflows, tables.tasks, tables.events, tables.receipts, tables.completions)
    return [await sql.fetchval(f"SELECT count(*) FROM {table}") for table in ours]


async def lock_waits(sql):
    return await sql.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted")


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
async def test_their_row_and_our_task_commit_or_roll_back_together(office, begin, sql, isolation):
    await office.define(task("a"))
    once = key()
    for commits in (False, True):
        async with begin(isolation) as theirs:
            # First, so that it is we who begin their transaction.
            started = await office.engine.acting_as(ADMIN, within=theirs).start("flow", **once)
            await theirs.execute(INSERT)
            ann = office.engine.acting_as(ANN, within=theirs)
            [made] = await ann.inbox()
            assert (await ann.complete(made.id, wait=True, **once)).completion.status == "RECORDED"
            assert await row_counts(sql) == [0] * 5
            await (theirs.commit() if commits else theirs.rollback())
        assert (await notes(sql), await office.admin.count_workflows()) == (commits, commits)
    await until(lambda: Case(office, started.id).events("WORKFLOW_COMPLETED"))


async def test_every_kind_of_operation_runs_there_and_rolls_back(office, begin, sql):
    case = await office.run(task("a", "s"), signal("s", "go"), subject=Subject("order", "1", "1"))
    id, before = (await case.task("a")).id, await row_counts(sql)
    async with begin() as theirs:
        admin, ann = (office.engine.acting_as(each, within=theirs) for each in (ADMIN, ANN))
        assert (await ann.claim_next(**key())).id == id
        await ann.unclaim(id)
        await ann.claim(id)
        await ann.comment(id, "Mine")
        await ann.save_draft(id, "ok", {})
        await ann.reassign(id, Assignment(users=["ann"]), **key())
        await admin.publish(document(task("a"), version=2))
        await admin.migrate(case.id, 2)
        await admin.update_subject(case.id, "2")
        await admin.create_task("Lunch", Assignment(users=["ann"]), ["ok"], **key())
        lists = await asyncio.gather(
            ann.count(inbox=True), ann.count(TaskFilter(search="lunch")), ann.task(id)
        )
        assert (*lists[:2], lists[2].subject.version) == (2, 1, "2")
        await admin.cancel(case.id)
        assert (await admin.history(case.id)).nodes[-1].type == "WORKFLOW_CANCELLED"
        await theirs.rollback()
    assert (await row_counts(sql), (await office.admin.definition("flow")).version) == (before, 1)


async def test_a_refusal_leaves_their_transaction_usable_with_nothing_of_ours(office, begin, sql):
    await office.define(task("a"))
    once = key()
    first = await office.admin.start("flow", {"n": 1}, **once)
    id = (await office.bob.claim_next(**key())).id
    before = await row_counts(sql)
    async with begin() as theirs:
        await theirs.execute(INSERT)
        admin, ann = (office.engine.acting_as(each, within=theirs) for each in (ADMIN, ANN))
        for refusal, command in [
            (NotFound, admin.start("other", **key())),
            (InvalidPayload, admin.start("flow", {"text": "\0"}, **key())),
            (IdempotencyConflict, admin.start("flow", {"n": 2}, **once)),
            (AlreadyClaimed, ann.complete(id, **key())),
        ]:
            with pytest.raises(refusal):
                await command
        assert (await admin.start("flow", {"n": 1}, **once)).id == first.id
        await theirs.execute(INSERT)
        await theirs.commit()
    assert (await notes(sql), await row_counts(sql)) == (2, before)


@pytest.mark.parametrize("commits", [True, False])
async def test_a_rival_waits_for_their_transaction_and_nobody_else_does(office, begin, sql, commits):
    held = await office.run(task("a", due=due("P1D", "late")))
    timed, id = await office.start(), (await held.task("a")).id
    async with begin() as theirs:
        await office.engine.acting_as(ANN, within=theirs).claim(id)
        rivals = asyncio.gather(*(office.bob.claim(id) for _ in range(10)), return_exceptions=True)
        await until(lambda: lock_waits(sql))

        cursor, other = await office.admin.live_cursor(), await office.start()
        assert (await other.decide("a")).status == "APPLIED"
        assert (await office.admin.events(after=cursor)).nodes[-1].type == "WORKFLOW_COMPLETED"
        assert not rivals.done()
        await (theirs.commit() if commits else theirs.rollback())
    assert [isinstance(each, AlreadyClaimed) for each in await rivals] == [commits] * 10

    async with begin() as theirs:
        await office.engine.acting_as(ADMIN, within=theirs).complete(id, **key())
        await office.clock.advance(days=1)
        await until(lambda: timed.events("TASK_EXPIRED"))
        await (theirs.commit() if commits else theirs.rollback())
    await office.engine.await_idle()
    assert await held.standing() == ("done" if commits else "late")


@pytest.mark.parametrize("commits", [True, False])
async def test_a_key_that_their_open_transaction_holds_starts_one_workflow(office, begin, sql, commits):
    await office.define(task("a"))
    once = key()
    async with begin() as theirs:
        first = await office.engine.acting_as(ADMIN, within=theirs).start("flow", **once)
        again = asyncio.create_task(office.admin.start("flow", **once))
        await office.start()
        await until(lambda: lock_waits(sql))
        await (theirs.commit() if commits else theirs.rollback())
    assert ((await again).id == first.id, await office.admin.count_workflows()) == (commits, 2)


async def test_a_command_that_loses_a_race_there_is_refused_and_the_rest_commits(office, begin, sql):
    id = (await (await office.run(task("a"))).task("a")).id
    async with begin() as first, begin() as second:
        await office.engine.acting_as(ADMIN, within=first).claim(id)
        await second.execute(INSERT)
        losing = asyncio.create_task(office.engine.acting_as(ANN, within=second).claim(id))
        await until(lambda: lock_waits(sql))
        await first.commit()
        with pytest.raises(AlreadyClaimed):
            await losing
        await second.commit()
    assert await notes(sql) == 1


async def test_an_old_snapshot_gets_the_databases_own_serialization_failure(office, begin):
    await office.define(task("a"))
    id, once = (await (await office.start()).task("a")).id, key()
    for command in (lambda caller: caller.claim(id), lambda caller: caller.start("flow", **once)):
        async with begin("REPEATABLE READ") as theirs:
            await theirs.execute(INSERT)
            await command(office.admin)
            with pytest.raises(DBAPIError) as failure:
                await command(office.engine.acting_as(ADMIN, within=theirs))
            assert failure.value.orig.sqlstate == "40001"
    assert await office.admin.count_workflows() == 2


async def test_rivals_for_many_workflows_that_they_hold_leave_the_pool_to_others(office, begin, sql):
    await office.define(task("a"))
    ids = [(await (await office.start()).task("a")).id for _ in range(6)]
    async with begin() as theirs:
        for id in ids:
            await office.engine.acting_as(ANN, within=theirs).claim(id)
        rivals = asyncio.gather(*map(office.bob.claim, ids))

        async def queued_up():
            return await lock_waits(sql) >= 2

        await until(queued_up)
        assert (await (await office.start()).decide("a")).status == "APPLIED"
        await theirs.rollback()
    assert [each.claimed_by for each in await rivals] == ["bob"] * 6


async def test_rivals_that_wait_for_them_do_not_hold_up_rivals_for_another_workflow(office, begin, sql):
    await office.define(task("a"))
    free, *held = [(await (await office.start()).task("a")).id for _ in range(3)]
    async with begin() as theirs:
        for id in held:
            await office.engine.acting_as(ANN, within=theirs).claim(id)
        rivals = asyncio.gather(*map(office.bob.claim, held))

        async def every_place_taken():
            return await lock_waits(sql) == 2

        await until(every_place_taken)
        await asyncio.gather(*(office.bob.comment(free, "Mine") for _ in range(5)))
        assert not rivals.done()
        await theirs.rollback()
    assert [each.claimed_by for each in await rivals] == ["bob"] * 2


async def test_those_in_line_behind_a_rival_give_up_in_time(office, begin, sql, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.05)
    id = (await (await office.run(task("a"))).task("a")).id
    async with begin() as theirs:
        await office.engine.acting_as(ANN, within=theirs).claim(id)
        first = asyncio.create_task(office.bob.claim(id))
        await until(lambda: lock_waits(sql))
        with pytest.raises(Unavailable, match="holds the workflow"):
            await office.bob.claim(id)
        await theirs.rollback()
    assert (await first).claimed_by == "bob"
