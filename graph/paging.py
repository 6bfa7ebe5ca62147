"""What all connections share."""

from typing import Annotated, Any

import strawberry
from msgspec import Struct

from ..engine import Page
from .declaring import about

First = Annotated[int | None, strawberry.argument(description="How many from the start. The default is 50.")]
After = Annotated[str | None, strawberry.argument(description="Begin after this cursor.")]
Last = Annotated[int | None, strawberry.argument(description="How many from the end.")]
Before = Annotated[str | None, strawberry.argument(description="End before this cursor.")]

EDGES = "The page's items, each with its cursor."
NODES = "The page's items."
PAGE_INFO = "Where the page lies in the list."


@strawberry.type(description="Where a page lies in its list.")
class PageInfo:
    has_next_page: bool = about("Whether more follow. When paging backward, whether `before` was given.")
    has_previous_page: bool = about("Whether more precede. When paging forward, whether `after` was given.")
    start_cursor: str | None = about("The first item's cursor.")
    end_cursor: str | None = about(
        "The last item's cursor. In `events`, also where to go on from an empty page."
    )


class Edge[Item](Struct, gc=False):
    cursor: str
    node: Item


class Connection[Item]:
    def __init__(self, page: Page[Item], source: Any = None) -> None:
        self.page_info, self.nodes = page, page.nodes
        self.source = source
        """What the list is of, for counting it."""

    @property
    def edges(self) -> list[Edge[Item]]:
        return [Edge(self.page_info.cursor(node), node) for node in self.nodes]


NO_PAGE: Page[Any] = Page((), False, False, str)


def reads_page(names: frozenset[str]) -> bool:
    """A sidebar asks only for counts, and should not pay for a page."""
    return not names.isdisjoint(("edges", "nodes", "pageInfo"))
