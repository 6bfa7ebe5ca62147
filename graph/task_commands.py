"""The mutations of tasks."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import strawberry

from .. import engine
from ..engine import Refusal
from . import task_inputs as inputs
from .comments import Comment
from .context import Context, Info
from .declaring import about, gives, or_null
from .filters import translated
from .outcomes import USER_ERRORS, Outcome, Refused, UserError, attempt
from .tasks import Completion, Task

_TASK = "The current task, with a refusal too. Null once it has left the caller's sight."
_TASK_ID = "Set even then, so that a client can drop the task."
_RESULTS = "One for each item, in their order."
_WHOLE = "Why the whole call was refused."


class TaskOutcome(NamedTuple):
    task: engine.Task | None
    task_id: str | None
    user_errors: Sequence[Refused] = ()
    completion: engine.Completion | None = None
    comment: engine.Comment | None = None


@strawberry.type(description="The answer to a command on a task.")
class TaskPayload:
    task: Task | None = about(_TASK)
    task_id: strawberry.ID | None = about(_TASK_ID)
    user_errors: list[UserError] = about(USER_ERRORS)


@strawberry.type(description="The answer to a decision.")
class TaskCompletePayload:
    task: Task | None = about(_TASK)
    task_id: strawberry.ID | None = about(_TASK_ID)
    completion: Completion | None = about("This key's own, which on a replay may not be the task's latest.")
    user_errors: list[UserError] = about("Empty on success. Only COMPLETION_REJECTED has used up the key.")


@strawberry.type(description="The answer to a comment.")
class TaskCommentPayload:
    task: Task | None = about(_TASK)
    task_id: strawberry.ID | None = about(_TASK_ID)
    comment: Comment | None = about("The new comment.")
    user_errors: list[UserError] = about(USER_ERRORS)


@strawberry.type(description="The answer to several commands.")
class TaskBulkPayload:
    result: list[TaskPayload] = about(_RESULTS, name="results")
    user_errors: list[UserError] = about(_WHOLE)


@strawberry.type(description="The answer to several decisions.")
class TaskBulkCompletePayload:
    result: list[TaskCompletePayload] = about(_RESULTS, name="results")
    user_errors: list[UserError] = about(_WHOLE)


async def _refused(context: Context, id: str | None, refusal: Refusal) -> TaskOutcome:
    gone = id is None or isinstance(refusal, engine.NotFound)
    return TaskOutcome(
        None if gone else await or_null(context.caller.task(id or "")), id, Refused.by(refusal)
    )


async def _answer(context: Context, id: str | None, command: Awaitable[engine.Task | None]) -> TaskOutcome:
    context.just_written.clear()
    try:
        task = await command
    except Refusal as refusal:
        return await _refused(context, id, refusal)
    return TaskOutcome(task, task.id if task else id)


def _claim(context: Context, input: inputs.TaskClaimInput) -> Awaitable[TaskOutcome]:
    expected = translated(input.expected_assignment)
    claiming = context.caller.claim(
        input.id, user=input.user, lease=input.lease, expected_assignment=expected
    )
    return _answer(context, input.id, claiming)


def _reassign(context: Context, input: inputs.TaskReassignInput) -> Awaitable[TaskOutcome]:
    reassigning = context.caller.reassign(
        input.id,
        translated(input.to),
        reason=input.reason,
        expected_assignment=translated(input.expected_assignment),
        idempotency_key=input.idempotency_key,
    )
    return _answer(context, input.id, reassigning)


async def _complete(context: Context, input: inputs.TaskCompleteInput) -> TaskOutcome:
    context.just_written.clear()
    try:
        done = await context.caller.complete(
            input.id,
            input.decision,
            input.payload,
            reviewed_subject_version=input.reviewed_subject_version,
            expected_assignment=translated(input.expected_assignment),
            idempotency_key=input.idempotency_key,
            wait=input.wait,
        )
    except Refusal as refusal:
        return await _refused(context, input.id, refusal)
    if done.workflow:
        context.just_written[done.workflow.id] = done.workflow
    reason = done.completion.rejection_reason if input.wait else None
    return TaskOutcome(
        done.task, input.id, [Refused("COMPLETION_REJECTED", reason)] if reason else (), done.completion
    )


async def _bulk[Item](
    info: Info, items: Sequence[Item], command: Callable[[Context, Item], Awaitable[TaskOutcome]]
) -> Outcome:
    outcome = await attempt(info, info.context.caller.bulk(items, partial(command, info.context)))
    # Two items may share a workflow, and the one in hand may then be the older.
    info.context.just_written.clear()
    return outcome._replace(result=[each.result for each in outcome.result or ()])


@strawberry.type
class TaskCommands:
    @gives(TaskPayload, "Take a task. Of any number who race, one wins. Claiming again replaces the lease.")
    async def task_claim(self, info: Info, input: inputs.TaskClaimInput) -> TaskOutcome:
        return await _claim(info.context, input)

    @gives(TaskPayload, "Claim the first unclaimed task of the inbox. The task is null where there is none.")
    async def task_claim_next(self, info: Info, input: inputs.TaskClaimNextInput) -> TaskOutcome:
        claiming = info.context.caller.claim_next(
            translated(input.filter),
            translated(input.order_by),
            lease=input.lease,
            idempotency_key=input.idempotency_key,
        )
        return await _answer(info.context, None, claiming)

    @gives(TaskPayload, "Give a task back to its candidates.")
    async def task_unclaim(self, info: Info, input: inputs.TaskUnclaimInput) -> TaskOutcome:
        return await _answer(info.context, input.id, info.context.caller.unclaim(input.id))

    @gives(TaskPayload, "Replace a task's assignment, and clear its claim.")
    async def task_reassign(self, info: Info, input: inputs.TaskReassignInput) -> TaskOutcome:
        return await _reassign(info.context, input)

    @gives(TaskCompletePayload, "Decide a task. It needs no claim, but another user's claim blocks it.")
    async def task_complete(self, info: Info, input: inputs.TaskCompleteInput) -> TaskOutcome:
        return await _complete(info.context, input)

    @gives(TaskPayload, "Make a workflow of one task, whose outcome is the decision. For workflows:start.")
    async def task_create(self, info: Info, input: inputs.TaskCreateInput) -> TaskOutcome:
        creating = info.context.caller.create_task(
            input.title,
            translated(input.assign),
            [engine.DecisionSpec(each.name, each.label, each.payload_schema) for each in input.decisions],
            description=input.description,
            exclude=input.exclude or (),
            priority=input.priority,
            due_at=input.due_at,
            subject=translated(input.subject),
            require_subject_version=input.require_subject_version,
            on_behalf_of=input.on_behalf_of,
            data=input.data,
            idempotency_key=input.idempotency_key,
        )
        return await _answer(info.context, None, creating)

    @gives(TaskPayload, "Keep an unfinished decision, privately, until the task closes.")
    async def task_save_draft(self, info: Info, input: inputs.TaskSaveDraftInput) -> TaskOutcome:
        saving = info.context.caller.save_draft(
            input.id, input.decision, input.payload, expected_saved_at=input.expected_saved_at
        )
        return await _answer(info.context, input.id, saving)

    @gives(TaskPayload, "Delete the caller's draft.")
    async def task_discard_draft(self, info: Info, input: inputs.TaskDiscardDraftInput) -> TaskOutcome:
        return await _answer(info.context, input.id, info.context.caller.discard_draft(input.id))

    @gives(TaskPayload, "Change a task's priority or soft due date. For tasks:manage.")
    async def task_update(self, info: Info, input: inputs.TaskUpdateInput) -> TaskOutcome:
        due: dict[str, Any] = {} if input.due_at is strawberry.UNSET else {"due_at": input.due_at}
        return await _answer(
            info.context, input.id, info.context.caller.update_task(input.id, priority=input.priority, **due)
        )

    @gives(TaskPayload, "Keep a task out of the caller's own inbox until a time.")
    async def task_snooze(self, info: Info, input: inputs.TaskSnoozeInput) -> TaskOutcome:
        return await _answer(info.context, input.id, info.context.caller.snooze(input.id, input.until))

    @gives(TaskPayload, "Bring a snoozed task back now.")
    async def task_unsnooze(self, info: Info, input: inputs.TaskUnsnoozeInput) -> TaskOutcome:
        return await _answer(info.context, input.id, info.context.caller.snooze(input.id, None))

    @gives(TaskCommentPayload, "Comment on a task that the caller sees, open or closed.")
    async def task_comment(self, info: Info, input: inputs.TaskCommentInput) -> TaskOutcome:
        caller = info.context.caller
        outcome = await attempt(
            info, caller.comment(input.id, input.body, idempotency_key=input.idempotency_key)
        )
        return TaskOutcome(
            await or_null(caller.task(input.id)), input.id, outcome.user_errors, comment=outcome.result
        )

    @gives(TaskBulkPayload, "taskClaim for each item.")
    async def task_bulk_claim(self, info: Info, input: inputs.TaskBulkClaimInput) -> Outcome:
        return await _bulk(info, input.items, _claim)

    @gives(TaskBulkPayload, "taskReassign for each item.")
    async def task_bulk_reassign(self, info: Info, input: inputs.TaskBulkReassignInput) -> Outcome:
        return await _bulk(info, input.items, _reassign)

    @gives(TaskBulkCompletePayload, "taskComplete for each item.")
    async def task_bulk_complete(self, info: Info, input: inputs.TaskBulkCompleteInput) -> Outcome:
        return await _bulk(info, input.items, _complete)
