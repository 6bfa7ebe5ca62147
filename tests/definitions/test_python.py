import copy
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

import pytest
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, RootModel, SecretStr, field_validator
from taskinbox.engine.definitions import Definition, Reason, Scope, StepFailure, load_plan, read_definition
from taskinbox.engine.refusals import InvalidDefinition

if TYPE_CHECKING:
    from taskinbox.engine.definitions import StepContext

NOW = datetime(2030, 1, 1, tzinfo=UTC)
WORKFLOW = {"id": "w1", "tenant": "acme", "startedBy": "ann", "subject": {"id": "7"}}


class Order(BaseModel):
    total: Decimal = Field(ge=0)
    ship_on: date | None = Field(None, alias="shipOn")
    tags: list[str] = []


class Note(BaseModel):
    text: str

    @field_validator("text")
    @classmethod
    def polite(cls, text):
        if "rude" in text:
            raise ValueError(text)
        return text


def scope(payload=None, item=None):
    return Scope({"total": 5, "shipOn": None, "tags": ["a"]}, WORKFLOW, payload, "bob", item)


def order(apply=None, payload=Note, **task):
    definition = Definition("order", version=1, state=Order)
    definition.start(payload=Order, next="check")
    definition.task("check", **{"roles": ["r"], **task}).decision(
        "ok", payload=payload, apply=apply, next="done"
    )
    definition.end("done")
    return definition


def effect(apply):
    return order(apply).plan().steps["check"].decisions["ok"].effect


def faults(definition):
    with pytest.raises(InvalidDefinition) as refused:
        definition.plan()
    return refused.value.violations


def test_the_first_state_is_exact_and_has_its_defaults():
    total = Decimal("0.12345678901234567890123")
    state = order().plan().start.effect(Scope({}, WORKFLOW, {"total": total, "shipOn": "2030-01-31"}))
    assert state == {"total": total, "shipOn": "2030-01-31", "tags": []}


def test_a_start_can_make_the_first_state():
    definition = order()
    definition.start(apply=lambda context: Order(total=1, tags=[context.started_by]), next="check")
    start = definition.plan().start
    assert start.effect(Scope({}, WORKFLOW))["tags"] == ["ann"]
    assert [fault.type for fault in start.contract.check({})] == ["payload"]


@pytest.mark.parametrize(
    "apply",
    [
        lambda state, note: state.tags.append(note.text),
        lambda state, note: state.model_copy(update={"tags": [*state.tags, note.text]}),
        lambda state, note, context: state.tags.append(context.actor),
        lambda state, note, name="bob": state.tags.append(name),
    ],
)
def test_an_applicator_changes_a_copy_or_returns_another(apply):
    here = scope({"text": "bob"})
    assert effect(apply)(here)["tags"] == ["a", "bob"]
    assert here.state["tags"] == ["a"]


def test_a_function_may_be_annotated_with_what_only_a_type_checker_imports():
    def apply(state: Order, note: Note, context: StepContext) -> None:
        state.tags.append(context.actor)

    assert effect(apply)(scope({"text": "hi"}))["tags"] == ["a", "bob"]


def test_functions_cannot_change_the_scope():
    def meddle(state, payload, context):
        for holder in (state["tags"], payload["list"], context.item, context.subject):
            holder.clear()

    definition = Definition("k", version=1)
    definition.start(payload=dict, next="s")
    definition.signal("s", signal="go", payload=dict, apply=meddle, next="e")
    definition.end("e", result=lambda state: state["tags"].pop())
    here, plan = scope({"list": [1]}, [2]), definition.plan()
    kept = copy.deepcopy(here)
    assert (plan.steps["s"].effect(here)["tags"], plan.steps["e"].result(here)) == ([], "a")
    assert here == kept


@pytest.mark.parametrize(
    ("apply", "text", "reason", "kind"),
    [
        (None, "rude secret", Reason.BINDING, "value_error in `text`"),
        (lambda state, note: {}[note.text], "secret", Reason.FUNCTION, "KeyError"),
        (
            lambda state, note: setattr(state, "total", note.text),
            "secret",
            Reason.INVALID_STATE,
            "decimal_parsing in `total`",
        ),
        (
            lambda state, note: setattr(state, "total", -1),
            "secret",
            Reason.INVALID_STATE,
            "greater_than_equal",
        ),
        (lambda state, note: note, "secret", Reason.INVALID_STATE, "TypeError"),
    ],
)
def test_a_failure_has_a_fixed_reason_and_logs_no_value(apply, text, reason, kind, caplog):
    with pytest.raises(StepFailure) as failure:
        effect(apply)(scope({"text": text}))
    assert failure.value.reason is reason
    assert kind in caplog.text
    assert (__file__ in caplog.text) is (reason is Reason.FUNCTION)
    assert "secret" not in caplog.text


@pytest.mark.parametrize(
    "result",
    [float("nan"), object(), NOW.replace(tzinfo=None), "\0", SecretStr("a"), RootModel[SecretStr]("a")],
)
def test_a_result_that_is_not_json_fails(result):
    with pytest.raises(StepFailure, match="function"):
        order(data=lambda state: {"a": result}).plan().steps["check"].data(scope())


