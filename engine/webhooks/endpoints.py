"""An endpoint as the operator describes it. No fault quotes its address or its secrets."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import get_args

import httpx

from ...storage.conditions import Condition, Conditions
from ..records import EventType

SHORTEST_KEY_BYTES = 24
PRIVATE_TYPES = ("TASK_SNOOZED", "TASK_UNSNOOZED")
SENT_TYPES = [each for each in get_args(EventType) if each not in PRIVATE_TYPES]
RETRIES = (
    *(timedelta(seconds=seconds) for seconds in (1, 5, 30)),
    *(timedelta(minutes=minutes) for minutes in (2, 10, 30)),
    *(timedelta(hours=hours) for hours in (1, 2, 4, 8, 12, 24, 24)),
)


class InvalidWebhook(ValueError):
    def __init__(self, option: str, problem: str) -> None:
        super().__init__(f"A webhook's {option} {problem}")
        self.option, self.problem = option, problem


@dataclass(frozen=True, slots=True)
class Webhook:
    name: str
    """What is owed to it is kept under this name, so its address and secret can change."""
    url: str = field(repr=False)
    secret: str = field(repr=False)
    """Several, with commas or spaces between them, each give a signature."""
    types: Sequence[str] | None = None
    definitions: Sequence[str] | None = None
    tenants: Sequence[str] | None = None
    authorization: str | None = field(default=None, repr=False)
    timeout: timedelta = timedelta(seconds=15)
    retries: Sequence[timedelta] = RETRIES
    """The wait after each failure of one event."""
    concurrency: int = 16

    def __post_init__(self) -> None:
        _require(re.fullmatch(r"[a-z0-9_]{1,64}", self.name), "name", "must be 1 to 64 of a-z, 0-9 and _")
        _require(_is_address(self.url), "url", "must be an https:// or http:// address with no password")
        self.keys()
        for option in ("types", "definitions", "tenants"):
            names = getattr(self, option)
            listed = names is None or (names and not isinstance(names, str))
            _require(listed, option, "must list at least one, or be left out to mean all")
        for each in self.types or ():
            _require(each in SENT_TYPES, "types", f"has {each!r}, which is none of {', '.join(SENT_TYPES)}")
        header = self.authorization is None or re.fullmatch(r"[!-~]+( [!-~]+)*", self.authorization)
        _require(header, "authorization", "must be one line of ASCII, such as `Bearer abc`")
        _require(self.timeout > timedelta(0), "timeout", "must be more than 0")
        _require(all(wait >= timedelta(0) for wait in self.retries), "retries", "must not be negative")
        _require(1 <= self.concurrency <= 1000, "concurrency", "must be from 1 to 1000")

    def keys(self) -> list[bytes]:
        secrets = self.secret.replace(",", " ").split()
        try:
            keys = [base64.b64decode(each.removeprefix("whsec_"), validate=True) for each in secrets]
        except ValueError:
            keys = []
        _require(
            keys and min(map(len, keys)) >= SHORTEST_KEY_BYTES,
            "secret",
            f"must be whsec_ and {SHORTEST_KEY_BYTES} or more bytes in base 64;"
            " `echo whsec_$(openssl rand -base64 32)` makes one",
        )
        return keys

    def conditions(self) -> Conditions:
        filters = {"type": self.types, "definition_key": self.definitions, "tenant": self.tenants}
        return [
            Condition("private_to", "is null"),
            *(Condition(column, "in", names) for column, names in filters.items() if names is not None),
        ]


def _require(holds: object, option: str, problem: str) -> None:
    if not holds:
        raise InvalidWebhook(option, problem)


def _is_address(text: str) -> bool:
    try:
        url = httpx.URL(text)
        reachable = bool(url.host) and 0 <= (url.port or 0) <= 65535
    except httpx.InvalidURL, ValueError:
        return False
    return url.scheme in ("https", "http") and reachable and not url.userinfo and " " not in text
