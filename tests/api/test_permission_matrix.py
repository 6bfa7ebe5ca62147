"""Every role against every operation of the schema, in the object's own tenant and from another."""

import asyncio
from typing import NamedTuple

import pytest
from api.documents import ROOTS, request
from api.office import Office, on_the_module_loop
from api.scene import ABSENT, LATER, calls, refusals_in, scene
from api.transports import TRANSPORTS
from taskinbox.engine import Permission

pytestmark = on_the_module_loop

TASKS, WORKFLOWS, SPANNING = "tasks:manage", "workflows:manage", "spanning"
ROLES = {
    "ann": {"roles": ["clerks"]},
    "excluded": {"roles": ["clerks"]},
    "sam": {},
    "stranger": {},
    **{each.value: {"permissions": [each.value]} for each in Permission},
    SPANNING: {"permissions": [TASKS, WORKFLOWS, "tenants:all"]},
}
EVERYONE = set(ROLES)
TASK_MANAGERS, WORKFLOW_MANAGERS = {TASKS, SPANNING}, {WORKFLOWS, SPANNING}
SEE_TASK, OWN_WORKFLOW = {"ann", *TASK_MANAGERS}, {"sam", *WORKFLOW_MANAGERS}
SEE_WORKFLOW = SEE_TASK | OWN_WORKFLOW
READ_STEPS = {"definitions:read", "definitions:write"}
READ_STARTS = {"workflows:start", *READ_STEPS}


class Rule(NamedTuple):
    allowed: set
    told_no: set = frozenset()
    """Those who get FORBIDDEN unless allowed. For all others it answers as if there were nothing."""
    abroad: set = frozenset()
    """Those for whom it works in another tenant too."""


def needing(allowed, abroad=frozenset()):
    """Its permission is asked for before anything is looked up, so also from another tenant."""
    return Rule(allowed, EVERYONE, abroad)


RULES = {
    "query viewer, query liveCursor": Rule(EVERYONE, abroad=EVERYONE),
    "query node, query task, query tasks": Rule(SEE_TASK, abroad={SPANNING}),
    "subscription taskChanged, subscription tasksChanged, subscription commentAdded": Rule(
        SEE_TASK, abroad={SPANNING}
    ),
    "query inbox, subscription inboxChanged, subscription inboxCountChanged, mutation taskClaimNext": Rule(
        {"ann"}
    ),
    "query taskStatistics": needing(TASK_MANAGERS, {SPANNING}),
    "query workflow, subscription workflowChanged": Rule(SEE_WORKFLOW, abroad={SPANNING}),
    "query workflows": Rule(OWN_WORKFLOW, abroad={SPANNING}),
    "query definition, query definitions, query validateStart": Rule(READ_STARTS),
    "query validateDecision": Rule(READ_STEPS),
    "query events, subscription events": needing({"events:read"}),
    "query savedViews": Rule({"ann", "excluded"}),
    "query absence": needing({"ann", *TASK_MANAGERS}),
    "query validateCompletion, mutation taskClaim, mutation taskUnclaim, mutation taskReassign": Rule(
        SEE_TASK
    ),
    "mutation taskComplete, mutation taskSaveDraft, mutation taskDiscardDraft, mutation taskUnsnooze": Rule(
        SEE_TASK
    ),
    "mutation taskComment": Rule(SEE_TASK),
    "mutation taskBulkClaim, mutation taskBulkReassign, mutation taskBulkComplete": Rule(SEE_TASK),
    "mutation taskUpdate": Rule(TASK_MANAGERS, SEE_TASK),
    "mutation taskSnooze": Rule({"ann"}, SEE_TASK),
    "mutation taskCreate": needing({"workflows:start"}, {"workflows:start"}),
    "mutation workflowStart": needing({"workflows:start"}),
    "mutation workflowSignal": Rule({"workflows:signal", *WORKFLOW_MANAGERS}, SEE_WORKFLOW),
    "mutation workflowCancel, mutation workflowUpdateSubject": Rule(OWN_WORKFLOW, SEE_WORKFLOW),
    "mutation workflowRetry, mutation workflowMigrate": Rule(WORKFLOW_MANAGERS, SEE_WORKFLOW),
    "mutation definitionPublish": needing({"definitions:write"}, {"definitions:write"}),
    "mutation absenceSet, mutation absenceClear": needing({"ann", *TASK_MANAGERS}, {"ann", *TASK_MANAGERS}),
    "mutation savedViewSave, mutation savedViewDelete": Rule({"ann"}, {"excluded"}),
}
RULE_OF = {operation: rule for operations, rule in RULES.items() for operation in operations.split(", ")}
NOTHING = [
    None,
    0,
    [],
    {"nodes": []},
    {"violations": [{"type": "definition"}]},
    {"userErrors": [], "task": None},
    # What comes next after the scene: the first shared definition, and the task that is made for everyone.
    {"nodes": [{"key": "contract"}]},
    {"edge": {"node": {"definitionKey": "adhoc"}}},
    {"definitionKey": "adhoc"},
]


