import copy
from datetime import UTC, datetime, timedelta

import pytest
from support.nodes import EXAMPLES
from taskinbox.engine.definitions import (
    ForkStep,
    JoinStep,
    Reason,
    Reminders,
    Scope,
    StepFailure,
    adhoc_plan,
    load_plan,
    read_definition,
)
from taskinbox.engine.limits import Limits
from taskinbox.engine.refusals import InvalidDefinition

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def stored(source):
    return load_plan(read_definition(source).stored)


def scope(state, payload=None):
    return Scope(state, {"startedBy": "ann"}, payload, "bob")


def reason(function, *arguments):
    with pytest.raises(StepFailure) as failure:
        function(*arguments)
    return failure.value.reason


def one_task(head="start: {next: t}", decision="", task=""):
    return stored(
        f"key: k\nversion: 1\n{head}\nsteps:\n- {{id: e, type: end}}\n"
        f"- {{id: t, type: task, assign: {{roles: r}},"
        f" decisions: [{{name: d, next: e, {decision}}}], {task}}}"
    )


def test_the_expense_example():
    plan = stored((EXAMPLES / "expense.yaml").read_bytes())
    assert (plan.key, plan.version, plan.title, plan.needs_code, plan.has_code) == (
        "expense",
        1,
        "Expense approval",
        False,
        True,
    )
    state = plan.start.effect(scope({}, {"amount": "1200.50", "purpose": "Desk"}))
    assert state == {"amount": 1200.5, "purpose": "Desk"}
    here, review = scope(state), plan.steps["review"]
    assert plan.start.title(here) == "Expense: Desk"
    assert [plan.steps["triage"].choose(scope({"amount": n})) for n in (5000, 5000.01)] == [
        "review",
        "escalate",
    ]
    assert [
        part(here)
        for part in (review.users, review.roles, review.exclude, review.priority, review.description)
    ] == [[], ["finance"], ["ann"], 70, None]
    assert [(field.label, field.currency) for field in review.data_fields(review.data(here))] == [
        ("Amount", "EUR"),
        ("Purpose", None),
    ]
    assert (review.due.at(here, NOW), review.due.effect(here)) == (
        NOW + timedelta(3),
        {**state, "late": True},
    )
    assert review.reminders == Reminders((timedelta(1), timedelta(2)))
    approved = review.decisions["approve"].effect(scope(state, {"costCentre": "sales"}))
    assert approved == {**state, "costCentre": "sales", "approvedBy": "bob"}
    assert plan.steps["approved"].result(scope(approved)) == {"amount": 1200.5, "approvedBy": "bob"}
    assert plan.steps["correct"].decisions["resubmit"].effect(scope({**state, "note": "Why?"})) == state


def test_the_contract_example():
    plan = stored((EXAMPLES / "contract.yaml").read_bytes())
    assert plan.steps["reviews"] == ForkStep("reviews", ("legal", "security"), "reviewed")
    assert plan.steps["reviewed"] == JoinStep("reviewed", None, "sign")
    assert (plan.steps["sign"].require_subject_version, plan.steps["sign"].reassignable) == (True, False)
    assert (plan.steps["countersignature"].signal, plan.state_schema) == ("countersigned", None)
    state = plan.start.effect(scope({}, {"counterparty": "Acme"}))
    accept = plan.steps["legal"].decisions["accept"]
    assert list(accept.contract.schema.property_order) == ["risk", "clauses"]
    assert accept.effect(scope(state, {"risk": "low"})) == {
        "counterparty": "Acme",
        "risk": "low",
        "legalReviewer": "bob",
    }


@pytest.mark.parametrize(
    ("declared", "taken"),
    [("", [None, {}, {"a": 1}]), ("payload: null,", [None]), ("payload: {type: object},", [{}, {"a": 1}])],
)
def test_what_a_start_takes_is_the_first_state(declared, taken):
    start = one_task(f"start: {{{declared} next: t}}").start
    assert [payload for payload in (None, {}, {"a": 1}, []) if not start.contract.check(payload)] == taken
    assert [start.effect(scope({}, payload)) for payload in taken] == [payload or {} for payload in taken]


def test_a_payload_never_merges_and_set_sees_the_state_before_it():
    plan = one_task(decision="payload: {type: object}, set: {a: '${state.b}', b: '${state.a}', c: null}")
    before = scope({"a": [1], "b": 2, "c": 3}, {"d": 4})
    kept = copy.deepcopy(before)
    assert plan.steps["t"].decisions["d"].effect(before) == {"a": 2, "b": [1]}
    assert before == kept


CATALOG = "start: {next: t}\nvariables: [{key: n, format: INTEGER}, {key: m, format: INTEGER}]"


def test_set_sees_the_inputs_merged():
    plan = one_task(CATALOG, "inputs: [{variable: n}], set: {m: '${state.n + payload.n}'}")
    assert plan.steps["t"].decisions["d"].effect(scope({"n": 1}, {"n": "4"})) == {"n": 4, "m": 8}


