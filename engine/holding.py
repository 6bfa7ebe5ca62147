"""The changes to claims and snoozes that both people and timers make."""

from datetime import datetime
from typing import Any

from .records import Task
from .run import Run

UNCLAIMED: dict[str, Any] = {
    "claimed_by": None,
    "claim_granted": False,
    "claim_expires_at": None,
    "claimed_for": None,
}


def release(run: Run, task: Task, actor: str | None, **details: object) -> Task:
    return run.change_task(task, "TASK_UNCLAIMED", actor, {"user": task.claimed_by, **details}, **UNCLAIMED)


def set_snooze(run: Run, task: Task, user: str, until: datetime | None, actor: str | None) -> Task:
    snoozes = {other: time for other, time in task.snoozes.items() if other != user}
    if until is not None:
        snoozes[user] = until
    return run.change_task(
        task,
        "TASK_SNOOZED" if until else "TASK_UNSNOOZED",
        actor,
        {"until": until},
        private_to=user,
        snoozed_by=list(snoozes) or None,
        snoozed_until=list(snoozes.values()) or None,
    )
