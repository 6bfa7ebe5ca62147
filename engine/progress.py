"""Where a workflow stands between commands. It is stored with the workflow, as JSON."""

from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from .exact_json import number


class Recorded(Struct, frozen=True, omit_defaults=True):
    """A command that waits for an executor."""

    kind: Literal["start", "complete", "signal", "kept signal", "retry"]
    number: int
    actor: str
    at: datetime
    name: str = ""
    """Of the decision or the signal."""
    payload: Any = None
    task_id: str = ""
    on_behalf_of: str | None = None


class Wait(Struct, frozen=True, omit_defaults=True):
    step: str
    path: tuple[str, ...] = ()
    """The passes that it is inside, outermost first."""
    item: Any = None


class Pass(Struct, frozen=True, omit_defaults=True):
    """One pass through a fork, or through a task step that is repeated over a list."""

    step: str
    path: tuple[str, ...]
    missing: int
    """Arrivals until it goes on."""
    items_left: tuple[Any, ...] = ()


class Progress(Struct, omit_defaults=True):
    queue: list[Recorded] = field(default_factory=list[Recorded])
    tasks: dict[str, Wait] = field(default_factory=dict[str, Wait])
    signals: list[Wait] = field(default_factory=list[Wait])
    kept_signals: list[Recorded] = field(default_factory=list[Recorded])
    passes: dict[str, Pass] = field(default_factory=dict[str, Pass])
    passes_made: int = 0
    faults: int = 0
    """Tries at the next piece of work that ended in a fault of the server's own."""

    def copy(self) -> Progress:
        return Progress(
            [*self.queue],
            {**self.tasks},
            [*self.signals],
            [*self.kept_signals],
            {**self.passes},
            self.passes_made,
            self.faults,
        )

    def waiting_steps(self) -> list[str]:
        return list(dict.fromkeys(wait.step for wait in (*self.tasks.values(), *self.signals)))


read_progress = msgspec.json.Decoder(Progress, float_hook=number).decode
