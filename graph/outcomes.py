"""What mutations answer with. A refusal is data, not an error."""

from collections.abc import Awaitable, Sequence
from typing import Any, NamedTuple

import strawberry

from ..engine import Refusal
from .context import Info
from .declaring import about
from .enums import ErrorCode
from .forms import Violation

USER_ERRORS = "Empty on success. A refusal has written nothing."
KEY = "Any text that is new for each intent. Repeating it with the same input succeeds without acting again."


@strawberry.type(description="Why a command was refused.")
class UserError:
    code: ErrorCode = about("For programs.")
    message: str = about("For people.")
    violations: list[Violation] = about("The faults of a payload or a definition.")


class Refused(NamedTuple):
    """Not the exception itself, which an executor would take for a failure of the field."""

    code: str
    message: str
    violations: Sequence[object] = ()

    @classmethod
    def by(cls, refusal: Refusal) -> list[Refused]:
        return [cls(refusal.code, refusal.message, refusal.violations)]


class Outcome(NamedTuple):
    user_errors: Sequence[Refused] = ()
    result: Any = None


async def attempt(info: Info, command: Awaitable[object]) -> Outcome:
    info.context.just_written.clear()
    try:
        return Outcome((), await command)
    except Refusal as refusal:
        return Outcome(Refused.by(refusal))
