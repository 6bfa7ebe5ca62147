import copy
import json
import random
from datetime import UTC, datetime

import pytest
import yaml
from support.nodes import EXAMPLES
from taskinbox.engine.definitions import Scope, load_plan, read_definition
from taskinbox.engine.refusals import InvalidDefinition

EXPENSE = (EXAMPLES / "expense.yaml").read_text()
CONTRACT = (EXAMPLES / "contract.yaml").read_text()
END = {"id": "end", "type": "end"}


def faults(source):
    with pytest.raises(InvalidDefinition) as refused:
        read_definition(source)
    return refused.value.violations


def document(*steps, **more):
    return json.dumps(
        {"key": "k", "version": 1, "start": {"next": steps[0]["id"]}, "steps": [*steps, END], **more}
    )


def task(id, *targets, **more):
    decisions = [{"name": f"to {target}", "next": target} for target in targets]
    return {"id": id, "type": "task", "assign": {"roles": ["r"]}, "decisions": decisions, **more}


def fork(id, *branches, join):
    return {"id": id, "type": "fork", "branches": branches, "join": join}


def join(id, next, wait="all"):
    return {"id": id, "type": "join", "wait": wait, "next": next}


@pytest.mark.parametrize(
    ("old", "new", "path", "said"),
    [
        ("key: expense", "key: adhoc", "/key", "kept for"),
        ("key: expense", "key: an expense", "/key", "only letters"),
        ("key: expense", "key: " + "k" * 256, "/key", "at most 255"),
        ("version: 1", "version: '1'", "/version", "whole number"),
        ("version: 1", "version: 0", "/version", "greater than or equal to 1"),
        ("title: Expense approval", "titel: x", "/titel", 'Did you mean "title"?'),
        ("priority: 90", "priorty: 90", "/steps/3/priorty", 'Did you mean "priority"?'),
        ("label: Amount", "lable: Amount", "/variables/0/lable", 'Did you mean "label"?'),
        ("label: Sales", "lable: Sales", "/variables/2/options/0/lable", 'Did you mean "label"?'),
        ("label: Send back", "apply: os.getcwd", "/steps/1/decisions/1/apply", 'no key "apply"'),
        ("type: route", "type: rout", "/steps/0/type", 'Did you mean "route"?'),
        ("format: BOOLEAN", "format: boolean", "/variables/5/format", 'Did you mean "BOOLEAN"?'),
        ("format: BOOLEAN", "format: SHORT_TEXT, pattern: '('", "/variables/5/pattern", "pattern"),
        (", currency: EUR", "", "/variables/0", "currency"),
        ("  - {key: late,", "  - {key: note, format: DATE}\n  - {key: late,", "/variables/5/key", "twice"),
        ("next: correct", "next: corect", "/steps/1/decisions/1/next", 'Did you mean "correct"?'),
        ("{variable: costCentre}", "{variable: costCenter}", "/start/inputs/2/variable", '"costCentre"?'),
        ("state.amount > 5000", "state.amont > 5000", "/steps/0/routes/0/when", 'Did you mean "amount"?'),
        ("{late: true}", "{lat: true}", "/steps/1/due/set/lat", 'Did you mean "late"?'),
        ("{note: null}", "{note: '${payload.note}'}", "/steps/2/decisions/0/set/note", "no payload variable"),
        ('"${state.amount > 5000}"', "state.amount > 5000", "/steps/0/routes/0/when", "whole expression"),
        ("    otherwise: review\n", "", "/steps/0/otherwise", "`otherwise` is required"),
        ("next: correct", "next: rejected", "/steps/2", "Nothing leads"),
        ("  - {id: rejected,", "  - {id: approved, type: end}\n  - {id: rejected,", "/steps/5/id", "already"),
        ("name: return", "name: approve", "/steps/1/decisions/1/name", "twice"),
        ("name: return", "name: ' '", "/steps/1/decisions/1/name", "blank"),
        ("label: Send back", "payload: {type: object}", "/steps/1/decisions/1/inputs", "not both"),
        ("in: P3D, ", "", "/steps/1/due", "exactly one of `in` and `at`"),
        ("in: P3D", "in: P3D, at: '2030-01-01T00:00:00Z'", "/steps/1/due", "exactly one"),
        ("set: {late: true}, ", "", "/steps/1/due/set", "required"),
        ("true}, next: escalate", "true}", "/steps/1/due/next", "required"),
        ("in: P3D", "in: P1M", "/steps/1/due/in", "Months"),
        ("in: P3D", "at: 2030-01-01", "/steps/1/due/at", "offset"),
        ("[P1D, P2D]", "[PT0S]", "/steps/1/reminders/after/0", "one second"),
        ("[P1D, P2D]", "[P1D], times: 2", "/steps/1/reminders/times", "`every`"),
        ("{after: [P1D, P2D]}", "{}", "/steps/1/reminders", "exactly one"),
        ("priority: 90", "priority: 101", "/steps/3/priority", "0 to 100"),
        ("priority: 90", "priority: high", "/steps/3/priority", "whole expression"),
        ("roles: [finance]", "roles: []", "/steps/1/assign", "at least one"),
        ("roles: [finance]", "roles: [finance, null]", "/steps/1/assign/roles", "none blank"),
        ("title: Correct your expense", "title: 2030", "/steps/2/title", "in quotes"),
        ("{late: true}", "{late: yes}", "/steps/1/due/set/late", "true or false"),
        ("{note: null}", "{costCentre: Sales}", "/steps/2/decisions/0/set/costCentre", "does not fit"),
        ("{roles: [finance]}", "\n      roles: finance, legal", "/steps/1/assign/roles", "Write a list"),
        (
            "${workflow.startedBy}",
            "${workflow.subject.id}",
            "/steps/1/exclude/0",
            "workflow.subject variable",
        ),
        ("currency: EUR", "currency: EUR, maximum: '1,000'", "/variables/0/maximum", "without quotes"),
        ("currency: EUR", "currency: EUR, maximum: true", "/variables/0/maximum", "must be a number"),
        ("{value: sales, label: Sales}", "0.5", "/variables/2/options/0/value", "in quotes"),
        ("{variable: costCentre}", "costCentre", "/start/inputs/2", "{variable: amount}"),
        ("priority: 90", "each: {of: [a], next: triage}", "/steps/3/each/next", "No decision leads"),
    ],
    ids=lambda text: text[:25],
)
def test_one_mistake_is_one_fault(old, new, path, said):
    (fault,) = faults(EXPENSE.replace(old, new, 1))
    assert fault.path == path
    assert said in fault.message


