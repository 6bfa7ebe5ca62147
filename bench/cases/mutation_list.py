"""Every mutation, as GraphQL and as a call in Python."""

import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from taskinbox.engine import Assignment, TaskFilter

from ..data import workflows
from ..data.chores import BULKY, FAILING, LARGE_PAYLOAD, SIGNALLED

USER, BULK = "manager", 200
LATER = datetime.now(UTC) + timedelta(days=30)
REVIEW = workflows.KEYS[0]
_REQUEST = workflows.request(random.Random(0), "team")
_OTHERS = {"roles": ["others"]}


class Mutation(NamedTuple):
    field: str
    given: Callable[[Any], dict[str, Any]]
    """The input for a subject: a fresh `task` and `workflow`, a unique `key`, and what `before` `made`."""
    call: Callable[[Any, Any], Any]
    selection: str
    expected: Any
    """A text that the result must hold."""
    before: Callable[[Any, Any], Any] | None = None
    note: str = ""
    key: str | None = REVIEW
    """The definition of the subject's workflow, if it needs one."""
    tasks: int = 1

    @property
    def name(self):
        return f"{self.field}{self.note}"


def _on(**more):
    return lambda it: {"id": it.task, **more}


def _keyed(given):
    return lambda it: {**given(it), "idempotencyKey": it.key}


def _on_workflow(**more):
    return lambda it: {"id": it.workflow, **more}


def _completing(note, payload, wait, key=REVIEW):
    return Mutation(
        "taskComplete",
        _keyed(_on(decision="approve", payload=payload, wait=wait)),
        lambda c, it: c.complete(it.task, "approve", payload, idempotency_key=it.key, wait=wait),
        "completion { status }",
        "APPLIED" if wait else "RECORDED",
        note=note,
        key=key,
    )


def _starting(note, key, payload):
    return Mutation(
        "workflowStart",
        _keyed(lambda _: {"key": key, "payload": payload}),
        lambda c, it: c.start(key, payload, idempotency_key=it.key, wait=True),
        "workflow { status }",
        "RUNNING",
        note=note,
        key=None,
    )


def _drafting(note, payload, key=REVIEW):
    return Mutation(
        "taskSaveDraft",
        _on(decision="approve", payload=payload),
        lambda c, it: c.save_draft(it.task, "approve", payload),
        "task { draft { decision } }",
        "approve",
        note=note,
        key=key,
    )


def _in_bulk(single):
    async def call(caller, it):
        for each in await caller.bulk(it.each, lambda one: single.call(caller, one)):
            if each.refusal:
                raise each.refusal

    return single._replace(
        field=single.field.replace("task", "taskBulk"),
        given=lambda it: {"items": [single.given(one) for one in it.each]},
        call=call,
        selection=f"results {{ {single.selection} }}",
        note=f" of {BULK}",
        tasks=BULK,
    )


def _new_source(it):
    return workflows.review_source(f"k{it.key}")


CLAIM = Mutation("taskClaim", _on(), lambda c, it: c.claim(it.task), "task { claimedBy }", USER)
COMMENT = Mutation(
    "taskComment", _on(body="Seen."), lambda c, it: c.comment(it.task, "Seen."), "comment { body }", "Seen."
)
_REASSIGN = Mutation(
    "taskReassign",
    _keyed(_on(to=_OTHERS)),
    lambda c, it: c.reassign(it.task, Assignment(**_OTHERS), idempotency_key=it.key),
    "task { assignment { roles } }",
    "others",
)
_COMPLETE = _completing("", workflows.APPROVAL, True)
_DRAFT = _drafting("", workflows.APPROVAL)
_SNOOZE = Mutation(
    "taskSnooze",
    _on(until=LATER),
    lambda c, it: c.snooze(it.task, LATER),
    "task { snoozedUntil }",
    str(LATER.year),
)
_ABSENCE = Mutation(
    "absenceSet",
    lambda it: {"user": it.key, "substitute": "deputy", "endsAt": LATER},
    lambda c, it: c.set_absence("deputy", ends_at=LATER, user=it.key),
    "absence { substitute }",
    "deputy",
    key=None,
)
_VIEW = Mutation(
    "savedViewSave",
    lambda it: {"name": it.key, "filter": {"search": "laptop"}},
    lambda c, it: c.save_view(it.key, TaskFilter(search="laptop")),
    "savedView { filter }",
    "laptop",
    key=None,
)


