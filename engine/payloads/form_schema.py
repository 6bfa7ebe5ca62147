"""Restates a schema for react-jsonschema-form, which reads draft 7 and draws every anyOf as a picker."""

from urllib.parse import quote

from ..exact_json import Json, JsonObject
from .decimals import DECIMAL_LIMITS
from .schema_tree import Path, SchemaTree, as_list, as_object, stated_types, with_subschemas
from .shapes import Shapes, non_null

_DROPPED = frozenset(
    {
        "$schema",
        "$id",
        "$anchor",
        "$defs",
        "definitions",
        "contentSchema",
        "discriminator",
        DECIMAL_LIMITS,
        "hints",
    }
)


def form_schema(tree: SchemaTree, shapes: Shapes) -> JsonObject:
    return _Restater(tree, shapes).document()


class _Restater:
    def __init__(self, tree: SchemaTree, shapes: Shapes) -> None:
        self._tree = tree
        self._shapes = shapes
        self._names: dict[Path, str] = {}
        self._targets: list[tuple[str, Json]] = []

    def document(self) -> JsonObject:
        root = as_object(self._restate(self._tree.root))
        # The list grows while it is read, as targets refer to further targets.
        definitions: JsonObject = {name: self._restate(target) for name, target in self._targets}
        root.setdefault("type", "object")
        return {**root, "$defs": definitions} if definitions else root

    def _reference(self, path: Path, target: Json) -> str:
        """Every target moves to `$defs`, since restating may remove the place where it stood."""
        if path not in self._names:
            kept = len(path) == 2 and path[0] == "$defs" and str(path[1]).isidentifier()
            self._names[path] = str(path[1]) if kept else f"ref-{len(self._names)}"
            self._targets.append((self._names[path], target))
        return f"#/$defs/{quote(self._names[path])}"

    def _restate(self, schema: Json) -> Json:
        if not isinstance(schema, dict):
            return schema
        kept = {keyword: value for keyword, value in schema.items() if keyword not in _DROPPED}
        restated = with_subschemas(kept, self._restate)
        if restated.get("default", False) is None:
            del restated["default"]
        if target := self._tree.locate(schema):
            restated["$ref"] = self._reference(*target)
        _use_draft_7(restated)
        restated = self._without_null_picker(schema, restated)
        if "type" not in restated and not restated.keys().isdisjoint(("enum", "const", "oneOf", "anyOf")):
            shape = self._shapes.of([schema])
            if shape.options and len(shape.types) == 1 and "$ref" not in restated:
                (only,) = shape.types
                restated["type"] = [only, "null"] if None in as_list(restated.get("enum")) else only
        return restated

    def _without_null_picker(self, schema: JsonObject, restated: JsonObject) -> JsonObject:
        for keyword in ("anyOf", "oneOf"):
            branches = non_null(restated.get(keyword))
            if not branches or len(branches) == len(as_list(restated[keyword])):
                continue
            rest = {name: value for name, value in restated.items() if name != keyword}
            only = as_object(branches[0])
            if len(branches) > 1 or not (only.keys() & rest.keys()) <= {"title", "description", "default"}:
                restated = {**rest, keyword: branches}
            elif self._shapes.of([schema]).properties:
                # Drawn in place, an optional group's required members would block the form.
                choices: list[Json] = [{"type": "null", "title": "None"}, only]
                restated = {**rest, keyword: choices}
            else:
                restated = only | rest
                if len(types := stated_types(only)) == 1 and only.keys().isdisjoint(("enum", "const")):
                    restated["type"] = [*types, "null"]
        return restated


def _use_draft_7(schema: JsonObject) -> None:
    if "prefixItems" in schema:
        if "items" in schema:
            schema["additionalItems"] = schema["items"]
        schema["items"] = schema.pop("prefixItems")
    for keyword in ("dependentRequired", "dependentSchemas"):
        if keyword in schema:
            schema["dependencies"] = as_object(schema.get("dependencies")) | as_object(schema.pop(keyword))
    if "array" in stated_types(schema):
        schema.setdefault("items", {})
