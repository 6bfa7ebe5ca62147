"""The caller, their absence and their saved views."""

from collections.abc import Sequence

import strawberry
from strawberry import Parent

from .. import engine
from .context import Info
from .declaring import Node, about, gives, stored_json
from .enums import TaskOrder
from .runtime import JSON, DateTime


@strawberry.type(description="The caller, as their token names them.")
class Viewer:
    user: str = about("The actor of their commands.")
    tenant: str = about("The tenant in which they act.")
    roles: list[str] = about("Their roles.")
    queues: list[str] = about("Their queues.")
    permissions: list[str] = about("Such as tasks:manage.")

    @gives(list[str], "The absent users whose tasks they work now.")
    @staticmethod
    async def stands_in_for(info: Info) -> Sequence[str]:
        return (await info.context.caller.viewer()).covering


@strawberry.type(description="A period in which a substitute works the tasks assigned to a user by name.")
class Absence:
    absentee: str = about("Who is away.")
    substitute: str = about("Who stands in.")
    starts_at: DateTime = about("From when.")
    ends_at: DateTime = about("Until when.")


@strawberry.type(description="A named filter and order.")
class SavedView(Node):
    name: str = about("Unique among its owner's views.")
    owner: str = about("Who saved it.")

    @gives(JSON, "A TaskFilter, to pass as a variable.")
    @staticmethod
    def filter(view: Parent[engine.SavedView]) -> object:
        return stored_json(view.filter_json)

    order_by: TaskOrder = about("Its order.")
    shared_with_role: str | None = about("The role whose members also see it.")

    @classmethod
    def is_type_of(cls, value: object, info: object) -> bool:
        return isinstance(value, engine.SavedView)
