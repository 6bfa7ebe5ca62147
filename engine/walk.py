"""Moving a workflow through its steps until every branch waits. Pure: it changes only the run."""

from collections import deque

from msgspec.structs import replace

from .closing import cancel_task, end_workflow
from .definitions import (
    Each,
    Effect,
    EndStep,
    ForkStep,
    JoinStep,
    Plan,
    Reason,
    RouteStep,
    Scope,
    SignalStep,
    StepFailure,
    TaskStep,
    logged_failure,
)
from .exact_json import InexactData, Json, JsonObject, dumps, normalize
from .limits import Limits
from .progress import Pass, Wait
from .run import Run
from .task_making import make_task

MOST_STEPS = 1000
# A state may wrap a payload of the greatest depth in a few levels of its own.
SPARE_DEPTH = 16

Path = tuple[str, ...]


class Walk:
    def __init__(self, run: Run, plan: Plan, limits: Limits, actor: str | None) -> None:
        self._run, self._plan, self._limits, self._actor = run, plan, limits, actor
        self._ahead: deque[tuple[str, Path]] = deque()
        self._chosen: dict[str, str] = {}
        # A repeated step is one step, so tasks are counted apart.
        self._steps_left, self._tasks_left = MOST_STEPS, max(MOST_STEPS, limits.repeated_tasks)
        workflow = run.workflow
        subject = workflow.subject
        self._workflow: JsonObject = {
            "id": workflow.id,
            "key": workflow.definition_key,
            "version": workflow.definition_version,
            "tenant": workflow.tenant,
            "startedBy": workflow.started_by,
            "subject": subject and {"type": subject.type, "key": subject.key, "version": subject.version},
        }

    def scope(self, payload: Json = None, item: Json = None) -> Scope:
        return Scope(self._run.state, self._workflow, payload, self._actor, item)

    def step[Kind](self, step_id: str, kind: type[Kind]) -> Kind:
        step = self._plan.steps.get(step_id)
        if not isinstance(step, kind):
            raise StepFailure(Reason.MISSING_STEP)
        return step

    def apply(self, effect: Effect, payload: Json = None, item: Json = None) -> None:
        state = effect(self.scope(payload, item))
        self._run.set_state(state, self._bounded(state))
        self._chosen.clear()

    def leave_task(self, wait: Wait, next_step: str) -> None:
        """Go on from a task that has closed."""
        repeat = self._run.progress.passes[wait.path[-1]] if wait.path else None
        if repeat is None or repeat.step != wait.step:
            self.go(next_step, wait.path)
            return
        step = self.step(wait.step, TaskStep)
        if step.each is None or next_step != step.each.next or self._arrive(wait.path[-1]):
            self._close(wait.path[-1])
            self.go(next_step, repeat.path)
        elif repeat.items_left:
            self._open_next(step, wait.path)

    def go(self, step_id: str, path: Path) -> None:
        self._ahead.append((step_id, path))
        while self._ahead:
            self._steps_left -= 1
            if self._steps_left < 0 or self._tasks_left <= 0:
                raise StepFailure(Reason.ENDLESS)
            self._enter(*self._ahead.popleft())

    def _enter(self, step_id: str, path: Path) -> None:
        match step := self._plan.steps.get(step_id):
            case TaskStep(each=Each() as each):
                self._repeat(step, each, path)
            case TaskStep():
                self._open(step, path, None)
            case RouteStep():
                self._ahead.append((self._choose(step), path))
            case ForkStep():
                needed = self.step(step.join, JoinStep).wait or len(step.branches)
                inside = self._begin(Pass(step.id, path, needed))
                self._ahead.extend((branch, inside) for branch in step.branches)
            case JoinStep() if path:
                if self._arrive(path[-1]):
                    self._close(path[-1])
                    self._ahead.append((step.next, path[:-1]))
            case SignalStep():
                self._await_signal(step, path)
            case EndStep():
                result = self._bounded(step.result(self.scope()))
                self._ahead.clear()
                end = {"outcome": step.id, "result_json": result}
                end_workflow(
                    self._run, "COMPLETED", "WORKFLOW_COMPLETED", self._actor, {"outcome": step.id}, **end
                )
            case _:
                raise StepFailure(Reason.MISSING_STEP)

    def _choose(self, route: RouteStep) -> str:
        # The state cannot change between waits, so a loop of routes costs its expressions only once.
        if route.id not in self._chosen:
            self._chosen[route.id] = route.choose(self.scope())
        return self._chosen[route.id]

    def _open(self, step: TaskStep, path: Path, item: Json) -> None:
        self._tasks_left -= 1
        task_id = make_task(self._run, step, self.scope(item=item), self._actor, self._limits)
        self._run.progress.tasks[task_id] = Wait(step.id, path, item)

    def _repeat(self, step: TaskStep, each: Each, path: Path) -> None:
        items = each.items(self.scope())
        # With too few items the step would pass with nobody asked, or never.
        fewest, most = each.wait or 1, self._limits.repeated_tasks
        if not isinstance(items, list) or not fewest <= len(items) <= most:
            cause = f"`each` needs a list of {fewest} to {most} items."
            raise logged_failure(Reason.TASK, self.scope(), f"step {step.id}", cause)
        inside = self._begin(Pass(step.id, path, each.wait or len(items), tuple(items)))
        for _ in range(1 if each.sequential else len(items)):
            self._open_next(step, inside)

    def _open_next(self, step: TaskStep, path: Path) -> None:
        passes = self._run.progress.passes
        item, *left = passes[path[-1]].items_left
        passes[path[-1]] = replace(passes[path[-1]], items_left=tuple(left))
        self._open(step, path, item)

    def _await_signal(self, step: SignalStep, path: Path) -> None:
        progress = self._run.progress
        progress.signals.append(Wait(step.id, path))
        if early := next((each for each in progress.kept_signals if each.name == step.signal), None):
            # As a command of its own, so that its failure is not laid on the decision that led here.
            progress.kept_signals.remove(early)
            ahead = sum(each.kind == "kept signal" and each.number < early.number for each in progress.queue)
            progress.queue.insert(ahead, replace(early, kind="kept signal"))

    def _begin(self, new: Pass) -> Path:
        progress = self._run.progress
        progress.passes_made += 1
        progress.passes[str(progress.passes_made)] = new
        return (*new.path, str(progress.passes_made))

    def _arrive(self, pass_id: str) -> bool:
        """Count an arrival, and say whether it was the last one needed."""
        passes = self._run.progress.passes
        passes[pass_id] = replace(passes[pass_id], missing=passes[pass_id].missing - 1)
        return passes[pass_id].missing == 0

    def _close(self, pass_id: str) -> None:
        """Cancel all that is still under way inside a pass."""
        run, progress = self._run, self._run.progress
        for task_id in [task_id for task_id, wait in progress.tasks.items() if pass_id in wait.path]:
            cancel_task(run, run.tasks[task_id], self._actor)
        progress.signals = [wait for wait in progress.signals if pass_id not in wait.path]
        progress.passes = {
            key: each for key, each in progress.passes.items() if pass_id not in (key, *each.path)
        }
        self._ahead = deque(token for token in self._ahead if pass_id not in token[1])

    def _bounded(self, value: Json) -> str:
        text, limits = dumps(value), self._limits
        deepest = limits.payload_depth + SPARE_DEPTH
        # Only a text this long, or with this many brackets, can be past a limit.
        if 4 * len(text) > limits.state_bytes or text.count("{") + text.count("[") > deepest:
            try:
                normalize(value, max_bytes=limits.state_bytes, max_depth=deepest)
            except InexactData:
                raise StepFailure(Reason.STATE_SIZE) from None
        return text