def test_a_date_is_no_deadline_until_it_is_given_a_time():
    def due_at(time):
        return document(task("a", "end", softDue={"at": time}), variables=[{"key": "day", "format": "DATE"}])

    (fault,) = faults(due_at("${state.day}"))
    assert '"${state.day}T17:00:00Z"' in fault.message
    soft_due = read_definition(due_at("${state.day}T17:00:00Z")).steps["a"].soft_due
    due = soft_due(Scope({"day": "2030-01-31"}, {}), datetime.now(UTC))
    assert due == datetime(2030, 1, 31, 17, tzinfo=UTC)


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ({"required": ["nmae"], "additionalProperties": False, "properties": {"name": {}}}, "`nmae`"),
        ({"properties": {"year": {"type": "string", "enum": ["none", 2030]}}}, "in quotes"),
    ],
)
def test_a_form_that_nobody_could_send_is_a_fault(schema, said):
    (fault,) = faults(with_payload({"type": "object", **schema}))
    assert said in fault.message


def test_a_task_needs_decisions():
    assert [fault.path for fault in faults(document(task("a")))] == ["/steps/0/decisions"]


def test_all_faults_come_together_and_say_where():
    source = EXPENSE.replace("label: Send back", "lable: x").replace("> 5000", ">").replace("P3D", "3d")
    found = faults(
        source.replace("otherwise: review", "otherwise: reveiw").replace("currency: EUR", "currency: e")
    )
    assert [fault.type for fault in found] == [
        "variable",
        "expression",
        "unknownStep",
        "unknownKey",
        "invalid",
    ]
    line = source.splitlines().index("        lable: x") + 1
    assert found[3].args == {
        "line": line,
        "definition": "expense",
        "version": 1,
        "step": "review",
        "decision": "return",
    }
    assert found[3].message == (
        f'Line {line}, definition "expense" version 1, step "review", decision "return": '
        'There is no key "lable". Did you mean "label"?'
    )


def test_a_flood_of_faults_is_cut_short():
    assert len(faults(document(task("a", "end"), **{f"key{n}": 1 for n in range(1000)}))) == 200


def with_payload(schema):
    return document(task("a", decisions=[{"name": "d", "payload": schema, "next": "end"}]))


def chain(hops):
    links = {f"d{n}": {"$ref": f"#/$defs/d{n + 1}"} for n in range(1, hops)}
    return {"$ref": "#/$defs/d1", "$defs": {**links, f"d{hops}": {"type": "object"}}}


@pytest.mark.parametrize("schema", [{"allOf": [{"required": ["a"]}, {"type": "object"}]}, chain(16)])
def test_an_object_shaped_payload_is_taken(schema):
    assert read_definition(with_payload(schema)).steps["a"].decisions["d"].contract.schema.document == schema


