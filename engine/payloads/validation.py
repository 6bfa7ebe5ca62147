"""Validates payloads against one schema, in bounded time."""

from functools import cached_property

from ..exact_json import Json, byte_size
from ..refusals import Violation
from .compiling import compile_schema, needs_lookahead
from .explaining import Explainer
from .metering import OverLimit, meter, unmetered_size
from .schema_tree import SchemaTree
from .workload import Workload

_EXPLAINING_SECONDS = 0.02


class Validator:
    def __init__(self, tree: SchemaTree) -> None:
        self._tree = tree
        self._workload = Workload(tree)
        self._unmetered_size = unmetered_size(self._workload)
        self._is_valid = compile_schema(tree.root, lookahead=needs_lookahead(tree)).is_valid

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._tree)

    def violations(self, value: Json) -> list[Violation]:
        if byte_size(value) > self._unmetered_size:
            try:
                meter(self._workload, value)
            except OverLimit as over:
                return [over.violation]
        if self._is_valid(value):
            return []
        return self._explainer.explain(value, _EXPLAINING_SECONDS)
