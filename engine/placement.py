"""In whose inboxes a task lies, as the rows that make reading and counting an inbox cheap."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

from .exact_json import dumps
from .orders import due_key, rank
from .principals import GRANTED, HIDDEN, KEEPER, USER, candidates
from .records import Task

Row = dict[str, Any]


def audience(task: Task) -> list[str]:
    found = candidates(task.assigned, task.excluded)
    if task.claim_granted:
        found.append(f"{GRANTED}{task.claimed_by}")
    found.extend(KEEPER + user for user in (task.created_by, task.completed_by) if user is not None)
    return found


def _candidates(task: Task) -> list[str]:
    return sorted(principal for principal in task.audience if not principal.startswith(KEEPER))


def _lanes(task: Task | None) -> list[str]:
    if task is None or task.status != "OPEN":
        return []
    return _candidates(task) if task.claimed_by is None else [USER + task.claimed_by]


def possible_lanes(task: Task) -> list[str]:
    """Whoever has the task in their inbox has one of these, whoever claims it."""
    return [USER + each[2:] if each.startswith(GRANTED) else each for each in _candidates(task)]


def _tallies(task: Task | None) -> list[Row]:
    if task is None or task.status != "OPEN":
        return []
    bucket = {
        "definition_key": task.definition_key,
        "step": task.step,
        "audience": _candidates(task),
        "claimed_by": task.claimed_by,
    }
    digest = int.from_bytes(blake2b(dumps(bucket).encode(), digest_size=8).digest(), signed=True)
    shared = {
        "tenant": task.tenant,
        "workflow_id": task.workflow_id,
        "bucket": digest,
        "folded": False,
        **bucket,
    }
    hidden_from = sorted({*task.excluded, *(task.snoozed_by or ())})
    return [
        *({**shared, "lane": lane, "change": 1} for lane in _lanes(task)),
        *({**shared, "lane": HIDDEN + user, "change": -1} for user in hidden_from),
    ]


def moves(before: Task | None, after: Task) -> Iterator[tuple[str, Row]]:
    """The rows to write, by the part of the commit that they belong to."""
    key = {"tenant": after.tenant, "workflow_id": after.workflow_id, "id": after.id}
    lanes = _lanes(after)
    for lane in _lanes(before):
        if lane not in lanes:
            yield "left_inbox", {**key, "lane": lane}
    for lane in lanes:
        yield (
            "inbox_entries",
            {
                **key,
                "lane": lane,
                "rank": rank(after),
                "due_key": due_key(after),
                "updated_at": after.updated_at,
                "priority": after.priority,
                "due_at": after.due_at,
                "created_at": after.created_at,
                "definition_key": after.definition_key,
                "step": after.step,
                "claimed_by": after.claimed_by,
            },
        )
    if before and before.audience != after.audience:
        possible = possible_lanes(after)
        if not set(possible) <= set(possible_lanes(before)):
            yield "task_terms", {**key, "task_id": after.id, "lanes": possible}
    taken_back, added = _tallies(before), _tallies(after)
    if taken_back != added:
        yield from (("inbox_tallies", {**row, "change": -row["change"]}) for row in taken_back)
        yield from (("inbox_tallies", row) for row in added)
