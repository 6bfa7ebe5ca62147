"""Everything that registration refuses in a payload schema."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import islice

import jsonschema_rs

from ..exact_json import InexactData, Json, JsonObject, normalize
from ..limits import Limits
from .compiling import compile_schema, needs_lookahead
from .decimals import DECIMAL_LIMITS
from .forms import schema_form
from .patterns import PATTERN_FAULT, compile_pattern
from .schema_tree import (
    DIALECT,
    HOLDS_LIST,
    HOLDS_MAP,
    HOLDS_ONE,
    Path,
    SchemaFault,
    SchemaTree,
    as_list,
    as_object,
    stated_types,
)
from .shapes import FormTooLarge, Shapes
from .workload import TooComplex, Workload

MAX_SUBSCHEMAS = 2000
MAX_PATTERNS = 100
MAX_LARGE_PATTERNS = 8
MAX_OPTIONS = 25_000
MAX_OWN_KEYWORDS = 100
MAX_HOPS = 16
_MAX_FAULTS = 100

FORMATS = (
    *("date", "date-time", "time", "duration", "email", "idn-email", "hostname", "idn-hostname", "ipv4"),
    *("ipv6", "uri", "uri-reference", "iri", "iri-reference", "uri-template", "uuid", "json-pointer"),
    *("relative-json-pointer", "regex"),
)
_KEYWORDS = frozenset(
    {
        "$schema",
        "$id",
        "$ref",
        "$anchor",
        "$comment",
        "type",
        "enum",
        "const",
        "required",
        "format",
        "pattern",
    }
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"}
    | {"minItems", "maxItems", "uniqueItems", "minContains", "maxContains", "minProperties", "maxProperties"}
    | {"dependentRequired", "title", "description", "default", "examples", "deprecated", "readOnly"}
    | {
        "writeOnly",
        "contentEncoding",
        "contentMediaType",
        "patternMessage",
        "hints",
        "currency",
        DECIMAL_LIMITS,
    }
).union(HOLDS_ONE, HOLDS_LIST, HOLDS_MAP)
_BY_LETTERS = {known.lower().lstrip("$"): known for known in _KEYWORDS}
_INSTEAD = {
    "$dynamicRef": "use $ref",
    "$dynamicAnchor": "use $anchor",
    "$recursiveRef": "use $ref",
    "dependencies": "use dependentRequired or dependentSchemas",
    "additionalItems": "use items beside prefixItems",
    "nullable": 'add "null" to the type',
}
_METASCHEMA = jsonschema_rs.Draft202012Validator({"$ref": DIALECT}, offline=True, validate_formats=False)


def schema_faults(document: Json) -> list[SchemaFault]:
    if not isinstance(document, dict):
        return [SchemaFault((), "A payload schema must be an object with `type: object`.")]
    limits = Limits()
    try:
        copy = normalize(document, max_bytes=limits.definition_bytes, max_depth=limits.payload_depth)
    except InexactData as error:
        return [SchemaFault((), str(error))]
    tree = SchemaTree(as_object(copy), MAX_SUBSCHEMAS)
    if len(tree.nodes) > MAX_SUBSCHEMAS:
        return [SchemaFault((), f"A schema can have at most {MAX_SUBSCHEMAS} subschemas.")]
    faults = list(islice(_written_faults(tree), _MAX_FAULTS))
    return faults or _compiled_faults(tree)


def _written_faults(tree: SchemaTree) -> Iterator[SchemaFault]:
    for path, node in tree.nodes:
        yield from _metaschema_faults(path, node)
    if len({keyword for _, node in tree.objects() for keyword in node} - _KEYWORDS) > MAX_OWN_KEYWORDS:
        yield SchemaFault((), f"A schema can have at most {MAX_OWN_KEYWORDS} different keywords of its own.")
        return
    for path, node in tree.objects():
        yield from _keyword_faults(path, node)
        yield from _reference_faults(tree, path, node)
        yield from _contradictions(path, node)
    yield from _pattern_faults(tree)
    if loops := list(_loop_faults(tree)):
        yield from loops
    else:
        yield from _shape_faults(tree)


def _metaschema_faults(path: Path, node: Json) -> Iterator[SchemaFault]:
    if not isinstance(node, dict):
        if not isinstance(node, bool):
            yield SchemaFault(path, "A schema must be an object, true or false.")
        return
    # One keyword at a time, without its subschemas, so that the work doesn't multiply with depth or faults.
    own = {keyword: _hollow(keyword, value) for keyword, value in node.items() if keyword not in _INSTEAD}
    if _METASCHEMA.is_valid(own):
        return
    for keyword, value in own.items():
        if _METASCHEMA.is_valid({keyword: value}):
            continue
        if keyword == "type":
            cause = 'it must be object, array, string, number, integer, boolean or "null", or a list of them'
        elif keyword == "required" and isinstance(value, bool):
            cause = "list the names under `required` on the object that holds them"
        elif isinstance(value, list | dict) and len(value) > _MAX_FAULTS:
            cause = "it has the wrong type, or a wrong or repeated entry"
        else:
            cause = next(_METASCHEMA.iter_errors({keyword: value})).message[:200]
        yield SchemaFault((*path, keyword), f"`{keyword}` is not valid: {cause}.")


def _hollow(keyword: str, value: Json) -> Json:
    if keyword in HOLDS_ONE:
        return True
    if keyword in HOLDS_LIST and isinstance(value, list):
        return [True] if value else []
    return {} if keyword in HOLDS_MAP and isinstance(value, dict) else value


@lru_cache(maxsize=1024)
def _misspelt(keyword: str) -> str | None:
    """Other keywords are allowed as annotations, but a slip would silently switch a check off."""
    if known := _BY_LETTERS.get(keyword.lower().replace("_", "")):
        return known
    alike = [known for known in _KEYWORDS if known[0] == keyword[:1] and abs(len(known) - len(keyword)) < 3]
    return next(iter(get_close_matches(keyword, alike, n=1, cutoff=0.85)), None) if alike else None


def _keyword_faults(path: Path, node: JsonObject) -> Iterator[SchemaFault]:
    for keyword in sorted(node.keys() - _KEYWORDS):
        if keyword in _INSTEAD:
            yield SchemaFault((*path, keyword), f"`{keyword}` is not supported: {_INSTEAD[keyword]}.")
        elif keyword not in ("id", "example", "comment") and (meant := _misspelt(keyword[:40])):
            yield SchemaFault((*path, keyword), f"Unknown keyword `{keyword}`. Did you mean `{meant}`?")
    if node.get("$schema", DIALECT) not in (DIALECT, f"{DIALECT}#"):
        yield SchemaFault((*path, "$schema"), f"`$schema` must be {DIALECT}, or be left out.")
    if path and "$id" in node:
        yield SchemaFault((*path, "$id"), "`$id` can stand only at the root: use $anchor.")
    if isinstance(name := node.get("format"), str) and name not in FORMATS:
        close = get_close_matches(name[:40], FORMATS, n=1)
        hint = f"Did you mean `{close[0]}`?" if close else f"The formats are {', '.join(FORMATS)}."
        yield SchemaFault((*path, "format"), f"Unknown format `{name}`. {hint}")


def _contradictions(path: Path, node: JsonObject) -> Iterator[SchemaFault]:
    """Valid JSON Schema, but slips that make a form which nobody can send."""
    if node.get("additionalProperties") is False and "patternProperties" not in node:
        for name in as_list(node.get("required")):
            if isinstance(name, str) and name not in as_object(node.get("properties")):
                cause = "is required, but is not among the `properties`, and no others are allowed"
                yield SchemaFault((*path, "required"), f"`{name[:255]}` {cause}.")
    if stated_types(node) in (["string"], ["string", "null"]):
        for index, value in enumerate(as_list(node.get("enum"))):
            if not isinstance(value, str | None):
                yield SchemaFault((*path, "enum", index), "The type is string, so put this option in quotes.")


def _reference_faults(tree: SchemaTree, path: Path, node: JsonObject) -> Iterator[SchemaFault]:
    if isinstance(reference := node.get("$ref"), str) and not tree.locate(node):
        cause = (
            "points at no subschema of this schema"
            if reference.startswith("#")
            else "leaves the schema: it must start with #, as nothing is fetched"
        )
        yield SchemaFault((*path, "$ref"), f"The reference `{reference}` {cause}.")


def _pattern_faults(tree: SchemaTree) -> Iterator[SchemaFault]:
    uses = list(tree.patterns())
    if len({source for _, source in uses}) > MAX_PATTERNS:
        yield SchemaFault((), f"A schema can have at most {MAX_PATTERNS} different patterns.")
        return
    large: set[str] = set()
    for path, source in uses:
        if (pattern := compile_pattern(source)) is None:
            yield SchemaFault(path, PATTERN_FAULT)
        elif pattern.large:
            large.add(source)
            if len(large) > MAX_LARGE_PATTERNS:
                cause = "with lookaheads or long repeats; use maxLength in place of a repeat"
                yield SchemaFault(path, f"A schema can have at most {MAX_LARGE_PATTERNS} patterns {cause}.")
                return


def _loop_faults(tree: SchemaTree) -> Iterator[SchemaFault]:
    graph = {id(node): [id(child) for child in tree.in_place(node)] for _, node in tree.objects()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        loop = set(error.args[1])
        path = next(path for path, node in tree.objects() if id(node) in loop and "$ref" in node)
        yield SchemaFault(
            (*path, "$ref"), "The reference leads back to itself without entering a member or item."
        )


def _shape_faults(tree: SchemaTree) -> Iterator[SchemaFault]:
    pending: list[tuple[Path, Json, int]] = [((), tree.root, 0)]
    seen: set[Path] = set()
    says_type = False
    for path, schema, hops in pending:
        if path in seen:
            continue
        seen.add(path)
        node = as_object(schema)
        says_type |= "type" in node
        if schema is False or ("type" in node and stated_types(node) != ["object"]):
            where = (*path, "type") if node else path
            yield SchemaFault(where, "A payload must be an object: its type can only be `object`.")
        pending += [
            ((*path, "allOf", i), branch, hops) for i, branch in enumerate(as_list(node.get("allOf")))
        ]
        if target := tree.locate(node):
            if hops == MAX_HOPS:
                yield SchemaFault(
                    (*path, "$ref"), f"The payload's type lies over {MAX_HOPS} references away."
                )
                return
            pending.append((*target, hops + 1))
        elif "$ref" in node:
            return
    if not says_type:
        yield SchemaFault((), "A payload must be an object: add `type: object`.")


def _compiled_faults(tree: SchemaTree) -> list[SchemaFault]:
    try:
        Workload(tree)
        schema_form(tree, Shapes(tree, MAX_OPTIONS))
        compile_schema(tree.root, lookahead=needs_lookahead(tree))
    except (TooComplex, FormTooLarge) as error:
        return [SchemaFault((), str(error))]
    except jsonschema_rs.ValidationError as error:
        return [SchemaFault(tuple(error.instance_path), f"The schema is not valid: {error.message[:200]}.")]
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return [SchemaFault((), f"The schema is not valid: {str(error)[:200]}.")]
    return []
