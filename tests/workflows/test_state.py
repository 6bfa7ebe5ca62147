"""How values get into a workflow's state, and out again into its tasks and result."""

from decimal import Decimal

import pytest
from pydantic import BaseModel
from support.flows import ANY_OBJECT, key, route, task
from taskinbox.engine import Assignment, DecisionSpec, InvalidDefinition, InvalidInput, InvalidPayload

STAFF = Assignment(roles=["staff"])


async def test_inputs_merge_then_set_applies_and_a_payload_never_merges(office):
    variables = [{"key": name, "format": "INTEGER"} for name in ("x", "y", "z")]
    merging = {
        "inputs": [{"variable": "x"}, {"variable": "y"}],
        "set": {"y": "${state.x + state.y}"},
        "next": "b",
    }
    steps = task("a", {"ok": merging}), task("b", {"ok": {"payload": ANY_OBJECT, "next": "done"}})
    case = await office.run(*steps, variables=variables, state=None, payload={"x": 1, "z": 5})
    assert (await case.workflow()).state == {"x": 1, "z": 5}
    await case.decide("a", payload={"x": 2, "y": 3})
    await case.decide("b", payload={"x": 9})
    assert (await case.workflow()).state == {"x": 2, "y": 5, "z": 5}


async def test_values_travel_exactly_and_users_text_is_never_evaluated(office):
    exact = {"big": 2**80 + 1, "long": Decimal("1.00000000000000000000001"), "text": "${1 + 1}"}
    data = {"copy": "${state.exact}", "unset": "${state.no.such}", "item": "${item}"}
    each = {"of": "${[state.exact]}", "next": "end"}
    decisions = {
        "ok": {"payload": ANY_OBJECT, "set": {"sent": "${payload}", "item": "${item}"}, "next": "end"}
    }
    step = task("a", decisions, title="$${x} ${state.exact.text}${state.no}", data=data, each=each)
    case = await office.run(
        step, {"id": "end", "type": "end", "result": "${state}"}, payload={"exact": exact}
    )
    shown = await case.task("a")
    assert (shown.title, shown.data) == ("${x} ${1 + 1}", {"copy": exact, "unset": None, "item": exact})
    await case.decide("a", payload=exact)
    assert (await case.workflow()).result == {"exact": exact, "sent": exact, "item": exact}


@pytest.mark.parametrize(
    ("n", "standing"), [(20, "yes"), (Decimal("20.00"), "yes"), (21, "no"), (2**53 + 1, "FAILED")]
)
async def test_arithmetic_ignores_how_a_number_was_typed_and_fails_where_it_would_round(office, n, standing):
    case = await office.run(route("r", "${state.n / 8 == 2.5}", "yes", "no"), payload={"n": n})
    assert await case.standing() == standing


async def test_titles_are_shortened_and_a_large_state_is_applied_whole(office):
    step = task("a", {"ok": {"set": {"copy": "${state.text}"}, "next": "done"}}, title="${state.text}")
    case = await office.run(step, start={"title": "${state.text}"}, payload={"text": "é" * 100_000})
    assert {(await case.task("a")).title, (await case.workflow()).title} == {"é" * 254 + "…"}
    await case.decide("a")
    assert (await case.workflow()).state["copy"] == "é" * 100_000


class Reason(BaseModel):
    why: str


async def test_a_task_without_a_definition_ends_with_its_decision_and_payload(front, execute):
    decisions = ["yes", DecisionSpec("no", payload_schema=Reason)]
    made = await front.admin.create_task("${Lunch}?", STAFF, decisions, **key())
    assert (made.status, made.title, made.definition_key) == ("OPEN", "${Lunch}?", "adhoc")
    with pytest.raises(InvalidPayload):
        await front.ann.complete(made.id, "no", {}, **key())
    await front.ann.complete(made.id, "no", Reason(why="Busy"), **key())
    await execute()
    ended = await front.admin.workflow(made.workflow_id)
    assert (ended.outcome, ended.result) == ("no", {"why": "Busy"})


@pytest.mark.parametrize(
    ("decisions", "refusal"),
    [
        ([], InvalidDefinition),
        (["a", "a"], InvalidDefinition),
        ([DecisionSpec("a", payload_schema={"type": "string"})], InvalidDefinition),
        ("ok", InvalidInput),
    ],
)
async def test_its_decisions_are_checked_as_a_definitions_are(office, decisions, refusal):
    with pytest.raises(refusal):
        await office.admin.create_task("Lunch?", STAFF, decisions, **key())
    assert await office.admin.count_workflows() == 0
