"""Works out from a schema, once, which subschemas can meet each value of a payload and what that costs.

The validator can't be interrupted, so its work has to be bounded before it starts. A step is about the
work of one simple keyword on one value.
"""

from collections import deque
from dataclasses import dataclass, field

from ..exact_json import Json, JsonObject, byte_size
from .patterns import Pattern, compile_pattern
from .schema_tree import SchemaTree, as_list, as_object

MAX_SUBSCHEMAS_PER_VALUE = 1000
_MAX_ANALYSIS = 30_000
_MAX_DEPTH = 64

_STEPS = {"type": 1, "minItems": 1, "maxItems": 1, "minProperties": 1, "maxProperties": 1, "not": 1}
_STEPS |= {"minLength": 1, "maxLength": 1, "pattern": 3, "format": 10, "contains": 1, "anyOf": 1, "oneOf": 1}
_STEPS |= {"minimum": 2, "maximum": 2, "exclusiveMinimum": 2, "exclusiveMaximum": 2, "multipleOf": 20}
_STEPS |= {"decimal": 300}
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")


class TooComplex(ValueError):
    def __init__(self) -> None:
        super().__init__(
            "The schema is too costly to check: its allOf, anyOf, oneOf or $ref apply too many subschemas to "
            "one value. Nest them less, and let only one alternative lead to a recursive member."
        )


@dataclass(slots=True, eq=False)
class Place:
    """The values that meet the same subschemas."""

    steps: int = 1
    steps_per_byte: float = 0
    """For keywords that read all of a value."""
    patterns: list[Pattern] = field(default_factory=list[Pattern])
    members: dict[str, "Place"] = field(default_factory=dict[str, "Place"])
    other_members: "Place | None" = None
    names: "Place | None" = None
    items: "Place | None" = None


class Workload:
    """Raises TooComplex."""

    def __init__(self, tree: SchemaTree) -> None:
        self._tree = tree
        self._analysis = 0
        self._places: dict[tuple[int, ...], Place] = {}
        self._own_steps: dict[int, int] = {}
        self._name_patterns: dict[str, JsonObject] = {}
        self._pending: deque[tuple[Place, list[JsonObject], int]] = deque()
        self.root = self._place([tree.root], 0)
        while self._pending:
            self._link(*self._pending.popleft())
        self.places = list(self._places.values())

    def _spend(self, work: int) -> None:
        self._analysis += work
        if self._analysis > _MAX_ANALYSIS:
            raise TooComplex

    def _applied(self, schemas: list[Json]) -> list[JsonObject]:
        """Each subschema that can meet the value, as many times as it can."""
        applied = list(schemas)
        for schema in applied:
            if isinstance(schema, dict):
                # To learn what is unevaluated, the validator runs the subschemas again.
                again = any(keyword in schema for keyword in _UNEVALUATED)
                applied.extend(self._tree.in_place(schema) * (2 if again else 1))
            if len(applied) > MAX_SUBSCHEMAS_PER_VALUE:
                raise TooComplex
        self._spend(len(applied))
        return [as_object(schema) for schema in applied]

    def _place(self, schemas: list[Json], depth: int) -> Place:
        key = tuple(sorted(map(id, schemas)))
        if key not in self._places:
            if depth > _MAX_DEPTH:
                raise TooComplex
            self._places[key] = Place()
            self._pending.append((self._places[key], self._applied(schemas), depth))
        return self._places[key]

    def _link(self, place: Place, applied: list[JsonObject], depth: int) -> None:
        members: dict[str, list[Json]] = {}
        any_member: list[Json] = []
        closing: list[tuple[JsonObject, Json]] = []
        names: list[Json] = []
        items: list[Json] = []
        for schema in applied:
            self._weigh(place, schema)
            declared = as_object(schema.get("properties"))
            self._spend(len(declared))
            for name, member in declared.items():
                members.setdefault(name, []).append(member)
            for source, member in as_object(schema.get("patternProperties")).items():
                any_member.append(member)
                names.append(self._name_patterns.setdefault(source, {"pattern": source}))
            closing += [
                (declared, schema[k]) for k in ("additionalProperties", _UNEVALUATED[0]) if k in schema
            ]
            names += [schema[k] for k in ("propertyNames",) if k in schema]
            items += [schema[k] for k in ("items", "contains", "unevaluatedItems") if k in schema]
            items += as_list(schema.get("prefixItems"))
        self._spend(len(members) * len(closing) // 8)
        for name, schemas in members.items():
            undeclared = [rest for declared, rest in closing if name not in declared]
            place.members[name] = self._place(schemas + any_member + undeclared, depth + 1)
        if others := any_member + [rest for _, rest in closing]:
            place.other_members = self._place(others, depth + 1)
        if names:
            place.names = self._place(names, depth + 1)
        if items:
            place.items = self._place(items, depth + 1)

    def _weigh(self, place: Place, schema: JsonObject) -> None:
        if id(schema) not in self._own_steps or not schema:
            self._own_steps[id(schema)] = _own_steps(schema)
        place.steps += self._own_steps[id(schema)]
        if isinstance(source := schema.get("pattern"), str) and (pattern := compile_pattern(source)):
            place.patterns.append(pattern)
        place.steps_per_byte += (
            2 * (schema.get("uniqueItems") is True)
            + 1 * ("format" in schema)
            + 0.01 * ("minLength" in schema or "maxLength" in schema or "enum" in schema)
        )


def _own_steps(schema: JsonObject) -> int:
    steps = 1 + sum(_STEPS.get(keyword, 0) for keyword in schema)
    steps += len(as_list(schema.get("required"))) + len(as_object(schema.get("properties"))) // 4
    steps += sum(1 + len(as_list(names)) for names in as_object(schema.get("dependentRequired")).values())
    for value in [*as_list(schema.get("enum")), *([schema["const"]] if "const" in schema else [])]:
        steps += 0 if isinstance(value, str) else byte_size(value)
    return steps + len(as_list(schema.get("enum"))) // 16
