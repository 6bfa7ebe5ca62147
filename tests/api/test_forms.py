"""Definitions, forms and validation, as a front end that knows nothing of a workflow meets them."""

from decimal import Decimal

from api.office import EXPENSE, NO_TASK, Office, faults, on_the_module_loop
from support.nodes import EXAMPLES

pytestmark = on_the_module_loop

SOURCE = (EXAMPLES / "expense.yaml").read_text()
VERDICT = "{ valid violations { path type message args } }"


async def validated(client, query, payload=None):
    name, _, arguments = query.partition(" ")
    answer = (
        await client.ask(f"query($p: JSON) {{ {name}({arguments}, payload: $p) {VERDICT} }}", p=payload)
    )[name]
    assert answer["valid"] == (answer["violations"] == [])
    return answer


async def test_a_definition_describes_its_start_signals_and_steps_in_the_order_written(office):
    described = await office.meg.ask(
        """{ definition(key: "contract") {
            version title signals startSchema { propertyOrder }
            startForm { step fields { key label required } }
            taskSteps { key decisions { name nextStep payloadSchema { propertyOrder } } }
        } }"""
    )
    veto = {"name": "veto", "nextStep": "declined", "payloadSchema": None}
    accept = {"name": "accept", "nextStep": "reviewed", "payloadSchema": None}
    assert described["definition"] == {
        "version": 1,
        "title": "Contract review",
        "signals": ["countersigned"],
        "startSchema": {"propertyOrder": ["counterparty"]},
        "startForm": {
            "step": None,
            "fields": [{"key": "counterparty", "label": "Counterparty", "required": True}],
        },
        "taskSteps": [
            {
                "key": "legal",
                "decisions": [accept | {"payloadSchema": {"propertyOrder": ["risk", "clauses"]}}, veto],
            },
            {"key": "security", "decisions": [accept, veto]},
            {
                "key": "sign",
                "decisions": [{"name": "sign", "nextStep": "countersignature", "payloadSchema": None}],
            },
        ],
    }


async def test_a_published_version_never_changes_and_serves_its_tenant_alone(office):
    second = SOURCE.replace("version: 1", "version: 2")
    await office.publish(second)
    async with office.unchanged():
        await office.publish("# A comment is no change.\n" + second)
    assert (
        await office.code(office.meg, "definitionPublish", source=second.replace("P3D", "P4D")) == "CONFLICT"
    )
    query = '{ definition(key: "expense") { version } }'
    assert [
        (await each.sam.ask(query))["definition"]["version"] for each in (office, Office(office.site))
    ] == [2, 1]


async def test_definitions_are_paged_by_key(office):
    query = """query($after: String) {
        definitions(first: 1, after: $after) { nodes { key } pageInfo { endCursor } }
    }"""
    first = (await office.sam.ask(query))["definitions"]
    second = (await office.sam.ask(query, after=first["pageInfo"]["endCursor"]))["definitions"]
    assert first["nodes"] + second["nodes"] == [{"key": "contract"}, {"key": "expense"}]
    assert (await office.sam.post(query, after="K00"))["errors"][0]["extensions"]["code"] == "INVALID_CURSOR"


async def test_publishing_reports_every_fault_with_its_line_and_keeps_nothing(office):
    broken = SOURCE.replace("next: correct", "next: corect").replace("{variable: note}", "{variable: notes}")
    refusal = await office.refusal(office.meg, "definitionPublish", source=broken)
    assert refusal["code"] == "INVALID_DEFINITION"
    lines = broken.splitlines()
    named = " ".join(lines[each["args"]["line"] - 1] for each in refusal["violations"])
    assert "corect" in named
    assert "notes" in named