@pytest.mark.parametrize(
    "schema",
    [
        *({}, True, "app.models:Order", {"type": "string"}, {"type": ["object", "null"]}, chain(17)),
        {"anyOf": [{"type": "object"}]},
        {"type": "object", "allOf": [{"type": "array"}]},
        {"type": "object", "required": "a"},
        {"type": "object", "properties": {"a": {"pattern": "("}}},
        {"type": "object", "properties": {"a": {"format": "colour"}}},
        {"type": "object", "properties": {"a": {"$ref": "other.json"}}},
    ],
)
def test_a_faulty_payload_schema_is_refused(schema):
    for fault in faults(with_payload(schema)):
        assert fault.path.startswith("/steps/0/decisions/0/payload")
        assert (fault.type, fault.args["decision"]) == ("schema", "d")


def test_a_state_schema_names_the_variables_unless_it_is_open():
    state, step = {"type": "object", "properties": {"amount": {}}}, task("a", "end", title="${state.amont}")
    assert 'Did you mean "amount"?' in faults(document(step, state=state))[0].message
    assert read_definition(document(step, state={**state, "additionalProperties": True})).key == "k"


def test_steps_that_share_a_signal_share_its_payload():
    first = {"id": "a", "type": "signal", "signal": "paid", "next": "b"}
    second = {**first, "id": "b", "next": "end"}
    assert list(read_definition(document(first, second)).steps) == ["a", "b", "end"]
    assert faults(document(first, {**second, "payload": {"type": "object"}}))[0].path == "/steps/1/signal"


F = fork("f", "a", "b", join="j")
INNER = fork("a", "c", "d", join="i")


@pytest.mark.parametrize(
    "steps",
    [
        [F, task("a", "j", "end"), task("b", "j", "end", "b"), join("j", "end", 2)],
        [task("s", "f"), F, task("a", "j"), task("b", "j"), join("j", "t"), task("t", "s", "f", "end")],
        [
            F,
            INNER,
            task("c", "i"),
            task("d", "i"),
            join("i", "t"),
            task("t", "a", "j"),
            task("b", "j"),
            join("j", "end"),
        ],
    ],
)
def test_branches_may_end_loop_and_nest(steps):
    assert len(read_definition(document(*steps)).steps) == len(steps) + 1


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([F, task("a", "b"), task("b", "j"), join("j", "end")], "overlaps"),
        ([fork("f", "a", "a", join="j"), task("a", "j"), join("j", "end")], "overlaps"),
        ([F, task("a", "j", "f"), task("b", "j"), join("j", "end")], 'leaves for step "f"'),
        ([F, task("a", "j", "t"), task("b", "j"), join("j", "t"), task("t", "end")], 'leaves for step "t"'),
        ([task("s", "f", "a"), F, task("a", "end"), task("b", "j"), join("j", "end")], "shares it"),
        ([task("s", "f", "j"), F, task("a", "j"), task("b", "j"), join("j", "end")], "from outside"),
        (
            [F, INNER, task("c", "j"), task("d", "i"), join("i", "end"), task("b", "end"), join("j", "end")],
            'step "j"',
        ),
        ([F, task("a", "j"), task("b", "j"), join("j", "end", 3)], "more branches"),
        ([F, task("a", "j"), task("b", "j"), task("j", "end")], "not a join"),
        ([F, task("a", "end"), task("b", "end"), join("j", "end")], "Nothing leads"),
        ([task("a", "j"), join("j", "end")], "No fork"),
        ([F, task("a", "j"), task("b", "j"), join("j", "g"), fork("g", "end", join="j")], "already belongs"),
    ],
)
def test_branches_keep_to_themselves(steps, said):
    assert any(said in fault.message for fault in faults(document(*steps)))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    "",
    " ",
    "x",
    "${",
    "${x}",
    "review",
    "join",
    [],
    [[]],
    [None],
    [{}],
    {},
    {"a": {}},
]


@pytest.mark.parametrize("source", [EXPENSE, CONTRACT], ids=["expense", "contract"])
def test_a_damaged_document_is_refused_or_survives_storage(source):
    chance, original, refused = random.Random(1), yaml.safe_load(source), 0
    for _ in range(60):
        damaged = copy.deepcopy(original)
        for holder, key in chance.sample(list(places(damaged)), chance.choice([1, 1, 8])):
            holder[key] = chance.choice(ODD)
        try:
            plan = read_definition(json.dumps(damaged))
        except InvalidDefinition:
            refused += 1
        else:
            assert list(load_plan(plan.stored).steps) == list(plan.steps)
    assert 0 < refused < 60
