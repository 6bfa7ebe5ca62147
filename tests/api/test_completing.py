from api.office import (
    ANY_OBJECT,
    CLERKS,
    DECISIONS,
    EXPENSE,
    NO_TASK,
    code_in,
    faults,
    key,
    on_the_module_loop,
    one_step,
)

pytestmark = on_the_module_loop

INVOICE = {"type": "invoice", "key": "7", "version": "a"}
DIVIDING = one_step({"payload": ANY_OBJECT, "set": {"share": "${12 / payload.by}"}}, result="${state.share}")


async def test_a_completion_answers_with_the_advanced_workflow(office):
    _, id = await office.start()
    selection = (
        "completion { status decision payload actor } task { status completedBy workflow { currentSteps } }"
    )
    input = {"id": id, "decision": "return", "payload": {"note": "Receipt?"}, "idempotencyKey": "1"}
    assert await office.ann.run("taskComplete", selection, **input) == {
        "completion": {
            "status": "APPLIED",
            "decision": "return",
            "payload": {"note": "Receipt?"},
            "actor": "ann",
        },
        "task": {"status": "COMPLETED", "completedBy": "ann", "workflow": {"currentSteps": ["correct"]}},
    }
    assert await office.read(id, "status", office.user("ann")) == {"status": "COMPLETED"}
    assert await office.read(id, "status", office.user("bob")) is None


async def test_the_decision_may_be_left_out_only_where_there_is_one(office):
    several, single = await office.task(), await office.task(decisions=[{"name": "done"}])
    assert faults(await office.refusal(office.ann, "taskComplete", id=several, idempotencyKey="1")) == [
        ("", "decision")
    ]
    done = await office.ann.run(
        "taskComplete", "task { workflow { outcome } }", id=single, idempotencyKey="1"
    )
    assert done["task"]["workflow"]["outcome"] == "done"


async def test_a_completion_is_refused_for_the_first_reason_that_holds(office):
    closed, id = await office.task(), await office.task(subject=INVOICE, requireSubjectVersion=True)
    await office.ann.run("taskComplete", id=closed, decision="yes", idempotencyKey="0")
    await office.ann.run("taskClaim", id=id)
    client, input = (
        office.zoe,
        {
            "id": closed,
            "decision": "no",
            "payload": {"reason": "x" * 300_000},
            "expectedAssignment": {"users": ["zoe"]},
            "idempotencyKey": "1",
        },
    )
    # Each line mends what the line before was refused for, and nothing else.
    for next_client, mended, code, violations in [
        (None, {}, "NOT_FOUND", []),
        (office.sam, {}, "INVALID_PAYLOAD", [("", "size")]),
        (None, {"payload": {"reason": 1}}, "INVALID_PAYLOAD", [("/reason", "type")]),
        (None, {"decision": "maybe"}, "TASK_NOT_OPEN", []),
        (None, {"id": id}, "STALE_ASSIGNMENT", []),
        (None, {"expectedAssignment": CLERKS}, "FORBIDDEN", []),
        (office.bob, {}, "ALREADY_CLAIMED", []),
        (office.ann, {}, "STALE_SUBJECT_VERSION", []),
        (None, {"reviewedSubjectVersion": "b"}, "STALE_SUBJECT_VERSION", []),
        (None, {"reviewedSubjectVersion": "a"}, "INVALID_PAYLOAD", [("", "decision")]),
    ]:
        client, input = next_client or client, input | mended
        refusal = await office.refusal(client, "taskComplete", **input)
        assert (refusal["code"], faults(refusal)) == (code, violations), mended
    await client.run("taskComplete", **input | {"decision": "yes", "payload": None})


async def test_what_the_state_lacks_is_refused_last_and_a_wrong_value_first(office):
    _, id = await office.start()
    await office.ann.run("taskClaim", id=id)
    input = {"id": id, "decision": "approve", "idempotencyKey": "1"}
    assert await office.code(office.bob, "taskComplete", **input) == "ALREADY_CLAIMED"
    assert faults(await office.refusal(office.ann, "taskComplete", **input)) == [("/costCentre", "required")]
    wrong = await office.refusal(office.bob, "taskComplete", payload={"note": 1}, **input)
    assert faults(wrong) == [("/costCentre", "required"), ("/note", "type")]


