"""Conditions that a filter implies, on columns that an index is sorted by. They change no result."""

from collections.abc import Iterator

from ..storage.conditions import Condition, Conditions
from .ids import first_id
from .orders import HIGHEST_PRIORITY
from .principals import KEEPER

_MIRRORED = {">=": "<=", "<=": ">="}


def shortcuts(kind: str, conditions: Conditions) -> Iterator[Condition]:
    """For a list of tasks or of workflows."""
    for condition in conditions:
        match condition:
            case Condition("created_at", operator, moment):
                yield Condition("id", operator, first_id(kind, moment))
            case Condition("priority", operator, priority):
                yield Condition("rank", _MIRRORED[operator], HIGHEST_PRIORITY - priority)
            case Condition("due_at", operator, moment):
                yield Condition("due_key", operator, moment)
            case Condition("completed_by", "=", user):
                yield Condition("audience", "overlaps", frozenset([KEEPER + user]))
            case _:
                pass
