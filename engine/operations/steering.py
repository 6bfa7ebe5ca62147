"""Commands to a workflow under way: signal, cancel, retry, migrate, and move its subject on."""

from collections.abc import Awaitable, Callable, Mapping

from ...storage.links import Link
from ...storage.tables import SHARED
from .. import arguments
from ..closing import end_workflow, set_frozen
from ..definitions import ADHOC_KEY, Plan, SignalStep
from ..identity import Permission
from ..loading import include_waiting_tasks
from ..migrating import obstacle
from ..offloading import off_loop
from ..progress import Recorded
from ..records import Workflow
from ..refusals import Conflict, Forbidden, InvalidInput, LimitExceeded, NotFound
from ..registry import definition_id
from ..run import Run
from ..viewer import Viewer
from .acting import NO_WORKFLOW, Decided, violations_of
from .completing import refuse_violations
from .receipts import Keyed
from .starting import require_versioned_subject
from .workflow_reads import WorkflowReads

_SIGNALLERS = (Permission.SIGNAL, Permission.MANAGE_WORKFLOWS)


class Steering(WorkflowReads):
    async def signal(
        self, id: str, name: str, payload: object = None, *, idempotency_key: str, wait: bool = False
    ) -> Workflow | None:
        """One that comes early is kept. None where the caller may signal the workflow but not see it."""
        viewer = await self.viewer()

        async def decide(link: Link) -> Decided:
            run = await self._live_run(link, viewer, id, viewer.may(*_SIGNALLERS), _SIGNALLERS)
            steps = (await self._plan(link, run)).steps.values()
            declared = [step for step in steps if isinstance(step, SignalStep) and step.signal == name]
            if not declared:
                raise InvalidInput("The workflow declares no such signal.")
            sent = await self._payload(payload)
            # All steps that wait for one signal declare the same payload.
            refuse_violations(await violations_of(declared[0].contract, sent, run.state))
            waiting = any(step.id in run.workflow.current_steps for step in declared)
            # However many are kept, the one that lets the workflow go on must get through.
            awaited = waiting and not run.progress.queue
            if not awaited and len((run.workflow.progress_json or "").encode()) > self.limits.state_bytes:
                raise LimitExceeded(f"The workflow already keeps {self.limits.state_bytes} bytes of signals.")
            await self._allow("signal", {"name": name, "payload": sent}, None, run.workflow)
            run.record(Recorded("signal", run.number, viewer.user, run.now, name, sent))
            return Decided(run)

        keyed = Keyed(self.identity, "signal", id, idempotency_key, {"name": name, "payload": payload})
        workflow = (await self._settled(await self._commit(decide, keyed), wait)).run.workflow
        return viewer.redacted(workflow) if await self._knows_of(self._link, viewer, workflow) else None

    async def cancel(self, id: str, *, reason: str | None = None) -> Workflow:
        note = arguments.note(reason, "reason", self.limits.text_length)

        async def change(link: Link, run: Run) -> None:
            end_workflow(run, "CANCELLED", "WORKFLOW_CANCELLED", self.identity.user, {"reason": note})

        return await self._steer("cancel", id, {"reason": note}, change)

    async def update_subject(self, id: str, version: str) -> Workflow:
        """Whoever reviewed the old version must look again."""
        self._name(version, "version")

        async def change(link: Link, run: Run) -> None:
            if run.workflow.subject is None:
                raise Conflict("The workflow has no subject.")
            details = {"subjectVersion": {"from": run.workflow.subject_version, "to": version}}
            if run.workflow.subject_version != version:
                run.update(subject_version=version)
                run.emit("WORKFLOW_UPDATED", self.identity.user, details)
                for task in run.waiting_tasks():
                    if task.status == "OPEN":
                        run.change_task(
                            task, "TASK_UPDATED", self.identity.user, details, subject_version=version
                        )

        return await self._steer("update_subject", id, {"version": version}, change)

    async def retry(self, id: str, *, wait: bool = False) -> Workflow:
        """Try again what made the workflow fail."""

        async def change(link: Link, run: Run) -> None:
            if run.workflow.status != "FAILED":
                raise Conflict("Only a FAILED workflow can be retried.")
            run.update(
                status="PENDING" if run.workflow.state_json is None else "RUNNING", failure_reason=None
            )
            run.emit("WORKFLOW_RETRIED", self.identity.user)
            set_frozen(run, False, self.identity.user)
            # Gives a caller something to wait for where what failed was a timer.
            run.progress.queue = [each for each in run.progress.queue if each.kind != "retry"]
            run.record(Recorded("retry", run.number, self.identity.user, run.now))

        return await self._steer("retry", id, {}, change, (Permission.MANAGE_WORKFLOWS,), wait)

    async def migrate(self, id: str, version: int) -> Workflow:
        """Move a workflow to another version of its definition. Tasks keep their decisions and schemas."""
        registry, tenant = self._node.registry, self.identity.tenant
        arguments.integer(version, "version")

        async def change(link: Link, run: Run) -> None:
            key, source = run.workflow.definition_key, await self._plan(link, run)
            if key == ADHOC_KEY:
                raise Conflict("A task that was made without a definition has no other version.")
            _, target = await registry.resolve(link, tenant, key, version)
            if target is None and run.workflow.definition_id == definition_id(SHARED, source):
                _, target = await registry.resolve(link, tenant, key, version, shared=True)
            if target is None:
                raise NotFound("There is no such version of the definition.")
            if target.id == run.workflow.definition_id:
                return
            if fault := await off_loop(obstacle, run, source, target.plan):
                raise Conflict(fault)
            require_versioned_subject(target.plan, run.workflow.subject_version)
            run.update(definition_id=target.id, definition_version=version, needs_code=target.plan.needs_code)
            run.emit("WORKFLOW_MIGRATED", self.identity.user, {"from": source.version, "to": version})

        return await self._steer("migrate", id, {"version": version}, change, (Permission.MANAGE_WORKFLOWS,))

    async def _steer(
        self,
        name: str,
        id: str,
        given: Mapping[str, object],
        change: Callable[[Link, Run], Awaitable[None]],
        needs: tuple[Permission, ...] = (),
        wait: bool = False,
    ) -> Workflow:
        """For those with one of the permissions or, where none is named, the starter and managers."""
        viewer = await self.viewer()

        async def decide(link: Link) -> Decided:
            run = await self._live_run(link, viewer, id, False, needs)
            await include_waiting_tasks(link, [run])
            before = run.workflow
            await change(link, run)
            await self._allow(name, given, None, before)
            return Decided(run, changes=bool(run.events))

        return viewer.redacted((await self._settled(await self._commit(decide), wait)).run.workflow)

    async def _live_run(
        self, link: Link, viewer: Viewer, id: str, unseen_too: bool, needs: tuple[Permission, ...]
    ) -> Run:
        run = await self._load(link, id, "workflow")
        if run is None or not (unseen_too or await self._knows_of(link, viewer, run.workflow)):
            raise NotFound(NO_WORKFLOW)
        if needs:
            viewer.require(*needs)
        elif not viewer.sees_workflow(run.workflow):
            raise Forbidden("Only the workflow's starter or a manager may do this.")
        if run.workflow.ended_at is not None:
            raise Conflict(f"The workflow is {run.workflow.status}.")
        return run

    async def _plan(self, link: Link, run: Run) -> Plan:
        return (await self._node.registry.plans_of(link, [run.workflow]))[run.workflow.definition_id]
