"""Turns schemas into validators, which never fetch anything and always assert `format`."""

from typing import Any

import jsonschema_rs

from ..exact_json import Json, JsonObject
from .decimals import DECIMAL_LIMITS, DecimalLimits
from .patterns import LINEAR, WITH_LOOKAHEAD, compile_pattern
from .schema_tree import SchemaTree, with_subschemas

_KEYWORDS: dict[str, Any] = {DECIMAL_LIMITS: DecimalLimits}
_NAMING = frozenset({"$schema", "$id", "$anchor", "$defs", "definitions"})


def compile_schema(document: JsonObject, *, lookahead: bool = False) -> jsonschema_rs.Draft202012Validator:
    return jsonschema_rs.Draft202012Validator(
        document,
        validate_formats=True,
        ignore_unknown_formats=False,
        offline=True,
        pattern_options=WITH_LOOKAHEAD if lookahead else LINEAR,
        keywords=_KEYWORDS,
    )


def needs_lookahead(tree: SchemaTree) -> bool:
    return any((pattern := compile_pattern(source)) and pattern.looks_ahead for _, source in tree.patterns())


class Subschemas:
    """Answers for any subschema of a document, from one validator in which each is compiled once."""

    def __init__(self, tree: SchemaTree) -> None:
        nodes = {id(node): node for _, node in tree.nodes}
        self._names = {identity: str(index) for index, identity in enumerate(nodes)}
        definitions: JsonObject = {}
        for identity, node in nodes.items():
            if isinstance(node, dict):
                target = tree.locate(node)
                own = {keyword: value for keyword, value in node.items() if keyword not in _NAMING}
                node = with_subschemas(own, self._reference) | (self._reference(target[1]) if target else {})
            definitions[self._names[identity]] = node
        lists: JsonObject = {
            self._names[key]: {"items": self._reference(node)} for key, node in nodes.items()
        }
        document: JsonObject = {"$defs": definitions, "properties": lists}
        self._validator = compile_schema(document, lookahead=needs_lookahead(tree))

    def _reference(self, schema: Json) -> JsonObject:
        return {"$ref": f"#/$defs/{self._names[id(schema)]}"}

    def accepts(self, schema: Json, *values: Json) -> bool:
        return self._validator.is_valid({self._names[id(schema)]: values})
