"""Ids that name their type, are unique across tenants, and sort by the time of creation."""

import os
import re
from datetime import UTC, datetime, timedelta
from itertools import count

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

_ID = re.compile(r"([a-z]+)_[0-9a-f]{28}")
_made = count()


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def new_id(kind: str, now: datetime) -> str:
    # The counter keeps those made at one instant in order; the random part tells processes apart.
    return f"{kind}_{microseconds(now):013x}{next(_made) % 16**5:05x}{os.urandom(5).hex()}"


def first_id(kind: str, moment: datetime) -> str:
    """Above every id made before the moment, and below the rest."""
    # Past what the digits can hold, "g" follows them all.
    return f"{kind}_{max(0, time):013x}" if (time := microseconds(moment)) < 16**13 else f"{kind}_g"


def kind_of(text: str) -> str | None:
    """The type that an id names, or None if it is no id of ours."""
    match = _ID.fullmatch(text)
    return match and match[1]
