"""The orders that lists come in."""

from datetime import datetime
from operator import attrgetter
from typing import Literal

from .arguments import LATEST
from .ids import MICROSECOND
from .pages import Ordering, id_part, number_part, time_part
from .records import Task
from .refusals import InvalidInput

TaskOrder = Literal["PRIORITY", "DUE", "NEWEST", "OLDEST", "UPDATED"]

HIGHEST_PRIORITY = 100
_NEVER_DUE = LATEST + MICROSECOND


def rank(task: Task) -> int:
    """Ascends as priority descends, so that a position in the order is one row comparison."""
    return HIGHEST_PRIORITY - task.priority


def due_key(task: Task) -> datetime:
    return task.due_at or _NEVER_DUE


_TASK_ID = id_part("task")
_TASK_ORDERS: dict[str, Ordering] = {
    "PRIORITY": Ordering("P", number_part("rank", rank, width=2), _TASK_ID),
    "DUE": Ordering("D", time_part("due_key", due_key), _TASK_ID),
    "NEWEST": Ordering("N", _TASK_ID, descending=True),
    "OLDEST": Ordering("O", _TASK_ID),
    "UPDATED": Ordering("U", time_part("updated_at", attrgetter("updated_at")), _TASK_ID, descending=True),
}
CURSOR_FIELDS = {"PRIORITY": "priority", "DUE": "due_at", "UPDATED": "updated_at"}
"""What a cursor is made from, beside the id."""
WORKFLOWS = Ordering("W", id_part("workflow"), descending=True)
HISTORY = Ordering("H", number_part("number", attrgetter("number")))
COMMENTS = Ordering("C", number_part("number", attrgetter("number")))


def task_ordering(order: str) -> Ordering:
    if order not in _TASK_ORDERS:
        raise InvalidInput(f"The order must be one of {', '.join(_TASK_ORDERS)}.")
    return _TASK_ORDERS[order]
