"""What is rendered for a subscriber is read as it is sent, so their right to it must be as fresh."""

from contextlib import aclosing

import pytest
from support.live import Office
from taskinbox.engine import Engine, Limits, Window


@pytest.mark.parametrize("listed", ["inbox", "tasks"])
@pytest.mark.parametrize("resumes", [False, True])
async def test_a_backlog_does_not_show_a_task_that_has_since_left_their_sight(office, listed, resumes):
    async def heard(command):
        """Each command makes one change, which the process has handed out once the witness has it."""
        result = await command
        await anext(witness)
        return result

    ann = office.user("ann", "clerks")
    async with aclosing(office.boss.watch_tasks()) as witness:
        await anext(witness)
        other, task = await heard(office.open()), await heard(office.open())
        cursor = await ann.live_cursor() if resumes else None
        async with aclosing(getattr(ann, f"watch_{listed}")(after=cursor)) as changes:
            if not resumes:
                await anext(changes)
            for each in (other, task):
                await heard(ann.claim(each.id))
            assert (await anext(changes)).task.id == other.id
            await heard(office.reassign(task, roles=["others"]))
            assert (await anext(changes)).removed_task_id == task.id


async def test_comments_end_with_the_page_during_which_the_task_left_their_sight(database_url, office):
    task = await office.open()
    async with Engine(database_url, limits=Limits(page_size=2)) as node:
        ann = Office(node).user("ann", "clerks")
        for body in "abcd":
            await ann.comment(task.id, body)
        [first] = await ann.related.comments([task], Window(first=1))
        async with aclosing(ann.watch_comments(task.id, after=first.end_cursor)) as comments:
            assert (await anext(comments)).body == "b"
            await office.reassign(task, roles=["others"])
            await office.boss.comment(task.id, "Not for Ann")
            assert [each.body async for each in comments] == ["c"]
