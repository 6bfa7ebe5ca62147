from datetime import timedelta

from support.flows import ANY_OBJECT, key, signal, task
from taskinbox.storage import tables


async def tables_naming(sql, *ids):
    naming = "SELECT EXISTS (SELECT FROM {} t WHERE to_jsonb(t)::text ~ $1)"
    every = tables.metadata.sorted_tables
    return {each.name for each in every if await sql.fetchval(naming.format(each), "|".join(ids))}


async def test_a_purge_leaves_no_row_of_an_old_workflow_and_every_row_of_the_others(office, sql):
    await office.define(task("a", {"ok": {"payload": ANY_OBJECT, "next": "s"}}), signal("s", "go"))

    async def worked_on(ends):
        case = await office.start()
        id = (await case.task("a")).id
        await office.ann.comment(id, "Seen", **key())
        await office.bob.save_draft(id, "ok", {})
        await office.bob.snooze(id, await office.clock.now() + timedelta(days=99))
        if ends:
            await case.decide("a", "ok", {})
            await case.signal("go")
        return case.id, id

    old, running = await worked_on(ends=True), await worked_on(ends=False)
    await office.later(days=10)
    recent = await worked_on(ends=True)
    before = [await tables_naming(sql, *ids) for ids in (old, running, recent)]
    assert {"workflows", "tasks", "events", "completions", "receipts", "comments"} <= before[0]

    assert [count async for count in office.engine.purge(timedelta(days=5))] == [1]
    assert [await tables_naming(sql, *ids) for ids in (old, running, recent)] == [set(), *before[1:]]


async def test_a_late_comment_keeps_its_workflow_and_everyones_cursors(office):
    case = await office.run(task("a"))
    await case.decide("a")
    await office.later(days=10)
    await office.start()
    cursor = await office.admin.live_cursor()
    await office.ann.comment((await case.task("a")).id, "One more thing")

    assert sum([count async for count in office.engine.purge(timedelta(days=5))]) == 0
    assert [event.type for event in await office.admin.events(after=cursor)] == ["TASK_COMMENTED"]
    await office.later(days=6)
    assert sum([count async for count in office.engine.purge(timedelta(days=5))]) == 1
