"""What the resolvers of one operation share."""

import strawberry

from ..engine import Caller, Workflow


class Context:
    __slots__ = ("caller", "just_written")

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.just_written: dict[str, Workflow] = {}
        """The workflows that the running mutation has in hand, which its payload need not read again."""


type Info = strawberry.Info[Context, None]
