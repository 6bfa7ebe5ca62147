"""How tasks and workflows stop: closed, rejected, cancelled, ended or failed."""

from typing import Any

from .definitions import Reason
from .progress import Progress, Recorded
from .records import EventType, Task, TaskStatus, WorkflowStatus
from .run import Details, Run


def close_task(
    run: Run, task: Task, status: TaskStatus, event: EventType, actor: str | None, details: Details
) -> None:
    del run.progress.tasks[task.id]
    run.change_task(
        task,
        event,
        actor,
        details,
        status=status,
        closed_at=run.now,
        completed_by=task.completed_by if status == "COMPLETED" else None,
        claim_granted=False,
        claim_expires_at=None,
        claimed_for=None,
        remind_at=None,
        snoozed_by=None,
        snoozed_until=None,
        frozen=False,
    )


def reject(run: Run, command: Recorded, reason: Reason) -> Task:
    """Take a completion off the queue, and reopen its task with its claim."""
    run.progress.queue.remove(command)
    run.settle(command, "REJECTED", reason.value)
    details = {"decision": command.name, "reason": reason.value}
    task = run.tasks[command.task_id]
    # The subject may have moved on while the task was not OPEN.
    version = task.subject_version if reason is Reason.SUPERSEDED else run.workflow.subject_version
    return run.change_task(
        task,
        "TASK_COMPLETION_REJECTED",
        command.actor,
        details,
        status="OPEN",
        completed_by=None,
        subject_version=version,
    )


def cancel_task(run: Run, task: Task, actor: str | None) -> None:
    for command in [each for each in run.progress.queue if each.task_id == task.id]:
        task = reject(run, command, Reason.SUPERSEDED)
    close_task(run, task, "CANCELLED", "TASK_CANCELLED", actor, {})


def end_workflow(
    run: Run, status: WorkflowStatus, event: EventType, actor: str | None, details: Details, **fields: Any
) -> None:
    for task in run.waiting_tasks():
        cancel_task(run, task, actor)
    run.progress = Progress()
    run.update(status=status, ended_at=run.now, failure_reason=None, **fields)
    run.emit(event, actor, details)


def fail_workflow(run: Run, reason: Reason) -> None:
    """What failed stays at the head of the queue, or due, for a retry to find."""
    run.update(status="FAILED", failure_reason=reason.value)
    run.emit("WORKFLOW_FAILED", None, {"reason": reason.value})
    set_frozen(run, True, None)


def set_frozen(run: Run, frozen: bool, actor: str | None) -> None:
    for task in run.waiting_tasks():
        run.change_task(task, "TASK_UPDATED", actor, {"frozen": frozen}, frozen=frozen)
