"""Says where and why a payload fails.

The validator's own list of errors echoes the payload, and is built whole however long it is. So this walks
down the failing parts, asks the validator yes-or-no questions, and stops when its time is up.
"""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..exact_json import Json, JsonObject, dumps
from ..refusals import Violation
from .compiling import Subschemas, compile_schema
from .decimals import DECIMAL_LIMITS, DecimalLimits
from .patterns import compile_pattern
from .schema_tree import SchemaTree, as_list, as_object, pointer
from .shapes import non_null
from .violations import MAX_VIOLATIONS, violation

_ASSERTIONS = (
    *("type", "const", "enum", "minLength", "maxLength", "format", "pattern", "minimum", "maximum"),
    *("exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems", "uniqueItems"),
    *("minProperties", "maxProperties"),
)
_ASKED_LEVELS = 2
_FEW = 4
_CHUNK = 128
_MAX_BYTES = 256 * 1024


class _Spot(NamedTuple):
    path: str
    cut: bool = False
    """The value lies under a name that the submitter chose, so the path ends above it."""

    @property
    def deep(self) -> bool:
        """From here on, asking about a whole value before entering it would reread it at every level."""
        return self.cut or self.path.count("/") >= _ASKED_LEVELS

    def child(self, segment: str | int) -> _Spot:
        return self if self.cut else _Spot(self.path + pointer(segment))


class _Visit(NamedTuple):
    schema: Json
    value: Json
    spot: _Spot
    via: str
    """The keyword to blame where the schema is `false`."""


# None only lets the clock be read.
_Steps = Iterator[_Visit | None]
_Assertions = list[tuple[str, Callable[[Json], bool]]]


class Explainer:
    def __init__(self, tree: SchemaTree) -> None:
        self.tree = tree
        self.accepts = Subschemas(tree).accepts
        self._assertions: dict[int, _Assertions] = {}

    def assertions(self, schema: JsonObject) -> _Assertions:
        if id(schema) not in self._assertions:
            self._assertions[id(schema)] = [
                (keyword, _test(keyword, schema[keyword])) for keyword in _ASSERTIONS if keyword in schema
            ]
        return self._assertions[id(schema)]

    def explain(self, payload: Json, seconds: float) -> list[Violation]:
        # The dearest step isn't counted, since a pause of the garbage collector would cut a short list.
        last = time.thread_time()
        deadline, longest = last + seconds, 0.0
        walk = _Walk(self)
        # A stack of its own, since references and nesting together can go deeper than Python's.
        stack = [walk.visit(_Visit(self.tree.root, payload, _Spot(""), "not"))]
        while stack and not walk.full and last - longest < deadline:
            now = time.thread_time()
            last, longest = now, max(longest, now - last)
            for step in stack[-1]:
                if step is not None:
                    stack.append(walk.visit(step))
                break
            else:
                stack.pop()
        return list(walk.found.values()) or [violation("", "schema")]


def _test(keyword: str, stated: Json) -> Callable[[Json], bool]:
    pattern = compile_pattern(str(stated)) if keyword == "pattern" else None
    return (pattern.validator if pattern else compile_schema({keyword: stated})).is_valid


