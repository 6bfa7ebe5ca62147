"""Out of office: a substitute works the tasks that are assigned to an absent user by name."""

from datetime import datetime
from functools import partial

from msgspec import Struct

from ...storage import absences, rows, tables
from ...storage.clock import current_time
from ...storage.conditions import Condition, hold
from ...storage.links import Link
from ...storage.rows import Projection
from .. import arguments
from ..holding import release
from ..identity import Permission
from ..principals import USER
from ..records import projection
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
        goes_on = old is not None and old.substitute == substitute and absence.starts_at <= now
        await self._replaced(old, absence.ends_at if goes_on else None)
        return absence

    async def clear_absence(self, *, user: str | None = None) -> None:
        absentee = self._absentee(user)
        await self._allow("clear_absence", {"user": absentee}, None, None)
        old = await self._absence_of(self._link, absentee)
        await absences.remove(self._link, self.identity.tenant, absentee)
        await self._replaced(old, None)

    async def _absence_of(self, link: Link, user: str) -> Absence | None:
        [row] = await rows.one_each(link, _ABSENCE, [(self.identity.tenant, user)])
        return None if row is None else Absence(*row)

    async def _replaced(self, old: Absence | None, ends_at: datetime | None) -> None:
        """The claims that were to end with the old absence end at the new time, or now."""
        self._node.feed.committed()
        if old is None or old.ends_at == ends_at:
            return
        lent = [
            self._rights.in_tenant,
            Condition("claimed_by", "=", old.substitute),
            Condition("claim_expires_at", "=", old.ends_at),
            Condition("audience", "overlaps", frozenset([USER + old.absentee])),
        ]

        async def decide(id: str, link: Link) -> Decided:
            if (run := await self._load(link, id, "task")) is None:
                raise NotFound(NO_TASK)
            task, actor = run.tasks[id], self.identity.user
            if task.status != "OPEN" or not hold(lent, task):
                return Decided(run, id, changes=False)
            if ends_at is None:
                release(run, task, actor)
            else:
                details = {"user": old.substitute, "expiresAt": ends_at, "onBehalfOf": old.absentee}
                run.change_task(task, "TASK_CLAIMED", actor, details, claim_expires_at=ends_at)
            return Decided(run, id)

        for (id,) in await rows.matching(self._link, Projection(tables.tasks, ("id",)), lent):
            await self._commit(partial(decide, id))

    def _absentee(self, user: str | None) -> str:
        if user is None or user == self.identity.user:
            return self.identity.user
        self._rights.require(Permission.MANAGE_TASKS)
        return self._name(user, "user")
