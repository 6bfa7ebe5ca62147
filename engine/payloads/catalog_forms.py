"""Fields for catalog variables: the form of a decision's inputs, and the labels of a task's data."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice

from ..exact_json import Json, JsonObject
from .catalog import Catalog, is_missing
from .descriptors import FieldFormat, FormBody, FormField
from .form_schema import NONE, form_schema
from .forms import MAX_FIELDS, MAX_LEVELS, SHORT_TEXT_LENGTH, form_values, group_ui_schema, label_of
from .schema_tree import SchemaTree, as_object
from .shapes import Shapes, json_type, non_null
from .variables import SELECTS, Variable, or_null

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9:.]{8,18}(?:Z|[+-][0-9]{2}:[0-9]{2}))?")
_SCALARS = {"boolean": FieldFormat.BOOLEAN, "integer": FieldFormat.INTEGER, "number": FieldFormat.DECIMAL}
# Their widgets cannot send null, so a value that is there is offered beside "None".
_ERASED_BY_CHOICE = (FieldFormat.DATETIME, FieldFormat.FILE)


def variable_field(variable: Variable, required: bool, value: Json) -> FormField:
    return FormField(
        key=variable.key,
        label=variable.title,
        description=variable.description,
        format=variable.format,
        required=required,
        options=variable.field_options(),
        currency=variable.currency,
        pattern=variable.whole_pattern(),
        pattern_message=variable.pattern_message,
        hints=variable.hints,
        value=value,
        fields=(),
    )


class InputsForm:
    def __init__(self, catalog: Catalog, required: Mapping[str, bool]) -> None:
        self._catalog = catalog
        defaults = catalog.coerce({key: catalog[key].default for key in required})
        self._fields = [variable_field(catalog[key], required[key], defaults[key]) for key in required]
        self._plain, self._erasable = (self._schema(required, erasable) for erasable in (False, True))
        self._optional = [key for key in required if not required[key]]
        self.blank = self._body(self._fields, [])

    def filled(self, state: JsonObject) -> FormBody:
        held = {field.key for field in self._fields if not is_missing(state.get(field.key))}
        if not held:
            return self.blank
        fields = [
            replace(field, value=state[field.key]) if field.key in held else field for field in self._fields
        ]
        return self._body(fields, [key for key in self._optional if key in held])

    def _schema(self, required: Mapping[str, bool], erasable: bool) -> JsonObject:
        tree = SchemaTree(
            {
                "type": "object",
                "properties": {
                    key: _property(self._catalog[key], required[key], erasable) for key in required
                },
                "required": [key for key in required if required[key]],
                "additionalProperties": False,
            }
        )
        schema = form_schema(tree, Shapes(tree))
        properties = as_object(schema["properties"])
        for key in required if erasable else ():
            variable = self._catalog[key]
            if variable.format is FieldFormat.JSON:
                member = as_object(properties[key])
                properties[key] = {**member, "anyOf": [*non_null(member["anyOf"]), NONE]}
            elif variable.format in _ERASED_BY_CHOICE:
                properties[key] = {"title": variable.title, "anyOf": [variable.value_schema(), NONE]}
        return schema

    def _body(self, fields: list[FormField], erasable: list[str]) -> FormBody:
        """A field that is left out keeps its value in the state, so emptying one has to send null."""
        ui = group_ui_schema(fields)
        for key in erasable:
            if self._catalog[key].format not in (*SELECTS, *_ERASED_BY_CHOICE):
                ui[key] = {"ui:emptyValue": None, **as_object(ui.get(key))}
            if self._catalog[key].format is FieldFormat.DATE:
                # The date widget ignores `ui:emptyValue`.
                ui[key] = {"ui:widget": "text", "ui:inputType": "date", **as_object(ui[key])}
        nullable = as_object(self._erasable["properties"])
        properties = {**as_object(self._plain["properties"]), **{key: nullable[key] for key in erasable}}
        return FormBody(fields, {**self._plain, "properties": properties}, ui, form_values(fields))


def _property(variable: Variable, required: bool, erasable: bool) -> JsonObject:
    schema = variable.value_schema()
    if not required:
        # Unticking every box leaves an empty list, which counts as missing.
        schema.pop("minItems", None)
    return or_null(schema) if erasable else schema


def data_fields(
    data: JsonObject, catalog: Catalog | None, sources: Mapping[str, str] = frozendict()
) -> list[FormField]:
    """`sources` maps a key of the data to the variable that it was copied from."""
    fields: list[FormField] = []
    room = [MAX_FIELDS - len(data)]
    for key, value in islice(data.items(), MAX_FIELDS):
        source = sources.get(key, key)
        # A computed value may share a variable's key and be something else.
        if catalog and source in catalog and (key in sources or not catalog.misfits(data, (key,))):
            fields.append(replace(variable_field(catalog[source], False, value), key=key))
        else:
            fields.append(_inferred(key, value, 1, room))
    return fields


def _inferred(key: str, value: Json, level: int, room: list[int]) -> FormField:
    format = _SCALARS.get(json_type(value), FieldFormat.JSON)
    fields: Sequence[FormField] = ()
    if isinstance(value, str):
        format = _text_format(value)
    elif value is None:
        format = FieldFormat.SHORT_TEXT
    elif isinstance(value, dict) and level <= MAX_LEVELS and 0 < len(value) <= room[0]:
        room[0] -= len(value)
        format = FieldFormat.GROUP
        fields = [_inferred(name, member, level + 1, room) for name, member in value.items()]
    elif (
        isinstance(value, list)
        and level <= MAX_LEVELS
        and room[0] > 0
        and (item := _typical(value)) is not None
    ):
        room[0] -= 1
        format = FieldFormat.LIST
        fields = [_emptied(_inferred("item", item, level + 1, room))]
    return FormField(key, label_of(key), None, format, False, (), None, None, None, {}, value, fields)


def _text_format(text: str) -> FieldFormat:
    if moment := _DATE.fullmatch(text):
        # A code can look like a date, and a browser would show 2030-02-31 as a day in March.
        with suppress(ValueError):
            datetime.fromisoformat(text)
            return FieldFormat.DATETIME if moment[1] else FieldFormat.DATE
    return FieldFormat.LONG_TEXT if len(text) > SHORT_TEXT_LENGTH or "\n" in text else FieldFormat.SHORT_TEXT


def _typical(items: list[Json]) -> Json:
    """One value whose format suits them all, or null."""
    present = [item for item in items if item is not None]
    kinds = set(map(type, present))
    if kinds == {dict}:
        columns: dict[str, list[Json]] = {}
        for item in present:
            for name, member in item.items() if isinstance(item, dict) else ():
                columns.setdefault(name, []).append(member)
        if len(columns) > MAX_FIELDS:
            return None
        # An empty object is shown as JSON, which suits a column of mixed values.
        return {
            name: {} if (value := _typical(column)) is None else value for name, column in columns.items()
        }
    if kinds == {str}:
        texts = {_text_format(text): text for text in dict.fromkeys(map(str, present))}
        return present[0] if len(texts) == 1 else texts.get(FieldFormat.LONG_TEXT, "")
    if kinds == {list}:
        return [inner for item in present if isinstance(item, list) for inner in item]
    if len(kinds) == 1:
        return present[0]
    return 0.5 if kinds and kinds.isdisjoint((dict, list, str, bool)) else None


def _emptied(field: FormField) -> FormField:
    return replace(field, value=None, fields=[_emptied(member) for member in field.fields])
