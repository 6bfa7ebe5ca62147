"""The mutations of workflows and definitions."""

from collections.abc import Awaitable

import strawberry

from .. import engine
from .context import Info
from .declaring import about, gives, or_null
from .definitions import Definition
from .filters import SubjectInput, translated
from .outcomes import KEY, USER_ERRORS, Outcome, UserError, attempt
from .runtime import JSON, weight
from .workflows import Workflow

_WORKFLOW = "The workflow."
_WAIT = "Answer once an executor has applied it, or after 10 seconds."


@strawberry.input(description="Which definition to start, and with what.")
class WorkflowStartInput:
    key: str = about("The definition's key.")
    version: int | None = about("The newest unless one is named.")
    payload: JSON | None = about("What the start form asks for. It becomes the first state.")
    subject: SubjectInput | None = about("What the workflow is about.")
    on_behalf_of: str | None = about("Who counts as its starter too. Needs workflows:impersonate.")
    idempotency_key: str = about(KEY)
    wait: bool = about(_WAIT, default=True)


@strawberry.input(description="News from another system.")
class WorkflowSignalInput:
    id: strawberry.ID = about(_WORKFLOW)
    name: str = about("One of the definition's signals.")
    payload: JSON | None = about("What the signal step takes.")
    idempotency_key: str = about(KEY)
    wait: bool = about(_WAIT, default=True)


@strawberry.input(description="Which workflow to cancel.")
class WorkflowCancelInput:
    id: strawberry.ID = about(_WORKFLOW)
    reason: str | None = about("Kept in the history.")


@strawberry.input(description="Which FAILED workflow to retry.")
class WorkflowRetryInput:
    id: strawberry.ID = about(_WORKFLOW)
    wait: bool = about(_WAIT, default=True)


@strawberry.input(description="Which workflow to move to which version.")
class WorkflowMigrateInput:
    id: strawberry.ID = about(_WORKFLOW)
    version: int = about("It must have every step at which the workflow waits, and a compatible state.")
    wait: bool = about("A migration has taken effect when it is answered, whichever this is.", default=True)


@strawberry.input(description="The subject's new version.")
class WorkflowUpdateSubjectInput:
    id: strawberry.ID = about(_WORKFLOW)
    version: str = about("What reviewers must name from now on.")


@strawberry.input(description="A definition to publish.")
class DefinitionPublishInput:
    source: str = about("YAML or JSON text.")


@strawberry.type(description="The answer to a command on a workflow.")
class WorkflowPayload:
    result: Workflow | None = about("The current workflow, if the caller may see it.", name="workflow")
    user_errors: list[UserError] = about(USER_ERRORS)


@strawberry.type(description="The answer to publishing.")
class DefinitionPayload:
    result: Definition | None = about("The published version.", name="definition")
    user_errors: list[UserError] = about(USER_ERRORS)


async def _answer(info: Info, id: str, command: Awaitable[engine.Workflow | None]) -> Outcome:
    outcome = await attempt(info, command)
    if outcome.user_errors:
        return outcome._replace(result=await or_null(info.context.caller.workflow(id)))
    return outcome


@strawberry.type
class WorkflowCommands:
    @gives(WorkflowPayload, "Start a workflow. For workflows:start.")
    async def workflow_start(self, info: Info, input: WorkflowStartInput) -> Outcome:
        starting = info.context.caller.start(
            input.key,
            input.payload,
            version=input.version,
            subject=translated(input.subject),
            on_behalf_of=input.on_behalf_of,
            idempotency_key=input.idempotency_key,
            wait=input.wait,
        )
        return await attempt(info, starting)

    @gives(WorkflowPayload, "Send a signal. One that comes early is kept. For workflows:signal.")
    async def workflow_signal(self, info: Info, input: WorkflowSignalInput) -> Outcome:
        signalling = info.context.caller.signal(
            input.id, input.name, input.payload, idempotency_key=input.idempotency_key, wait=input.wait
        )
        return await _answer(info, input.id, signalling)

    @gives(
        WorkflowPayload, "End a workflow, with its tasks and timers. For its starter and workflows:manage."
    )
    async def workflow_cancel(self, info: Info, input: WorkflowCancelInput) -> Outcome:
        return await _answer(info, input.id, info.context.caller.cancel(input.id, reason=input.reason))

    @gives(WorkflowPayload, "Try again what made a workflow fail. For workflows:manage.")
    async def workflow_retry(self, info: Info, input: WorkflowRetryInput) -> Outcome:
        return await _answer(info, input.id, info.context.caller.retry(input.id, wait=input.wait))

    @gives(WorkflowPayload, "Move a workflow to another version of its definition. For workflows:manage.")
    async def workflow_migrate(self, info: Info, input: WorkflowMigrateInput) -> Outcome:
        return await _answer(info, input.id, info.context.caller.migrate(input.id, input.version))

    @gives(WorkflowPayload, "Move a workflow and its OPEN tasks to a new version of their subject.")
    async def workflow_update_subject(self, info: Info, input: WorkflowUpdateSubjectInput) -> Outcome:
        return await _answer(info, input.id, info.context.caller.update_subject(input.id, input.version))

    @gives(DefinitionPayload, "Publish a definition as the tenant's own. For definitions:write.")
    @weight(20_000)
    async def definition_publish(self, info: Info, input: DefinitionPublishInput) -> Outcome:
        return await attempt(info, info.context.caller.publish(input.source))