@dataclass
class Fee:
    amount: Decimal


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (HttpUrl("https://example.com/a"), "https://example.com/a"),
        ({10, 9}, [9, 10]),
        (timedelta(days=2), "P2D"),
        (Fee(Decimal("0.12345678901234567890123")), {"amount": Decimal("0.12345678901234567890123")}),
        ({7: "a"}, {"7": "a"}),
        ({"a": Decimal("1.5")}.values(), [1.5]),
        ((name for name in "ab"), ["a", "b"]),
    ],
    ids=range(7),
)
def test_a_function_may_give_whatever_a_model_can_hold(given, expected):
    assert order(data=lambda state: {"a": given}).plan().steps["check"].data(scope()) == {"a": expected}


def test_a_state_cannot_have_a_field_that_is_never_written():
    class Hiding(Order):
        margin: int = Field(0, exclude=True)

    definition = Definition("k", version=1, state=Hiding)
    definition.start(payload=Hiding, next="e")
    definition.end("e")
    (fault,) = faults(definition)
    assert "`margin` has `exclude=True`" in fault.message


def test_values_are_literal_or_from_the_state():
    task = (
        order(
            title="${state.total} $${x}",
            users=lambda state: {"b", *state.tags},
            roles=("r", lambda state, context: context.tenant),
            data={"order": lambda state: state, "on": date(2030, 1, 31), "note": Note(text="${x}")},
        )
        .plan()
        .steps["check"]
    )
    assert [part(scope()) for part in (task.title, task.users, task.roles, task.queues)] == [
        "${state.total} $${x}",
        ["a", "b"],
        ["r", "acme"],
        [],
    ]
    assert task.data(scope()) == {"order": scope().state, "on": "2030-01-31", "note": {"text": "${x}"}}


def test_forks_and_times():
    definition = Definition("k", version=1, state=Order)
    definition.start(payload=Order, next="f")
    definition.fork("f", "a", "b", join="j")
    for name, soft in (("a", {"at": NOW}), ("b", {"after": lambda state: None})):
        task = definition.task(name, queues="q").decision("ok", next="j").soft_due(**soft)
        task.due(after=lambda state: timedelta(hours=int(state.total)), next="j").reminders(
            after=[timedelta(1)]
        )
    definition.join("j", wait="first", next="e")
    definition.end("e")
    steps = definition.plan().steps
    assert (steps["f"].branches, steps["j"].wait, steps["a"].reminders.after) == (
        ("a", "b"),
        1,
        (timedelta(1),),
    )
    assert [steps[name].soft_due(scope(), NOW - timedelta(9)) for name in "ab"] == [NOW, None]
    assert (steps["a"].due.at(scope(), NOW), steps["a"].due.effect(scope())) == (
        NOW + timedelta(hours=5),
        scope().state,
    )


def test_a_stored_plan_describes_and_validates_without_code():
    plan = order(lambda state, note: None).plan()
    loaded = load_plan(plan.stored)
    assert [(p.needs_code, p.has_code) for p in (plan, loaded)] == [(True, True), (True, False)]
    assert (loaded.digest, loaded.state_schema) == (plan.digest, plan.state_schema)
    assert list(loaded.start.contract.schema.property_order) == ["total", "shipOn", "tags"]
    decision = loaded.steps["check"].decisions["ok"]
    assert [fault.path for fault in decision.contract.check({})] == ["/text"]
    with pytest.raises(StepFailure):
        decision.effect(scope({"text": "a"}))


def test_a_document_cannot_name_code():
    record = json.loads(order(lambda state, note: None).plan().stored)
    assert not read_definition(json.dumps(record["document"])).needs_code
    with pytest.raises(InvalidDefinition, match='no key "code"'):
        read_definition(json.dumps({**record["document"], "code": record["code"]}))


def test_function_bodies_are_no_part_of_a_version_and_models_are():
    one, other = order(title=lambda state: "a"), order(title=lambda state: "b")
    assert one.plan().digest == other.plan().digest
    assert (
        len({d.plan().digest for d in (one, order(title="a"), order(title=lambda state: "a", payload=Order))})
        == 3
    )


class Opaque(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    lock: memoryview


class Unfinished(BaseModel):
    part: Missing  # noqa: F821


async def later(state, note):
    return state


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"payload": Opaque}, "can't be described"),
        ({"payload": Unfinished}, "can't be described"),
        ({"payload": int}, "not a pydantic model"),
        ({"payload": RootModel[list[int]]}, "object"),
        ({"apply": later}, "async"),
        ({"apply": "name"}, "function is needed"),
        ({"apply": lambda state: None}, "(state, payload) or (state, payload, context)"),
        ({"title": lambda: "a"}, "(state) or (state, context)"),
        ({"data": {"at": NOW.replace(tzinfo=None)}}, "offset"),
        ({"exclude": iter(["ann"])}, "Give a list"),
        ({"roles": []}, "at least one"),
        ({"priority": 101}, "0 to 100"),
    ],
)
def test_one_mistake_is_one_fault(arguments, said):
    (fault,) = faults(order(**arguments))
    assert said in fault.message
    assert fault.message.startswith('Definition "order" version 1, step "check"')


def test_all_faults_come_together():
    definition = order(payload=int)
    definition.start(payload=Note, next="r")
    definition.route("r", ("${true}", "check"), otherwise="don")
    said = [fault.message for fault in faults(definition)]
    for part in (
        "pydantic model",
        "is a function",
        'needs "total"',
        'no place for "text"',
        'Did you mean "done"',
    ):
        assert sum(part in message for message in said) == 1
