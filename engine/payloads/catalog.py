"""A definition's variables, and the rules that their values keep."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property

from pydantic.alias_generators import to_camel

from ..exact_json import MAX_DIGITS, Json, JsonObject, dumps, number
from ..refusals import Violation
from .descriptors import FieldFormat
from .patterns import PATTERN_FAULT, compile_pattern
from .schema_tree import DIALECT, SchemaFault, SchemaTree, pointer
from .validation import Validator
from .variables import NUMBERS, SELECTS, TEXTS, Variable
from .violations import violation

NUMERIC_TEXT = r"^ *[+-]?([0-9]+\.?[0-9]*|\.[0-9]+) *$"
_NUMERIC_TEXT = re.compile(r" *[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+) *")
_LARGEST_SAFE_INTEGER = 2**53 - 1
_SETTINGS = {
    "options": SELECTS,
    "currency": frozenset({FieldFormat.MONEY}),
    **dict.fromkeys(("pattern", "pattern_message", "min_length", "max_length"), TEXTS),
    **dict.fromkeys(("minimum", "maximum"), NUMBERS),
    **dict.fromkeys(("min_items", "max_items"), frozenset({FieldFormat.MULTI_SELECT})),
}


def is_missing(value: Json) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == []


class Catalog:
    """Its variables must be free of `variable_faults` before values are checked."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self._variables = {variable.key: variable for variable in variables}
        self.keys = tuple(self._variables)

    def __contains__(self, key: object) -> bool:
        return key in self._variables

    def __getitem__(self, key: str) -> Variable:
        return self._variables[key]

    def state_schema(self) -> JsonObject:
        properties: JsonObject = {key: each.value_schema() for key, each in self._variables.items()}
        return {"$schema": DIALECT, "type": "object", "properties": properties}

    def coerce(self, values: JsonObject) -> JsonObject:
        variables = self._variables
        return {
            key: _coerced(variables[key].format, value) if key in variables else value
            for key, value in values.items()
        }

    def misfits(self, state: JsonObject, keys: Iterable[str]) -> list[Violation]:
        return self.violations(state, {key: False for key in keys if key in self._variables})

    def violations(self, values: JsonObject, required: Mapping[str, bool]) -> list[Violation]:
        """At most one for each key of `required`, in that order. The values must be coerced already."""
        found: dict[str, Violation] = {}
        given: JsonObject = {}
        for key, needed in required.items():
            value = values.get(key)
            format = self._variables[key].format
            if is_missing(value):
                if needed:
                    found[pointer(key)] = violation(pointer(key), "required")
                elif value is not None and _coerced(format, value) is None:
                    given[key] = value
            elif format in NUMBERS and _browser_alters(value):
                found[pointer(key)] = violation(pointer(key), "precision")
            else:
                given[key] = value
        for each in self.validator.violations(given) if given else ():
            if not each.path:
                return [each]
            found.setdefault("/" + each.path.split("/")[1], each)
        return [found[path] for path in map(pointer, required) if path in found] if found else []

    @cached_property
    def validator(self) -> Validator:
        return Validator(SchemaTree(self.state_schema()))


def _coerced(format: FieldFormat, value: Json) -> Json:
    if value is None or is_missing(value):
        kept = format in TEXTS if isinstance(value, str) else format is FieldFormat.MULTI_SELECT
        return value if kept else None
    if format not in NUMBERS:
        return value
    if isinstance(value, str) and len(value) <= MAX_DIGITS and _NUMERIC_TEXT.fullmatch(value):
        value = number(value.strip()) if "." in value else int(value)
    if format is FieldFormat.INTEGER and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _browser_alters(value: Json) -> bool:
    return isinstance(value, Decimal) or (
        isinstance(value, int | float) and abs(value) > _LARGEST_SAFE_INTEGER
    )


def variable_faults(variable: Variable) -> list[SchemaFault]:
    faults = [*_setting_faults(variable), *_option_faults(variable)]
    if not faults and variable.default is not None:
        catalog = Catalog([variable])
        for found in catalog.violations(
            catalog.coerce({variable.key: variable.default}), {variable.key: False}
        ):
            faults.append(SchemaFault(("default",), f"The default does not fit. {found.message}"))
    return faults


def _setting_faults(variable: Variable) -> Iterator[SchemaFault]:
    if variable.format in (FieldFormat.GROUP, FieldFormat.LIST):
        yield SchemaFault(
            ("format",), f"A variable can't be a {variable.format}: use JSON, or a payload schema."
        )
    for name, formats in _SETTINGS.items():
        if getattr(variable, name) not in (None, []) and variable.format not in formats:
            key = to_camel(name)
            yield SchemaFault((key,), f"`{key}` applies only to {', '.join(sorted(formats))}.")
    for least, most in (("minimum", "maximum"), ("min_length", "max_length"), ("min_items", "max_items")):
        low, high = getattr(variable, least), getattr(variable, most)
        if low is not None and high is not None and low > high:
            yield SchemaFault((to_camel(least),), f"`{to_camel(least)}` is above `{to_camel(most)}`.")
    if variable.format is FieldFormat.MONEY and not re.fullmatch("[A-Z]{3}", variable.currency or ""):
        path = () if variable.currency is None else ("currency",)
        yield SchemaFault(path, "MONEY needs a `currency`: an ISO 4217 code, such as EUR.")
    # Both, since a pattern such as `a)|(b` compiles only once it is wrapped.
    sources = (variable.pattern, variable.whole_pattern())
    if any(source is not None and not compile_pattern(source) for source in sources):
        yield SchemaFault(("pattern",), PATTERN_FAULT)
    if variable.pattern_message is not None and variable.pattern is None:
        yield SchemaFault(("patternMessage",), "`patternMessage` needs a `pattern`.")


def _option_faults(variable: Variable) -> Iterator[SchemaFault]:
    if variable.format in SELECTS and not variable.options:
        yield SchemaFault((), f"{variable.format} needs `options`.")
    seen: set[str] = set()
    for index, each in enumerate(variable.options):
        text = dumps(each.value)
        if text in seen:
            yield SchemaFault(("options", index), f"The option {text} is listed twice.")
        elif is_missing(each.value):
            yield SchemaFault(("options", index), "An option's value can't be blank.")
        seen.add(text)
