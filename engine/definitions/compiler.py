"""Turns a document into the steps of a plan. It goes on past faults, so that all are found in one pass."""

from collections.abc import Collection
from functools import partial
from typing import cast

from ..exact_json import JsonObject
from ..payloads import Contract, Use, data_fields
from .faults import Faults, Node, pointer, unknown
from .plan import (
    Decision,
    Due,
    Each,
    Effect,
    EndStep,
    ForkStep,
    JoinStep,
    Reminders,
    RouteStep,
    SignalStep,
    Start,
    Step,
    TaskStep,
)
from .state import State, copied_key, declared_names
from .values import Code, Values

_WORKFLOW = ("id", "key", "version", "tenant", "startedBy", "subject")
_SUBJECT = ("type", "key", "version")


class Compiler:
    def __init__(self, root: Node, code: Code, faults: Faults) -> None:
        self.state = State(root, faults)
        self._faults = faults
        names = {"state": self.state.names, "workflow": _WORKFLOW, "workflow.subject": _SUBJECT, "actor": ()}
        self._values = Values(names, code, faults)

    def start(self, start: Node) -> Start:
        declared = "payload" in start or start["inputs"]
        contract = self._contract(start) if declared else Contract.anything()
        values = self._values.seeing(payload=_payload_names(start) if declared else None)
        effect = self._effect(start, contract, values, payload_is_state=not start["inputs"])
        return Start(contract, effect, self._values.text(start["title"]), start["next"].text)

    def step(self, step: Node) -> Step:
        name, values = step["id"].text, self._values
        match step["type"].value:
            case "task":
                return self._task(step)
            case "route":
                targets = [*(route["next"].text for route in step["routes"]), step["otherwise"].text]
                return RouteStep(name, values.choice(step), targets)
            case "fork":
                return ForkStep(name, tuple(branch.text for branch in step["branches"]), step["join"].text)
            case "join":
                return JoinStep(name, _wait(step["wait"]), step["next"].text)
            case "signal":
                return SignalStep(name, step["signal"].text, *self._intake(step, values), step["next"].text)
            case _:
                return EndStep(name, values.value(step["result"]))

    def _task(self, step: Node) -> TaskStep:
        values = self._values.seeing(item=None) if step["each"] else self._values
        assign, due = step["assign"], step["due"]
        copies = {key: copied_key(shown) for key, shown in step["data"].members.items()}
        sources = {key: source for key, source in copies.items() if source in self.state.catalog}
        return TaskStep(
            id=step["id"].text,
            title=values.text(step["title"]),
            description=values.text(step["description"]),
            users=values.value(assign["users"], []),
            roles=values.value(assign["roles"], []),
            queues=values.value(assign["queues"], []),
            exclude=values.value(step["exclude"], []),
            priority=values.typed(step["priority"], 50),
            data=values.typed(step["data"], {}),
            data_fields=partial(data_fields, catalog=self.state.catalog, sources=sources),
            decisions={
                decision["name"].text: self._decision(decision, values) for decision in step["decisions"]
            },
            due=Due(values.moment(due), self._intake(due, values)[1], due["next"].text) if due else None,
            soft_due=values.soft_moment(step["softDue"]) if step["softDue"] else None,
            reminders=self._reminders(step["reminders"]) if step["reminders"] else None,
            each=self._each(step["each"]) if step["each"] else None,
            require_subject_version=step["requireSubjectVersion"].value is True,
            reassignable=step["reassignable"].value is not False,
        )

    def _decision(self, decision: Node, values: Values) -> Decision:
        name = decision["name"].text
        return Decision(
            name, decision["label"].text or name, *self._intake(decision, values), decision["next"].text
        )

    def _reminders(self, reminders: Node) -> Reminders:
        interval = self._values.interval
        every = interval(reminders["every"]) if reminders["every"] else None
        return Reminders(
            tuple(sorted(set(map(interval, reminders["after"])))), every, reminders["times"].count
        )

    def _each(self, each: Node) -> Each:
        sequential = each["order"].value == "sequence"
        return Each(self._values.typed(each["of"]), each["next"].text, _wait(each["wait"]), sequential)

    def _intake(self, intake: Node, values: Values) -> tuple[Contract, Effect]:
        contract = self._contract(intake)
        return contract, self._effect(intake, contract, values.seeing(payload=_payload_names(intake)))

    def _contract(self, intake: Node) -> Contract:
        catalog, outputs, assigned = (
            self.state.catalog,
            self._uses(intake["outputs"]),
            [*intake["set"].members],
        )
        if intake["inputs"]:
            return Contract.of_inputs(
                catalog, self._uses(intake["inputs"]), outputs=outputs, assigned=assigned
            )
        if intake["payload"] and not self._faults.within(intake["payload"]):
            schema = cast("JsonObject", intake["payload"].value)
            return Contract.of_schema(schema, catalog=catalog, outputs=outputs, assigned=assigned)
        return Contract.none(catalog=catalog, outputs=outputs, assigned=assigned)

    def _uses(self, uses: Node) -> list[Use]:
        known = (use for use in uses if use["variable"].text in self.state.catalog)
        return [Use(use["variable"].text, use["required"].value is True) for use in known]

    def _effect(
        self, intake: Node, contract: Contract, values: Values, *, payload_is_state: bool = False
    ) -> Effect:
        assignments, known = intake["set"], self.state.names
        if function := values.function(assignments):
            return function
        for key, assignment in assignments.members.items():
            if known is not None and key not in known:
                self._faults.add(assignment.path, "unknownVariable", unknown("state variable", key, known))
        place, assigned = pointer(intake.path), values.value(assignments, {})
        return self.state.effect(contract, assigned, place, payload_is_state=payload_is_state)


def _payload_names(intake: Node) -> Collection[str] | None:
    schema = intake["payload"]
    if schema:
        return declared_names(schema) if schema["additionalProperties"].value is False else None
    return [use["variable"].text for use in intake["inputs"]]


def _wait(wait: Node) -> int | None:
    return 1 if wait.value == "first" else wait.count
