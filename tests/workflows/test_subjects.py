import pytest
from support.flows import BROKEN, key, task
from taskinbox.engine import Conflict, Forbidden, InvalidInput, StaleSubjectVersion, Subject

DECISIONS = {"ok": "b", "bad": {"set": {"x": BROKEN}, "next": "b"}}
STEPS = task("a", DECISIONS, requireSubjectVersion=True), task("b", title="${workflow.subject.version}")
FIRST = Subject("document", "7", "1")


@pytest.mark.parametrize("subject", [None, Subject("document", "7")])
async def test_a_definition_that_requires_a_version_does_not_start_without_one(office, subject):
    with pytest.raises(InvalidInput, match="subject with a version"):
        await office.run(*STEPS, subject=subject)
    assert await office.admin.count_workflows() == 0


async def test_whoever_reviewed_the_old_version_must_look_again(office):
    case = await office.run(*STEPS, subject=FIRST)
    for _ in range(2):
        await office.admin.update_subject(case.id, "2")
    assert (await case.task("a")).version == 2
    for reviewed in ("1", None):
        with pytest.raises(StaleSubjectVersion):
            await case.decide("a", "ok", reviewed_subject_version=reviewed)
    await case.decide("a", "ok", reviewed_subject_version="2")
    assert (await case.task("b")).title == "2"

    await office.admin.update_subject(case.id, "3")
    assert [each.subject.version for each in await case.tasks()] == ["2", "3"]
    assert (await case.decide("b")).status == "APPLIED"


@pytest.mark.parametrize(
    ("decision", "tasks"), [("ok", [("COMPLETED", "1"), ("OPEN", "2")]), ("bad", [("OPEN", "2")])]
)
async def test_a_recorded_decision_keeps_its_version_unless_the_task_reopens(front, execute, decision, tasks):
    case = await front.run(*STEPS, subject=FIRST)
    await execute()
    await case.decide("a", decision, reviewed_subject_version="1")
    await front.admin.update_subject(case.id, "2")
    await execute()
    assert [(each.status, each.subject.version) for each in await case.tasks()] == tasks


async def test_the_starter_moves_a_subject_that_there_is(office):
    await office.define(task("a"))
    eve = office.user("eve", permissions=["workflows:start"])
    bare, about = [await eve.start("flow", subject=each, **key()) for each in (None, FIRST)]
    with pytest.raises(Conflict, match="no subject"):
        await eve.update_subject(bare.id, "2")
    with pytest.raises(Forbidden):
        await office.ann.update_subject(about.id, "2")
    assert (await eve.update_subject(about.id, "2")).subject == Subject("document", "7", "2")
