"""Claiming, unclaiming and reassigning."""

from api.office import CLERKS, NO_TASK, on_the_module_loop, one_step
from support.operations import key

pytestmark = on_the_module_loop

OTHERS = {"roles": ["others"]}


async def test_a_claim_takes_the_task_out_of_other_inboxes_until_it_is_released(office):
    id = await office.task()
    count = "{ inbox { totalCount } }"
    claimed = await office.ann.run("taskClaim", "task { claimedBy claimExpiresAt actions }", id=id)
    assert claimed["task"] == {
        "claimedBy": "ann",
        "claimExpiresAt": None,
        "actions": ["UNCLAIM", "REASSIGN", "COMPLETE", "SNOOZE", "COMMENT"],
    }
    assert [(await each.ask(count))["inbox"]["totalCount"] for each in (office.ann, office.bob)] == [1, 0]
    assert await office.ann.run("taskUnclaim", "task { claimedBy }", id=id) == {"task": {"claimedBy": None}}
    assert (await office.bob.ask(count))["inbox"]["totalCount"] == 1
    assert await office.history(id) == [
        ("TASK_CREATED", "sam"),
        ("TASK_CLAIMED", "ann"),
        ("TASK_UNCLAIMED", "ann"),
    ]


async def test_claiming_again_replaces_the_lease_and_repeats_change_nothing(office):
    id = await office.task()
    async with office.unchanged():
        await office.ann.run("taskUnclaim", id=id)

    async def expiry(**lease):
        return (await office.ann.run("taskClaim", "task { claimExpiresAt }", id=id, **lease))["task"][
            "claimExpiresAt"
        ]

    assert await expiry(lease="PT2H") > await expiry(lease="PT1H")
    assert await expiry() is None
    async with office.unchanged():
        assert await expiry() is None


async def test_anothers_claim_blocks_every_command_and_the_refusal_names_the_claimant(office):
    id = await office.task()
    await office.ann.run("taskClaim", id=id)
    for mutation, input in {
        "taskClaim": {},
        "taskUnclaim": {},
        "taskReassign": {"to": OTHERS, "idempotencyKey": "1"},
        "taskComplete": {"decision": "yes", "idempotencyKey": "1"},
    }.items():
        async with office.unchanged():
            answer = await office.bob.attempt(mutation, "task { claimedBy }", id=id, **input)
        assert (answer["userErrors"][0]["code"], answer["task"]) == ("ALREADY_CLAIMED", {"claimedBy": "ann"})


async def test_a_claim_is_refused_for_the_first_reason_that_holds(office):
    closed, id = await office.task(), await office.task()
    await office.ann.run("taskComplete", id=closed, decision="yes", idempotencyKey="1")
    await office.ann.run("taskClaim", id=id)
    for client, input, code in [
        (office.ann, {"id": NO_TASK}, "NOT_FOUND"),
        (office.zoe, {"id": closed}, "NOT_FOUND"),
        (office.sam, {"id": closed, "expectedAssignment": OTHERS}, "TASK_NOT_OPEN"),
        (office.sam, {"id": id, "expectedAssignment": OTHERS}, "STALE_ASSIGNMENT"),
        (office.sam, {"id": id, "expectedAssignment": CLERKS}, "FORBIDDEN"),
        (office.bob, {"id": id, "user": "zoe"}, "FORBIDDEN"),
        (office.bob, {"id": id, "expectedAssignment": CLERKS}, "ALREADY_CLAIMED"),
        (office.ann, {"id": id, "lease": "PT0S"}, "INVALID_INPUT"),
        (office.ann, {"id": id, "lease": "P367D"}, "INVALID_INPUT"),
        (office.meg, {"id": id, "user": " "}, "INVALID_INPUT"),
    ]:
        assert await office.code(client, "taskClaim", **input) == code, input
    for client, task, code in [
        (office.zoe, id, "NOT_FOUND"),
        (office.sam, closed, "TASK_NOT_OPEN"),
        (office.sam, id, "FORBIDDEN"),
    ]:
        assert await office.code(client, "taskUnclaim", id=task) == code


async def test_someone_whom_a_manager_claims_for_is_a_candidate_while_the_claim_lasts(office):
    id = await office.task()
    await office.ann.run("taskClaim", id=id)
    await office.meg.run("taskClaim", id=id, user="zoe")
    assert await office.zoe.ask("{ inbox { nodes { id } } }") == {"inbox": {"nodes": [{"id": id}]}}
    assert await office.zoe.run("taskUnclaim", "task { id } taskId", id=id) == {"task": None, "taskId": id}
    assert await office.code(office.zoe, "taskClaim", id=id) == "NOT_FOUND"