@pytest.mark.parametrize(
    ("head", "decision"),
    [
        (CATALOG, "set: {n: '${state.m / 2}'}"),
        (CATALOG, "outputs: [{variable: n, required: true}], set: {n: '${state.m == 4 ? 2 : null}'}"),
        (
            "start: {next: t}\nstate: {type: object, properties: {m: {}, n: {type: integer}}}",
            "set: {n: '${state.m / 2}'}",
        ),
    ],
)
def test_the_new_state_must_fit_its_declaration(head, decision):
    effect = one_task(head, decision).steps["t"].decisions["d"].effect
    assert effect(scope({"m": 4})) == {"m": 4, "n": 2}
    assert reason(effect, scope({"m": 3})) is Reason.INVALID_STATE


def test_a_state_schema_adds_to_the_catalog():
    plan = one_task(
        CATALOG + "\nstate: {type: object, properties: {l: {type: array}}}",
        "set: {l: '${state.l + [state.n]}'}",
    )
    assert list(plan.state_schema["properties"]) == ["n", "m", "l"]
    assert plan.steps["t"].decisions["d"].effect(scope({"n": 1})) == {"n": 1, "l": [1]}


def test_times_can_come_from_the_state():
    task = one_task(
        task="due: {at: '${state.at}', set: {}, next: e}, softDue: {in: 'P${state.days}D'}"
    ).steps["t"]
    assert task.due.at(scope({"at": "2030-06-01T02:00:00+02:00"}), NOW) == datetime(2030, 6, 1, tzinfo=UTC)
    assert task.soft_due(scope({"days": 2.0}), NOW) == NOW + timedelta(2)
    for at in (None, 5, "2030-06-01", "2030-06-01T00:00:00", "9999-12-31T23:59:59-12:00"):
        assert reason(task.due.at, scope({"at": at}), NOW) is Reason.TASK


def test_a_condition_must_be_true_or_false():
    route = "{id: r, type: route, routes: [{when: '${state.a}', next: e}], otherwise: e}"
    plan = stored(f"{{key: k, version: 1, start: {{next: r}}, steps: [{route}, {{id: e, type: end}}]}}")
    assert {reason(plan.steps["r"].choose, scope({"a": a})) for a in (None, 1, "true")} == {Reason.EXPRESSION}


def test_an_adhoc_plan_reads_its_task_from_the_start():
    plan = load_plan(adhoc_plan([("ok", None, None)], True, Limits()).stored)
    given = {
        "title": "${1}",
        "users": ["a"],
        "priority": 0,
        "data": {"n": 2**70},
        "dueAt": "2030-01-01T00:00:00Z",
    }
    here, task = scope(plan.start.effect(scope({}, given))), plan.steps["task"]
    assert (plan.key, plan.version, plan.start.title(here), task.require_subject_version) == (
        "adhoc",
        1,
        "${1}",
        True,
    )
    assert [part(here) for part in (task.title, task.users, task.roles, task.priority, task.data)] == [
        "${1}",
        ["a"],
        [],
        0,
        {"n": 2**70},
    ]
    assert (task.soft_due(here, NOW), task.soft_due(scope({}), NOW)) == (NOW, None)


@pytest.mark.parametrize("name", ["task", "${actor}", "a/b ~ é"])
@pytest.mark.parametrize("payload", [None, {}, {"a": None, "b": "${actor}", "n": 2**70 + 1}])
def test_an_adhoc_outcome_is_the_decision_and_its_result_the_payload(name, payload):
    schema = None if payload is None else {"type": "object"}
    plan = adhoc_plan([(name, "${x", schema), ("task_", None, None)], False, Limits())
    decision = plan.steps[plan.start.next].decisions[name]
    assert (decision.next, decision.label) == (name, "${x")
    assert plan.steps[name].result(scope(decision.effect(scope({"result": "planted"}, payload)))) == payload


def test_adhoc_plans_are_reused_only_for_the_same_decisions():
    def plan(const):
        return adhoc_plan(
            [("ok", None, {"type": "object", "properties": {"a": {"const": const}}})], False, Limits()
        )

    assert plan(1) is plan(1)
    assert plan(1).digest != plan(True).digest


@pytest.mark.parametrize(
    ("decisions", "said"),
    [
        ([], "cannot be empty"),
        ([("a", None, None), ("a", None, None)], "twice"),
        ([(" ", None, None)], "blank"),
        ([("a" * 256, None, None)], "at most 255"),
        ([("a\0", None, None)], "NUL"),
        ([("a", None, {"type": "string"})], "object"),
        ([("a", None, {"type": "object", "title": "x" * 300_000})], "larger"),
    ],
)
def test_adhoc_decisions_are_checked(decisions, said):
    with pytest.raises(InvalidDefinition) as refused:
        adhoc_plan(decisions, False, Limits())
    (fault,) = refused.value.violations
    assert said in fault.message
