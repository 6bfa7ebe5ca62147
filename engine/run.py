"""One workflow in memory, with those of its tasks that were read. Commands change it; it gives the rows."""

from collections.abc import Iterable, Mapping
from copy import copy
from datetime import datetime
from typing import Any, cast

from msgspec.structs import asdict, replace

from ..storage.commits import Commit
from . import placement
from .exact_json import JsonObject, dumps, loads
from .orders import due_key, rank
from .progress import Progress, Recorded, read_progress
from .records import Completion, CompletionStatus, Event, EventType, Task, Workflow

Details = Mapping[str, object]
_NO_DETAILS: Details = {}
_WRITTEN_ONCE = ("start_payload_json", "state_json", "result_json", "plan_json")


def next_timer(task: Task) -> datetime | None:
    """A task's timers are its own fields, so closing it cancels them and reopening it arms them again."""
    if task.status != "OPEN":
        return None
    times = (task.due_at if task.expires_when_due else None, task.claim_expires_at, task.remind_at)
    return min((time for time in (*times, *(task.snoozed_until or ())) if time is not None), default=None)


class Run:
    def __init__(self, now: datetime, workflow: Workflow, tasks: Iterable[Task] = ()) -> None:
        self.now = max(now, workflow.updated_at)
        self.workflow = self._as_read = workflow
        self.progress = read_progress(workflow.progress_json) if workflow.progress_json else Progress()
        self.number = workflow.revision + 1
        """Names the command that this run records, and the revision that it writes."""
        self.tasks = {task.id: task for task in tasks}
        self._tasks_as_read = dict(self.tasks)
        self.completions: dict[int, Completion] = {}
        self.events: list[Event] = []
        self._rows: list[tuple[str, dict[str, Any]]] = []
        self._state: JsonObject | None = None

    def include(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            self.tasks[task.id] = self._tasks_as_read[task.id] = task

    def copy(self) -> Run:
        """To try a command on, and throw away if it fails."""
        twin = copy(self)
        twin.progress = self.progress.copy()
        twin.tasks, twin.completions = {**self.tasks}, {**self.completions}
        twin.events, twin._rows = [*self.events], [*self._rows]
        return twin

    @property
    def live(self) -> bool:
        return self.workflow.status in ("PENDING", "RUNNING")

    @property
    def state(self) -> JsonObject:
        if self._state is None:
            self._state = cast(JsonObject, loads(self.workflow.state_json or "{}"))
        return self._state

    @property
    def text_length(self) -> int:
        """Of the JSON that applying its work will read."""
        workflow = self.workflow
        return len(workflow.state_json or workflow.start_payload_json or "") + len(
            workflow.progress_json or ""
        )

    def set_state(self, state: JsonObject, text: str) -> None:
        self._state = state
        self.update(state_json=text)

    def waiting_tasks(self) -> list[Task]:
        return [self.tasks[task_id] for task_id in self.progress.tasks]

    def update(self, **fields: Any) -> None:
        self.workflow = replace(self.workflow, **fields)

    def emit(self, type: EventType, actor: str | None, details: Details = _NO_DETAILS, **about: Any) -> None:
        workflow = self.workflow
        self.events.append(
            Event(
                workflow.tenant,
                workflow.subject_type,
                workflow.subject_key,
                workflow.subject_version,
                workflow.id,
                workflow.event_count + len(self.events) + 1,
                type,
                self.now,
                actor,
                workflow.definition_key,
                dumps({name: value for name, value in details.items() if value is not None}),
                **about,
            )
        )

    def open_task(self, task: Task, actor: str | None) -> None:
        self.tasks[task.id] = replace(task, audience=placement.audience(task))
        self.emit("TASK_CREATED", actor, {"assignment": task.assignment}, task_id=task.id, step=task.step)

    def change_task(
        self,
        task: Task,
        type: EventType,
        actor: str | None,
        details: Details = _NO_DETAILS,
        *,
        private_to: str | None = None,
        **fields: Any,
    ) -> Task:
        """Every change raises the version and writes its event."""
        updated_at = self.now if private_to is None else task.updated_at
        changed = replace(task, version=task.version + 1, updated_at=updated_at, **fields)
        changed = self.tasks[task.id] = replace(changed, audience=placement.audience(changed))
        before = {"audience_before": task.audience, "was_open": task.status == "OPEN"}
        self.emit(type, actor, details, task_id=task.id, step=task.step, private_to=private_to, **before)
        return changed

    def remind(self, task: Task, next_at: datetime | None) -> None:
        """The one event that changes nothing a caller can see, and so leaves the version as it is."""
        self.tasks[task.id] = replace(task, remind_at=next_at)
        self.emit("TASK_REMINDER", None, {"assignment": task.assignment}, task_id=task.id, step=task.step)

    def record(self, command: Recorded) -> None:
        self.progress.queue.append(command)
        if command.kind == "complete":
            self.settle(command, "RECORDED")

    def settle(self, command: Recorded, status: CompletionStatus, reason: str | None = None) -> None:
        payload = dumps(command.payload)
        self.completions[command.number] = Completion(
            command.task_id, command.number, status, command.name, command.actor, command.at, reason, payload
        )

    def add_row(self, part: str, **row: Any) -> None:
        self._rows.append((part, {"tenant": self.workflow.tenant, "workflow_id": self.workflow.id, **row}))

    def finish(self, not_before: datetime | None = None) -> Commit:
        """Bring the workflow's row in step with all that was done, and give what must be written."""
        self._raise_version()
        queued_at, wake_at = self._agenda()
        self.update(
            revision=self.number,
            event_count=self.workflow.event_count + len(self.events),
            progress_json=dumps(self.progress),
            queued_at=queued_at and (not_before or queued_at),
            wake_at=wake_at and max(wake_at, not_before or wake_at),
        )
        workflow, as_read = self.workflow, self._as_read
        commit = Commit(workflow.tenant, workflow.id, as_read.revision)
        stored = [name for name in _WRITTEN_ONCE if getattr(workflow, name) == getattr(as_read, name)]
        row = asdict(workflow) | (dict.fromkeys(stored) if as_read.revision else {})
        commit.add("workflows", row | {"workflow_id": workflow.id})
        for task in self.tasks.values():
            if (before := self._tasks_as_read.get(task.id)) is not task:
                self._write_task(commit, before, task)
        for completion in self.completions.values():
            unchanged = {} if completion.status == "RECORDED" else {"payload_json": None}
            self.add_row("completions", **asdict(completion) | unchanged)
        for part, row in self._rows:
            commit.add(part, row)
        for event in self.events:
            commit.add("events", event)
        return commit

    def _raise_version(self) -> None:
        self.update(current_steps=self.progress.waiting_steps())
        if self.workflow != self._as_read or self.workflow.version == 0:
            self.update(version=self.workflow.version + 1, updated_at=self.now)
            if not self.events:
                self.emit("WORKFLOW_UPDATED", None)

    def _agenda(self) -> tuple[datetime | None, datetime | None]:
        if not self.live:
            return None, None
        timers = [next_timer(task) for task in self.tasks.values()]
        if any(task_id not in self.tasks for task_id in self.progress.tasks):
            # A timer of a task that was not read may be the earliest. Waking too soon does no harm.
            timers.append(self.workflow.wake_at)
        queued_at = (self.workflow.queued_at or self.now) if self.progress.queue else None
        return queued_at, min((timer for timer in timers if timer is not None), default=None)

    def _write_task(self, commit: Commit, before: Task | None, task: Task) -> None:
        row = asdict(task) | {"rank": rank(task), "due_key": due_key(task)}
        if before is not None:
            row["data_json"] = None
            if task.closed_at is not None and before.closed_at is None:
                self.add_row("closed_tasks", task_id=task.id)
        commit.add("tasks", row)
        for part, move in placement.moves(before, task):
            commit.add(part, move)
