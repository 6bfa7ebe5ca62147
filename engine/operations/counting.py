"""Counts, facets and figures for supervisors."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from ...storage import task_counts
from ...storage.conditions import Conditions, columns_read, hold
from ...storage.statements import Row
from ...storage.task_counts import Grouping
from .. import arguments
from ..filters import TaskFilter
from ..identity import Permission
from ..principals import HIDDEN, QUEUE, ROLE, names_of
from ..refusals import InvalidInput
from ..viewer import Viewer
from .acting import Acting
from .task_reads import inbox_lanes

TaskFacet = Literal["STATUS", "DEFINITION", "STEP", "ROLE", "QUEUE", "CLAIMED_BY"]
TaskGrouping = Literal["DEFINITION", "STEP", "ASSIGNEE"]

_COLUMNS: Mapping[str, tuple[str, ...]] = {
    "STATUS": ("status",),
    "DEFINITION": ("definition_key",),
    "STEP": ("definition_key", "step"),
    "ROLE": ("audience",),
    "QUEUE": ("audience",),
    "CLAIMED_BY": ("claimed_by",),
}
_GROUPINGS = {"DEFINITION": _COLUMNS["DEFINITION"], "STEP": _COLUMNS["STEP"], "ASSIGNEE": ("assignee",)}
_PREFIXES = {"ROLE": ROLE, "QUEUE": QUEUE}


@dataclass(frozen=True, slots=True)
class FacetCount:
    value: str | None
    label: str | None
    definition_key: str | None
    count: int


@dataclass(frozen=True, slots=True)
class Statistics:
    open: int
    overdue: int
    completed: int
    median_time: timedelta | None
    p90_time: timedelta | None
    definition_key: str | None = None
    step: str | None = None
    assignee: str | None = None


class _Tally(NamedTuple):
    tenant: str
    status: str
    lane: str
    definition_key: str
    step: str
    audience: list[str]
    claimed_by: str | None
    total: int


class TaskCounts(Acting):
    async def count(self, filter: TaskFilter | None = None, *, inbox: bool = False) -> int:
        """Of the tasks that the caller may see, or of their inbox."""
        return sum(row[-1] for row in (await self._grouped([()], filter, inbox))[()])

    async def facets(
        self, by: TaskFacet, filter: TaskFilter | None = None, *, inbox: bool = False
    ) -> list[FacetCount]:
        """Largest first. A task counts once under each of its roles or queues, or under None."""
        return (await self.facets_by_each([by], filter, inbox=inbox))[0]

    async def facets_by_each(
        self, kinds: Sequence[TaskFacet], filter: TaskFilter | None = None, *, inbox: bool = False
    ) -> list[list[FacetCount]]:
        """From one reading of the list, which is quicker and makes them agree."""
        if not kinds or not set(kinds) <= set(_COLUMNS):
            raise InvalidInput(f"A facet is one of {', '.join(_COLUMNS)}.")
        groups = await self._grouped([_COLUMNS[by] for by in kinds], filter, inbox)
        return [await self._facet(by, groups[_COLUMNS[by]]) for by in kinds]

    async def _facet(self, by: TaskFacet, groups: Sequence[Row]) -> list[FacetCount]:
        counts: Counter[tuple[str | None, str | None]] = Counter()
        for *group, count in groups:
            values = (names_of(_PREFIXES[by], group[0]) or [None]) if by in _PREFIXES else [group[-1]]
            for value in values:
                counts[value, group[0] if by == "STEP" else None] += count
        titles = await self._titles(value or "" for value, _ in counts) if by == "DEFINITION" else {}
        found = [
            FacetCount(value, titles.get(value or "", value), key, n)
            for (value, key), n in counts.items()
            if n
        ]
        return sorted(found, key=lambda each: (-each.count, each.value or "", each.definition_key or ""))

    async def statistics(
        self,
        by: Sequence[TaskGrouping] = (),
        filter: TaskFilter | None = None,
        *,
        completed_since: datetime | None = None,
    ) -> list[Statistics]:
        """A task's assignee is who completed it, or claimed it, or is the one user in its assignment."""
        self._rights.require(Permission.MANAGE_TASKS)
        if not set(by) <= set(_GROUPINGS):
            raise InvalidInput(f"Statistics are grouped by {', '.join(_GROUPINGS)}.")
        groups = tuple(
            dict.fromkeys(column for name in _GROUPINGS if name in by for column in _GROUPINGS[name])
        )
        conditions = [*self._rights.visible_tasks, *self._narrowing(filter)]
        since = arguments.moment(completed_since or arguments.EARLIEST, "completedSince")
        found: list[Statistics] = []
        for *values, still_open, overdue, completed, times in await task_counts.statistics(
            self._link, groups, conditions, since
        ):
            median, p90 = times or (None, None)
            found.append(
                Statistics(
                    still_open, overdue, completed, median, p90, **dict(zip(groups, values, strict=True))
                )
            )
        return found

    async def _grouped(
        self, groupings: Sequence[Grouping], filter: TaskFilter | None, inbox: bool
    ) -> Mapping[Grouping, Sequence[Row]]:
        """Rows of the grouped columns and a count. A group may come twice, and a count be negative."""
        viewer, narrowing = await self.viewer(), self._narrowing(filter)
        if not inbox:
            return await task_counts.grouped(self._link, groupings, None, [*viewer.visible_tasks, *narrowing])
        if not columns_read(narrowing) <= set(_Tally._fields):
            lanes = inbox_lanes(viewer, narrowing)
            return await task_counts.grouped(self._link, groupings, lanes, [*viewer.inbox, *narrowing])
        sums = await task_counts.tallies(self._link, viewer.tenant, [*viewer.lanes, HIDDEN + viewer.user])
        tallies = (_Tally(viewer.tenant, "OPEN", *row) for row in sums)
        counted = [each for each in tallies if _counts(each, viewer, narrowing)]
        return {
            by: [[*(getattr(each, name) for name in by), each.total] for each in counted] for by in groupings
        }

    async def _titles(self, keys: Iterable[str]) -> dict[str, str]:
        return await self._node.registry.titles(self._link, self.identity.tenant, list(keys))


def _counts(tally: _Tally, viewer: Viewer, narrowing: Conditions) -> bool:
    first = next((principal for principal in tally.audience if principal in viewer.principals), None)
    if first is None or tally.claimed_by not in (None, viewer.user):
        return False
    # An unclaimed task is tallied in the lane of each of its principals, and must count once.
    once = tally.claimed_by is not None or tally.lane in (first, HIDDEN + viewer.user)
    return once and hold(narrowing, tally)
