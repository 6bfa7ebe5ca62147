"""Applying a workflow's recorded commands in order, then its timers that are due. Pure, like the walk."""

from collections.abc import Mapping
from datetime import datetime

from .closing import close_task, fail_workflow, reject
from .definitions import Effect, Plan, Reason, SignalStep, StepFailure, TaskStep
from .holding import release, set_snooze
from .limits import Limits
from .progress import Recorded
from .records import Task
from .run import Run, next_timer
from .task_making import next_reminder, title_from
from .walk import Walk

Plans = Mapping[str, Plan]
"""By definition id: the workflow's own, and those that its tasks were made under."""


def apply_work(run: Run, plans: Plans, limits: Limits, *, only_one: bool = False) -> Run:
    """Gives the run as it stands afterwards, which may be another object."""
    while run.live and (run.progress.queue or _due_in_order(run)):
        trial = run.copy()
        trial.progress.faults = 0
        applier = _Applier(trial, plans, limits)
        try:
            if trial.progress.queue:
                applier.command(trial.progress.queue.pop(0))
            else:
                applier.timers(_due_in_order(trial)[0])
            run = trial
        except StepFailure as failure:
            give_up(run, failure.reason)
        if only_one:
            break
    return run


def give_up(run: Run, reason: Reason) -> None:
    """A completion has someone to try again. Anything else stops the workflow."""
    queue = run.progress.queue
    run.progress.faults = 0
    if queue and queue[0].kind == "complete":
        reject(run, queue[0], reason)
    else:
        fail_workflow(run, reason)


def _expiry(task: Task, run: Run) -> datetime | None:
    """When it ran out of time, if it has."""
    if task.status == "OPEN" and task.expires_when_due and task.due_at and task.due_at <= run.now:
        return max(task.due_at, task.created_at)
    return None


def _due_in_order(run: Run) -> list[Task]:
    """After downtime, deadlines must pass in the order in which they would have."""
    due = [task for task in run.waiting_tasks() if (timer := next_timer(task)) and timer <= run.now]
    return sorted(due, key=lambda task: _expiry(task, run) or run.now)


class _Applier:
    def __init__(self, run: Run, plans: Plans, limits: Limits) -> None:
        self._run, self._plans, self._limits = run, plans, limits
        self._plan = plans[run.workflow.definition_id]

    def command(self, command: Recorded) -> None:
        walk = Walk(self._run, self._plan, self._limits, command.actor)
        match command.kind:
            case "start":
                self._start(walk)
            case "complete":
                self._complete(walk, command)
            case "signal" | "kept signal":
                self._signal(walk, command)
            case "retry":
                pass  # What failed was ahead of it in the queue, or is a timer that is still due.

    def _start(self, walk: Walk) -> None:
        start, run = self._plan.start, self._run
        walk.apply(start.effect, run.workflow.start_payload)
        run.update(status="RUNNING", title=title_from(start.title(walk.scope()), self._plan.title))
        walk.go(start.next, ())

    def _steps_of(self, task: Task) -> list[TaskStep]:
        """Its step in the workflow's version, then, after a migration, in the version that made it."""
        plans = (self._plan, self._plans[task.definition_id])
        steps = (plan.steps.get(task.step) for plan in plans if plan.has_code)
        return [step for step in steps if isinstance(step, TaskStep)]

    def _complete(self, walk: Walk, command: Recorded) -> None:
        run = self._run
        task, wait = run.tasks[command.task_id], run.progress.tasks[command.task_id]
        effect, next_step = self._decided(task, command)
        walk.apply(effect, command.payload, wait.item)
        run.settle(command, "APPLIED")
        details = {"decision": command.name, "onBehalfOf": command.on_behalf_of}
        close_task(run, task, "COMPLETED", "TASK_COMPLETED", command.actor, details)
        walk.leave_task(wait, next_step)

    def _decided(self, task: Task, command: Recorded) -> tuple[Effect, str]:
        if task.definition_id == self._run.workflow.definition_id:
            decision = self._plan.task_step(task.step).decisions[command.name]
            return decision.effect, decision.next
        name = command.name
        offered = [step.decisions[name] for step in self._steps_of(task) if name in step.decisions]
        if not offered:
            raise StepFailure(Reason.MISSING_STEP)
        # The payload was checked against the task's own version. An effect it doesn't suit would drop it.
        for decision in offered:
            if not decision.contract.check(command.payload, self._run.state):
                return decision.effect, self._lawful(task, offered[0].next)
        raise StepFailure(Reason.BINDING)

    def _lawful(self, task: Task, next_step: str) -> str:
        """An earlier version's `next` may name a step that is gone, or that now lies in another branch."""
        if task.definition_id != self._run.workflow.definition_id and not self._plan.may_follow(
            task.step, next_step
        ):
            raise StepFailure(Reason.MISSING_STEP)
        return next_step

    def _signal(self, walk: Walk, command: Recorded) -> None:
        progress = self._run.progress
        if command.kind == "signal":
            self._run.emit("WORKFLOW_SIGNALLED", command.actor, {"signal": command.name})
        for wait in progress.signals:
            if (step := walk.step(wait.step, SignalStep)).signal == command.name:
                progress.signals.remove(wait)
                walk.apply(step.effect, command.payload)
                walk.go(step.next, wait.path)
                return
        progress.kept_signals.append(command)
        progress.kept_signals.sort(key=lambda kept: kept.number)

    def timers(self, task: Task) -> None:
        run, now = self._run, self._run.now
        if _expiry(task, run):
            self._expire_from(task)
            return
        if task.claim_expires_at is not None and task.claim_expires_at <= now:
            task = release(run, task, None, leaseEnded=True)
        for user, until in task.snoozes.items():
            if until <= now:
                task = set_snooze(run, task, user, None, None)
        if task.remind_at is not None and task.remind_at <= now:
            reminders = next((step.reminders for step in self._steps_of(task)), None)
            run.remind(task, next_reminder(reminders, task.created_at, now))

    def _expire_from(self, task: Task) -> None:
        """A task that is overdue from birth is no wait, so a loop of them ends as a loop of routes does."""
        run = self._run
        walk, before = Walk(run, self._plan, self._limits, None), len(run.tasks)
        self._expire(walk, task)
        while len(run.tasks) > before and (overdue := _due_in_order(run)):
            task = overdue[0]
            if not _expiry(task, run) or task.created_at < run.now:
                return
            self._expire(walk, task)

    def _expire(self, walk: Walk, task: Task) -> None:
        if (due := next((step.due for step in self._steps_of(task) if step.due), None)) is None:
            raise StepFailure(Reason.MISSING_STEP)
        wait = self._run.progress.tasks[task.id]
        walk.apply(due.effect, item=wait.item)
        close_task(self._run, task, "EXPIRED", "TASK_EXPIRED", None, {})
        walk.leave_task(wait, self._lawful(task, due.next))
