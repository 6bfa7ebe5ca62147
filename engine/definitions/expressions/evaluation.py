"""Turns a parsed expression into a function that reads the scope in place, so unnamed state costs nothing."""

from collections.abc import Callable, Collection, Iterable, Mapping
from operator import attrgetter
from typing import Any

import jsonschema_rs

from ..faults import unknown
from ..plan import Scope
from .operations import ERRORS, FUNCTIONS, OPERATORS, Budget, expect, items, member
from .syntax import BadExpression, Term

Names = Mapping[str, Collection[str] | None]
"""The variables in reach, each with its members where they are all known."""

_MACROS = ("all", "exists", "exists_one", "filter", "map")


class Run(Budget):
    """One evaluation. All the expressions of a value share its budget."""

    __slots__ = ("bound", "scope")

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self.scope = scope
        self.bound: dict[str, Any] = {}


Evaluate = Callable[[Run], Any]


class Translator:
    def __init__(
        self, names: Names, report: Callable[[str], None], bound: frozenset[str] = frozenset()
    ) -> None:
        self._names, self._report, self._bound = names, report, bound

    def translate(self, term: Term) -> Evaluate:
        match term.kind:
            case "constant":
                return lambda _: term.value
            case "name":
                return self._name(term.name)
            case "member":
                return self._member(term)
            case "list":
                entries = [self.translate(part) for part in term.parts]
                return lambda run: [entry(run) for entry in entries]
            case "map":
                entries = [self.translate(part) for part in term.parts]
                return lambda run: _map([entry(run) for entry in entries])
            case "operator":
                return _operator(term.name, [self.translate(part) for part in term.parts])
            case _:
                return self._call(term)

    def _name(self, name: str) -> Evaluate:
        if name in self._bound:
            return lambda run: run.bound[name]
        if name not in self._names:
            hint = " Only a task step with `each` has an item." if name == "item" else ""
            self._report(unknown("name", name, [*self._names, *self._bound]) + hint)
        return attrgetter(f"scope.{name}")

    def _member(self, term: Term) -> Evaluate:
        (parent,), name = term.parts, term.name
        if parent.kind == "name" and parent.name not in self._bound:
            known = self._names.get(parent.name)
            if known is not None and name not in known:
                self._report(unknown(f"{parent.name} variable", name, known))
        holder = self.translate(parent)
        return lambda run: member(holder(run), name)

    def _call(self, term: Term) -> Evaluate:
        name, parts = term.name, term.parts
        if name in _MACROS:
            return self._macro(term)
        if name == "has":
            if [part.kind for part in parts] != ["member"]:
                raise BadExpression("has() takes one path, as in has(state.note).")
            path = self.translate(parts[0])
            return lambda run: path(run) is not None
        if name == "matches":
            if len(parts) != 2 or not isinstance(parts[1].value, str):
                raise BadExpression(
                    "matches() takes a pattern in quotes, as in state.code.matches('^[A-Z]+$')."
                )
            return _matches(self.translate(parts[0]), parts[1].value)
        if name not in FUNCTIONS:
            raise BadExpression(unknown("function", name, [*FUNCTIONS, *_MACROS, "has", "matches"]))
        count, function = FUNCTIONS[name]
        if len(parts) != count:
            raise BadExpression(f"{name}() is given the wrong number of values.")
        return _apply(function, [self.translate(part) for part in parts])

    def _macro(self, term: Term) -> Evaluate:
        macro = term.name
        counts = (3, 4) if macro == "map" else (3,)
        if term.kind != "method" or len(term.parts) not in counts or term.parts[1].kind != "name":
            raise BadExpression(f"{macro}() is written as in state.lines.{macro}(line, line.amount > 0).")
        source, variable = self.translate(term.parts[0]), term.parts[1].name
        inner = Translator(self._names, self._report, self._bound | {variable})
        cost = sum(1 for part in term.parts[2:] for _ in part.walk()) + 2
        *conditions, body = (inner.translate(part) for part in term.parts[2:])

        def evaluate(run: Run) -> Any:
            found, outer = items(run, source(run)), run.bound

            def on(item: Any, part: Evaluate = body) -> Any:
                run.spend(cost)
                run.bound = {**outer, variable: item}
                try:
                    return part(run)
                finally:
                    run.bound = outer

            match macro:
                case "all" | "exists":
                    return _decide(run, macro == "exists", on, found)
                case "exists_one":
                    return sum(expect(bool, on(item)) for item in found) == 1
                case "filter":
                    return [item for item in found if expect(bool, on(item))]
                case _:
                    return [on(item) for item in found if all(expect(bool, on(item, c)) for c in conditions)]

        return evaluate


def _operator(sign: str, parts: list[Evaluate]) -> Evaluate:
    if sign == "?:":
        condition, chosen, otherwise = parts
        return lambda run: chosen(run) if expect(bool, condition(run)) else otherwise(run)
    if sign in ("||", "&&"):
        return lambda run: _decide(run, sign == "||", lambda part: part(run), parts)
    return _apply(OPERATORS[sign], parts)


def _apply(function: Callable[..., Any], parts: list[Evaluate]) -> Evaluate:
    if len(parts) == 1:
        (only,) = parts
        return lambda run: function(run, only(run))
    left, right = parts
    return lambda run: function(run, left(run), right(run))


def _decide(run: Run, decisive: bool, verdict: Callable[[Any], Any], operands: Iterable[Any]) -> bool:
    """In CEL a decisive operand settles the answer, even where another one fails."""
    failed = False
    for operand in operands:
        try:
            if expect(bool, verdict(operand)) is decisive:
                return decisive
        except ERRORS:
            run.spend(10)
            failed = True
    if failed:
        raise TypeError
    return not decisive


def _map(entries: list[Any]) -> dict[str, Any]:
    built = {expect(str, key): value for key, value in zip(entries[::2], entries[1::2], strict=True)}
    if 2 * len(built) != len(entries):
        raise ValueError
    return built


def _matches(subject: Evaluate, pattern: str) -> Evaluate:
    try:
        # This engine cannot backtrack, unlike Python's own.
        options = jsonschema_rs.RegexOptions(size_limit=256 * 1024)
        matcher = jsonschema_rs.Draft202012Validator({"pattern": pattern}, pattern_options=options)
    except ValueError:
        raise BadExpression(
            "The pattern of matches() does not compile, is too large, or uses look-around or back-references."
        ) from None

    def evaluate(run: Run) -> bool:
        text = expect(str, subject(run))
        run.spend(len(text) + 2)
        return matcher.is_valid(text)

    return evaluate
