"""What one identity may see and do, as conditions that hold alike in SQL and in memory."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b

from msgspec.structs import replace

from ..storage.conditions import Condition, Conditions, Either, hold
from .exact_json import dumps
from .identity import Identity, Permission
from .principals import GRANTED, KEEPER, QUEUE, ROLE, USER
from .records import Task, TaskAction, Workflow, WorkflowAction
from .refusals import Forbidden


class Viewer:
    def __init__(self, identity: Identity, covering: Sequence[str]) -> None:
        """`covering` are the absent users whom this one stands in for."""
        self.identity = identity
        self.user, self.tenant = identity.user, identity.tenant
        self.covering = covering
        self._permissions = frozenset(identity.permissions)
        self.manages_tasks = self.may(Permission.MANAGE_TASKS)
        self.manages_workflows = self.may(Permission.MANAGE_WORKFLOWS)
        self.spans_tasks = self.manages_tasks and self.may(Permission.ALL_TENANTS)
        self.spans_workflows = self.manages_workflows and self.may(Permission.ALL_TENANTS)
        self.lanes = [
            *(USER + user for user in (self.user, *covering)),
            *(ROLE + role for role in identity.roles),
            *(QUEUE + queue for queue in identity.queues),
        ]
        self.principals = frozenset([*self.lanes, GRANTED + self.user])
        self.in_tenant = Condition("tenant", "=", self.tenant)
        self._not_excluded = Condition("excluded", "lacks", self.user)
        self._candidate = (
            self.in_tenant,
            Condition("audience", "overlaps", self.principals),
            self._not_excluded,
        )
        self.unclaimed_by_others = Either(
            Condition("claimed_by", "is null"), Condition("claimed_by", "=", self.user)
        )
        self.inbox: Conditions = (
            *self._candidate,
            Condition("status", "=", "OPEN"),
            Condition("snoozed_by", "lacks", self.user),
            self.unclaimed_by_others,
        )

    def may(self, *any_of: Permission) -> bool:
        return not self._permissions.isdisjoint(any_of)

    def require(self, *any_of: Permission) -> None:
        if not self.may(*any_of):
            raise Forbidden(f"This needs the permission {' or '.join(any_of)}.")

    @cached_property
    def audience(self) -> frozenset[str]:
        return self.principals | {KEEPER + self.user}

    @cached_property
    def visible_tasks(self) -> Conditions:
        if self.manages_tasks:
            return () if self.spans_tasks else (self.in_tenant,)
        keeps = Condition("audience", "overlaps", frozenset([KEEPER + self.user]))
        return (
            self.in_tenant,
            Condition("audience", "overlaps", self.audience),
            Either(self._not_excluded, keeps),
        )

    @cached_property
    def _starter(self) -> Conditions:
        return (
            self.in_tenant,
            Either(Condition("started_by", "=", self.user), Condition("started_via", "=", self.user)),
        )

    @cached_property
    def visible_workflows(self) -> Conditions:
        if self.manages_workflows:
            return () if self.spans_workflows else (self.in_tenant,)
        return self._starter

    @cached_property
    def visible_events(self) -> Conditions:
        public = Condition("private_to", "is null")
        # A user of the same name in another tenant is someone else.
        return (Either(public, Condition("private_to", "=", self.user)), Either(public, self.in_tenant))

    @cached_property
    def rights_digest(self) -> str:
        """Changes when the lists that this user sees could change for a reason other than an event."""
        identity = self.identity
        rights = (identity.roles, identity.queues, self.covering)
        parts = [self.tenant, self.manages_tasks, self.spans_tasks, *map(sorted, rights)]
        return blake2b(dumps(parts).encode(), digest_size=8).hexdigest()

    def sees_task(self, task: Task) -> bool:
        return hold(self.visible_tasks, task)

    def sees_workflow(self, workflow: Workflow) -> bool:
        return hold(self.visible_workflows, workflow)

    def is_candidate(self, task: Task) -> bool:
        return hold(self._candidate, task)

    def may_handle(self, task: Task) -> bool:
        """Unclaim and reassign, which a manager may do even when excluded."""
        return (self.manages_tasks and task.tenant == self.tenant) or self.is_candidate(task)

    def may_decide(self, task: Task) -> bool:
        return self.may_handle(task) and self.user not in task.excluded

    def may_reassign(self, task: Task) -> bool:
        return self.may_handle(task) and (task.reassignable or self.manages_tasks)

    def is_blocked_by_claim(self, task: Task) -> bool:
        return task.claimed_by not in (None, self.user) and not self.manages_tasks

    def stands_in_for(self, task: Task) -> str | None:
        """The absent user through whom alone this one is a candidate."""
        if not self.covering:
            return None
        through = [principal for principal in task.audience if principal in self.principals]
        absent = [user for user in self.covering if USER + user in through]
        return absent[0] if absent and len(absent) == len(through) else None

    def may_see_payloads(self, task: Task) -> bool:
        return self.manages_tasks or task.created_by == self.user

    def task_actions(self, task: Task) -> list[TaskAction]:
        if task.tenant != self.tenant:
            return []
        if task.status != "OPEN" or task.frozen or not self.may_handle(task):
            return ["COMMENT"]
        free, decides = not self.is_blocked_by_claim(task), self.user not in task.excluded
        snoozed = self.user in (task.snoozed_by or ())
        offered: list[tuple[TaskAction, bool]] = [
            ("CLAIM", free and decides and task.claimed_by != self.user),
            ("UNCLAIM", free and task.claimed_by is not None),
            ("REASSIGN", free and self.may_reassign(task)),
            ("COMPLETE", free and decides),
            ("UPDATE", self.manages_tasks),
            ("SNOOZE", not snoozed and self.is_candidate(task)),
            ("UNSNOOZE", snoozed),
            ("COMMENT", True),
        ]
        return [action for action, allowed in offered if allowed]

    def workflow_actions(self, workflow: Workflow) -> list[WorkflowAction]:
        if workflow.ended_at is not None or workflow.tenant != self.tenant:
            return []
        offered: list[tuple[WorkflowAction, bool]] = [
            ("CANCEL", self.sees_workflow(workflow)),
            ("SIGNAL", self.may(Permission.SIGNAL, Permission.MANAGE_WORKFLOWS)),
            ("RETRY", self.manages_workflows and workflow.status == "FAILED"),
            ("MIGRATE", self.manages_workflows and workflow.definition_key != "adhoc"),
        ]
        return [action for action, allowed in offered if allowed]

    def hidden_documents(self, workflow: Workflow) -> tuple[str, ...]:
        if not self.sees_workflow(workflow):
            return ("start_payload_json", "result_json", "state_json")
        return () if self.manages_workflows else ("state_json",)

    def redacted(self, workflow: Workflow) -> Workflow:
        return replace(
            workflow, progress_json=None, plan_json=None, **dict.fromkeys(self.hidden_documents(workflow))
        )


@lru_cache(maxsize=2048)
def viewer_of(identity: Identity, covering: tuple[str, ...] = ()) -> Viewer:
    return Viewer(identity, covering)
