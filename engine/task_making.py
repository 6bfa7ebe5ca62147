"""Making the task that a step describes."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import cast

from . import arguments
from .definitions import ADHOC_KEY, Reason, Reminders, Scope, TaskStep, logged_failure
from .exact_json import Json, byte_size, dumps
from .ids import new_id
from .limits import Limits
from .orders import HIGHEST_PRIORITY
from .placement import possible_lanes
from .principals import Assignment, checked_exclusions, checked_principals
from .records import Task
from .refusals import InvalidInput
from .run import Run
from .terms import TERM_BYTES, scalars_of, terms_of

TITLE_LENGTH = 255


def title_from(value: Json, otherwise: str) -> str:
    title = text if (text := _text(value)) and text.strip() else otherwise
    return title if len(title) <= TITLE_LENGTH else title[: TITLE_LENGTH - 1] + "…"


def next_reminder(reminders: Reminders | None, created_at: datetime, now: datetime) -> datetime | None:
    """The first one still ahead, so that those missed during downtime come as one."""
    if reminders is None:
        return None
    age = now - created_at
    ahead = [offset for offset in reminders.after if offset > age]
    if reminders.every is not None:
        count = age // reminders.every + 1
        if reminders.times is None or count <= reminders.times:
            ahead.append(count * reminders.every)
    return created_at + min(ahead) if ahead and min(ahead) < arguments.LATEST - created_at else None


def make_task(run: Run, step: TaskStep, scope: Scope, actor: str | None, limits: Limits) -> str:
    """Open the task in the run, and give its id."""
    try:
        task = _task(run, step, scope, limits)
        data = task.data
        terms = " ".join(terms_of(task, data))
        if len(terms.encode()) > TERM_BYTES:
            raise InvalidInput("Its text has too many different words to be searched.")
    except InvalidInput as error:
        raise logged_failure(Reason.TASK, scope, f"step {step.id}", error.message) from None
    run.open_task(task, actor)
    lanes = possible_lanes(run.tasks[task.id])
    run.add_row("task_terms", task_id=task.id, terms=terms, scalars=scalars_of(data), lanes=lanes)
    return task.id


def _task(run: Run, step: TaskStep, scope: Scope, limits: Limits) -> Task:
    workflow, now = run.workflow, run.now
    excluded = checked_exclusions(_names(step.exclude(scope)), limits)
    assignment = Assignment(_names(step.users(scope)), _names(step.roles(scope)), _names(step.queues(scope)))
    due = step.due.at if step.due else step.soft_due
    due_at = due(scope, now) if due else None
    data, description = step.data(scope), _text(step.description(scope))
    if not isinstance(data, dict | None) or byte_size([data, description]) > limits.state_bytes:
        raise InvalidInput(f"data must be an object of at most {limits.state_bytes} bytes.")
    return Task(
        tenant=workflow.tenant,
        subject_type=workflow.subject_type,
        subject_key=workflow.subject_key,
        subject_version=workflow.subject_version,
        id=new_id("task", now),
        workflow_id=workflow.id,
        version=1,
        status="OPEN",
        title=title_from(step.title(scope), step.id),
        description=description or None,
        priority=_priority(step.priority(scope)),
        step=step.id,
        definition_id=workflow.definition_id,
        definition_key=workflow.definition_key,
        definition_version=workflow.definition_version,
        assigned=checked_principals(assignment, excluded, limits),
        excluded=excluded,
        audience=[],
        created_at=now,
        updated_at=now,
        due_at=due_at and arguments.moment(due_at, "due"),
        expires_when_due=step.due is not None,
        remind_at=next_reminder(step.reminders, now, now),
        requires_subject_version=step.require_subject_version,
        reassignable=step.reassignable,
        created_by=(workflow.started_via or workflow.started_by)
        if workflow.definition_key == ADHOC_KEY
        else None,
        data_json=dumps(data or {}),
    )


def _text(value: Json) -> str | None:
    return value if value is None or isinstance(value, str) else dumps(value)


def _flattened(value: Json) -> Iterator[Json]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    else:
        yield value


def _names(value: Json) -> list[str]:
    """Not yet checked: that is done as for a caller's assignment."""
    return cast("list[str]", list(_flattened(value)))


def _priority(value: Json) -> int:
    whole = int(value) if isinstance(value, float | Decimal) and value == int(value) else value
    return arguments.integer(whole, "priority", 0, HIGHEST_PRIORITY)
