import pytest
from inbox.desk import ALL, caller, create_many, later
from inbox.oracle import ids
from taskinbox.engine import DataCondition, Identity, TaskFilter

RIGHTS = {"roles": ["clerks"], "permissions": ALL}


async def traces(ann, id):
    """What each feature has left."""
    small = TaskFilter(search="task", data=[DataCondition(key="n", lte=1)])
    return [
        len(await ann.inbox(small)),
        await ann.count(inbox=True),
        await ann.count(small, inbox=True),
        [each.value for each in await ann.facets("CLAIMED_BY", small)],
        [each.assignee for each in await ann.statistics(["ASSIGNEE"], small)],
        [each.priority for each in await ann.tasks(small)],
        [each.body for each in await ann.comments(id)],
        [each.name for each in await ann.saved_views()],
        await ann.draft(id) is not None,
        await ann.absence() is not None,
    ]


@pytest.mark.parametrize("ending", ["commit", "rollback"])
async def test_every_feature_commits_or_rolls_back_with_a_callers_transaction(engine, connection, ending):
    id, other = ids(await create_many(engine, [{"data": {"n": 1}}, {}]))
    outside = caller(engine, "ann", **RIGHTS)
    before = [1, 2, 1, [None], [None], [50], [], [], False, False]
    after = [0, 1, 0, ["ann"], ["ann"], [7], ["Hello"], ["Kept"], True, True]

    ann = engine.acting_as(Identity("ann", **RIGHTS), within=connection)
    assert [each.refusal for each in await ann.bulk([id, other], ann.claim)] == [None, None]
    await ann.update_task(id, priority=7)
    await ann.comment(id, "Hello")
    await ann.save_draft(id)
    await ann.snooze(id, later(days=1))
    await ann.delete_view((await ann.save_view("Dropped")).id)
    await ann.save_view("Kept")
    await ann.set_absence("sam", ends_at=later(days=1))
    await ann.set_absence("tom", ends_at=later(days=2))
    assert (await traces(ann, id), await traces(outside, id)) == (after, before)
    await getattr(connection, ending)()
    assert await traces(outside, id) == (after if ending == "commit" else before)
