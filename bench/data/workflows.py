"""The definitions that the benchmarks run, and the requests that start them."""

import json

from taskinbox.engine import read_definition

KEYS = ("invoice", "purchase", "refund")
APPROVAL = {"costCentre": "sales", "note": "Checked against the order."}
COMMON_WORD, RARE_WORD = "licence", "zeppelin"
COMMON_REGION, RARE_REGION = "north", "antarctic"

_GOODS = ("laptop", "travel", COMMON_WORD, "catering", "freight", "training", "repair", "hosting")
_REGIONS = (COMMON_REGION, "south", "east", "west")
_SYLLABLES = [consonant + vowel for consonant in "bdfgkmnprstv" for vowel in "aeiou"]
_SHOWN = {"amount": "number", "region": "string", "supplier": "string"}
_REQUEST = {**_SHOWN, "title": "string", "team": "string", "priority": "integer", "due": "string"}
_DECISIONS = [
    {
        "name": "approve",
        "payload": {
            "type": "object",
            "required": ["costCentre"],
            "additionalProperties": False,
            "properties": {
                "costCentre": {"title": "Cost centre", "enum": ["sales", "research"]},
                "note": {"title": "Note", "type": "string", "maxLength": 2000},
            },
        },
        "set": {"approvedBy": "${actor}"},
        "next": "approved",
    },
    {"name": "reject", "next": "rejected"},
]


def _task(id):
    return {
        "id": id,
        "type": "task",
        "title": "${state.title}",
        "assign": {"roles": ["${state.team}"]},
        "exclude": ["${workflow.startedBy}"],
        "priority": "${state.priority}",
        "data": {name: f"${{state.{name}}}" for name in _SHOWN},
        "softDue": {"in": "${state.due}"},
        "decisions": _DECISIONS,
    }


def source(key, steps, start=None, **more):
    """A definition's text. It begins with its first step, and may end as approved or rejected."""
    ends = [{"id": end, "type": "end"} for end in ("approved", "rejected") if end in json.dumps(steps)]
    start = {**(start or {}), "next": steps[0]["id"]}
    return json.dumps({"key": key, "version": 1, "title": key, "start": start, "steps": steps + ends, **more})


def review_source(key):
    triage = {
        "id": "triage",
        "type": "route",
        "routes": [{"when": "${state.amount > 9000}", "next": "escalate"}],
        "otherwise": "review",
    }
    properties = {name: {"type": kind} for name, kind in _REQUEST.items()}
    payload = {"type": "object", "required": list(_REQUEST), "properties": properties}
    steps = [triage, _task("review"), _task("escalate")]
    return source(key, steps, {"payload": payload, "title": "${state.title}"})


def reviews():
    return [read_definition(review_source(key)) for key in KEYS]


def request(chance, team, *, rare=False):
    supplier = "".join(chance.choices(_SYLLABLES, k=3)).title()
    goods = RARE_WORD if rare else chance.choice(_GOODS)
    return {
        "title": f"Approve {goods} from {supplier}, order {chance.randrange(10**6)}",
        "team": team,
        "priority": chance.choices((10, 30, 50, 70, 90), (1, 2, 4, 2, 2))[0],
        "due": f"PT{chance.randrange(24, 60 * 24)}H",
        "amount": chance.randrange(1, 10_000),
        "region": RARE_REGION if rare else chance.choice(_REGIONS),
        "supplier": supplier,
    }
