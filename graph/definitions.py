"""Published definitions."""

from typing import NamedTuple

import strawberry
from strawberry import Parent

from .. import engine
from ..engine import definitions, payloads
from .context import Info
from .declaring import Node, about, gives
from .forms import Decision, FilledForm, Form, Offer, PayloadSchema, blank_form, offers
from .paging import EDGES, NODES, PAGE_INFO, PageInfo
from .runtime import weight


class Step(NamedTuple):
    key: str
    decisions: list[Offer]


@strawberry.type(description="A step at which a workflow waits for a person.")
class TaskStep:
    key: str = about("The step's id.")
    decisions: list[Decision] = about("In the order written.")


@strawberry.type(description="One version of a workflow's definition. It never changes.")
class Definition(Node):
    key: str = about("What workflowStart takes.")
    version: int = about("As its author numbered it.")
    title: str = about("Plain text.")

    @gives(PayloadSchema | None, "Null where the start takes no payload, or any.")
    @staticmethod
    def start_schema(version: Parent[engine.Version]) -> payloads.PayloadSchema | None:
        return version.plan.start.contract.schema

    @gives(Form, "What to ask of someone who starts it.")
    @weight(5)
    @staticmethod
    async def start_form(version: Parent[engine.Version]) -> FilledForm:
        return FilledForm(version.plan, None, version.title, await blank_form(version.plan.start.contract))

    @gives(list[str], "The names that workflowSignal takes.")
    @staticmethod
    def signals(version: Parent[engine.Version]) -> list[str]:
        steps = version.plan.steps.values()
        return list(dict.fromkeys(step.signal for step in steps if isinstance(step, definitions.SignalStep)))

    @gives(
        list[TaskStep] | None,
        "In the order written, those inside fork branches included. For definitions:read.",
    )
    @weight(1, items=5)
    @staticmethod
    def task_steps(version: Parent[engine.Version], info: Info) -> list[Step] | None:
        if not info.context.caller.reads_steps:
            return None
        plan = version.plan
        return [
            Step(id, offers(plan, id))
            for id, step in plan.steps.items()
            if isinstance(step, definitions.TaskStep)
        ]

    @classmethod
    def is_type_of(cls, value: object, info: object) -> bool:
        return isinstance(value, engine.Version)


@strawberry.type(description="A definition and its place.")
class DefinitionEdge:
    cursor: str = about("For paging.")
    node: Definition = about("The definition.")


@strawberry.type(description="A page of definitions.")
class DefinitionConnection:
    edges: list[DefinitionEdge] = about(EDGES)
    nodes: list[Definition] = about(NODES)
    page_info: PageInfo = about(PAGE_INFO)
