"""Where an embedding application changes who may do what."""

from collections.abc import Mapping
from dataclasses import dataclass

from .identity import Identity
from .records import Task, Workflow


@dataclass(frozen=True, slots=True)
class Command:
    """A command that has passed the engine's own checks and is about to be written."""

    name: str
    """The name of the Python method, such as "complete"."""
    arguments: Mapping[str, object]
    task: Task | None = None
    workflow: Workflow | None = None


class Policy:
    def rights(self, identity: Identity) -> Identity:
        """The roles, queues and permissions that count for this identity."""
        return identity

    async def check(self, identity: Identity, command: Command) -> None:
        """Raise `Forbidden` to veto. It may be asked more than once for one command."""
