"""A workflow whose start, task and decision each hold a payload just under the limit of 256 KiB."""

from . import workflows

KEY, ROLE = "bulky", "clerks"
PAYLOAD = {
    "lines": [{"sku": f"A-{n:05}", "text": "Spare part for a pump", "n": 1 + n % 9} for n in range(4680)]
}

_LINE = {
    "type": "object",
    "required": ["sku"],
    "properties": {"sku": {"type": "string"}, "n": {"minimum": 1}},
}
_SCHEMA = {"type": "object", "properties": {"lines": {"type": "array", "items": _LINE}}}
_CHECK = {
    "id": "check",
    "type": "task",
    "assign": {"roles": [ROLE]},
    "data": {"lines": "${state.lines}"},
    "decisions": [{"name": "approve", "payload": _SCHEMA, "next": "approved"}],
}
SOURCE = workflows.source(KEY, [_CHECK], payload=_SCHEMA)