async def test_inputs_are_checked_against_the_state_merged_with_them(office):
    workflow, id = await office.start(payload=EXPENSE | {"costCentre": "sales"})
    input = {"id": id, "decision": "approve", "idempotencyKey": "1"}
    for payload, expected in [
        ({"costCentre": None}, [("/costCentre", "required")]),
        ({"amount": 1}, [("", "additionalProperties")]),
    ]:
        assert faults(await office.refusal(office.ann, "taskComplete", payload=payload, **input)) == expected
    await office.ann.run("taskComplete", **input)
    state = EXPENSE | {"costCentre": "sales", "approvedBy": "ann"}
    assert await office.read(workflow, "outcome state") == {"outcome": "approved", "state": state}


async def test_null_and_an_empty_object_are_different_payloads(office):
    input = {"id": await office.task(), "idempotencyKey": "1"}
    for decision, payload in [("yes", {}), ("other", None)]:
        refusal = await office.refusal(
            office.ann, "taskComplete", decision=decision, payload=payload, **input
        )
        assert faults(refusal) == [("", "payload")]


async def test_a_new_subject_version_makes_the_reviewer_look_again(office):
    id = await office.task(subject=INVOICE, requireSubjectVersion=True)
    workflow = (await office.read(id, "workflowId"))["workflowId"]
    assert await office.code(office.ann, "workflowUpdateSubject", id=workflow, version="b") == "FORBIDDEN"
    await office.sam.run("workflowUpdateSubject", id=workflow, version="b")
    input = {"id": id, "decision": "yes", "idempotencyKey": "1"}
    async with office.unchanged():
        stale = await office.ann.attempt(
            "taskComplete", "task { subject { version } }", reviewedSubjectVersion="a", **input
        )
    assert (code_in(stale), stale["task"]) == ("STALE_SUBJECT_VERSION", {"subject": {"version": "b"}})
    await office.ann.run("taskComplete", reviewedSubjectVersion="b", **input)


async def test_a_rejected_completion_reopens_the_task_and_has_used_its_key(office):
    await office.publish(DIVIDING)
    workflow, id = await office.start("one-step", None)
    await office.ann.run("taskClaim", id=id)
    selection = "task { status claimedBy completedBy } completion { status rejectionReason }"
    failing = {"id": id, "payload": {"by": 0}, "idempotencyKey": "1"}
    rejected = await office.ann.attempt("taskComplete", selection, **failing)
    assert code_in(rejected) == "COMPLETION_REJECTED"
    assert rejected["task"] == {"status": "OPEN", "claimedBy": "ann", "completedBy": None}
    assert rejected["completion"] == {
        "status": "REJECTED",
        "rejectionReason": rejected["userErrors"][0]["message"],
    }

    mended = failing | {"payload": {"by": 4}}
    assert await office.code(office.ann, "taskComplete", **mended) == "IDEMPOTENCY_CONFLICT"
    await office.ann.run("taskComplete", **mended | {"idempotencyKey": "2"})
    assert await office.read(workflow, "result") == {"result": 3}
    replay = await office.ann.attempt("taskComplete", selection, **failing)
    assert (replay["completion"], replay["task"]["status"]) == (rejected["completion"], "COMPLETED")


async def test_each_item_of_a_bulk_call_has_its_own_fate(office):
    ids = [await office.task(decisions=DECISIONS[:1]), NO_TASK]
    items = [{"id": id, "idempotencyKey": key()} for id in ids]
    done = await office.ann.run("taskBulkComplete", "results { taskId userErrors { code } }", items=items)
    assert [(each["taskId"], code_in(each)) for each in done["results"]] == [
        (ids[0], None),
        (NO_TASK, "NOT_FOUND"),
    ]