def expected(operation, role, abroad):
    rule = RULE_OF[operation]
    if role in (rule.abroad if abroad else rule.allowed):
        return "allowed"
    told_no = role in rule.told_no and role not in rule.allowed and (not abroad or rule.told_no == EVERYONE)
    return "forbidden" if told_no else "hidden"


def outcome(operation, answer):
    match refusals_in(answer):
        case []:
            return "hidden" if next(iter(answer["data"].values()), None) in NOTHING else "allowed"
        case [("CONFLICT", _)] if operation == "mutation workflowRetry":
            return "allowed"
        case [(code, message)]:
            return {"FORBIDDEN": "forbidden", "NOT_FOUND": "hidden"}.get(code, message)


async def ask(client, operation, ids):
    return await TRANSPORTS[operation.split()[0]][0](client, request(operation, *calls(**ids)[operation]))


def cast_of(office):
    """Each role at home, and its namesake with the same claims in another tenant."""
    offices = {False: office, True: Office(office.site)}
    return offices[True], {
        (role, abroad): each.user(role, **claims)
        for abroad, each in offices.items()
        for role, claims in ROLES.items()
    }


@pytest.mark.parametrize("kind", ["query", "subscription"])
async def test_reads(office, kind):
    elsewhere, people = cast_of(office)
    cursors = {who: (await client.ask("{ liveCursor }"))["liveCursor"] for who, client in people.items()}
    ids = await scene(office)
    for _ in range(2):
        await office.ann.run("taskComment", id=ids["task"], body="Seen")
    [first, _] = (await office.read(ids["task"], "comments { edges { cursor } }"))["comments"]["edges"]
    await office.ann.run("absenceSet", substitute="x", endsAt=LATER)
    for each in (office, elsewhere):
        await each.task(assign={"users": list(ROLES)})

    wrong = []
    for operation in (each for each in ROOTS if each.startswith(kind)):
        answers = await asyncio.gather(
            *(
                ask(client, operation, ids | {"cursor": cursors[who], "comment_cursor": first["cursor"]})
                for who, client in people.items()
            )
        )
        wrong += [
            (operation, who, answer)
            for who, answer in zip(people, answers, strict=True)
            if outcome(operation, answer) != expected(operation, *who)
        ]
    assert wrong == []


@pytest.mark.parametrize("operation", [each for each in ROOTS if each.startswith("mutation")])
async def test_commands(office, operation):
    ids, (_, people) = await scene(office), cast_of(office)
    allowed_here = [who for who in people if not who[1] and expected(operation, *who) == "allowed"]
    others = [who for who in people if who not in allowed_here]
    async with office.unchanged():
        answers = await asyncio.gather(*(ask(people[who], operation, ids) for who in others))
    found = {who: outcome(operation, answer) for who, answer in zip(others, answers, strict=True)}
    for turn, who in enumerate(allowed_here):
        found[who] = outcome(
            operation, await ask(people[who], operation, await scene(office) if turn else ids)
        )
    assert found == {who: expected(operation, *who) for who in people}


async def test_what_is_hidden_answers_word_for_word_as_what_does_not_exist(office):
    ids, (elsewhere, _) = await scene(office), cast_of(office)
    by_id = [
        each
        for each, (arguments, _) in calls(**ids).items()
        if any(id in str(arguments) for id in ids.values())
    ]
    assert len(by_id) > 25
    for operation in by_id:
        for client in (office.zoe, elsewhere.meg):
            assert await ask(client, operation, ids) == await ask(client, operation, ABSENT), operation
