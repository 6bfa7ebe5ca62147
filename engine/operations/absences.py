"""Out of office: a substitute works the tasks that are assigned to an absent user by name."""

from datetime import datetime

from msgspec import Struct

from ...storage import absences, rows, tables
from ...storage.clock import current_time
from ...storage.conditions import Condition
from ...storage.links import Link
from ...storage.rows import Projection
from .. import arguments
from ..holding import release
from ..identity import Permission
from ..principals import USER
from ..records import Task, projection
from ..refusals import InvalidInput, NotFound
from .acting import NO_TASK, Acting, Decided


class Absence(Struct, frozen=True):
    absentee: str
    substitute: str
    starts_at: datetime
    ends_at: datetime


_ABSENCE = projection(tables.absences, Absence)


class Absences(Acting):
    async def absence(self, *, user: str | None = None) -> Absence | None:
        """The current or coming one. Naming another user needs tasks:manage, here and below."""
        now = await current_time(self._link)
        found = await self._absence_of(self._link, self._absentee(user))
        return found if found and found.ends_at > now else None

    async def set_absence(
        self,
        substitute: str,
        *,
        starts_at: datetime | None = None,
        ends_at: datetime,
        user: str | None = None,
    ) -> Absence:
        """Replaces the one set before. It starts now unless a time is given."""
        now = await current_time(self._link)
        period = arguments.moment(starts_at or now, "startsAt"), arguments.moment(ends_at, "endsAt")
        absence = Absence(self._absentee(user), self._name(substitute, "substitute"), *period)
        if absence.substitute == absence.absentee:
            raise InvalidInput("A user cannot be their own substitute.")
        if absence.ends_at <= max(absence.starts_at, now):
            raise InvalidInput("endsAt must lie after startsAt, and in the future.")
        await self._allow("set_absence", {"absence": absence}, None, None)
        old = await self._absence_of(self._link, absence.absentee)
        await absences.replace(self._link, self.identity.tenant, absence.absentee, substitute, *period)
        await self._changed(absence.absentee, old and old.ends_at)
        return absence

    async def clear_absence(self, *, user: str | None = None) -> None:
        absentee = self._absentee(user)
        await self._allow("clear_absence", {"user": absentee}, None, None)
        await absences.remove(self._link, self.identity.tenant, absentee)
        await self._changed(absentee, None)

    async def _absence_of(self, link: Link, user: str) -> Absence | None:
        [row] = await rows.one_each(link, _ABSENCE, [(self.identity.tenant, user)])
        return None if row is None else Absence(*row)

    async def _changed(self, absentee: str, old_end: datetime | None) -> None:
        """It goes by the absence as it is now, so a call that was cut off can be repeated."""
        self._node.feed.committed()
        lent = [
            self._rights.in_tenant,
            Condition("audience", "overlaps", frozenset([USER + absentee])),
            Condition("claimed_for", "=", absentee),
        ]
        for (id,) in await rows.matching(self._link, Projection(tables.tasks, ("id",)), lent):
            await self._fit_claim(id, old_end)

    async def _fit_claim(self, id: str, old_end: datetime | None = None) -> Task:
        """End a substitute's claim no later than the absence. One that was to end with it still does."""

        async def decide(link: Link) -> Decided:
            if (run := await self._load(link, id, "task")) is None:
                raise NotFound(NO_TASK)
            task, actor = run.tasks[id], self.identity.user
            if task.claimed_for is None or (expires_at := task.claim_expires_at) is None:
                return Decided(run, id, changes=False)
            absence = await self._absence_of(link, task.claimed_for)
            if absence is None or absence.substitute != task.claimed_by or absence.starts_at > run.now:
                release(run, task, actor)
            elif expires_at > absence.ends_at or old_end == expires_at < absence.ends_at:
                details = {
                    "user": task.claimed_by,
                    "expiresAt": absence.ends_at,
                    "onBehalfOf": task.claimed_for,
                }
                run.change_task(task, "TASK_CLAIMED", actor, details, claim_expires_at=absence.ends_at)
            return Decided(run, id, changes=bool(run.events))

        return (await self._commit(decide)).task

    def _absentee(self, user: str | None) -> str:
        if user is None or user == self.identity.user:
            return self.identity.user
        self._rights.require(Permission.MANAGE_TASKS)
        return self._name(user, "user")