class _Walk:
    def __init__(self, explainer: Explainer) -> None:
        self._explainer = explainer
        self._accepts = explainer.accepts
        self._reports = 0
        self._bytes = 0
        self.full = False
        self.found: dict[tuple[str, str], Violation] = {}

    def _report(self, spot: _Spot, keyword: str, schema: JsonObject | None = None) -> None:
        self._reports += 1
        # One for each field. The root and the parents of cut paths stand for several.
        key = spot.path, keyword if spot.cut or not spot.path else ""
        if key not in self.found and not self.full:
            self.found[key] = violation(spot.path, keyword, schema)
            self._bytes += len(dumps(self.found[key]))
            self.full = len(self.found) == MAX_VIOLATIONS or self._bytes > _MAX_BYTES

    def visit(self, visit: _Visit) -> _Steps:
        schema, value, spot, via = visit
        if not isinstance(schema, dict):
            if not schema:
                self._report(spot, via)
            return
        reports = self._reports
        for keyword, holds in self._explainer.assertions(schema):
            if not holds(value):
                self._report(spot, keyword, schema)
        if (limits := schema.get(DECIMAL_LIMITS)) and (broken := DecimalLimits({}, limits, []).broken(value)):
            self._report(spot, broken, as_object(limits))
        yield from self._in_place(schema, value, spot)
        if isinstance(value, dict):
            yield from self._object(schema, value, spot)
        elif isinstance(value, list):
            yield from self._list(schema, value, spot)
        # What counts as evaluated depends on all the rest holding.
        unevaluated = "unevaluatedItems" if isinstance(value, list) else "unevaluatedProperties"
        if unevaluated in schema and reports == self._reports and not self._accepts(schema, value):
            self._report(spot, unevaluated)

    def _in_place(self, schema: JsonObject, value: Json, spot: _Spot) -> _Steps:
        for conjunct in self._explainer.tree.conjuncts(schema):
            yield _Visit(conjunct, value, spot, "not")
        for keyword in ("anyOf", "oneOf"):
            if branches := as_list(schema.get(keyword)):
                fitting = sum(self._accepts(branch, value) for branch in branches)
                if not fitting and len(only := non_null(branches)) == 1:
                    yield _Visit(only[0], value, spot, keyword)
                elif not fitting or (fitting > 1 and keyword == "oneOf"):
                    self._report(spot, keyword)
        if "not" in schema and self._accepts(schema["not"], value):
            self._report(spot, "not")
        if "if" in schema:
            keyword = "then" if self._accepts(schema["if"], value) else "else"
            yield _Visit(schema.get(keyword, True), value, spot, keyword)

    def _object(self, schema: JsonObject, value: JsonObject, spot: _Spot) -> _Steps:
        for name in as_list(schema.get("required")):
            if str(name) not in value:
                self._report(spot.child(str(name)), "required")
                yield None
        for given, names in as_object(schema.get("dependentRequired")).items():
            for name in as_list(names) if given in value else ():
                if str(name) not in value:
                    self._report(spot.child(str(name)), "dependentRequired")
                    yield None
        for given, dependent in as_object(schema.get("dependentSchemas")).items():
            if given in value:
                yield _Visit(dependent, value, spot, "dependentSchemas")
        declared = as_object(schema.get("properties"))
        for name, member in declared.items():
            if name in value and (spot.deep or not self._accepts(member, value[name])):
                yield _Visit(member, value[name], spot.child(name), "properties")
        yield from self._undeclared(schema, value, _Spot(spot.path, cut=True))

    def _undeclared(self, schema: JsonObject, value: JsonObject, cut: _Spot) -> _Steps:
        if "propertyNames" in schema and not self._accepts(schema["propertyNames"], *value):
            self._report(cut, "propertyNames")
        taken = set(as_object(schema.get("properties")))
        for source, member in as_object(schema.get("patternProperties")).items():
            names = list(filter(_test("pattern", source), value))
            taken.update(names)
            yield from self._each(member, [value[name] for name in names], cut, "patternProperties")
        if "additionalProperties" in schema:
            others = [member for name, member in value.items() if name not in taken]
            yield from self._each(schema["additionalProperties"], others, cut, "additionalProperties")

    def _list(self, schema: JsonObject, value: list[Json], spot: _Spot) -> _Steps:
        leading = as_list(schema.get("prefixItems"))
        for index, (place, item) in enumerate(zip(leading, value, strict=False)):
            yield _Visit(place, item, spot.child(index), "prefixItems")
        if "items" in schema:
            yield from self._each(schema["items"], value[len(leading) :], spot, "items", len(leading))
        if "contains" in schema:
            fitting = 0
            for item in value:
                fitting += self._accepts(schema["contains"], item)
                yield None
            if isinstance(least := schema.get("minContains", 1), int | float) and fitting < least:
                self._report(spot, "minContains" if "minContains" in schema else "contains", schema)
            elif isinstance(most := schema.get("maxContains"), int | float) and fitting > most:
                self._report(spot, "maxContains", schema)

    def _each(self, schema: Json, values: list[Json], parent: _Spot, via: str, first: int = 0) -> _Steps:
        if schema is False and values:
            self._report(parent, via)
            return
        for start in range(0, len(values), _CHUNK):
            chunk = values[start : start + _CHUNK]
            few = len(values) <= _FEW and parent.deep
            if few or not self._accepts(schema, *chunk):
                for index, value in enumerate(chunk, first + start):
                    failing = few or not self._accepts(schema, value)
                    yield _Visit(schema, value, parent.child(index), via) if failing else None
            yield None