def _undoing(done, field, given, call, expected="null", selection=None):
    return Mutation(field, given, call, selection or done.selection, expected, done.call, key=done.key)


def _steering(field, given, call, expected, **more):
    selection = "workflow { status definitionVersion subject { version } }"
    return Mutation(field, given, call, selection, expected, **more)


MUTATIONS = [
    CLAIM,
    _undoing(CLAIM, "taskUnclaim", _on(), lambda c, it: c.unclaim(it.task)),
    CLAIM._replace(
        field="taskClaimNext",
        given=_keyed(lambda _: {"lease": "PT1H"}),
        call=lambda c, it: c.claim_next(lease=timedelta(hours=1), idempotency_key=it.key),
    ),
    _REASSIGN,
    _COMPLETE,
    _completing(" without `wait`", workflows.APPROVAL, False),
    _completing(" with 256 KiB", LARGE_PAYLOAD, True, BULKY),
    Mutation(
        "taskCreate",
        _keyed(lambda _: {"title": "Call back", "assign": _OTHERS, "decisions": [{"name": "done"}]}),
        lambda c, it: c.create_task("Call back", Assignment(**_OTHERS), ["done"], idempotency_key=it.key),
        "task { status }",
        "OPEN",
        key=None,
    ),
    _DRAFT,
    _drafting(" with 256 KiB", LARGE_PAYLOAD, BULKY),
    _undoing(_DRAFT, "taskDiscardDraft", _on(), lambda c, it: c.discard_draft(it.task)),
    Mutation(
        "taskUpdate",
        _on(priority=99),
        lambda c, it: c.update_task(it.task, priority=99),
        "task { priority }",
        "99",
    ),
    _SNOOZE,
    _undoing(_SNOOZE, "taskUnsnooze", _on(), lambda c, it: c.snooze(it.task, None)),
    COMMENT,
    *map(_in_bulk, (CLAIM, _REASSIGN, _COMPLETE)),
    _starting("", REVIEW, _REQUEST),
    _starting(" with 256 KiB", BULKY, LARGE_PAYLOAD),
    _steering(
        "workflowSignal",
        _keyed(_on_workflow(name="paid")),
        lambda c, it: c.signal(it.workflow, "paid", idempotency_key=it.key, wait=True),
        "COMPLETED",
        key=SIGNALLED,
    ),
    _steering("workflowCancel", _on_workflow(), lambda c, it: c.cancel(it.workflow), "CANCELLED"),
    _steering(
        "workflowRetry",
        _on_workflow(),
        lambda c, it: c.retry(it.workflow, wait=True),
        "RUNNING",
        key=FAILING,
        before=lambda c, it: c.migrate(it.workflow, 1),
    ),
    _steering(
        "workflowMigrate",
        _on_workflow(version=1),
        lambda c, it: c.migrate(it.workflow, 1),
        '"definitionVersion":1',
        key=FAILING,
    ),
    _steering(
        "workflowUpdateSubject",
        _on_workflow(version="amended"),
        lambda c, it: c.update_subject(it.workflow, "amended"),
        "amended",
    ),
    Mutation(
        "definitionPublish",
        lambda it: {"source": _new_source(it)},
        lambda c, it: c.publish(_new_source(it)),
        "definition { id }",
        "definition_",
        key=None,
    ),
    _ABSENCE,
    _undoing(
        _ABSENCE, "absenceClear", lambda it: {"user": it.key}, lambda c, it: c.clear_absence(user=it.key)
    ),
    _VIEW,
    _undoing(
        _VIEW,
        "savedViewDelete",
        lambda it: {"id": it.made.id},
        lambda c, it: c.delete_view(it.made.id),
        "view_",
        "deletedId",
    ),
]
