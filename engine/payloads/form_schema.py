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
_ANNOTATIONS = frozenset({"title", "description", "default"})
_ANY_TYPE: list[Json] = [
    {"type": "string", "title": "Text"},
    {"type": "number", "title": "Number"},
    {"type": "boolean", "title": "Yes or no"},
    {"type": "object", "title": "Object", "additionalProperties": True},
    {"type": "array", "title": "List", "items": {"$ref": "#/$defs/any-type"}},
    {"type": "null", "title": "None"},
]


def form_schema(tree: SchemaTree, shapes: Shapes) -> JsonObject:
    return _Restater(tree, shapes).document()


class _Restater:
    def __init__(self, tree: SchemaTree, shapes: Shapes) -> None:
        self._tree = tree
        self._shapes = shapes
        self._untyped = False
        self._names: dict[Path, str] = {}
        self._targets: list[tuple[str, Json]] = []

    def document(self) -> JsonObject:
        root = as_object(self._restate(self._tree.root))
        # The list grows while it is read, as targets refer to further targets.
        definitions: JsonObject = {name: self._restate(target) for name, target in self._targets}
        if self._untyped:
            definitions["any-type"] = {"anyOf": _ANY_TYPE}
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
        _list_options(restated)
        self._type_members(restated)
        restated = self._without_null_picker(schema, restated)
        if "type" not in restated and not restated.keys().isdisjoint(("enum", "const", "oneOf", "anyOf")):
            shape = self._shapes.of([schema])
            if shape.options and "$ref" not in restated:
                types: list[Json] = [
                    *sorted(shape.types),
                    *["null"] * (None in as_list(restated.get("enum"))),
                ]
                restated["type"] = types[0] if len(types) == 1 else types
        return restated

    def _type_members(self, schema: JsonObject) -> None:
        """A member that can be anything is drawn only if its types are spelt out."""
        if "type" not in schema or "allOf" in schema or "$ref" in schema:
            return
        members = as_object(schema.get("properties"))
        for holder, name in [(schema, "items"), *((members, name) for name in members)]:
            member = holder.get(name)
            if member is True or (isinstance(member, dict) and member.keys() <= _ANNOTATIONS):
                self._untyped = True
                holder[name] = {**as_object(member), "anyOf": _ANY_TYPE}

    def _without_null_picker(self, schema: JsonObject, restated: JsonObject) -> JsonObject:
        for keyword in ("anyOf", "oneOf"):
            branches = non_null(restated.get(keyword))
            if not branches or len(branches) == len(as_list(restated[keyword])):
                continue
            rest = {name: value for name, value in restated.items() if name != keyword}
            only = as_object(branches[0])
            if len(branches) > 1 or not (only.keys() & rest.keys()) <= _ANNOTATIONS:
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


def _list_options(schema: JsonObject) -> None:
    """The first of a `oneOf` of constants would be sent unchosen. The labels go in the uiSchema."""
    for keyword in ("oneOf", "anyOf"):
        branches = [as_object(branch) for branch in as_list(schema.get(keyword))]
        constants = [each["const"] for each in branches if "const" in each]
        if constants and len(constants) == len(non_null(schema[keyword])) and "enum" not in schema:
            schema["enum"] = constants if len(constants) == len(branches) else [*constants, None]
            del schema[keyword]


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
