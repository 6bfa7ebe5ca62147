"""Checks how a document's steps lead to one another."""

from collections.abc import Container, Iterable, Iterator, KeysView, Mapping, Sequence

from .document import STEPS
from .faults import Faults, Node, unknown

MOST_FORKS = 100


def check_flow(root: Node, faults: Faults) -> None:
    flow = _Flow(root, faults)
    # With a step or link missing, the checks of the whole would blame steps that are in order.
    if flow.check_links():
        flow.check_forks()
    flow.check_reach()


def _exits(step: Node) -> Iterator[Node]:
    """Every place in a step that names a step to run after it."""
    match step["type"].value:
        case "task":
            yield from (decision["next"] for decision in step["decisions"])
            if step["due"]:
                yield step["due"]["next"]
        case "route":
            yield from (route["next"] for route in step["routes"])
            yield step["otherwise"]
        case "fork":
            yield from step["branches"]
        case "join" | "signal":
            yield step["next"]
        case _:
            return


class _Flow:
    def __init__(self, root: Node, faults: Faults) -> None:
        self._root, self._faults = root, faults
        self._steps: dict[str, Node] = {}
        for step in root["steps"]:
            name = step["id"].text
            if name and self._steps.setdefault(name, step) is not step:
                faults.add(step["id"].path, "duplicate", f'Another step already has the id "{name}".')
        self._first = root["start"]["next"].text
        self._next = {name: [link.text for link in _exits(step)] for name, step in self._steps.items()}
        self._types = {name: step["type"].text for name, step in self._steps.items()}
        self._ends = {name for name, kind in self._types.items() if kind == "end"}
        self._forks = [step for name, step in self._steps.items() if self._types[name] == "fork"]

    def check_links(self) -> bool:
        links = [self._root["start"]["next"], *(fork["join"] for fork in self._forks)]
        links += (link for step in self._root["steps"] for link in _exits(step))
        broken = [link for link in links if link.text not in self._steps]
        for link in broken:
            if link.text:
                self._faults.add(link.path, "unknownStep", unknown("step", link.text, self._steps))
        return not broken

    def check_reach(self) -> None:
        reached = _flood([self._first], self._next)
        if all(
            self._types.get(name) in STEPS and (self._next[name] or name in self._ends) for name in reached
        ):
            for name, step in self._steps.items():
                if name not in reached:
                    self._faults.add(step.path, "unreachable", "Nothing leads from the start to this step.")

    def check_forks(self) -> None:
        if len(self._forks) > MOST_FORKS:
            self._faults.add(("steps",), "size", f"A definition has at most {MOST_FORKS} forks.")
            return
        owners: dict[str, str] = {}
        paired: list[Node] = []
        for fork in self._forks:
            join = fork["join"]
            if self._types[join.text] != "join":
                self._faults.add(join.path, "fork", f'Step "{join.text}" is not a join.')
            elif owners.setdefault(join.text, fork["id"].text) != fork["id"].text:
                self._faults.add(
                    join.path, "fork", f'That join already belongs to fork "{owners[join.text]}".'
                )
            else:
                paired.append(fork)
        for name, kind in self._types.items():
            if kind == "join" and name not in owners:
                self._faults.add(self._steps[name].path, "fork", "No fork names this step as its join.")
        for fork in paired:
            self._check_branches(fork, owners)

    def _check_branches(self, fork: Node, owners: Mapping[str, str]) -> None:
        name, join = fork["id"].text, fork["join"].text
        outside = _flood([self._first], {**self._next, name: self._next[join]}) - self._ends
        if join in outside:
            message = f'This join can be reached from outside the branches of fork "{name}".'
            self._faults.add(self._steps[join].path, "fork", message)
        wait = self._steps[join]["wait"]
        if (wait.count or 0) > len(self._next[name]):
            self._faults.add(wait.path, "fork", f'It waits for more branches than fork "{name}" has.')
        taken: dict[str, str] = {}
        for branch in fork["branches"]:
            inside = _flood([branch.text], self._next, self._ends, {join}, outside, taken)
            for step in inside:
                if step in self._ends or step == join:
                    continue
                if step in taken:
                    fault = f'overlaps branch "{taken[step]}" at step "{step}"'
                elif step in outside or (step in owners and owners[step] not in inside):
                    fault = f'leaves for step "{step}", or shares it with the steps outside the fork'
                else:
                    taken[step] = branch.text
                    continue
                rule = f'A branch keeps to its own steps until it reaches join "{join}" or an end.'
                self._faults.add(branch.path, "fork", f'Branch "{branch.text}" {fault}. {rule}')
                break


def _flood(
    starts: Iterable[str], following: Mapping[str, Sequence[str]], *stops: Container[str]
) -> KeysView[str]:
    """The steps that can be reached, nearest first. It takes in the `stops` but goes no further."""
    order = list(starts)
    reached = dict.fromkeys(order)
    for name in order:
        if not any(name in stop for stop in stops):
            for successor in following.get(name, ()):
                if successor not in reached:
                    reached[successor] = None
                    order.append(successor)
    return reached.keys()
