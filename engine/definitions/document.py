"""The shape of a definition document. `definition.schema.json` is generated from it."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    StrictBool,
    StrictInt,
    StrictStr,
    WithJsonSchema,
)
from pydantic_core import core_schema

from ..exact_json import JsonObject
from ..payloads import Variable
from .faults import whole_number


def _name(text: str) -> str:
    if not text.strip():
        raise ValueError("cannot be blank")
    return text


def _either(wanted: str, holds: Callable[[object], bool], *schemas: JsonObject) -> GetPydanticSchema:
    """A union that fails with one message, rather than one for each of its members."""

    def check(value: object) -> object:
        if not holds(value):
            raise ValueError(f"must be {wanted}")
        return value

    return GetPydanticSchema(
        lambda _type, _handler: core_schema.no_info_plain_validator_function(check),
        lambda _schema, _handler: {"anyOf": list(schemas)},
    )


def _is_wait(value: object) -> bool:
    return value in ("all", "first") or (whole_number(value) or 0) > 0


def _is_priority(value: object) -> bool:
    return isinstance(value, str) or whole_number(value) in range(101)


def _is_names(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_names, cast("list[object]", value)))
    return isinstance(value, str) and bool(value.strip())


def _is_data(value: object) -> bool:
    return isinstance(value, dict | str)


def _is_items(value: object) -> bool:
    return isinstance(value, list | str)


Name = Annotated[StrictStr, Field(min_length=1), AfterValidator(_name)]
Count = Annotated[StrictInt, Field(ge=1, le=2**31 - 1), BeforeValidator(lambda n: whole_number(n) or n)]
Next = Annotated[Name, Field(description="The id of the step to go to.")]
Text = Annotated[StrictStr | None, Field(description="Text, which may hold ${...} expressions.")]
Schema = Annotated[Any, WithJsonSchema({"type": ["object", "null"]})]
Assignments = Annotated[dict[str, Any], Field(description="New values by state key. Null erases one.")]
Wait = Annotated[
    Any,
    _either(
        "all, first or a number from 1",
        _is_wait,
        {"enum": ["all", "first"]},
        {"type": "integer", "minimum": 1},
    ),
]
Priority = Annotated[
    Any,
    _either(
        "a whole number from 0 to 100, or an expression",
        _is_priority,
        {"type": "integer", "minimum": 0, "maximum": 100},
        {"type": "string"},
    ),
]
Principals = Annotated[
    Any,
    _either(
        "a list of names or expressions, none blank, with any number in quotes",
        _is_names,
        {"type": "string"},
        {"type": "array", "items": {"type": ["string", "array"]}},
    ),
]
Data = Annotated[Any, _either("a mapping, or an expression", _is_data, {"type": ["object", "string"]})]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


class VariableUse(Part):
    variable: Name
    """A key of `variables`."""
    required: StrictBool = False


class Intake(Part):
    payload: Schema = None
    """A JSON Schema (2020-12) of the object that the caller sends."""
    inputs: list[VariableUse] | None = None
    """The variables that the caller may write, in place of `payload`."""
    set: Assignments | None = None
    next: Next


class Start(Intake):
    """With neither `payload` nor `inputs` it takes any object. With `payload: null` it takes none."""

    title: Text = None


class Decision(Intake):
    """One way to complete a task."""

    name: Name
    label: Name | None = None
    outputs: list[VariableUse] | None = None
    """Variables that are checked when it is decided, and that the caller cannot write."""


class Assignment(Part):
    """Who may work the task."""

    users: Principals = []
    roles: Principals = []
    queues: Principals = []


class Time(Part):
    """A time, by either `in` or `at`."""

    in_: StrictStr | None = Field(None, alias="in")
    """An ISO 8601 duration from the task's creation, such as P3D."""
    at: StrictStr | None = None
    """An RFC 3339 time with an offset."""


class Due(Time):
    """A deadline, at which the task expires."""

    set: Assignments
    next: Next


class Reminders(Part):
    """Events for an open task, by either `after` or `every`."""

    after: Annotated[list[StrictStr], Field(min_length=1, max_length=100)] | None = None
    """Durations from the task's creation."""
    every: StrictStr | None = None
    times: Count | None = None


class Each(Part):
    """Repeats the task for every `item` of a list."""

    of: Annotated[Any, _either("a list, or an expression", _is_items, {"type": ["array", "string"]})]
    wait: Wait = "all"
    """How many of the tasks must lead to `next`."""
    order: Literal["parallel", "sequence"] = "parallel"
    next: Next


class Identified(Part):
    id: Name


class TaskStep(Identified):
    """Waits for a person's decision."""

    type: Literal["task"]
    title: Text = None
    description: Text = None
    assign: Assignment
    exclude: Principals = []
    """Users who may not work the task, however it is assigned."""
    priority: Priority = 50
    data: Data = {}
    """What the task shows."""
    decisions: Annotated[list[Decision], Field(min_length=1)]
    due: Due | None = None
    softDue: Time | None = None
    reminders: Reminders | None = None
    each: Each | None = None
    requireSubjectVersion: StrictBool = False
    reassignable: StrictBool = True


class Route(Part):
    when: StrictStr
    """An expression that gives true or false."""
    next: Next


class RouteStep(Identified):
    """Takes the first route whose condition holds."""

    type: Literal["route"]
    routes: list[Route]
    otherwise: Next


class ForkStep(Identified):
    """Starts several branches at once."""

    type: Literal["fork"]
    branches: Annotated[list[Next], Field(min_length=1)]
    join: Next


class JoinStep(Identified):
    """Waits for its fork's branches, and cancels those that it no longer needs."""

    type: Literal["join"]
    wait: Wait = "all"
    next: Next


class SignalStep(Intake, Identified):
    """Waits for a message from another system."""

    type: Literal["signal"]
    signal: Name


class EndStep(Identified):
    """Ends the workflow. Its id is the outcome."""

    type: Literal["end"]
    result: Any = None


STEPS = {
    "task": TaskStep,
    "route": RouteStep,
    "fork": ForkStep,
    "join": JoinStep,
    "signal": SignalStep,
    "end": EndStep,
}
Step = Annotated[
    TaskStep | RouteStep | ForkStep | JoinStep | SignalStep | EndStep, Field(discriminator="type")
]


class Document(Part):
    """A taskinbox workflow definition."""

    model_config = ConfigDict(title="taskinbox definition")

    editor_schema: StrictStr | None = Field(None, alias="$schema", exclude=True)
    key: Annotated[StrictStr, Field(pattern=r"^\w[\w.:-]*$")]
    version: Count
    title: Name | None = None
    variables: list[Variable] | None = None
    """The catalog: the state's keys, with the label and format of each."""
    state: Schema = None
    """A JSON Schema of the state, or of the keys that the catalog leaves out."""
    start: Start
    steps: Annotated[list[Step], Field(min_length=1)]


def document_schema() -> JsonObject:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Document.model_json_schema()}
