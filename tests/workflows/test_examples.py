from datetime import timedelta
from decimal import Decimal

import pytest
from support.flows import Case, Office, key
from taskinbox.engine import InvalidPayload, NotFound


@pytest.fixture
def office(engine, clock):
    return Office(engine, clock)


async def claim_expense(office, amount):
    eve = office.user("eve", roles=["finance", "controllers"], permissions=["workflows:start"])
    started = await eve.start("expense", {"amount": amount, "purpose": "Taxi"}, **key())
    return eve, Case(office, started.id)


async def test_an_expense_is_sent_back_corrected_and_approved(office):
    (eve, case), fay = await claim_expense(office, 40), office.user("fay", roles=["finance"])
    with pytest.raises(NotFound):
        await case.decide("review", "reject", by=eve)
    with pytest.raises(InvalidPayload):
        await case.decide("review", "return", {}, by=fay)
    await case.decide("review", "return", {"note": "Too low"}, by=fay)
    assert [task.data for task in await eve.inbox()] == [{"note": "Too low"}]

    await case.decide("correct", payload={"amount": Decimal("1200.50")}, by=eve)
    [again] = await fay.inbox()
    assert (again.priority, again.data) == (70, {"amount": 1200.5, "purpose": "Taxi"})
    await case.decide("review", "approve", {"costCentre": "sales"}, by=fay)

    ended = await eve.workflow(case.id)
    assert (ended.outcome, ended.result) == ("approved", {"amount": 1200.5, "approvedBy": "fay"})
    assert "note" not in (await case.workflow()).state


async def test_a_large_expense_goes_to_the_controllers_and_only_shows_its_due_date(office):
    _, case = await claim_expense(office, 5001)
    await office.later(days=30)
    task = await case.task("escalate")
    assert (task.status, task.version, task.due_at - task.created_at) == ("OPEN", 1, timedelta(days=1))
    await case.decide("escalate", "reject", by=office.user("cy", roles=["controllers"]))
    assert await case.standing() == "rejected"


async def test_an_expense_left_alone_is_reminded_of_twice_and_escalates(office):
    _, case = await claim_expense(office, 40)
    for day in (1, 2):
        await office.later(days=1)
        assert (len(await case.events("TASK_REMINDER")), await case.standing()) == (day, ["review"])
    await office.later(days=1)
    assert await case.statuses() == [("escalate", "OPEN"), ("review", "EXPIRED")]
    assert (await case.workflow()).state["late"] is True
    await case.decide("escalate", "approve", by=office.user("cy", roles=["controllers"]))
    assert (await case.workflow()).result == {"amount": 40, "approvedBy": "cy"}


async def start_contract(api):
    ann = api.user("ann", permissions=["workflows:start", "workflows:signal"])
    subject = {"type": "contract", "key": "7", "version": "a"}
    input = {"key": "contract", "payload": {"counterparty": "Acme"}, "subject": subject}
    started = await ann.run("workflowStart", "workflow { id currentSteps }", idempotencyKey="1", **input)
    assert started["workflow"]["currentSteps"] == ["legal", "security"]
    return ann, started["workflow"]["id"]


async def only_task(client):
    [task] = (await client.ask("{ inbox { nodes { id data } } }"))["inbox"]["nodes"]
    return task


async def complete(client, **input):
    id = (await only_task(client))["id"]
    selection = "task { workflow { currentSteps outcome } }"
    return (await client.run("taskComplete", selection, id=id, idempotencyKey="1", **input))["task"][
        "workflow"
    ]


async def test_a_contract_is_reviewed_twice_signed_in_its_newest_version_and_countersigned(api):
    ann, id = await start_contract(api)
    lee, dan = api.user("lee", roles=["legal", "directors"]), api.user("dan", roles=["directors"])
    review = {"risk": "low", "clauses": [{"number": "4.2"}]}
    assert (await complete(lee, decision="accept", payload=review))["currentSteps"] == ["security"]
    await complete(api.user("sam", queues=["security"]), decision="accept")
    assert await lee.ask("{ inbox { totalCount } }") == {"inbox": {"totalCount": 0}}

    signing = await only_task(dan)
    assert signing["data"] == review
    passing_on = {"id": signing["id"], "to": {"users": ["lee"]}, "idempotencyKey": "1"}
    assert (await dan.refused("taskReassign", **passing_on))["code"] == "FORBIDDEN"
    await ann.run("workflowUpdateSubject", id=id, version="b")
    stale = await dan.refused(
        "taskComplete", id=signing["id"], reviewedSubjectVersion="a", idempotencyKey="1"
    )
    assert stale["code"] == "STALE_SUBJECT_VERSION"
    assert (await complete(dan, reviewedSubjectVersion="b"))["currentSteps"] == ["countersignature"]

    done = await ann.run(
        "workflowSignal", "workflow { outcome }", id=id, name="countersigned", idempotencyKey="1"
    )
    assert done == {"workflow": {"outcome": "signed"}}


async def test_a_veto_declines_a_contract_and_cancels_the_other_review(api, office):
    _, id = await start_contract(api)
    assert (await complete(api.user("sam", queues=["security"]), decision="veto"))["outcome"] == "declined"
    assert await Case(office, id).statuses() == [("legal", "CANCELLED"), ("security", "COMPLETED")]
