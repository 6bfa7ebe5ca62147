"""The limits on a request, and the checks that must come before validation, whose time isn't linear."""

from collections import Counter
from dataclasses import dataclass

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
)

from .errors import RequestError, refused


@dataclass(frozen=True, slots=True)
class QueryLimits:
    request_bytes: int = 1024 * 1024
    """An HTTP request's body or query string, or a WebSocket message."""
    tokens: int = 5_000
    """Names, values and punctuation in the query's text. There may be as many comments."""
    depth: int = 20
    selections: int = 3_000
    """Fields and fragments in a document, with every fragment written out where it is used."""
    overlaps: int = 20_000
    """Pairs of selections that land on one place of the response. Validation compares each pair."""
    cost: int = 250_000
    default_page: int = 50
    """What the cost assumes where neither `first` nor `last` is given."""
    response_json_bytes: int = 64 * 1024 * 1024
    """All the JSON fields of one response, whose size the cost cannot foresee."""
    subscriptions_per_socket: int = 100
    requests_in_flight: int = 1_000


def exceeded(what: str, limit: int, status: int | None = None) -> RequestError:
    return refused("LIMIT_EXCEEDED", f"{what} is over the limit of {limit}.", status)


class Expansion:
    """Walks a document as if its fragments were written out, and stops at the first limit it passes."""

    def __init__(self, document: DocumentNode, limits: QueryLimits) -> None:
        self._document = document
        self._limits = limits
        self._fragments = {
            node.name.value: node for node in document.definitions if isinstance(node, FragmentDefinitionNode)
        }
        self._entered: set[str] = set()
        self._unused = dict(self._fragments)
        self._places: Counter[tuple[object, ...]] = Counter()
        self._selections = 0
        self._overlaps = 0

    def check(self) -> None:
        for node in self._document.definitions:
            if isinstance(node, OperationDefinitionNode):
                self._walk(node.selection_set, (id(node),))
        # Validation also reads fragments that nothing uses, and those whose name is taken twice.
        for node in self._document.definitions:
            if isinstance(node, FragmentDefinitionNode) and (
                node.name.value in self._unused or self._fragments[node.name.value] is not node
            ):
                self._walk(node.selection_set, (id(node),))

    def _walk(self, selections: SelectionSetNode, place: tuple[object, ...]) -> None:
        if len(place) > self._limits.depth:
            raise exceeded("The query's depth", self._limits.depth)
        for node in selections.selections:
            if isinstance(node, FieldNode):
                inner = (*place, (node.alias or node.name).value)
                self._count(inner)
                if node.selection_set:
                    self._walk(node.selection_set, inner)
                continue
            self._count((*place, "..."))
            if isinstance(node, InlineFragmentNode):
                self._walk(node.selection_set, place)
            elif isinstance(node, FragmentSpreadNode):
                self._spread(node.name.value, place)

    def _spread(self, name: str, place: tuple[object, ...]) -> None:
        # Unknown fragments and cycles are left for validation to report.
        if name in self._fragments and name not in self._entered:
            self._unused.pop(name, None)
            self._entered.add(name)
            self._walk(self._fragments[name].selection_set, place)
            self._entered.remove(name)

    def _count(self, place: tuple[object, ...]) -> None:
        self._selections += 1
        if self._selections > self._limits.selections:
            raise exceeded("The number of selections, with fragments expanded,", self._limits.selections)
        self._overlaps += self._places[place]
        self._places[place] += 1
        if self._overlaps > self._limits.overlaps:
            raise exceeded("The number of overlaps between repeated selections", self._limits.overlaps)
