"""Decisions, their schemas and forms, and what validation says."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import strawberry
from strawberry import Parent

from .. import engine
from ..engine import definitions
from ..engine.exact_json import JsonObject, loads
from ..engine.offloading import worked_on, worked_on_text
from ..engine.payloads import Contract, FormBody
from .context import Context
from .declaring import about, gives
from .enums import FieldFormat
from .runtime import JSON, batched, shared, weight


class FilledForm:
    def __init__(self, plan: definitions.Plan, step: str | None, title: str, body: FormBody) -> None:
        self.definition_key, self.definition_version = plan.key, plan.version
        self.step, self.title = step, title
        self.fields, self.schema, self.ui_schema, self.values = (
            body.fields,
            body.schema,
            body.ui_schema,
            body.values,
        )


class Offer:
    """A decision of a step, and the task through which it was reached."""

    def __init__(
        self, plan: definitions.Plan, step: str, decision: definitions.Decision, task: engine.Task | None
    ) -> None:
        self.plan, self.step, self.contract, self.task = plan, step, decision.contract, task
        self.name, self.label, self.next_step = decision.name, decision.label, decision.next
        self.payload_schema = decision.contract.schema


def offers(plan: definitions.Plan, step: str, task: engine.Task | None = None) -> list[Offer]:
    return [Offer(plan, step, decision, task) for decision in plan.task_step(step).decisions.values()]


async def blank_form(contract: Contract) -> FormBody:
    if contract.form_is_made or contract.schema is None:
        return contract.form()
    return await worked_on(contract.schema.document, contract.form)


def _filled(decisions: list[Offer], state_texts: dict[str, str]) -> list[FilledForm]:
    states = {task_id: cast(JsonObject, loads(text)) for task_id, text in state_texts.items()}
    return [
        FilledForm(
            each.plan, each.step, each.label, each.contract.form(each.task and states.get(each.task.id))
        )
        for each in decisions
    ]


class Verdict(NamedTuple):
    violations: Sequence[engine.Violation]


@strawberry.type(description="One choice of a select.")
class FieldOption:
    value: JSON = about("What to send.")
    label: str = about("What to show.")


@strawberry.type(description="One field of a form, or one member of a task's data.")
class FormField:
    key: str = about("Its name in the payload.")
    label: str = about("What to show beside it.")
    description: str | None = about("Help for whoever fills it in.")
    format: FieldFormat = about("How to draw it.")
    required: bool = about("Whether it needs a value.")
    options: list[FieldOption] = about("The choices of a select, in order.")
    currency: str | None = about("The ISO 4217 code of MONEY.")
    pattern: str | None = about("A regular expression that text must match.")
    pattern_message: str | None = about("What to say when it does not.")
    hints: JSON = about("Whatever the author passes to the front end.")
    value: JSON | None = about("Its current value, or its default.")
    fields: list["FormField"] = about("The members of a GROUP, or the item of a LIST.")


@strawberry.type(description="What to ask of someone who starts a workflow or makes a decision.")
class Form:
    definition_key: str = about("The definition that it belongs to.")
    definition_version: int = about("That definition's version.")
    step: str | None = about("The task step; null for a start form.")
    title: str = about("The decision's label, or the definition's title.")
    fields: list[FormField] = about("In the order written. Empty where there is no payload.")
    schema: JSON | None = about(
        "With uiSchema and values, goes unchanged into react-jsonschema-form (so it has no $schema)."
        " Null: send a null payload."
    )
    ui_schema: JSON = about("The order and widgets, for react-jsonschema-form.")
    values: JSON = about("Current values and defaults, by key.")


@strawberry.type(description="What a payload must look like.")
class PayloadSchema:
    document: JSON = about("JSON Schema 2020-12.")
    property_order: list[str] = about("Its top-level properties in the order written.")


@strawberry.type(description="One way to complete a task.")
class Decision:
    name: str = about("What taskComplete takes as `decision`.")
    label: str = about("What to show on its button.")
    next_step: str = about("The step that it leads to.")
    payload_schema: PayloadSchema | None = about("Null for a decision that takes no payload.")

    @gives(Form, "Filled with current values when reached through a task.")
    @shared
    @weight(5)
    @batched
    @staticmethod
    async def form(parents: list[Offer], context: Context) -> list[FilledForm]:
        for contract in {each.contract for each in parents if not each.contract.form_is_made}:
            await blank_form(contract)
        tasks = {each.task.id: each.task for each in parents if each.task and each.contract.fills_from_state}
        texts = await context.caller.related.form_states(list(tasks.values()))
        states = {id: text for id, text in zip(tasks, texts, strict=True) if text}
        return await worked_on_text(sum(map(len, states.values())), _filled, parents, states)


@strawberry.type(description="One fault of a payload or a definition. It never holds a submitted value.")
class Violation:
    path: str = about("A JSON Pointer.")
    type: str = about("The keyword that failed, such as required or maxLength.")
    message: str = about("What to show under the field.")
    args: JSON = about("The keyword's limits.")


@strawberry.type(description="What the command would say of a payload.")
class PayloadValidation:
    @gives(bool, "Whether there are no violations.")
    @staticmethod
    def valid(verdict: Parent[Verdict]) -> bool:
        return not verdict.violations

    violations: list[Violation] = about("All of them.")
