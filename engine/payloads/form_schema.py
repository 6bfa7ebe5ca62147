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
# A picker tells its objects apart by their members' names, and fails on one that names none.
_UNDRAWN_MEMBER: JsonObject = {"properties": {"": {}}}
_ANY_TYPE: list[Json] = [
    {"type": "string", "title": "Text"},
    {"type": "number", "title": "Number"},
    # Read-only, since a required checkbox could not be left unticked.
    {"type": "boolean", "title": "Yes", "const": True, "readOnly": True},
    {"type": "boolean", "title": "No", "const": False, "readOnly": True},
    {"type": "object", "title": "Object", "additionalProperties": True, **_UNDRAWN_MEMBER},
    {"type": "array", "title": "List", "items": {"$ref": "#/$defs/any-type"}},
]
# Without its default, choosing it leaves the member out.
NONE: JsonObject = {"type": "null", "title": "None", "default": None}
_LEFT_OUT: JsonObject = {"type": "null", "title": "None"}


def form_schema(tree: SchemaTree, shapes: Shapes) -> JsonObject:
    return _Restater(tree, shapes).document()


def without_optional_nulls(value: Json, schemas: list[Json], shapes: Shapes) -> Json:
    """Not every widget takes null, so a default leaves out the members for which that means the same."""
    shape = shapes.of(schemas)
    if isinstance(value, list):
        return [without_optional_nulls(item, shape.items, shapes) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: without_optional_nulls(member, shape.properties.get(name, []), shapes)
        for name, member in value.items()
        if member is not None
        or name in shape.required
        or name not in shape.properties
        or shapes.of(shape.properties[name]).keywords.get("default") is not None
    }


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
            definitions["any-type"] = {"anyOf": [*_ANY_TYPE, NONE]}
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
        elif "default" in restated:
            restated["default"] = without_optional_nulls(restated["default"], [schema], self._shapes)
        if target := self._tree.locate(schema):
            restated["$ref"] = self._reference(*target)
        _use_draft_7(restated)
        _list_options(restated)
        self._type_members(restated)
        self._defer_optional_members(schema, restated)
        self._allow_unticked(schema, restated)
        restated = self._without_null_picker(schema, restated)
        _name_a_member_of_maps(restated)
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
                needed = holder is schema or name in as_list(schema.get("required"))
                holder[name] = {**as_object(member), "anyOf": [*_ANY_TYPE, NONE if needed else _LEFT_OUT]}

    def _defer_optional_members(self, schema: JsonObject, restated: JsonObject) -> None:
        """Defaults and `minItems` make up a value for an optional member, except from under `allOf`."""
        members = as_object(restated.get("properties"))
        for name, stated in as_object(schema.get("properties")).items():
            member, shape = as_object(members[name]), self._shapes.of([stated])
            if name in as_list(schema.get("required")) or shape.keywords.get("default") is not None:
                continue
            if shape.types == {"array"} and "minItems" in member:
                member["allOf"] = [*as_list(member.get("allOf")), {"minItems": member.pop("minItems")}]
            elif shape.types == {"object"} and shape.properties:
                group = {keyword: value for keyword, value in member.items() if keyword not in _ANNOTATIONS}
                for keyword in ("anyOf", "oneOf"):
                    if group.keys() == {keyword} and len(branches := non_null(group[keyword])) == 1:
                        group = as_object(branches[0])
                notes = {keyword: value for keyword, value in member.items() if keyword in _ANNOTATIONS}
                members[name] = {**notes, "type": "object", "allOf": [group]}

    def _allow_unticked(self, schema: JsonObject, restated: JsonObject) -> None:
        """A browser won't submit a required checkbox until it is ticked, so it gets a default instead."""

        def is_checkbox(stated: Json) -> bool:
            shape = self._shapes.of([stated])
            return shape.types == {"boolean"} and shape.options is None

        members = as_object(restated.get("properties"))
        for name, stated in as_object(schema.get("properties")).items():
            if name in as_list(restated.get("required")) and is_checkbox(stated):
                restated["required"] = [each for each in as_list(restated["required"]) if each != name]
                members[name] = {"default": False, **as_object(members[name])}
        if "items" in schema and "prefixItems" not in schema and is_checkbox(schema["items"]):
            restated["items"] = {
                "default": False,
                **as_object(restated["items"]),
                "type": ["boolean", "null"],
            }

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
                choices: list[Json] = [NONE, only]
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


def _name_a_member_of_maps(schema: JsonObject) -> None:
    for branch in map(as_object, [*as_list(schema.get("anyOf")), *as_list(schema.get("oneOf"))]):
        if branch.get("additionalProperties") and not branch.get("properties"):
            branch.update(_UNDRAWN_MEMBER)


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
