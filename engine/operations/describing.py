"""Publishing definitions, describing them, and checking payloads against them."""

import asyncio
from collections.abc import Callable

from ...storage import definitions
from ...storage.tables import SHARED
from .. import arguments
from ..definitions import Plan, TaskStep, read_definition
from ..exact_json import JsonObject
from ..identity import Permission
from ..ids import kind_of
from ..pages import Page, Window
from ..payloads import UNKNOWN_DECISION, UNKNOWN_DEFINITION, Contract
from ..refusals import InvalidCursor, InvalidInput, InvalidPayload, NotFound, Violation
from ..registry import Version, definition_id
from .acting import Acting, violations_of

NO_DEFINITION = "There is no such definition."
_STEP_READERS = (Permission.READ_DEFINITIONS, Permission.WRITE_DEFINITIONS)
_START_READERS = (Permission.START, *_STEP_READERS)


class Describing(Acting):
    @property
    def reads_definitions(self) -> bool:
        """Enough for start forms."""
        return self._rights.may(*_START_READERS)

    @property
    def reads_steps(self) -> bool:
        return self._rights.may(*_STEP_READERS)

    async def publish(self, source: str) -> Version:
        """Publish a YAML or JSON document as the caller's tenant's own."""
        self._rights.require(Permission.WRITE_DEFINITIONS)
        # Reading the largest document takes long enough to be felt by other requests.
        plan = await asyncio.to_thread(read_definition, source, self.limits)
        await self._allow("publish", {"key": plan.key, "version": plan.version}, None, None)
        return await self._node.registry.publish(self._link, self.identity.tenant, plan)

    async def definition(self, key: str, version: int | None = None) -> Version:
        """The newest version unless one is named."""
        if found := await self._readable(key, version):
            return found
        raise NotFound(NO_DEFINITION)

    async def definition_by_id(self, id: str) -> Version:
        if self.reads_definitions and kind_of(id) == "definition":
            plans = await self._node.registry.published(self._link, [(self.identity.tenant, id)])
            if id in plans and id in (
                definition_id(owner, plans[id]) for owner in (SHARED, self.identity.tenant)
            ):
                return Version(id, plans[id])
        raise NotFound(NO_DEFINITION)

    async def definitions(self, *, first: int | None = None, after: str | None = None) -> Page[Version]:
        """The newest version of each key, by key. None for a caller who may not read them."""
        window, tenant = Window(first, after), self.identity.tenant
        size, start = window.size(self.limits), _key_in(after)
        found = (
            await definitions.newest(self._link, tenant, start, size + 1) if self.reads_definitions else ()
        )
        plans = await self._node.registry.published(self._link, [(tenant, id) for _, id in found])
        return window.page(
            [Version(id, plans[id]) for _, id in found], size, lambda each: "K" + each.key.encode().hex()
        )

    async def validate_start(
        self, key: str, payload: object = None, *, version: int | None = None
    ) -> list[Violation]:
        return await self._validate(
            await self._readable(key, version), lambda plan: plan.start.contract, payload, {}
        )

    async def validate_decision(
        self, key: str, step: str, decision: str, payload: object = None, *, version: int | None = None
    ) -> list[Violation]:
        """It knows no workflow, so it does not ask for required inputs."""

        def contract(plan: Plan) -> Contract | None:
            found = plan.steps.get(step)
            return (
                found.decisions[decision].contract
                if isinstance(found, TaskStep) and decision in found.decisions
                else None
            )

        return await self._validate(
            await self._readable(key, version) if self.reads_steps else None, contract, payload, None
        )

    async def _validate(
        self,
        found: Version | None,
        choose: Callable[[Plan], Contract | None],
        payload: object,
        state: JsonObject | None,
    ) -> list[Violation]:
        if found is None:
            return [UNKNOWN_DEFINITION]
        if (contract := choose(found.plan)) is None:
            return [UNKNOWN_DECISION]
        try:
            return await violations_of(contract, await self._payload(payload), state)
        except InvalidPayload as refusal:
            return refusal.violations

    async def _readable(self, key: str, version: int | None) -> Version | None:
        try:
            wanted = (
                self._name(key, "key"),
                None if version is None else arguments.integer(version, "version"),
            )
        except InvalidInput:
            return None
        if not self.reads_definitions:
            return None
        return (await self._node.registry.resolve(self._link, self.identity.tenant, *wanted))[1]


def _key_in(cursor: str | None) -> str:
    if cursor is None:
        return ""
    try:
        if cursor.startswith("K"):
            return arguments.name(bytes.fromhex(cursor[1:]).decode(), "after", len(cursor))
    except ValueError, InvalidInput:
        pass
    raise InvalidCursor("The cursor is malformed, or from another list.")
