"""What a start, decision or signal takes, compiled once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..exact_json import Json, JsonObject
from ..refusals import Violation
from .catalog import NUMERIC_TEXT, Catalog
from .catalog_forms import InputsForm
from .descriptors import FormBody, PayloadSchema
from .forms import schema_form
from .schema_tree import DIALECT, SchemaTree, as_object, stated_types
from .shapes import Shapes
from .validation import Validator
from .variables import NUMBERS, Variable, or_null
from .violations import PAYLOAD_MISSING, PAYLOAD_NOT_TAKEN, violation

_NO_FORM = FormBody((), None, {}, {})
_NO_CATALOG = Catalog(())
_NOT_AN_OBJECT = violation("", "type", {"type": "object"})


@dataclass(frozen=True, slots=True)
class Use:
    variable: str
    required: bool = False


class Contract:
    """Make one with `none`, `anything`, `of_schema` or `of_inputs`.

    `assigned` holds the keys that the decision's `set` writes. Outputs among them can be checked only
    once it has run, with `output_violations`.
    """

    fills_from_state = False
    form_is_made = True
    """False until the first call of `form`, where that call takes as long as the schema is large."""

    def __init__(self, catalog: Catalog | None, outputs: Sequence[Use], assigned: Collection[str]) -> None:
        self.schema: PayloadSchema | None = None
        self._catalog = _NO_CATALOG if catalog is None else catalog
        if catalog is not None:
            _ = catalog.validator  # Compiled now, so that no request waits for it.
        self._outputs = _required_by_key(outputs)
        self._asked = {key: required for key, required in self._outputs.items() if key not in assigned}

    @staticmethod
    def none(
        *, catalog: Catalog | None = None, outputs: Sequence[Use] = (), assigned: Collection[str] = ()
    ) -> Contract:
        return Contract(catalog, outputs, assigned)

    @staticmethod
    def anything(
        *, catalog: Catalog | None = None, outputs: Sequence[Use] = (), assigned: Collection[str] = ()
    ) -> Contract:
        return _Anything(catalog, outputs, assigned)

    @staticmethod
    def of_schema(
        document: JsonObject,
        *,
        catalog: Catalog | None = None,
        outputs: Sequence[Use] = (),
        assigned: Collection[str] = (),
    ) -> Contract:
        """The document must be free of `schema_faults`."""
        return _OfSchema(document, catalog, outputs, assigned)

    @staticmethod
    def of_inputs(
        catalog: Catalog,
        inputs: Sequence[Use],
        *,
        outputs: Sequence[Use] = (),
        assigned: Collection[str] = (),
    ) -> Contract:
        return _OfInputs(catalog, inputs, outputs, assigned)

    @property
    def reads_state(self) -> bool:
        """Whether the state can change what `check` says."""
        return bool(self._asked)

    def check(self, payload: Json, state: JsonObject | None = None) -> list[Violation]:
        """Without a state, nothing is asked for that the state could already hold."""
        found = self._payload_violations(payload)
        if state is not None and self._asked:
            taken = {each.path for each in found}
            missed = self._catalog.violations(self.merge(state, payload), self._asked)
            found += [each for each in missed if each.path not in taken]
        return found

    def coerce(self, payload: Json) -> Json:
        """The payload as expressions see it."""
        return payload

    def merge(self, state: JsonObject, payload: Json) -> JsonObject:
        return dict(state)

    def output_violations(self, state: JsonObject) -> list[Violation]:
        return self._catalog.violations(state, self._outputs)

    def form(self, state: JsonObject | None = None) -> FormBody:
        return _NO_FORM

    def _payload_violations(self, payload: Json) -> list[Violation]:
        return [] if payload is None else [PAYLOAD_NOT_TAKEN]


class _Anything(Contract):
    def merge(self, state: JsonObject, payload: Json) -> JsonObject:
        return state | as_object(payload)

    def _payload_violations(self, payload: Json) -> list[Violation]:
        return [] if payload is None or isinstance(payload, dict) else [_NOT_AN_OBJECT]


class _OfSchema(Contract):
    form_is_made = False

    def __init__(
        self, document: JsonObject, catalog: Catalog | None, outputs: Sequence[Use], assigned: Collection[str]
    ) -> None:
        super().__init__(catalog, outputs, assigned)
        self._tree = SchemaTree(document)
        self._validator = Validator(self._tree)
        self._shapes = Shapes(self._tree)
        self.schema = PayloadSchema(document, list(self._shapes.root.properties))

    @cached_property
    def _form(self) -> FormBody:
        form = schema_form(self._tree, self._shapes)
        self.form_is_made = True
        return form

    def form(self, state: JsonObject | None = None) -> FormBody:
        return self._form

    def _payload_violations(self, payload: Json) -> list[Violation]:
        return [PAYLOAD_MISSING] if payload is None else self._validator.violations(payload)


class _OfInputs(Contract):
    def __init__(
        self, catalog: Catalog, inputs: Sequence[Use], outputs: Sequence[Use], assigned: Collection[str]
    ) -> None:
        super().__init__(catalog, outputs, assigned)
        self._inputs = _required_by_key(inputs)
        self._optional = dict.fromkeys(self._inputs, False)
        self._asked = {
            key: self._inputs.get(key, False) or self._asked.get(key, False)
            for key in self._inputs | self._asked
        }
        self.fills_from_state = bool(inputs)
        properties: JsonObject = {key: _as_sent(catalog[key]) for key in self._inputs}
        self.schema = PayloadSchema(
            {"$schema": DIALECT, "type": "object", "properties": properties, "additionalProperties": False},
            list(properties),
        )

    def check(self, payload: Json, state: JsonObject | None = None) -> list[Violation]:
        if payload is not None and not isinstance(payload, dict):
            return [_NOT_AN_OBJECT]
        sent = payload or {}
        values = self.merge(state or {}, sent)
        found = self._catalog.violations(values, self._optional if state is None else self._asked)
        if not sent.keys() <= self._inputs.keys():
            found.append(violation("", "additionalProperties"))
        return found

    def coerce(self, payload: Json) -> JsonObject:
        sent = as_object(payload)
        return self._catalog.coerce({key: sent[key] for key in self._inputs if key in sent})

    def merge(self, state: JsonObject, payload: Json) -> JsonObject:
        merged = dict(state)
        for key, value in self.coerce(payload).items():
            if value is None:
                merged.pop(key, None)
            else:
                merged[key] = value
        return merged

    @cached_property
    def _inputs_form(self) -> InputsForm:
        return InputsForm(self._catalog, {key: self._asked[key] for key in self._inputs})

    def form(self, state: JsonObject | None = None) -> FormBody:
        return self._inputs_form.filled(state) if state else self._inputs_form.blank


def _required_by_key(uses: Sequence[Use]) -> dict[str, bool]:
    required: dict[str, bool] = {}
    for use in uses:
        required[use.variable] = use.required or required.get(use.variable, False)
    return required


def _as_sent(variable: Variable) -> JsonObject:
    """A caller may also send null to erase a value, and a number as text."""
    schema = variable.value_schema()
    if variable.format in NUMBERS:
        schema |= {"type": [*stated_types(schema), "string"], "pattern": NUMERIC_TEXT}
    return or_null(schema)
