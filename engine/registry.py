"""The plans that a node knows: those it was given, and those it has read from the database."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b

from ..storage import definitions, rows, tables
from ..storage.links import Link
from ..storage.rows import Projection
from .definitions import ADHOC_KEY, Plan, load_plan
from .exact_json import dumps
from .offloading import off_loop, worked_on
from .payloads import first_incompatibility
from .records import Task, Workflow
from .refusals import Conflict, InvalidDefinition, Violation

CACHED_BYTES = 8 * 1024 * 1024
"""Of stored text. A compiled plan takes some tens of times its text."""

_STORED = Projection(tables.definitions, ("plan_json",))
_INLINE = Projection(tables.workflows, ("plan_json",))


@dataclass(frozen=True, slots=True)
class Version:
    """One published version of a definition."""

    id: str
    plan: Plan

    @property
    def key(self) -> str:
        return self.plan.key

    @property
    def version(self) -> int:
        return self.plan.version

    @property
    def title(self) -> str:
        return self.plan.title


def definition_id(owner: str, plan: Plan) -> str:
    """Made from the content, so a cached plan can never be out of date."""
    named = dumps([owner, plan.key, plan.version, plan.digest])
    return "definition_" + blake2b(named.encode(), digest_size=14).hexdigest()


def state_mismatch(source: Plan, target: Plan) -> str | None:
    if source.state_schema is None or target.state_schema is None:
        return "Both definitions must describe their state, by variables, a state schema or a model."
    path = first_incompatibility(source.state_schema, target.state_schema)
    return None if path is None else f"The state is not compatible at {path or 'its root'}."


def _unless_changed(given: Version, stored_id: str) -> Version:
    if given.id != stored_id:
        raise Conflict(
            f"{given.key} version {given.version} is already published with other content."
            " A version never changes: give this one a new number."
        )
    return given


class Registry:
    def __init__(self) -> None:
        self._given: dict[str, Plan] = {}
        self._cached: OrderedDict[str, Plan] = OrderedDict()
        self._cached_bytes = 0
        self.code: list[str] = []
        """The ids of the definitions whose functions this node has."""

    async def register(self, link: Link, owner: str, plans: Sequence[Plan]) -> None:
        """Publish all of them, or none."""
        # In one order, so that nodes that start together cannot deadlock.
        ordered = sorted(plans, key=lambda plan: (plan.key, plan.version))
        for plan in ordered:
            if not plan.has_code:
                raise InvalidDefinition(f"{plan.key} version {plan.version} was given without its functions.")
        async with link.transaction() as inside:
            versions = [await self.publish(inside, owner, plan) for plan in ordered]
        self._given.update((version.id, version.plan) for version in versions)
        self.code = [id for id, plan in self._given.items() if plan.needs_code]

    async def publish(self, link: Link, owner: str, plan: Plan) -> Version:
        id = definition_id(owner, plan)
        if owner != tables.SHARED:
            _, same_number = await self.resolve(link, owner, plan.key, plan.version)
            if same_number is not None and same_number.id == definition_id(owner, same_number.plan):
                return _unless_changed(Version(id, plan), same_number.id)
            # Functions are no part of the digest, so a tenant's must never stand in for everyone's.
            if same_number is not None and same_number.plan.digest == plan.digest and not plan.needs_code:
                return Version(same_number.id, plan)
            _, shared = await self.resolve(link, owner, plan.key, None, shared=True)
            if shared is not None and (fault := await off_loop(state_mismatch, shared.plan, plan)):
                message = f"{plan.key} replaces a definition that serves every tenant. {fault}"
                raise InvalidDefinition(message, [Violation("", "compatibility", message)])
        stored = await definitions.publish(link, owner, plan.key, plan.version, id, plan.title, plan.stored)
        return _unless_changed(Version(id, plan), stored)

    async def resolve(
        self, link: Link, tenant: str, key: str, version: int | None, *, shared: bool = False
    ) -> tuple[datetime, Version | None]:
        """The database's time, and the version that this tenant would start."""
        now, _, id = await link.batched(definitions.resolve, (tenant, key, version, shared))
        return now, id and Version(id, (await self.published(link, [(tenant, id)]))[id])

    async def titles(self, link: Link, tenant: str, keys: Sequence[str]) -> dict[str, str]:
        """Of the newest version of each key."""
        found = await definitions.resolve(link, [(tenant, key, None, False) for key in keys])
        return {key: title for key, (_, title, _) in zip(keys, found, strict=True) if title is not None}

    async def published(self, link: Link, wanted: Iterable[tuple[str, str]]) -> dict[str, Plan]:
        """For (tenant, id) pairs, those that the tenant owns or shares."""
        plans, missing = self._known(wanted)
        keys = [(owner, id) for tenant, id in missing for owner in (tenant, tables.SHARED)]
        for (_, id), found in zip(
            keys, await rows.for_keys(link, _STORED, ("tenant", "id"), keys), strict=True
        ):
            if found:
                plans[id] = await self._compiled(id, found[0][0])
        return plans

    async def plans_of(self, link: Link, pinned: Sequence[Task | Workflow]) -> dict[str, Plan]:
        """The plans that these were made under, by definition id."""
        plans, missing = self._known((each.tenant, each.definition_id) for each in pinned)
        if not missing:
            return plans
        inline = {
            each.definition_id: (each.tenant, each.workflow_id if isinstance(each, Task) else each.id)
            for each in pinned
            if each.definition_key == ADHOC_KEY and each.definition_id not in plans
        }
        for id, found in zip(inline, await rows.one_each(link, _INLINE, list(inline.values())), strict=True):
            if found:
                plans[id] = await self._compiled(id, found[0])
        return plans | await self.published(link, [key for key in missing if key[1] not in inline])

    async def _compiled(self, id: str, stored: str) -> Plan:
        return self._cached.get(id) or self.remember(id, await worked_on(stored, load_plan, stored))

    def remember(self, id: str, plan: Plan) -> Plan:
        if id not in self._cached:
            self._cached[id] = plan
            self._cached_bytes += len(plan.stored)
            while self._cached_bytes > CACHED_BYTES:
                self._cached_bytes -= len(self._cached.popitem(last=False)[1].stored)
        return plan

    def _known(self, wanted: Iterable[tuple[str, str]]) -> tuple[dict[str, Plan], list[tuple[str, str]]]:
        plans: dict[str, Plan] = {}
        missing: list[tuple[str, str]] = []
        for tenant, id in set(wanted):
            if id in self._given:
                plans[id] = self._given[id]
            elif id in self._cached:
                self._cached.move_to_end(id)
                plans[id] = self._cached[id]
            else:
                missing.append((tenant, id))
        return plans, missing
