"""Compiles the parts of a document that are worked out as a workflow runs: values, conditions and times."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from ..exact_json import Json
from .durations import parse_duration
from .expressions import (
    Evaluate,
    Names,
    Patterns,
    Run,
    as_text,
    bounded,
    is_whole_expression,
    template,
    timestamp,
)
from .failures import logged_failure
from .faults import Faults, Node, Path, pointer
from .plan import Moment, Reason, Scope, SoftMoment, Value

Code = Mapping[str, Callable[[Scope], Any]]
"""Functions that stand in for parts of a document, by JSON Pointer. No document can name one."""


@dataclass(frozen=True, slots=True)
class Values:
    names: Names
    code: Code
    faults: Faults
    patterns: Patterns = field(default_factory=Patterns)

    def seeing(self, **names: Any) -> Values:
        return replace(self, names={**self.names, **names})

    def function(self, node: Node) -> Callable[[Scope], Any] | None:
        return self.code.get(pointer(node.path)) if self.code else None

    def value(self, node: Node, default: Json = None) -> Value:
        return bounded(self._evaluate(node if node else Node(default, node.path)))

    def typed(self, node: Node, default: Json = None) -> Value:
        """A value that is never text, so that a string can only be one whole expression."""
        return bounded(self._whole(node)) if node else self.value(node, default)

    def text(self, node: Node) -> Value:
        evaluate = self._evaluate(node)
        return bounded(lambda run: None if (value := evaluate(run)) is None else as_text(value))

    def choice(self, step: Node) -> Callable[[Scope], str]:
        routes = [(self._whole(route["when"]), route["next"].text) for route in step["routes"]]
        otherwise = step["otherwise"].text

        def choose(run: Run) -> str:
            for condition, target in routes:
                holds = condition(run)
                if not isinstance(holds, bool):
                    raise TypeError
                if holds:
                    return target
            return otherwise

        return bounded(choose)

    def soft_moment(self, time: Node) -> SoftMoment:
        node, parse = (time["in"], parse_duration) if time["in"] else (time["at"], _parse_time)
        if "${" not in node.text:
            self._literal(node, parse)
        text = self.text(node)

        def moment(scope: Scope, created: datetime) -> datetime | None:
            if (written := text(scope)) is None:
                return None
            try:
                parsed = parse(str(written))
                return created + parsed if isinstance(parsed, timedelta) else parsed
            except (ValueError, OverflowError) as error:
                cause = str(error) if isinstance(error, ValueError) else "The time is too far ahead."
                raise logged_failure(Reason.TASK, scope, pointer(node.path), cause) from None

        return moment

    def moment(self, time: Node) -> Moment:
        soft = self.soft_moment(time)

        def moment(scope: Scope, created: datetime) -> datetime:
            if (found := soft(scope, created)) is None:
                raise logged_failure(Reason.TASK, scope, pointer(time.path), "The time is unset.")
            return found

        return moment

    def interval(self, node: Node) -> timedelta:
        return self._literal(node, _parse_interval) or timedelta(0)

    def _literal(self, node: Node, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(node.value) if isinstance(node.value, str) else None
        except ValueError as error:
            self.faults.add(node.path, "invalid", str(error))

    def _whole(self, node: Node) -> Evaluate:
        if isinstance(node.value, str) and not is_whole_expression(node.value):
            message = (
                f'`{node.path[-1]}` cannot be text. Write one whole expression, as in "${{state.amount}}".'
            )
            self.faults.add(node.path, "expression", message)
        return self._evaluate(node)

    def _evaluate(self, node: Node) -> Evaluate:
        if function := self.function(node):
            return lambda run: function(run.scope)
        match node.value:
            case str(text) if "${" in text:
                return self._template(text, node.path)
            case dict():
                members = {key: self._evaluate(member) for key, member in node.members.items()}
                return lambda run: {key: member(run) for key, member in members.items()}
            case list():
                items = [self._evaluate(item) for item in node]
                return lambda run: [item(run) for item in items]
            case constant:
                return lambda _: constant

    def _template(self, text: str, path: Path) -> Evaluate:
        place = pointer(path)
        render = template(text, self.names, self.patterns, partial(self.faults.add, path, "expression"))

        def evaluate(run: Run) -> Any:
            run.place = place
            return render(run)

        return evaluate


def _parse_time(text: str) -> datetime:
    with suppress(ValueError, OverflowError):
        return timestamp(text)
    raise ValueError("A time is written in RFC 3339 with its offset, such as 2030-01-31T17:00:00+01:00.")


def _parse_interval(text: str) -> timedelta:
    interval = parse_duration(text)
    if interval < timedelta(seconds=1):
        raise ValueError("A reminder's duration is at least one second.")
    return interval
