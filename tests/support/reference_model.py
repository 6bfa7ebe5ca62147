"""What one workflow should do, written apart from the engine: a tree of terms, run by continuations.

Time is in minutes. Every step notes its id in the trace, which fails while the subject's version is "bad".
"""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Ask:
    id: str
    due: int | None = None
    remind_every: int | None = None
    items: str = ""
    """Repeats it for each letter."""
    needed: int = 0
    in_turn: bool = False


@dataclass
class Listen:
    id: str


@dataclass
class InTurn:
    parts: list


@dataclass
class Together:
    id: str
    parts: list
    needed: int


@dataclass(eq=False)
class Item:
    """A task, or a wait for a signal."""

    term: Ask | Listen
    title: str
    groups: tuple
    then: Callable
    created: int
    version: str
    status: str = "OPEN"
    candidates: set = field(default_factory=lambda: {"ann", "bob"})
    holder: str | None = None
    lease_end: int | None = None
    reminded_at: int = 0
    reminders: int = 0
    rejections: int = 0


class Model:
    def __init__(self, tree):
        self.tree, self.now, self.version = tree, 0, "one"
        self.status, self.outcome, self.trace = "PENDING", None, []
        self.items, self.queue, self.kept = [], [("start",)], []

    @property
    def tasks(self):
        return [item for item in self.items if isinstance(item.term, Ask)]

    @property
    def waiting(self):
        return [item for item in self.items if item.status in ("OPEN", "COMPLETING")]

    def on_task(self, command, task, user, *arguments):
        """Gives the refusal's code, or None."""
        if user not in task.candidates:
            return "NOT_FOUND"
        if task.status != "OPEN":
            return "TASK_NOT_OPEN"
        if self.status == "FAILED":
            return "CONFLICT"
        if task.holder not in (None, user):
            return "ALREADY_CLAIMED"
        match command, *arguments:
            case "claim", lease:
                task.holder, task.lease_end = user, lease and self.now + lease
            case ("unclaim",):
                task.holder = task.lease_end = None
            case "reassign", users:
                task.candidates, task.holder, task.lease_end = set(users), None, None
            case "complete", _, reviewed if reviewed != task.version:
                return "STALE_SUBJECT_VERSION"
            case "complete", decision, _:
                task.status = "COMPLETING"
                self.queue.append(("complete", task, decision))
        return None

    def on_workflow(self, command, *arguments):
        if self.status in ("COMPLETED", "CANCELLED") or (command == "retry" and self.status != "FAILED"):
            return "CONFLICT"
        match command, *arguments:
            case "signal", name:
                self.queue.append(("signal", name))
            case ("cancel",):
                self._end("CANCELLED", None)
            case ("retry",):
                self.status = "RUNNING"
            case "update_subject", version if version != self.version:
                self.version = version
                for task in self.tasks:
                    task.version = version if task.status == "OPEN" else task.version
        return None

    def execute(self):
        while self.status in ("PENDING", "RUNNING") and (
            self._heard() or self._command() or self._deadline()
        ):
            pass
        for task in self.tasks:
            if self.status == "RUNNING" and task.status == "OPEN":
                self._lease_and_reminder(task)

    def _heard(self):
        waits = {item.title: item for item in self.waiting if isinstance(item.term, Listen)}
        name = next((name for name in self.kept if name in waits), None)
        if name and self._pass(waits[name], "COMPLETED"):
            self.kept.remove(name)
        return name

    def _command(self):
        if not self.queue:
            return False
        match self.queue.pop(0):
            case ("start",):
                self.status = "RUNNING"
                self._begin()
            case "signal", name:
                self.kept.append(name)
            case "complete", task, _ if task.status == "CANCELLED":
                pass
            case "complete", task, _ if self.version == "bad":
                task.status, task.version, task.rejections = "OPEN", "bad", task.rejections + 1
            case "complete", task, "veto":
                task.then = lambda: self._end("COMPLETED", "vetoed")
                self._pass(task, "COMPLETED")
            case "complete", task, _:
                self._pass(task, "COMPLETED")
        return True

    def _deadline(self):
        timed = [task for task in self.tasks if task.status == "OPEN" and task.term.due]
        first = min(timed, key=lambda task: task.created + task.term.due, default=None)
        if first is None or first.created + first.term.due > self.now:
            return False
        return self._pass(first, "EXPIRED")

    def _lease_and_reminder(self, task):
        if task.lease_end and task.lease_end <= self.now:
            task.holder = task.lease_end = None
        every, age = task.term.remind_every, self.now - task.created
        if every and age // every > task.reminded_at // every:
            task.reminders, task.reminded_at = task.reminders + 1, age

    def _pass(self, item, status):
        if self.version == "bad":
            self.status = "FAILED"
            return False
        item.status = status
        self.trace.append(item.title)
        item.then()
        return True

    def _begin(self):
        self._run(InTurn([self.tree, Ask("again")]), (), self._begin)

    def _run(self, term, groups, then, item=""):
        match term:
            case InTurn([]):
                then()
            case InTurn([first, *rest]):
                self._run(first, groups, lambda: self._run(InTurn(rest), groups, then))
            case Together(_, parts, needed):
                self._together(parts, needed, groups, then)
            case (Ask() as repeated, letter):
                self._run(repeated, groups, then, letter)
            case Ask(items=letters, in_turn=True) if not item:
                self._run(InTurn([(term, letter) for letter in letters[: term.needed]]), groups, then)
            case Ask(items=letters) if letters and not item:
                self._together([(term, letter) for letter in letters], term.needed, groups, then)
            case _:
                self.items.append(Item(term, term.id + item, groups, then, self.now, self.version))

    def _together(self, parts, needed, groups, then):
        group, arrived = object(), []

        def arrive():
            arrived.append(True)
            if len(arrived) == needed:
                self._cancel([item for item in self.waiting if group in item.groups])
                then()

        for part in parts:
            self._run(part, (*groups, group), arrive)

    def _cancel(self, items):
        for item in items:
            item.rejections += item.status == "COMPLETING"
            item.status = "CANCELLED"

    def _end(self, status, outcome):
        self._cancel(self.waiting)
        self.status, self.outcome = status, outcome
