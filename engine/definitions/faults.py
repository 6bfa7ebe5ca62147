"""Collects what is wrong with a definition, and says where."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice

from ..exact_json import Json
from ..refusals import InvalidDefinition, Violation

Path = tuple[str | int, ...]
MOST_FAULTS = 200


def pointer(path: Path) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)


def whole_number(value: object) -> int | None:
    """JSON has one kind of number, so 2.0 is as whole as 2."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) is int else None


def unknown(what: str, name: str, known: Collection[str]) -> str:
    folded = {candidate[:40].lower(): candidate for candidate in islice(known, 200)}
    close = get_close_matches(name[:40].lower(), folded, n=1)
    return f'There is no {what} "{name[:255]}".' + (f' Did you mean "{folded[close[0]]}"?' if close else "")


@dataclass(frozen=True, slots=True)
class Node:
    """A place in a document. What is absent or misshapen reads as empty, so that checks can go on."""

    value: Json
    path: Path = ()

    def __getitem__(self, key: str | int) -> Node:
        found = None
        if isinstance(self.value, dict):
            found = self.value.get(str(key))
        elif isinstance(self.value, list) and isinstance(key, int) and key < len(self.value):
            found = self.value[key]
        return Node(found, (*self.path, key))

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __iter__(self) -> Iterator[Node]:
        return (self[index] for index in range(len(self.value) if isinstance(self.value, list) else 0))

    def __bool__(self) -> bool:
        return self.value is not None

    @property
    def members(self) -> dict[str, Node]:
        return {key: self[key] for key in self.value} if isinstance(self.value, dict) else {}

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def count(self) -> int | None:
        return whole_number(self.value)


class Faults:
    def __init__(self, document: Json, lines: Mapping[Path, int] | None = None) -> None:
        self._root = Node(document)
        self._lines = lines or {}
        self._found: list[Violation] = []
        self._paths: list[Path] = []

    def add(self, path: Path, kind: str, message: str, *, line: int | None = None) -> None:
        args = self._place(path, line)
        labels = [f'{label} "{args[label]}"' for label in ("definition", "step", "decision") if label in args]
        if "version" in args and "definition" in args:
            labels[0] += f" version {args['version']}"
        if "line" in args:
            labels.insert(0, f"line {args['line']}")
        place = ", ".join(labels)
        located = f"{place[0].upper()}{place[1:]}: {message}" if place else message
        self._paths.append(path)
        self._found.append(Violation(pointer(path), kind, located, args))
        if len(self._found) >= MOST_FAULTS:
            self.raise_any()

    def within(self, node: Node) -> bool:
        return any(path[: len(node.path)] == node.path for path in self._paths)

    def raise_any(self) -> None:
        if self._found:
            raise self.refusal()

    def refusal(self) -> InvalidDefinition:
        return refusal(sorted(self._found, key=lambda fault: str(fault.args.get("line", "")).zfill(9)))

    def _place(self, path: Path, line: int | None) -> dict[str, object]:
        step = self._root["steps"][path[1]] if len(path) > 1 and path[0] == "steps" else Node(None)
        decision = step["decisions"][path[3]] if len(path) > 3 and path[2] == "decisions" else Node(None)
        enclosing = (self._lines.get(path[:length]) for length in range(len(path), -1, -1))
        place = {
            "line": line or next(filter(None, enclosing), None),
            "definition": self._root["key"].text[:255],
            "version": self._root["version"].count,
            "step": step["id"].text[:255],
            "decision": decision["name"].text[:255],
        }
        return {name: value for name, value in place.items() if value}


def refusal(faults: list[Violation]) -> InvalidDefinition:
    if len(faults) == 1:
        return InvalidDefinition(faults[0].message, faults)
    count = f"at least {len(faults)}" if len(faults) >= MOST_FAULTS else len(faults)
    return InvalidDefinition("\n".join([f"There are {count} faults.", *(f.message for f in faults)]), faults)
