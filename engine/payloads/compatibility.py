"""Whether a state that fits one schema can be carried over to another."""

from collections import deque

from ..exact_json import JsonObject, canonical
from .schema_tree import SchemaTree, as_list
from .shapes import Shape, Shapes

ROOT = "(root)"
_MAX_PAIRS = 20_000


def first_incompatibility(source: JsonObject, target: JsonObject) -> str | None:
    """The first path that fails, with `[]` for a list's items and `{}` for a map's values."""
    comparison = _Comparison(Shapes(SchemaTree(source)), Shapes(SchemaTree(target)))
    path = comparison.first_failure(comparison.source.root, comparison.target.root, set())
    return None if path is None else path.removeprefix(".") or ROOT


class _Comparison:
    def __init__(self, source: Shapes, target: Shapes) -> None:
        self.source = source
        self.target = target
        self._pairs = 0

    def first_failure(
        self, old: Shape, new: Shape, assumed: set[tuple[Shape, Shape]], depth: int = 0
    ) -> str | None:
        pending: deque[tuple[str, Shape, Shape | None]] = deque([("", old, new)])
        while pending:
            path, old, found = pending.popleft()
            self._pairs += 1
            # What is too tangled to compare is not known to fit.
            if found is None or self._pairs > _MAX_PAIRS or depth > 64:
                return path
            # A pair that is being compared further up is taken to fit, which ends recursive schemas.
            if (old, found) in assumed:
                continue
            assumed.add((old, found))
            if not _same_kind(old, found) or not self._alternatives_fit(old, found, assumed, depth):
                return path
            if old.properties or not (old.alternatives or found.alternatives):
                parts = [(path + step, before, after) for step, before, after in self._parts(old, found)]
                pending.extendleft(reversed(parts))
        return None

    def _parts(self, old: Shape, new: Shape) -> list[tuple[str, Shape, Shape | None]]:
        source, target = self.source.of, self.target.of
        parts: list[tuple[str, Shape, Shape | None]] = [
            (f".{name}", source(schemas), target(new.properties[name]) if name in new.properties else None)
            for name, schemas in old.properties.items()
            if not source(schemas).forbidden
        ]
        places = as_list(new.keywords.get("prefixItems"))
        for index, schema in enumerate(as_list(old.keywords.get("prefixItems"))):
            parts.append((f"[{index}]", source([schema]), target(places[index : index + 1] or new.items)))
        if old.items or new.items:
            parts.append(("[]", source(old.items), target(new.items)))
        if old.map_values or (new.map_values and not old.properties):
            parts.append(("{}", source(old.map_values), target(new.map_values)))
        return parts

    def _alternatives_fit(
        self, old: Shape, new: Shape, assumed: set[tuple[Shape, Shape]], depth: int
    ) -> bool:
        if old.properties or not (old.alternatives or new.alternatives):
            return True
        olds = [self.source.of([branch]) for branch in old.alternatives] or [old]
        news = [self.target.of([branch]) for branch in new.alternatives] or [new]
        return all(
            any(self.first_failure(before, after, set(assumed), depth + 1) is None for after in news)
            for before in olds
        )


def _same_kind(old: Shape, new: Shape) -> bool:
    if old.types != new.types or new.forbidden > old.forbidden:
        return False
    if new.keywords.get("format") not in (None, old.keywords.get("format")):
        return False
    if new.options is None:
        return True
    offered = {canonical(each.value) for each in new.options}
    return old.options is not None and all(canonical(each.value) in offered for each in old.options)
