"""The database's clock, by which all times are told."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select

from .links import Link
from .statements import Statement
from .tables import now

_now = Statement(select(now))


async def _times(link: Link, askers: Sequence[None]) -> list[datetime]:
    return [(await link.fetch(_now))[0][0]] * len(askers)


async def current_time(link: Link) -> datetime:
    return await link.batched(_times, None)
