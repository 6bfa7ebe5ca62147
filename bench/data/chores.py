"""Small definitions for the cases that write."""

from . import workflows

ROLE = "clerks"
BULKY, DEADLINE, FAILING, SIGNALLED = "bulky", "deadline", "failing", "signalled"
LARGE_PAYLOAD = {
    "lines": [{"sku": f"A-{n:05}", "text": "Spare part for a pump", "n": 1 + n % 9} for n in range(4740)]
}
"""Just under the limit of 256 KiB."""

_LINE = {
    "type": "object",
    "required": ["sku"],
    "properties": {"sku": {"type": "string"}, "n": {"minimum": 1}},
}
_LINES = {"type": "object", "properties": {"lines": {"type": "array", "items": _LINE}}}
_STATE = {"type": "object", "properties": {"priority": {"type": "integer"}}}


def _task(payload=None, **more):
    decision = {"name": "approve", "next": "approved", **({"payload": payload} if payload else {})}
    return [{"id": "check", "type": "task", "assign": {"roles": [ROLE]}, "decisions": [decision], **more}]


SOURCES = [
    workflows.source(BULKY, _task(_LINES, data={"lines": "${state.lines}"}), {"payload": _LINES}),
    workflows.source(DEADLINE, _task(due={"at": "${state.at}", "set": {"late": True}, "next": "rejected"})),
    workflows.source(SIGNALLED, [{"id": "wait", "type": "signal", "signal": "paid", "next": "approved"}]),
    # The newer version fails for want of a priority, until it is migrated to the older.
    workflows.source(FAILING, _task(), state=_STATE),
    workflows.source(FAILING, _task(priority="${state.priority}"), state=_STATE, version=2),
]
