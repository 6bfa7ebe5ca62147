"""Creating tasks, and starting and cancelling workflows."""

from api.office import CLERKS, EXPENSE, NO_WORKFLOW, faults, on_the_module_loop

pytestmark = on_the_module_loop


async def test_a_created_task_is_a_workflow_whose_outcome_is_the_decision(office):
    given = {
        "title": "Pay ${state.title}",
        "description": "<b>Soon</b>",
        "priority": 0,
        "dueAt": "2040-01-31T09:00:00Z",
        "data": {"z": "${1 + 1}", "a": [None]},
    }
    id = await office.task(**given)
    assert await office.read(id, " ".join(given), office.ann) == given
    await office.ann.run("taskComplete", id=id, decision="no", payload={"reason": "Paid"}, idempotencyKey="1")
    assert await office.read(id, "definitionKey workflow { status outcome result }", office.sam) == {
        "definitionKey": "adhoc",
        "workflow": {"status": "COMPLETED", "outcome": "no", "result": {"reason": "Paid"}},
    }


async def test_a_task_that_cannot_be_created_leaves_nothing_and_its_key_free(office):
    good = {"title": "Check", "assign": CLERKS, "decisions": [{"name": "ok"}], "idempotencyKey": "1"}
    assert await office.code(office.ann, "taskCreate", **good | {"title": " "}) == "FORBIDDEN"
    for wrong, code in [
        ({"onBehalfOf": "zoe"}, "FORBIDDEN"),
        ({"title": " "}, "INVALID_INPUT"),
        ({"idempotencyKey": ""}, "INVALID_INPUT"),
        ({"assign": {"users": []}}, "INVALID_INPUT"),
        ({"assign": {"users": ["ann"]}, "exclude": ["ann"]}, "INVALID_INPUT"),
        ({"exclude": [""]}, "INVALID_INPUT"),
        ({"priority": 101}, "INVALID_INPUT"),
        ({"data": [1]}, "INVALID_INPUT"),
        ({"requireSubjectVersion": True, "subject": {"type": "invoice", "key": "7"}}, "INVALID_INPUT"),
        ({"decisions": []}, "INVALID_DEFINITION"),
        ({"decisions": [{"name": "ok"}, {"name": "ok"}]}, "INVALID_DEFINITION"),
        ({"decisions": [{"name": "ok", "payloadSchema": {"type": "string"}}]}, "INVALID_DEFINITION"),
        ({"decisions": [{"name": "ok", "payloadSchema": {"$ref": "other.json"}}]}, "INVALID_DEFINITION"),
    ]:
        assert await office.code(office.sam, "taskCreate", **good | wrong) == code, wrong
    await office.sam.run("taskCreate", **good)


async def test_a_start_is_refused_for_the_first_reason_that_holds(office):
    client, input = office.zoe, {"key": "unknown", "version": 2, "payload": {}, "idempotencyKey": "1"}
    for next_client, mended, code, violations in [
        (None, {}, "FORBIDDEN", []),
        (office.sam, {}, "NOT_FOUND", [("", "definition")]),
        (None, {"key": "adhoc", "version": None}, "NOT_FOUND", [("", "definition")]),
        (None, {"key": "contract", "version": 2}, "NOT_FOUND", [("", "definition")]),
        (None, {"version": 1}, "INVALID_PAYLOAD", [("/counterparty", "required")]),
        (None, {"payload": {"counterparty": "Acme"}}, "INVALID_INPUT", []),
        (None, {"subject": {"type": "contract", "key": "1"}}, "INVALID_INPUT", []),
    ]:
        client, input = next_client or client, input | mended
        refusal = await office.refusal(client, "workflowStart", **input)
        assert (refusal["code"], faults(refusal)) == (code, violations), mended
    input["subject"]["version"] = "a"
    started = await client.run("workflowStart", "workflow { status currentSteps startedBy }", **input)
    assert started["workflow"] == {
        "status": "RUNNING",
        "currentSteps": ["legal", "security"],
        "startedBy": "sam",
    }


async def test_a_start_on_behalf_of_someone_has_two_starters(office):
    input = {"key": "expense", "payload": EXPENSE, "onBehalfOf": "ann", "idempotencyKey": "1"}
    assert await office.code(office.sam, "workflowStart", **input) == "FORBIDDEN"
    portal = office.user("portal", permissions=["workflows:start", "workflows:impersonate"])
    workflow, task = await office.start(by=portal, onBehalfOf="ann")
    for starter in (portal, office.ann):
        seen = await office.read(workflow, "startedBy startPayload actions", starter)
        assert seen == {"startedBy": "ann", "startPayload": EXPENSE, "actions": ["CANCEL"]}
    assert (await office.history(workflow, "actor details"))[0] == ("portal", {"onBehalfOf": "ann"})
    assert await office.code(office.ann, "taskClaim", id=task) == "NOT_FOUND"


async def test_cancelling_ends_the_tasks_and_is_refused_for_the_first_reason_that_holds(office):
    workflow, task = await office.start()
    assert await office.code(office.sam, "workflowCancel", id=NO_WORKFLOW) == "NOT_FOUND"
    assert await office.code(office.sam, "workflowCancel", id=task) == "NOT_FOUND"
    cancelled = await office.sam.run(
        "workflowCancel", "workflow { status actions }", id=workflow, reason="Twice"
    )
    assert cancelled["workflow"] == {"status": "CANCELLED", "actions": []}
    assert await office.read(task, "status") == {"status": "CANCELLED"}
    assert ("WORKFLOW_CANCELLED", "sam", {"reason": "Twice"}) in await office.history(
        workflow, "type actor details"
    )
    codes = [
        await office.code(each, "workflowCancel", id=workflow)
        for each in (office.zoe, office.ann, office.sam)
    ]
    assert codes == ["NOT_FOUND", "FORBIDDEN", "CONFLICT"]
    assert await office.code(office.ann, "taskClaim", id=task) == "TASK_NOT_OPEN"