async def test_kinds_of_principal_never_cross(office):
    people = {
        "users": office.user("x"),
        "roles": office.user("r", roles=["x", "u:x"]),
        "queues": office.user("q", queues=["x"]),
    }
    for kind in people:
        id = await office.task(assign={kind: ["x"]})
        assert [each for each, client in people.items() if await office.read(id, "id", client)] == [kind]


async def test_exclusion_survives_reassignment_and_binds_managers(office):
    id = await office.task(exclude=["ann", "meg"])
    assert await office.code(office.ann, "taskClaim", id=id) == "NOT_FOUND"
    for mutation, input in [
        ("taskClaim", {}),
        ("taskClaim", {"user": "ann"}),
        ("taskComplete", {"decision": "yes", "idempotencyKey": "1"}),
    ]:
        assert await office.code(office.meg, mutation, id=id, **input) == "FORBIDDEN"
    await office.meg.run("taskReassign", id=id, to={"users": ["ann", "bob"]}, idempotencyKey="1")
    assert [bool(await office.read(id, "id", each)) for each in (office.ann, office.bob)] == [False, True]


async def test_reassigning_replaces_the_assignment_clears_the_claim_and_is_recorded(office):
    id = await office.task()
    await office.ann.run("taskClaim", id=id)
    input = {"id": id, "to": {"users": ["zoe"]}, "reason": "Her account", "idempotencyKey": "1"}
    assert await office.ann.run("taskReassign", "task { id } taskId", **input) == {"task": None, "taskId": id}
    to = {"users": ["zoe"], "roles": [], "queues": []}
    seen = await office.read(id, "claimedBy assignment { users roles queues }", office.zoe)
    assert seen == {"claimedBy": None, "assignment": to}
    *_, (type, actor, details) = await office.history(id, "type actor details")
    assert (type, actor, details["reason"], details["to"]) == ("TASK_REASSIGNED", "ann", "Her account", to)
    assert details["from"] == {"users": [], "roles": ["clerks"], "queues": []}


async def test_a_reassignment_is_refused_for_the_first_reason_that_holds(office):
    closed, id = await office.task(), await office.task(exclude=["zoe"])
    await office.ann.run("taskComplete", id=closed, decision="yes", idempotencyKey="1")
    await office.ann.run("taskClaim", id=id)
    for client, input, code in [
        (office.zoe, {"id": closed}, "NOT_FOUND"),
        (office.sam, {"id": closed, "expectedAssignment": OTHERS}, "TASK_NOT_OPEN"),
        (office.sam, {"expectedAssignment": OTHERS}, "STALE_ASSIGNMENT"),
        (office.sam, {}, "FORBIDDEN"),
        (office.bob, {}, "ALREADY_CLAIMED"),
        (office.ann, {}, "INVALID_INPUT"),
        (office.ann, {"to": {"users": ["zoe"]}}, "INVALID_INPUT"),
        (office.ann, {"to": {"users": ["bob", " "]}}, "INVALID_INPUT"),
        (office.ann, {"to": OTHERS, "idempotencyKey": " "}, "INVALID_INPUT"),
    ]:
        input = {"id": id, "to": {}, "idempotencyKey": "1", **input}
        assert await office.code(client, "taskReassign", **input) == code, input


async def test_only_a_manager_reassigns_where_the_step_forbids_it(office):
    await office.publish(one_step({}, reassignable=False))
    _, id = await office.start("one-step", None)
    input = {"id": id, "to": OTHERS, "idempotencyKey": key()}
    assert "REASSIGN" not in (await office.read(id, "actions", office.ann))["actions"]
    assert await office.code(office.ann, "taskReassign", **input) == "FORBIDDEN"
    await office.meg.run("taskReassign", **input)


async def test_an_old_tab_cannot_complete_a_task_that_was_reassigned(office):
    id = await office.task()
    await office.meg.run("taskReassign", id=id, to={"users": ["bob"]}, idempotencyKey="1")
    decision = {"id": id, "decision": "yes", "idempotencyKey": "1"}
    assert await office.code(office.ann, "taskComplete", **decision) == "NOT_FOUND"
    assert (
        await office.code(office.bob, "taskComplete", expectedAssignment=CLERKS, **decision)
        == "STALE_ASSIGNMENT"
    )
    await office.bob.run("taskComplete", expectedAssignment={"users": ["bob", "bob"]}, **decision)
    assert (await office.history(id))[1:] == [
        ("TASK_REASSIGNED", "meg"),
        ("TASK_COMPLETION_RECORDED", "bob"),
        ("TASK_COMPLETED", "bob"),
    ]
