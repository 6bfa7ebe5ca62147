"""Users, roles and queues as stored: one text each, whose prefix keeps the kinds from ever crossing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from . import arguments
from .limits import Limits
from .refusals import InvalidInput, LimitExceeded

USER, ROLE, QUEUE = "u:", "r:", "q:"
GRANTED = "g:"
"""A user who is a candidate for as long as the claim that a manager gave them lasts."""
KEEPER = "k:"
"""A user who made or completed the task, and so keeps seeing it."""
HIDDEN = "x:"
"""The lane of tallies that takes back the tasks that a user is excluded from or has snoozed."""


@dataclass(frozen=True, slots=True)
class Assignment:
    users: Sequence[str] = ()
    roles: Sequence[str] = ()
    queues: Sequence[str] = ()

    @classmethod
    def of(cls, principals: Sequence[str]) -> Assignment:
        return cls(names_of(USER, principals), names_of(ROLE, principals), names_of(QUEUE, principals))

    def principals(self) -> list[str]:
        kinds = ((USER, self.users), (ROLE, self.roles), (QUEUE, self.queues))
        return list(dict.fromkeys(f"{prefix}{name}" for prefix, names in kinds for name in names))

    def to_json(self) -> dict[str, Sequence[str]]:
        return {"users": self.users, "roles": self.roles, "queues": self.queues}


def names_of(prefix: str, principals: Iterable[str]) -> list[str]:
    return [principal[2:] for principal in principals if principal.startswith(prefix)]


def candidates(assigned: Sequence[str], excluded: Sequence[str]) -> list[str]:
    barred = {USER + user for user in excluded}
    return [principal for principal in assigned if principal not in barred]


def checked_exclusions(users: Sequence[object], limits: Limits) -> list[str]:
    excluded = arguments.names(users, "exclude", limits.name_length)
    if len(excluded) > limits.assignment_principals:
        raise LimitExceeded(f"exclude names more than {limits.assignment_principals} users.")
    return excluded


def checked_principals(assignment: Assignment, excluded: Sequence[str], limits: Limits) -> list[str]:
    for kind, names in assignment.to_json().items():
        arguments.names(names, kind, limits.name_length)
    assigned = assignment.principals()
    if len(assigned) > limits.assignment_principals:
        raise LimitExceeded(f"The assignment has more than {limits.assignment_principals} principals.")
    if not candidates(assigned, excluded):
        raise InvalidInput("The assignment leaves nobody to work the task.")
    return assigned
