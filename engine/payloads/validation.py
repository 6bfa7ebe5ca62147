"""Validates payloads against one compiled schema."""

import jsonschema_rs

from ..exact_json import Json, JsonObject
from ..refusals import Violation
from .patterns import PATTERN_OPTIONS
from .schema_tree import SchemaTree, pointer
from .violations import violation


def compile_schema(document: JsonObject) -> jsonschema_rs.Draft202012Validator:
    return jsonschema_rs.Draft202012Validator(
        document,
        validate_formats=True,
        ignore_unknown_formats=False,
        offline=True,
        pattern_options=PATTERN_OPTIONS,
        mask="",
    )


class Validator:
    def __init__(self, tree: SchemaTree) -> None:
        self._compiled = compile_schema(tree.root)
        self._nodes = dict(tree.objects())

    def violations(self, value: Json) -> list[Violation]:
        found: list[Violation] = []
        for error in self._compiled.iter_errors(value):
            keyword = str(error.schema_path[-1])
            named = [str(error.kind.as_dict()["property"])] if keyword == "required" else []
            found.append(
                violation(
                    pointer(*error.instance_path, *named),
                    keyword,
                    self._nodes.get(tuple(error.schema_path[:-1])),
                )
            )
        return found
