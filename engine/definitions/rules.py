"""What registration asks of a document's parts, beyond their shape."""

from collections.abc import Iterable

from ..exact_json import Json, dumps
from ..limits import Limits
from ..payloads import FieldFormat, schema_faults, variable_faults
from .faults import Faults, Node, unknown
from .state import copied_key, read_variables, sound_catalog


def check_rules(root: Node, limits: Limits, faults: Faults) -> None:
    _check_catalog(root, faults)
    _Rules(root, limits, faults).check()


def _check_catalog(root: Node, faults: Faults) -> None:
    for entry, variable in read_variables(root["variables"]):
        for fault in variable_faults(variable):
            faults.add((*entry.path, *fault.path), "variable", fault.message)


class _Rules:
    def __init__(self, root: Node, limits: Limits, faults: Faults) -> None:
        self._root, self._limits, self._faults = root, limits, faults
        self._variables = {variable["key"].text for variable in root["variables"]}
        self._catalog = sound_catalog(root, faults)
        self._signals: dict[str, Node] = {}

    def check(self) -> None:
        root = self._root
        self._names(root["key"], root["title"])
        self._variable_keys()
        self._schema(root["state"])
        self._intake(root["start"])
        for step in root["steps"]:
            self._names(step["id"], step["signal"])
            if step["type"].value == "task":
                self._task(step)
            elif step["type"].value == "signal":
                self._signal(step)

    def _variable_keys(self) -> None:
        entries = self._root["variables"]
        self._distinct((entry["key"] for entry in entries), "variable")
        self._names(*(entry["key"] for entry, _ in read_variables(entries)))
        for key, described in self._root["state"]["properties"].members.items():
            if key in self._variables:
                self._faults.add(described.path, "duplicate", f'"{key}" is already among the variables.')

    def _task(self, step: Node) -> None:
        assign = step["assign"]
        if isinstance(assign.value, dict) and all(_is_empty(kind.value) for kind in assign.members.values()):
            self._faults.add(assign.path, "required", "`assign` needs at least one user, role or queue.")
        for names in (*assign.members.values(), step["exclude"]):
            if "," in names.text and "${" not in names.text:
                message = f"`{names.path[-1]}` would be one name with a comma in it. Write a list: [a, b]."
                self._faults.add(names.path, "invalid", message)
        self._distinct((decision["name"] for decision in step["decisions"]), "decision")
        for decision in step["decisions"]:
            self._names(decision["name"], decision["label"])
            self._intake(decision)
        self._time(step["due"])
        self._time(step["softDue"])
        self._literals(step["due"]["set"])
        self._one_of(step["reminders"], "after", "every")
        if step["reminders"]["times"] and not step["reminders"]["every"]:
            self._faults.add(step["reminders"]["times"].path, "invalid", "`times` goes only with `every`.")
        counted = step["each"]["next"]
        if counted.text and all(decision["next"].text != counted.text for decision in step["decisions"]):
            message = f'No decision leads to "{counted.text}", so the repeated tasks could never be counted.'
            self._faults.add(counted.path, "invalid", message)

    def _time(self, time: Node) -> None:
        self._one_of(time, "in", "at")
        key = copied_key(time["at"])
        if key in self._catalog and self._catalog[key].format is FieldFormat.DATE:
            message = f'A DATE has no time or zone. Add them, as in "${{state.{key}}}T17:00:00Z".'
            self._faults.add(time["at"].path, "invalid", message)

    def _literals(self, assignments: Node) -> None:
        """One that doesn't fit would fail only when its step is reached, which may be days later."""
        for key, assigned in assignments.members.items():
            if "${" not in dumps(assigned.value):
                for misfit in self._catalog.misfits(self._catalog.coerce({key: assigned.value}), [key]):
                    message = f'The value does not fit the variable "{key}". {misfit.message}'
                    self._faults.add(assigned.path, "variable", message)

    def _signal(self, step: Node) -> None:
        self._intake(step)
        # A signal is checked when it arrives, which may be before it is known which step will take it.
        first = self._signals.setdefault(step["signal"].text, step)
        if any(first[key].value != step[key].value for key in ("payload", "inputs")):
            message = f'Step "{first["id"].text}" declares another payload for the same signal.'
            self._faults.add(step["signal"].path, "invalid", message)

    def _intake(self, intake: Node) -> None:
        if intake["payload"] and intake["inputs"]:
            self._faults.add(intake["inputs"].path, "invalid", "Give either `payload` or `inputs`, not both.")
        self._schema(intake["payload"])
        self._literals(intake["set"])
        for uses in (intake["inputs"], intake["outputs"]):
            names = [use["variable"] for use in uses]
            self._distinct(names, "variable")
            for name in names:
                if name.text and name.text not in self._variables:
                    self._faults.add(
                        name.path, "unknownVariable", unknown("variable", name.text, self._variables)
                    )

    def _schema(self, schema: Node) -> None:
        if schema:
            for fault in schema_faults(schema.value):
                self._faults.add((*schema.path, *fault.path), "schema", fault.message)

    def _one_of(self, part: Node, one: str, other: str) -> None:
        if isinstance(part.value, dict) and bool(part[one]) == bool(part[other]):
            self._faults.add(
                part.path, "invalid", f"`{part.path[-1]}` needs exactly one of `{one}` and `{other}`."
            )

    def _distinct(self, names: Iterable[Node], what: str) -> None:
        seen: set[str] = set()
        for name in names:
            if name.text and name.text in seen:
                self._faults.add(name.path, "duplicate", f'The {what} "{name.text}" is given twice.')
            seen.add(name.text)

    def _names(self, *names: Node) -> None:
        limit = self._limits.name_length
        for name in names:
            if len(name.text) > limit:
                self._faults.add(name.path, "size", f"`{name.path[-1]}` has at most {limit} characters.")


def _is_empty(names: Json) -> bool:
    return isinstance(names, list) and all(map(_is_empty, names))
