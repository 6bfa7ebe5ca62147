"""Turns a parsed expression into a function that reads the scope in place, so unnamed state costs nothing."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from ...payloads.patterns import Pattern, compile_pattern
from ..faults import unknown
from ..plan import Scope
from .operations import ERRORS, FUNCTIONS, OPERATORS, Budget, expect, items, member
from .syntax import BadExpression, Term

Names = Mapping[str, Collection[str] | None]
"""The variables in reach and paths within them, each with its members where they are all known."""

MOST_PATTERNS = 100
_OUT_OF_REACH = {
    "item": "Only a task step with `each` has an item.",
    "payload": "Only `set` sees the payload. Copy what you need into the state there.",
}
_MACROS = ("all", "exists", "exists_one", "filter", "map")


class Run(Budget):
    """One evaluation. All the expressions of a value share its budget."""

    __slots__ = ("bound", "place", "scope")

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self.scope = scope
        self.bound: dict[str, Any] = {}
        self.place = ""
        """Where the definition has the expression that was begun last."""


Evaluate = Callable[[Run], Any]


class Patterns:
    """A definition's patterns. One can take milliseconds to compile, so their number is limited."""

    def __init__(self) -> None:
        self._sources: set[str] = set()

    def compile(self, source: str) -> Pattern:
        if source not in self._sources and len(self._sources) >= MOST_PATTERNS:
            raise BadExpression(f"A definition's expressions have at most {MOST_PATTERNS} patterns.")
        self._sources.add(source)
        pattern = compile_pattern(source)
        if pattern is None or pattern.looks_ahead:
            raise BadExpression(
                "The pattern does not compile, is too large, or uses look-around or back-references."
            )
        return pattern


@dataclass(frozen=True, slots=True)
class Translator:
    _names: Names
    _patterns: Patterns
    _report: Callable[[str], None]
    _bound: frozenset[str] = frozenset()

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
            self._report(_OUT_OF_REACH.get(name) or unknown("name", name, [*self._names, *self._bound]))
        return attrgetter(f"scope.{name}")

    def _member(self, term: Term) -> Evaluate:
        (parent,), name = term.parts, term.name
        path = self._path(parent)
        if (known := self._names.get(path)) is not None and name not in known:
            self._report(unknown(f"{path} variable", name, known))
        holder = self.translate(parent)
        return lambda run: member(holder(run), name)

    def _path(self, term: Term) -> str:
        """Empty unless the term is a plain path into the scope."""
        if term.kind == "member":
            return (parent := self._path(term.parts[0])) and f"{parent}.{term.name}"
        return term.name if term.kind == "name" and term.name not in self._bound else ""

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
            return _matches(self.translate(parts[0]), self._patterns.compile(parts[1].value))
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
        inner = replace(self, _bound=self._bound | {variable})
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


def _matches(subject: Evaluate, pattern: Pattern) -> Evaluate:
    # Matching takes time in proportion to both the text and the compiled pattern.
    weight = 1 if pattern.small else 100 if pattern.large else 10

    def evaluate(run: Run) -> bool:
        text = expect(str, subject(run))
        run.spend(weight * len(text) + 2)
        return pattern.validator.is_valid(text)

    return evaluate
