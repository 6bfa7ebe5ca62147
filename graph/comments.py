"""Comments on a task."""

import strawberry

from .. import engine
from .context import Context
from .declaring import Node, about, gives
from .paging import EDGES, NODES, PAGE_INFO, Connection, PageInfo
from .runtime import DateTime, batched, shared


@strawberry.type(description="A remark on a task, for everyone who sees the task.")
class Comment(Node):
    task_id: strawberry.ID = about("The task that it is on.")
    author: str = about("Who wrote it.")
    body: str = about("Plain text.")
    created_at: DateTime = about("When it was written.")

    @classmethod
    def is_type_of(cls, value: object, info: object) -> bool:
        return isinstance(value, engine.Comment)


@strawberry.type(description="A comment and its place.")
class CommentEdge:
    cursor: str = about("For paging, and for resuming commentAdded.")
    node: Comment = about("The comment.")


@strawberry.type(description="A page of a task's comments.")
class CommentConnection:
    edges: list[CommentEdge] = about(EDGES)
    nodes: list[Comment] = about(NODES)
    page_info: PageInfo = about(PAGE_INFO)

    @gives(int, "How many comments the task has.")
    @shared
    @batched
    @staticmethod
    async def total_count(parents: list[Connection[engine.Comment]], context: Context) -> list[int]:
        return await context.caller.related.comment_counts([each.source for each in parents])
