"""Finds the subschemas of a JSON Schema document, and what its references point at."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from ..exact_json import Json, JsonObject

Path = tuple[str | int, ...]

DIALECT = "https://json-schema.org/draft/2020-12/schema"
IN_PLACE = frozenset({"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"})
"""Keywords whose subschemas apply to the same value as their parent."""
HOLDS_ONE = frozenset(
    {"not", "if", "then", "else", "items", "contains", "additionalProperties", "propertyNames"}
    | {"unevaluatedItems", "unevaluatedProperties", "contentSchema"}
)
HOLDS_LIST = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
HOLDS_MAP = frozenset({"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"})


@dataclass(frozen=True, slots=True)
class SchemaFault:
    path: Path
    message: str


def as_object(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def as_text(value: Json) -> str | None:
    return value if isinstance(value, str) else None


def pointer(*segments: str | int) -> str:
    return "".join("/" + str(segment).replace("~", "~0").replace("/", "~1") for segment in segments)


def stated_types(schema: JsonObject) -> list[str]:
    stated = schema.get("type")
    return [stated] if isinstance(stated, str) else [str(name) for name in as_list(stated)]


def subschemas(schema: JsonObject) -> Iterator[tuple[Path, Json]]:
    for keyword, value in schema.items():
        if keyword in HOLDS_ONE:
            yield (keyword,), value
        elif keyword in HOLDS_LIST:
            yield from (((keyword, index), branch) for index, branch in enumerate(as_list(value)))
        elif keyword in HOLDS_MAP:
            yield from (((keyword, name), member) for name, member in as_object(value).items())


def with_subschemas(schema: JsonObject, change: Callable[[Json], Json]) -> JsonObject:
    changed = dict(schema)
    for keyword, value in schema.items():
        if keyword in HOLDS_ONE:
            changed[keyword] = change(value)
        elif keyword in HOLDS_LIST:
            changed[keyword] = [change(branch) for branch in as_list(value)]
        elif keyword in HOLDS_MAP:
            changed[keyword] = {name: change(member) for name, member in as_object(value).items()}
    return changed


class SchemaTree:
    def __init__(self, root: JsonObject, max_nodes: int | None = None) -> None:
        """Stops reading once it has found more than `max_nodes` subschemas."""
        self.root = root
        self.nodes: list[tuple[Path, Json]] = [((), root)]
        self._targets: dict[str, tuple[Path, Json]] = {}
        for path, node in self.nodes:
            if max_nodes is not None and len(self.nodes) > max_nodes:
                break
            self._targets[f"#{pointer(*path)}"] = path, node
            if isinstance(node, dict):
                self.nodes.extend(((*path, *step), child) for step, child in subschemas(node))
                if "$anchor" in node:
                    self._targets[f"#{node['$anchor']}"] = path, node

    def objects(self) -> Iterator[tuple[Path, JsonObject]]:
        return ((path, node) for path, node in self.nodes if isinstance(node, dict))

    def patterns(self) -> Iterator[tuple[Path, str]]:
        for path, node in self.objects():
            if isinstance(source := node.get("pattern"), str):
                yield (*path, "pattern"), source
            for source in as_object(node.get("patternProperties")):
                yield (*path, "patternProperties", source), source

    def locate(self, schema: JsonObject) -> tuple[Path, Json] | None:
        """Where the schema's `$ref` leads, if it has one that leads to a subschema of this document."""
        reference = schema.get("$ref")
        return self._targets.get(unquote(reference)) if isinstance(reference, str) else None

    def conjuncts(self, schema: JsonObject) -> list[Json]:
        """The subschemas that hold wherever this one does."""
        target = self.locate(schema)
        return [*([target[1]] if target else []), *as_list(schema.get("allOf"))]

    def in_place(self, schema: JsonObject) -> list[Json]:
        """The subschemas that may be applied to the same value as this one."""
        target = self.locate(schema)
        found = [target[1]] if target else []
        if not IN_PLACE.isdisjoint(schema):
            found.extend(child for step, child in subschemas(schema) if step[0] in IN_PLACE)
        return found
