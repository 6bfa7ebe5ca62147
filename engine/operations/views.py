"""Saved views: a named filter and order, private or shared with a role."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from ...storage import rows, saved_views, tables
from ...storage.clock import current_time
from ...storage.conditions import Condition, Conditions, Either
from ...storage.links import Link
from .. import arguments
from ..exact_json import dumps, loads
from ..filters import TaskFilter, to_wire
from ..ids import kind_of, new_id
from ..orders import TaskOrder, task_ordering
from ..records import projection
from ..refusals import Conflict, Forbidden, LimitExceeded, NotFound
from .acting import Acting


class SavedView(Struct, frozen=True):
    id: str
    owner: str
    name: str
    filter_json: str
    order_by: TaskOrder
    shared_with_role: str | None

    @property
    def filter(self) -> TaskFilter:
        return msgspec.convert(loads(self.filter_json), TaskFilter)


_VIEW = projection(tables.saved_views, SavedView)


class SavedViews(Acting):
    async def saved_views(self) -> list[SavedView]:
        """The caller's own and those shared with one of their roles, by name."""
        found = await self._views(self._link, [self._own_or_shared()])
        return sorted(found, key=lambda view: (view.name.casefold(), view.id))

    async def saved_view(self, id: str) -> SavedView:
        return await self._view(self._link, id)

    async def save_view(
        self,
        name: str,
        filter: TaskFilter | None = None,
        order: TaskOrder = "PRIORITY",
        *,
        shared_with_role: str | None = None,
        id: str | None = None,
    ) -> SavedView:
        """A new view, or with `id` the replacement of one."""
        tenant, limits = self.identity.tenant, self.limits
        self._narrowing(filter)
        task_ordering(order)
        stored = dumps(arguments.data(to_wire(filter or TaskFilter()), "filter", limits))
        role = None if shared_with_role is None else self._name(shared_with_role, "sharedWithRole")
        if role is not None and role not in self.identity.roles and not self._rights.manages_tasks:
            raise Forbidden("A view can be shared only with one of your own roles.")
        await self._allow(
            "save_view", {"name": self._name(name, "name"), "shared_with_role": role}, None, None
        )
        async with self._link.transaction() as link:
            await saved_views.lock_tenant(link, tenant)
            owner = self.identity.user if id is None else (await self._changeable(link, id)).owner
            others = [
                view for view in await self._views(link, [Condition("owner", "=", owner)]) if view.id != id
            ]
            if any(view.name == name for view in others):
                raise Conflict("There is already a view of that name.")
            if len(others) >= limits.saved_views:
                raise LimitExceeded(f"A user can save at most {limits.saved_views} views.")
            view_id = id or new_id("view", await current_time(link))
            view = SavedView(view_id, owner, name, stored, order, role)
            await saved_views.save(link, {"tenant": tenant, **asdict(view)})
        return view

    async def delete_view(self, id: str) -> None:
        await self._changeable(self._link, id)
        await self._allow("delete_view", {"id": id}, None, None)
        await saved_views.remove(self._link, self.identity.tenant, id)

    def _own_or_shared(self) -> Either:
        shared = Condition("shared_with_role", "in", frozenset(self.identity.roles))
        return Either(Condition("owner", "=", self.identity.user), shared)

    async def _views(self, link: Link, conditions: Conditions) -> Sequence[SavedView]:
        return [
            SavedView(*row) for row in await rows.matching(link, _VIEW, [self._rights.in_tenant, *conditions])
        ]

    async def _view(self, link: Link, id: str) -> SavedView:
        found = (
            await self._views(link, [Condition("id", "=", id), self._own_or_shared()]) if kind_of(id) else ()
        )
        if not found:
            raise NotFound("There is no such view.")
        return found[0]

    async def _changeable(self, link: Link, id: str) -> SavedView:
        view = await self._view(link, id)
        if view.owner != self.identity.user and not self._rights.manages_tasks:
            raise Forbidden("Only its owner or a manager may change a view.")
        return view
