from decimal import Decimal

from api.office import CLERKS, DECISIONS, EXPENSE, Office, on_the_module_loop, site_on
from support.nodes import EXAMPLES
from taskinbox.engine import Limits

pytestmark = on_the_module_loop

NEW_TASK = {"title": "Check", "assign": CLERKS, "decisions": DECISIONS}


async def replays(office, client, mutation, selection, input, same, different):
    """Runs a command, then again as it was, with each change that doesn't count, and with each that does."""
    input = {"idempotencyKey": "1", **input}
    first = await client.run(mutation, selection, **input)
    async with office.unchanged():
        for change in [{}, *same]:
            assert await client.run(mutation, selection, **input | change) == first, change
        for change in different:
            assert (await client.refused(mutation, **input | change))["code"] == "IDEMPOTENCY_CONFLICT", (
                change
            )


async def test_complete(office):
    await replays(
        office,
        office.ann,
        "taskComplete",
        "task { version } completion { status recordedAt }",
        {"id": await office.task(), "decision": "other", "payload": {"a": 1, "b": [1, 2]}},
        same=[
            {"payload": {"b": [1, 2], "a": Decimal("1.00")}},
            {"wait": False},
            {"expectedAssignment": {"users": ["x"]}},
        ],
        different=[
            {"decision": "no"},
            {"payload": {"a": 1, "b": [2, 1]}},
            {"payload": {"a": "1", "b": [1, 2]}},
            {"payload": {"a": "\0"}},
            {"reviewedSubjectVersion": "a"},
        ],
    )


async def test_reassign_also_once_the_task_is_out_of_sight(office):
    await replays(
        office,
        office.ann,
        "taskReassign",
        "task { id } taskId",
        {"id": await office.task(), "to": {"users": ["x", "y"]}},
        same=[
            {"to": {"roles": [], "users": ["y", "x"]}},
            {"reason": " "},
            {"expectedAssignment": {"users": ["z"]}},
        ],
        different=[{"to": {"roles": ["x", "y"]}}, {"reason": "Away"}],
    )


async def test_create(office):
    await replays(
        office,
        office.sam,
        "taskCreate",
        "taskId",
        NEW_TASK | {"exclude": ["x", "y"], "dueAt": "9000-01-01T00:00:00Z"},
        same=[
            {"exclude": ["y", "x"]},
            {"dueAt": "9000-01-01T02:00:00+02:00"},
            {"priority": 50},
            {"description": ""},
        ],
        different=[
            {"title": "Other"},
            {"description": "More"},
            {"assign": {"queues": ["clerks"]}},
            {"exclude": []},
            {"priority": 51},
            {"dueAt": "9000-01-01T00:00:00.000001Z"},
            {"subject": {"type": "a", "key": "b"}},
            {"requireSubjectVersion": True},
            {"onBehalfOf": "zoe"},
            {"data": {"a": 1}},
            {"decisions": DECISIONS[:1]},
        ],
    )


async def test_start_and_signal(office):
    subject = {"type": "contract", "key": "1", "version": "a"}
    await replays(
        office,
        office.sam,
        "workflowStart",
        "workflow { id }",
        {"key": "expense", "payload": EXPENSE},
        same=[{"wait": False}, {"payload": dict(reversed(EXPENSE.items()))}],
        different=[{"version": 1}, {"payload": {}}, {"subject": subject}, {"onBehalfOf": "zoe"}],
    )
    id, _ = await office.start("contract", {"counterparty": "Acme"}, subject=subject, idempotencyKey="1")
    await replays(
        office,
        office.meg,
        "workflowSignal",
        "workflow { version }",
        {"id": id, "name": "countersigned"},
        same=[{"wait": False}],
        different=[{"name": "other"}, {"payload": {}}],
    )


async def test_a_key_belongs_to_one_tenant_actor_command_and_target(office):
    other_starter = office.user("sue", permissions=["workflows:start"])
    ids = [
        await office.task(by, idempotencyKey="1")
        for by in (office.sam, other_starter, Office(office.site).sam)
    ]
    assert len(set(ids)) == 3
    for id in ids[:2]:
        await office.ann.run("taskReassign", id=id, to={"users": ["ann"]}, idempotencyKey="1")
        await office.ann.run("taskComplete", id=id, decision="yes", idempotencyKey="1")
        assert await office.read(id, "status") == {"status": "COMPLETED"}


async def test_a_replay_succeeds_after_limits_rights_and_the_newest_version_changed(office):
    start = {"key": "expense", "payload": EXPENSE, "idempotencyKey": "a long key"}
    workflow, id = await office.start(idempotencyKey="a long key")
    decision = {
        "id": id,
        "decision": "return",
        "payload": {"note": "Receipt?"},
        "idempotencyKey": "a long key",
    }
    await office.ann.run("taskComplete", **decision)
    stricter = (EXAMPLES / "expense.yaml").read_text().replace("version: 1", "version: 2")
    await office.publish(stricter.replace("{variable: costCentre}", "{variable: costCentre, required: true}"))
    assert (
        await office.code(office.sam, "workflowStart", **start | {"idempotencyKey": "2"}) == "INVALID_PAYLOAD"
    )

    async with (
        site_on(office.site.url, limits=Limits(payload_bytes=5, name_length=8)) as strict,
        office.unchanged(),
    ):
        later = Office(strict, office.tenant)
        assert await later.user("sam").run("workflowStart", "workflow { id }", **start) == {
            "workflow": {"id": workflow}
        }
        await later.user("ann").run("taskComplete", **decision)
