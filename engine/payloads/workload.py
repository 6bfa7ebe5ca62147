"""Works out from a schema, once, which subschemas can meet each value of a payload and what that costs.

The validator can't be interrupted, so its work has to be bounded before it starts. A step is the work
of one simple keyword on one value, about 10 ns. The weights come from timing the validator.
"""

from collections import deque
from dataclasses import dataclass, field
from decimal import Decimal

from ..exact_json import Json, JsonObject, byte_size
from .decimals import DECIMAL_LIMITS, is_number
from .patterns import Pattern, compile_pattern
from .schema_tree import SchemaTree, as_list, as_object

MAX_SUBSCHEMAS_PER_VALUE = 1000
_MAX_NESTING = 32
_MAX_ANALYSIS = 5000
_MAX_DEPTH = 64

_STEPS = {"pattern": 30, "format": 20, "multipleOf": 5, "unevaluatedProperties": 20, "unevaluatedItems": 20}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_NUMBER_CHECKS = {"type": 1, **dict.fromkeys(_BOUNDS, 1), "multipleOf": 10}
_PER_MEMBER = ("properties", "patternProperties", "additionalProperties", "unevaluatedProperties")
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
    float_steps: int = 0
    """On top of `steps`, for a number with a fraction."""
    number_checks: int = 0
    """How often a number is read, which matters where it is an unusual one."""
    steps_per_member: int = 0
    steps_per_byte: float = 0
    """For keywords that read all of a value."""
    unique: int = 0
    patterns: list[Pattern] = field(default_factory=list[Pattern])
    members: dict[str, Place] = field(default_factory=dict[str, "Place"])
    other_members: Place | None = None
    names: Place | None = None
    items: Place | None = None


class Workload:
    """Raises TooComplex."""

    def __init__(self, tree: SchemaTree) -> None:
        self._tree = tree
        self._room = _MAX_ANALYSIS + 4 * len(tree.nodes)
        self._places: dict[tuple[int, ...], Place] = {}
        self._weights: dict[int, Place] = {}
        self._name_patterns: dict[str, JsonObject] = {}
        self._pending: deque[tuple[Place, list[JsonObject], int]] = deque()
        self.root = self._place([tree.root], 0)
        while self._pending:
            self._link(*self._pending.popleft())
        self.places = list(self._places.values())

    def _spend(self, work: int) -> None:
        self._room -= work
        if self._room < 0:
            raise TooComplex

    def _applied(self, schemas: list[Json]) -> list[JsonObject]:
        """Each subschema that can meet the value, as many times as it can."""
        applied: list[Json] = []
        for _ in range(_MAX_NESTING):
            applied += schemas
            nested: list[Json] = []
            for schema in map(as_object, schemas):
                # To learn what is unevaluated, the validator runs the subschemas again.
                nested += self._tree.in_place(schema) * (1 if schema.keys().isdisjoint(_UNEVALUATED) else 2)
                if len(applied) + len(nested) > MAX_SUBSCHEMAS_PER_VALUE:
                    raise TooComplex
            if not nested:
                self._spend(len(applied))
                return [schema for schema in applied if isinstance(schema, dict)]
            schemas = nested
        raise TooComplex

    def _place(self, schemas: list[Json], depth: int) -> Place:
        key = tuple(sorted(map(id, schemas)))
        if key not in self._places:
            if depth > _MAX_DEPTH:
                raise TooComplex
            self._places[key] = Place(steps=len(schemas))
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
        if id(schema) not in self._weights:
            self._weights[id(schema)] = _weight(schema)
        own = self._weights[id(schema)]
        place.steps += own.steps
        place.float_steps += own.float_steps
        place.number_checks += own.number_checks
        place.steps_per_member += own.steps_per_member
        place.steps_per_byte += own.steps_per_byte
        place.unique += own.unique
        place.patterns += own.patterns


def unusual_number_steps(value: Json) -> int:
    """The validator reads long, huge and tiny numbers as fractions of big integers, each time anew."""
    if isinstance(value, float):
        return 0 if not value or 1e-15 < abs(value) < 2**53 else 450
    if isinstance(value, Decimal) or (isinstance(value, int) and abs(value) >= 2**53):
        return 20 if isinstance(value, int) and abs(value) < 2**63 else 400 + 13 * len(str(value))
    return 0


def _weight(schema: JsonObject) -> Place:
    """Of the schema's own keywords, without its subschemas."""
    own = Place(unique=schema.get("uniqueItems") is True)
    for keyword, stated in schema.items():
        checks = _NUMBER_CHECKS.get(keyword, 0)
        own.number_checks += checks
        own.steps += _STEPS.get(keyword, 0) + checks * (1 + unusual_number_steps(stated))
        own.steps_per_member += 4 * (keyword in _PER_MEMBER)
    own.float_steps = 150 * ("multipleOf" in schema)
    own.steps += 150 * isinstance(schema.get("multipleOf"), float)
    own.steps += 400 * ("multipleOf" in (limits := as_object(schema.get(DECIMAL_LIMITS)))) + 120 * len(limits)
    own.steps += 2 * len(as_list(schema.get("required"))) + len(as_object(schema.get("properties"))) // 4
    own.steps += 2 * len(as_object(schema.get("dependentSchemas")))
    own.steps += sum(
        2 + 2 * len(as_list(names)) for names in as_object(schema.get("dependentRequired")).values()
    )
    _weigh_options(own, [*as_list(schema.get("enum")), *([schema["const"]] if "const" in schema else [])])
    format = str(schema.get("format", ""))
    own.steps_per_byte += own.unique + (8 if format.startswith("idn") else bool(format) + bool(limits))
    own.steps_per_byte += 0.02 * ("minLength" in schema or "maxLength" in schema or "enum" in schema)
    if isinstance(source := schema.get("pattern"), str) and (pattern := compile_pattern(source)):
        own.patterns.append(pattern)
    return own


def _weigh_options(own: Place, options: list[Json]) -> None:
    """Texts alone are looked up. Anything else is compared one by one."""
    if all(isinstance(each, str) for each in options):
        return
    for each in options:
        if isinstance(each, dict | list):
            own.steps += 250 * byte_size(each)
        elif is_number(each):
            own.number_checks += 1
            own.steps += (2 if type(each) is int else 30) + unusual_number_steps(each)
            own.float_steps += 30
        else:
            own.steps += 1
