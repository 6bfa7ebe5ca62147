"""Out of office: a substitute works the tasks that are assigned to an absent user by name."""

from datetime import datetime

from msgspec import Struct

from ...storage import absences, rows, tables
from ...storage.clock import current_time
from .. import arguments
from ..identity import Permission
from ..records import projection
from ..refusals import InvalidInput
from .acting import Acting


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
        [row] = await rows.one_each(self._link, _ABSENCE, [(self.identity.tenant, self._absentee(user))])
        return found if row and (found := Absence(*row)).ends_at > now else None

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
        await absences.replace(self._link, self.identity.tenant, absence.absentee, substitute, *period)
        self._node.feed.committed()
        return absence

    async def clear_absence(self, *, user: str | None = None) -> None:
        absentee = self._absentee(user)
        await self._allow("clear_absence", {"user": absentee}, None, None)
        await absences.remove(self._link, self.identity.tenant, absentee)
        self._node.feed.committed()

    def _absentee(self, user: str | None) -> str:
        if user is None or user == self.identity.user:
            return self.identity.user
        self._rights.require(Permission.MANAGE_TASKS)
        return self._name(user, "user")
