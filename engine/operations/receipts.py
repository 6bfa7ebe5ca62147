"""Idempotency keys, and the receipts by which a repeated command is known."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import NamedTuple

from ...storage import rows, tables
from ...storage.links import Link
from ...storage.rows import Projection
from ..exact_json import InexactData, canonical, normalize
from ..identity import Identity
from ..offloading import worked_on
from ..principals import Assignment
from ..refusals import IdempotencyConflict
from ..run import Run

# Not the configured limits: a replay must still be known after those were lowered.
_ANY_SIZE, _ANY_DEPTH = 16 * 1024 * 1024, 200

_RECEIPT = Projection(tables.receipts, ("fingerprint", "workflow_id", "task_id", "number"))


class Receipt(NamedTuple):
    workflow_id: str
    task_id: str | None
    number: int


def unordered(assignment: Assignment) -> list[str]:
    return sorted(assignment.principals())


class Keyed:
    """One call's key, scoped to its actor, command and target, and the fingerprint of its input."""

    def __init__(
        self, identity: Identity, command: str, target: str, key: str, sent: Mapping[str, object]
    ) -> None:
        self.key = key
        self._tenant = identity.tenant
        self._scoped = _digest(ascii([identity.user, command, target, key]).encode())
        self._sent = sent
        self._known: str | None = None

    async def _fingerprint(self) -> str:
        if self._known is None:
            self._known = await worked_on(self._sent, _fingerprint_of, self._sent)
        return self._known

    async def sign(self, run: Run, task_id: str | None) -> None:
        fingerprint = await self._fingerprint()
        run.add_row("receipts", key=self._scoped, fingerprint=fingerprint, task_id=task_id, number=run.number)

    async def receipt(self, link: Link) -> Receipt | None:
        [row] = await rows.one_each(link, _RECEIPT, [(self._tenant, self._scoped)])
        if row is not None and row[0] != await self._fingerprint():
            raise IdempotencyConflict("This idempotency key was already used with other input.")
        return None if row is None else Receipt(*row[1:])


def _fingerprint_of(sent: object) -> str:
    try:
        return _digest(canonical(normalize(sent, max_bytes=_ANY_SIZE, max_depth=_ANY_DEPTH)))
    except InexactData:
        # Such input is always refused, so no receipt has this.
        return ""


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()
