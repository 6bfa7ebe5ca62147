"""A task, and what belongs to it."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import cast

import strawberry
from strawberry import Parent
from strawberry.utils.str_converters import to_camel_case

from .. import engine
from ..engine import Window, payloads
from ..engine.exact_json import JsonObject, loads
from ..engine.offloading import worked_on_text
from .comments import CommentConnection
from .context import Context, Info
from .declaring import Node, about, gives, stored_json
from .enums import CompletionStatus, TaskAction, TaskStatus
from .events import EventConnection, LazyWorkflow
from .forms import Decision, FormField, Offer, offers
from .paging import After, Before, Connection, First, Last
from .runtime import JSON, DateTime, batched, shared, weight
from .subjects import Subject

Tasks = list[engine.Task]


@strawberry.type(description="Who may work a task: anyone who matches one of these, unless excluded.")
class Assignment:
    users: list[str] = about("Users by name.")
    roles: list[str] = about("Roles.")
    queues: list[str] = about("Queues.")


@strawberry.type(description="An unfinished decision, which only its author sees.")
class Draft:
    decision: str | None = about("The decision that it is for.")

    @gives(JSON | None, "As it was saved, unvalidated.")
    @staticmethod
    def payload(draft: Parent[engine.Draft]) -> object:
        return stored_json(draft.payload_json)

    saved_at: DateTime = about("Pass it as expectedSavedAt when saving again.")


@strawberry.type(description="A recorded decision.")
class Completion:
    status: CompletionStatus = about("Whether the workflow has taken it.")
    decision: str = about("The decision's name.")

    @gives(JSON | None, "For its author, tasks:manage, and whoever made the task with taskCreate.")
    @staticmethod
    def payload(completion: Parent[engine.Completion]) -> object:
        return stored_json(completion.payload_json)

    actor: str = about("Who decided.")
    recorded_at: DateTime = about("When.")
    rejection_reason: str | None = about("A fixed phrase, never exception text.")


@strawberry.type(description="A piece of work that waits for someone's decision.")
class Task(Node):
    version: int = about("Grows with every change.")
    tenant: str = about("The tenant that it belongs to.")
    title: str = about("Plain text.")
    description: str | None = about("Plain text.")
    status: TaskStatus = about("Where it stands.")
    priority: int = about("0 to 100.")
    step: str = about("The id of the step that made it.")
    definition_key: str = about("Its workflow's definition; `adhoc` if it was made with taskCreate.")
    workflow_id: strawberry.ID = about("Its workflow's id.")
    assignment: Assignment = about("Who may work it.")
    claimed_by: str | None = about("Who has taken it.")
    claim_expires_at: DateTime | None = about("When the claim's lease ends.")
    completed_by: str | None = about("Who decided it.")
    created_at: DateTime = about("When it was opened.")
    updated_at: DateTime = about("When it last changed.")
    closed_at: DateTime | None = about("When it was completed, expired or was cancelled.")
    due_at: DateTime | None = about("When it should be done.")
    expires_when_due: bool = about("Whether the workflow goes on without it at dueAt.")
    frozen: bool = about("True while its workflow is FAILED, when it cannot be worked.")
    subject: Subject | None = about("What it is about.")
    requires_subject_version: bool = about("Whether taskComplete needs reviewedSubjectVersion.")

    @gives(DateTime | None, "Until when the caller has snoozed it.")
    @staticmethod
    def snoozed_until(task: Parent[engine.Task], info: Info) -> datetime | None:
        identity = info.context.caller.identity
        return task.snoozes.get(identity.user) if task.snoozed_by and task.tenant == identity.tenant else None

    @gives(JSON, "What the step shows of the workflow's state, fixed when the task was created.")
    @shared
    @batched
    @staticmethod
    async def data(parents: Tasks, context: Context) -> list[object]:
        return list(map(stored_json, await context.caller.related.data_json(parents)))

    @gives(list[FormField], "data in the order written, with the catalog's labels and formats.")
    @shared
    @weight(5, items=5)
    @batched
    @staticmethod
    async def data_fields(parents: Tasks, context: Context) -> list[Sequence[payloads.FormField]]:
        related = context.caller.related
        steps, texts = await related.steps(parents), await related.data_json(parents)

        def labelled() -> list[Sequence[payloads.FormField]]:
            pairs = zip(steps, texts, strict=True)
            return [step.data_fields(cast(JsonObject, loads(text))) for step, text in pairs]

        return await worked_on_text(sum(map(len, texts)), labelled)

    @gives(list[Decision], "The ways to complete it, as they were when it was created.")
    @shared
    @weight(1, items=3)
    @batched
    @staticmethod
    async def decisions(parents: Tasks, context: Context) -> list[list[Offer]]:
        plans = await context.caller.related.plans(parents)
        return [offers(plan, task.step, task) for task, plan in zip(parents, plans, strict=True)]

    @gives(list[TaskAction], "What the caller may do now.")
    @batched
    @staticmethod
    async def actions(parents: Tasks, context: Context) -> Sequence[Sequence[str]]:
        return await context.caller.task_actions(parents)

    @gives(Completion | None, "The latest completion, applied or not.")
    @batched
    @staticmethod
    async def completion(parents: Tasks, context: Context) -> list[engine.Completion | None]:
        return await context.caller.related.completions(parents)

    @gives(Draft | None, "The caller's own draft.")
    @batched
    @staticmethod
    async def draft(parents: Tasks, context: Context) -> list[engine.Draft | None]:
        return await context.caller.related.drafts(parents)

    @gives(LazyWorkflow, "The workflow that it is a step of.")
    @shared
    @batched
    @staticmethod
    async def workflow(parents: Tasks, context: Context) -> list[engine.Workflow | engine.NotFound]:
        found = [context.just_written.get(task.workflow_id) for task in parents]
        if not all(found):
            found = await context.caller.related.workflows(parents)
        return [workflow or engine.NotFound("The task has been purged.") for workflow in found]

    @gives(EventConnection, "What has happened to it, oldest first.")
    @weight(5)
    @batched
    @staticmethod
    async def history(
        parents: Tasks,
        context: Context,
        first: First = None,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> list[Connection[engine.Event]]:
        pages = await context.caller.related.task_histories(parents, Window(first, after, last, before))
        return [Connection(page) for page in pages]

    @gives(CommentConnection, "Oldest first.")
    @shared
    @weight(5)
    @batched
    @staticmethod
    async def comments(
        parents: Tasks,
        context: Context,
        first: First = None,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> list[Connection[engine.Comment]]:
        pages = await context.caller.related.comments(parents, Window(first, after, last, before))
        return [Connection(page, task) for page, task in zip(pages, parents, strict=True)]

    @classmethod
    def is_type_of(cls, value: object, info: object) -> bool:
        return isinstance(value, engine.Task)


_STORED = frozenset(engine.Task.__struct_fields__)
_MADE_FROM = {
    "__typename": (),
    "assignment": ("assigned",),
    "subject": ("subject_type", "subject_key", "subject_version"),
    "data": ("tenant", "data_json"),
    "dataFields": _STORED,
    **{to_camel_case(name): (name,) for name in _STORED - {"snoozed_until"}},
}


@lru_cache(maxsize=256)
def fields_behind(selected: frozenset[str]) -> frozenset[str]:
    """What must be read of a task to give these. A resolver that is not listed gets all but the data."""
    return frozenset[str]().union(*(_MADE_FROM.get(name, _STORED - {"data_json"}) for name in selected))
