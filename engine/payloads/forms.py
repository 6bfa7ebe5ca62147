"""The form of a payload that is declared by a schema."""

import re

from ..exact_json import Json, JsonObject, dumps
from .decimals import DECIMAL_TEXT
from .descriptors import FieldFormat, FormBody, FormField
from .form_schema import form_schema, without_optional_nulls
from .schema_tree import SchemaTree, as_object, as_text
from .shapes import FormTooLarge, Shape, Shapes, option

MAX_LEVELS = 3
MAX_FIELDS = 2000
MAX_FORM_BYTES = 2 << 20
SHORT_TEXT_LENGTH = 255

_WORD_BREAK = re.compile(r"[\s_\-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TEXT_FORMATS = {"date": FieldFormat.DATE, "date-time": FieldFormat.DATETIME}


def label_of(key: str) -> str:
    """`costCentre` and `cost_centre` both give "Cost centre"."""
    words = " ".join(word if word.isupper() else word.lower() for word in _WORD_BREAK.split(key) if word)
    return words[:1].upper() + words[1:] or key


def ui_schema(field: FormField) -> JsonObject:
    """For react-jsonschema-form. Hints that start with `ui:` go to it as they are."""
    ui: JsonObject = {}
    if field.format is FieldFormat.LONG_TEXT:
        ui["ui:widget"] = "textarea"
    elif field.format is FieldFormat.MULTI_SELECT:
        ui["ui:widget"] = "checkboxes"
    elif field.format is FieldFormat.GROUP:
        ui = group_ui_schema(list(field.fields))
    elif field.format is FieldFormat.LIST and (item := ui_schema(field.fields[0])):
        ui["items"] = item
    if any(each != option(each.value) for each in field.options):
        names: JsonObject = {option(each.value).label: each.label for each in field.options}
        labels: JsonObject = {"ui:enumNames": {"null": "None", **names}}
        ui |= {"items": labels} if field.format is FieldFormat.MULTI_SELECT else labels
    if not field.required and (
        field.format is FieldFormat.FILE or (field.format is FieldFormat.GROUP and field.value is None)
    ):
        # Drawn at once, its required members would block a form that leaves the group out.
        ui["ui:enableOptionalDataFieldForType"] = ["object"]
    if "placeholder" in field.hints:
        ui["ui:placeholder"] = field.hints["placeholder"]
    return ui | {name: hint for name, hint in field.hints.items() if name.startswith("ui:")}


def group_ui_schema(fields: list[FormField]) -> JsonObject:
    # The order is spelled out because JavaScript puts keys that look like numbers first.
    order: list[Json] = [*(field.key for field in fields), "*"]
    return {"ui:order": order, **{field.key: ui for field in fields if (ui := ui_schema(field))}}


def form_values(fields: list[FormField]) -> JsonObject:
    return {field.key: field.value for field in fields if field.value is not None}


def schema_form(tree: SchemaTree, shapes: Shapes) -> FormBody:
    """Raises FormTooLarge."""
    fields = _FieldMaker(shapes).members(shapes.root, 1, shapes.root.keywords.get("default"))
    values = as_object(without_optional_nulls(form_values(fields), [tree.root], shapes))
    return FormBody(fields, form_schema(tree, shapes), group_ui_schema(fields), values)


class _FieldMaker:
    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._made = 0
        self._bytes = 0

    def members(self, group: Shape, level: int, given: Json) -> list[FormField]:
        values = as_object(given)
        return [
            self._field(key, shape, level, key in group.required, values.get(key))
            for key, schemas in group.properties.items()
            if not (shape := self._shapes.of(schemas)).forbidden
        ]

    def _field(self, key: str, shape: Shape, level: int, required: bool, given: Json) -> FormField:
        self._made += 1
        if self._made > MAX_FIELDS:
            raise FormTooLarge(f"{MAX_FIELDS} fields")
        keywords = shape.keywords
        value = (
            keywords.get("default", keywords.get("const") if required else None) if given is None else given
        )
        label = as_text(keywords.get("title")) or label_of(key)
        item = self._shapes.of(shape.items)
        format = _format(shape, item)
        fields: list[FormField] = []
        if format in (FieldFormat.GROUP, FieldFormat.LIST) and level > MAX_LEVELS:
            format = FieldFormat.JSON
        elif format is FieldFormat.GROUP:
            fields = self.members(shape, level + 1, value)
            # An optional group stays out of the payload until someone fills it in.
            if required or value is not None:
                value = as_object(value) | form_values(fields) or value
        elif format is FieldFormat.LIST:
            fields = [self._field("item", item, level + 1, True, None)]
        made = FormField(
            key=key,
            label=label,
            description=as_text(keywords.get("description")),
            format=format,
            required=required,
            options=(item if format is FieldFormat.MULTI_SELECT else shape).options or (),
            currency=as_text(keywords.get("currency")),
            pattern=as_text(keywords.get("pattern")) if shape.types == {"string"} else None,
            pattern_message=as_text(keywords.get("patternMessage")) if shape.types == {"string"} else None,
            hints=as_object(keywords.get("hints")),
            value=value,
            fields=fields,
        )
        texts = (key, label, made.description, made.currency, made.pattern, made.pattern_message)
        self._bytes += len(dumps((texts, made.options, made.hints, value)))
        if self._bytes > MAX_FORM_BYTES:
            raise FormTooLarge(f"{MAX_FORM_BYTES} bytes")
        return made


def _format(shape: Shape, item: Shape) -> FieldFormat:
    keywords, types = shape.keywords, shape.types
    if shape.options is not None and not (types == {"boolean"} and "const" in keywords):
        return FieldFormat.SINGLE_SELECT
    if types == {"boolean"}:
        return FieldFormat.BOOLEAN
    if types == {"integer"}:
        return FieldFormat.INTEGER
    if types in ({"number"}, {"number", "integer"}) or keywords.get("pattern") == DECIMAL_TEXT:
        return FieldFormat.MONEY if "currency" in keywords else FieldFormat.DECIMAL
    if types == {"string"}:
        limit = keywords.get("maxLength")
        long = as_object(keywords.get("hints")).get(
            "multiline", isinstance(limit, int) and limit > SHORT_TEXT_LENGTH
        )
        plain = FieldFormat.LONG_TEXT if long and "format" not in keywords else FieldFormat.SHORT_TEXT
        return _TEXT_FORMATS.get(str(keywords.get("format")), plain)
    if types == {"array"} and shape.items and "prefixItems" not in keywords:
        unique = item.options is not None and keywords.get("uniqueItems") is True
        return FieldFormat.MULTI_SELECT if unique else FieldFormat.LIST
    if types == {"object"} and shape.properties:
        return FieldFormat.GROUP
    return FieldFormat.JSON
