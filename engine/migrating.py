"""Whether a workflow under way can move to another version of its definition."""

from .definitions import ForkStep, Plan, SignalStep, Step
from .registry import state_mismatch
from .run import Run


def obstacle(run: Run, source: Plan, target: Plan) -> str | None:
    return (
        state_mismatch(source, target) or _missing_step(run, source, target) or _unsuited_command(run, target)
    )


def _kind(step: Step | None) -> object:
    return step.signal if isinstance(step, SignalStep) else type(step)


def _unsuited_command(run: Run, target: Plan) -> str | None:
    """What is recorded was checked against the old version, and the new one would drop what it lacks."""
    signals = {step.signal: step.contract for step in target.steps.values() if isinstance(step, SignalStep)}
    for command in (*run.progress.queue, *run.progress.kept_signals):
        if command.kind == "start" and target.start.contract.check(run.workflow.start_payload, {}):
            return f"The start of version {target.version} does not take the workflow's start payload."
        contract = signals.get(command.name) if command.kind in ("signal", "kept signal") else None
        if contract is not None and contract.check(command.payload):
            return f"Version {target.version} does not take the payload of the signal {command.name}."
    return None


def _missing_step(run: Run, source: Plan, target: Plan) -> str | None:
    progress = run.progress
    for step_id in (*progress.waiting_steps(), *(each.step for each in progress.passes.values())):
        old, new = source.steps.get(step_id), target.steps.get(step_id)
        if _kind(new) != _kind(old):
            return f"Version {target.version} has no such step as {step_id}, where the workflow waits."
    for wait in (*progress.tasks.values(), *progress.signals):
        inside = [
            each
            for key in wait.path
            if isinstance(source.steps[(each := progress.passes[key].step)], ForkStep)
        ]
        if inside != target.forks_around(wait.step):
            return f"In version {target.version} the step {wait.step} lies in other forks."
    return None