async def test_a_form_is_filled_from_the_state_until_the_task_closes(office):
    _, id = await office.start(payload={"amount": "19.90", "purpose": "Taxi", "costCentre": "sales"})
    selection = (
        "decisions { form { title values schema fields { key format required value options { label } } } }"
    )
    approve, _, reject = [
        each["form"] for each in (await office.read(id, selection, office.ann))["decisions"]
    ]
    assert (approve["title"], approve["values"]) == ("Approve", {"costCentre": "sales"})
    assert [tuple(field.values()) for field in approve["fields"]] == [
        ("costCentre", "SINGLE_SELECT", True, "sales", [{"label": "Sales"}, {"label": "Research"}]),
        ("note", "LONG_TEXT", False, None, []),
    ]
    assert reject == {"title": "Reject", "values": {}, "schema": None, "fields": []}
    shown = (await office.read(id, "dataFields { label currency value }", office.ann))["dataFields"]
    assert [tuple(field.values()) for field in shown] == [
        ("Amount", "EUR", Decimal("19.9")),
        ("Purpose", None, "Taxi"),
    ]

    await office.ann.run(
        "taskComplete", id=id, decision="approve", payload=approve["values"], idempotencyKey="1"
    )
    assert (await office.read(id, selection, office.ann))["decisions"][0]["form"]["values"] == {}


async def test_a_schemas_order_and_nesting_survive_storage(office):
    line = {"type": "object", "properties": {"sku": {"type": "string"}, "n": {"type": "integer"}}}
    properties = {"zebra": {"type": "boolean", "default": True}, "a": {"type": "array", "items": line}}
    schema = {"type": "object", "properties": properties}
    id = await office.task(decisions=[{"name": "ok", "payloadSchema": schema}])
    selection = """decisions {
        payloadSchema { document propertyOrder }
        form { values fields { format fields { format fields { key } } } }
    }"""
    [decision] = (await office.read(id, selection, office.ann))["decisions"]
    assert decision["payloadSchema"] == {"document": schema, "propertyOrder": ["zebra", "a"]}
    assert decision["form"] == {
        "values": {"zebra": True},
        "fields": [
            {"format": "BOOLEAN", "fields": []},
            {"format": "LIST", "fields": [{"format": "GROUP", "fields": [{"key": "sku"}, {"key": "n"}]}]},
        ],
    }


async def test_validation_says_what_the_command_would(office):
    _, id = await office.start()
    for payload in [
        None,
        [],
        {"amount": "x", "note": 1, "costCentre": "other"},
        {"note": "\0"},
        {"note": "x" * 300_000},
    ]:
        for query, mutation, input in [
            ('validateStart key: "expense"', "workflowStart", {"key": "expense"}),
            (
                f'validateCompletion taskId: "{id}", decision: "approve"',
                "taskComplete",
                {"id": id, "decision": "approve"},
            ),
        ]:
            refusal = await office.meg.refused(mutation, payload=payload, idempotencyKey="1", **input)
            assert (await validated(office.meg, query, payload))["violations"] == refusal["violations"] != []
    assert (await validated(office.sam, 'validateStart key: "expense"', EXPENSE))["valid"]


async def test_a_callers_mistake_is_one_fixed_violation_and_never_an_error(office):
    _, id = await office.start()
    decision = 'validateDecision key: "expense", step: "{}", decision: "{}"'.format
    for query, expected in [
        ('validateStart key: "MARKER"', [("", "definition")]),
        ('validateStart key: "expense", version: 9', [("", "definition")]),
        (decision("MARKER", "approve"), [("", "decision")]),
        (decision("triage", "approve"), [("", "decision")]),
        (decision("review", "MARKER"), [("", "decision")]),
        (decision("review", "reject"), [("", "payload")]),
        (decision("review", "approve"), []),
        (f'validateCompletion taskId: "{id}", decision: "approve"', [("/costCentre", "required")]),
        (f'validateCompletion taskId: "{id}", decision: "MARKER"', [("", "decision")]),
        (f'validateCompletion taskId: "{NO_TASK}"', [("", "definition")]),
    ]:
        answer = await validated(office.meg, query, {})
        assert faults(answer) == expected, query
        assert "MARKER" not in str(answer)
