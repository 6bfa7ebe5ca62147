"""What a subschema says about one value, once `$ref`, `allOf` and "or null" are folded into it."""

from collections.abc import Set
from dataclasses import dataclass, field
from decimal import Decimal

from ..exact_json import Json, JsonObject, dumps
from .descriptors import FieldOption
from .schema_tree import SchemaTree, as_list, as_object, as_text, stated_types


class FormTooLarge(ValueError):
    def __init__(self, excess: str) -> None:
        super().__init__(f"With its references followed, the schema's form would have more than {excess}.")


@dataclass(slots=True, eq=False)
class Shape:
    keywords: JsonObject = field(default_factory=dict[str, Json])
    """The nearest of each."""
    types: Set[str] = frozenset()
    """Without null, unless that is all. Empty where anything goes."""
    options: list[FieldOption] | None = None
    properties: dict[str, list[Json]] = field(default_factory=dict[str, list[Json]])
    required: set[str] = field(default_factory=set[str])
    items: list[Json] = field(default_factory=list[Json])
    map_values: list[Json] = field(default_factory=list[Json])
    alternatives: list[Json] = field(default_factory=list[Json])
    forbidden: bool = False


def json_type(value: Json) -> str:
    match value:
        case bool():
            return "boolean"
        case int():
            return "integer"
        case float() | Decimal():
            return "number"
        case str():
            return "string"
        case list():
            return "array"
        case dict():
            return "object"
        case None:
            return "null"


def non_null(branches: Json) -> list[Json]:
    return [branch for branch in as_list(branches) if as_object(branch).get("type") != "null"]


def option(value: Json, label: str | None = None) -> FieldOption:
    return FieldOption(value, label or (value if isinstance(value, str) else dumps(value)))


class Shapes:
    def __init__(self, tree: SchemaTree, max_options: int | None = None) -> None:
        self._max_options = max_options
        self._options = 0
        self._tree = tree
        self._known: dict[tuple[int, ...], Shape] = {}
        self.root = self.of([tree.root])

    def of(self, schemas: list[Json]) -> Shape:
        """The shape of a value to which all of these apply. The same schemas give the same object."""
        key = tuple(map(id, schemas))
        if key not in self._known:
            shape = self._known[key] = Shape()
            seen: set[int] = set()
            for schema in schemas:
                self._fold(shape, schema, seen)
            if not shape.types:
                shape.types = self._implied_types(shape)
        return self._known[key]

    def _fold(self, shape: Shape, schema: Json, seen: set[int]) -> None:
        shape.forbidden |= schema is False
        if not isinstance(schema, dict) or id(schema) in seen:
            return
        seen.add(id(schema))
        shape.keywords = schema | shape.keywords
        if stated := set(stated_types(schema)):
            stated = stated - {"null"} or stated
            # Integers are the one type that lies within another.
            if not (shape.types == {"integer"} and "number" in stated):
                shape.types = shape.types & stated or stated
        shape.required.update(str(name) for name in as_list(schema.get("required")))
        if "items" in schema:
            shape.items.append(schema["items"])
        if isinstance(schema.get("additionalProperties"), dict):
            shape.map_values.append(schema["additionalProperties"])
        shape.map_values.extend(as_object(schema.get("patternProperties")).values())
        # In the order written, which decides the order of the fields.
        for keyword, value in schema.items():
            if keyword == "properties":
                for name, member in as_object(value).items():
                    shape.properties.setdefault(name, []).append(member)
            elif keyword in ("$ref", "allOf"):
                for conjunct in self._tree.conjuncts({keyword: value}):
                    self._fold(shape, conjunct, seen)
            elif keyword in ("enum", "const"):
                values = as_list(value) if keyword == "enum" else [value]
                self._count_options(len(values))
                _narrow(shape, [option(each) for each in values if each is not None])
            elif keyword in ("anyOf", "oneOf"):
                self._fold_alternatives(shape, non_null(value), seen)

    def _fold_alternatives(self, shape: Shape, branches: list[Json], seen: set[int]) -> None:
        if len(branches) == 1 and "const" not in as_object(branches[0]):
            self._fold(shape, branches[0], seen)
            return
        options: list[FieldOption] = []
        for branch in branches:
            alternative = self.of([branch])
            if alternative.options is None:
                shape.alternatives = branches
                return
            title = as_text(alternative.keywords.get("title")) if len(alternative.options) == 1 else None
            self._count_options(len(alternative.options))
            options.extend(option(each.value, title or each.label) for each in alternative.options)
        _narrow(shape, options)

    def _count_options(self, count: int) -> None:
        self._options += count
        if self._max_options is not None and self._options > self._max_options:
            raise FormTooLarge(f"{self._max_options} options")

    def _implied_types(self, shape: Shape) -> Set[str]:
        if shape.options is not None:
            return frozenset(json_type(each.value) for each in shape.options)
        if shape.properties:
            return frozenset({"object"})
        if shape.items:
            return frozenset({"array"})
        each = [self.of([branch]).types for branch in shape.alternatives]
        return frozenset[str]().union(*each) if all(each) else frozenset()


def _narrow(shape: Shape, options: list[FieldOption]) -> None:
    if shape.options is not None:
        offered = {dumps(each.value): each for each in options}
        options = [
            offered[key] if each == option(each.value) else each
            for each in shape.options
            if (key := dumps(each.value)) in offered
        ]
    shape.options = options
