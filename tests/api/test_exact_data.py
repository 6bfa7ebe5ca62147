"""Data comes back as it went in or is refused, in every argument, however it is sent.

The cases take turns at the transports and at being inline. EVERY_COMBINATION=1 sends each in every way.
"""

import os
from decimal import Decimal
from itertools import cycle, product

import pytest
from api.documents import ROOTS, Spelt, leaves, request
from api.office import CLERKS, DECISIONS, EVERY_PERMISSION, EXPENSE, on_the_module_loop
from api.scene import calls, refusals_in, scene
from api.transports import TRANSPORTS
from support.operations import key

pytestmark = on_the_module_loop

TEXTS = ["MARKER\0", "MARKER\ud800"]
UNKEEPABLE = {
    "String": TEXTS,
    "ID": TEXTS,
    "Boolean": [],
    "Int": [2**31, Spelt("9" * 5000)],
    "DateTime": ["2030-01-01T00:00:00", "2030-01-01T00:00:00.0000001Z", "0001-01-01T00:00:00+14:00"],
    "Duration": ["P" + "9" * 30 + "D", "PT0.0000001S"],
    "JSON": [{"a": TEXTS[0]}, TEXTS[1], Spelt("NaN"), {"a": Spelt("1e999")}, Spelt("9" * 5000)],
}
EXTREME = {
    "Int": [2**31 - 1, -(2**31)],
    "DateTime": [
        "0001-01-01T00:00:00Z",
        "1000-01-01T00:00:00Z",
        "9999-12-31T23:59:59Z",
        "9999-12-31T23:59:59.999999Z",
    ],
    "Duration": ["P999999999D", "P36500D", "PT0.000001S"],
}
# What an input needs beside the member under test.
BESIDE = {"subject": {"type": "a", "key": "b"}, "data": [{"key": "a", "exists": True}]}


def planted(within, path, value):
    if not path:
        return value
    step, *rest = path
    if step == 0:
        return [planted(within[0] if within else None, rest, value)]
    return {**(within or {}), step: planted((within or {}).get(step, BESIDE.get(step)), rest, value)}


async def answers(client, operation, ids, values):
    """For each scalar among the operation's arguments, what each value for its type gets."""
    ways = list(product([False, True], TRANSPORTS[operation.split()[0]]))
    turns = cycle(ways)
    for path, scalar in leaves(ROOTS[operation].args):
        for value in values.get(scalar, ()):
            for inline, send in ways if os.environ.get("EVERY_COMBINATION") else [next(turns)]:
                arguments, selection = calls(**ids)[operation]
                text = request(operation, planted(arguments, path, value), selection, inline)
                yield (operation, path, value, inline, send.__name__), await send(client, text)
        next(turns)


@pytest.mark.parametrize("kind", TRANSPORTS)
async def test_no_argument_of_any_operation_is_garbled_or_breaks_the_server(office, kind):
    ids = await scene(office)
    client = office.user("ann", roles=["clerks"], permissions=EVERY_PERMISSION)
    operations = [each for each in ROOTS if each.startswith(kind)]
    wrong, count = [], 0
    async with office.unchanged():
        for operation in operations:
            async for case, answer in answers(client, operation, ids, UNKEEPABLE):
                codes, count = {code for code, _ in refusals_in(answer)}, count + 1
                # A read may also answer that nothing has such a name.
                if "INTERNAL" in codes or "MARKER" in str(answer) or (kind == "mutation" and not codes):
                    wrong.append((case, answer))
    for operation in operations:
        async for case, answer in answers(client, operation, ids, EXTREME):
            if "INTERNAL" in dict(refusals_in(answer)):
                wrong.append((case, answer))
    assert wrong == []
    assert count > 100


NUMBERS = {
    "whole": "123456789012345678901234567890",
    "long": "0.1234567890123456789012345678901234567890",
    "tiny": "1e-390",
    "huge": "-1.5e390",
    "money": "19.99",
}
TEXT = "\u2028 \U0001f600 \ufeff \x01 \\u0000 \r\n e\u0301 ' \" ${1}"


@pytest.mark.parametrize(("inline", "send"), list(product([False, True], TRANSPORTS["mutation"])))
async def test_long_numbers_and_odd_text_come_back_as_they_went_in(office, inline, send):
    sent = {name: Spelt(text) for name, text in NUMBERS.items()} | {"text": TEXT}
    exact = {name: Decimal(text) for name, text in NUMBERS.items()} | {"text": TEXT}

    async def task_after(client, mutation, selection, **input):
        input["idempotencyKey"] = key()
        answer = await send(
            client, request(f"mutation {mutation}", {"input": input}, f"task {{ {selection} }}", inline)
        )
        return answer["data"][mutation]["task"]

    made = await task_after(
        office.sam,
        "taskCreate",
        "id",
        title="Check",
        description=TEXT,
        assign=CLERKS,
        decisions=DECISIONS,
        data=sent,
    )
    selection = "description data completion { payload } workflow { result }"
    assert await task_after(
        office.meg, "taskComplete", selection, id=made["id"], decision="other", payload=sent
    ) == {
        "description": TEXT,
        "data": exact,
        "completion": {"payload": exact},
        "workflow": {"result": exact},
    }


async def test_a_time_keeps_its_instant_whatever_its_offset(office):
    for sent, instant in [
        ("2040-03-01T00:00:00+14:00", "2040-02-29T10:00:00Z"),
        ("2040-12-31T23:59:59.000001-12:00", "2041-01-01T11:59:59.000001Z"),
        ("2040-10-28T02:30:00+02:00", "2040-10-28T00:30:00Z"),
        ("2040-10-28T02:30:00+01:00", "2040-10-28T01:30:00Z"),
        ("1000-01-01T00:00:00Z", "1000-01-01T00:00:00Z"),
        ("9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z"),
    ]:
        assert await office.read(await office.task(dueAt=sent), "dueAt") == {"dueAt": instant}


async def test_a_large_variable_is_whole_at_the_limit_and_refused_above_it(office):
    room = 256 * 1024 - len('{"amount":40,"purpose":"Taxi"}') - len(',"text":""')
    input = {"id": await office.task(), "decision": "other", "idempotencyKey": "1"}
    assert (
        await office.code(office.ann, "taskComplete", payload=EXPENSE | {"text": "x" * (room + 1)}, **input)
        == "INVALID_PAYLOAD"
    )
    whole = EXPENSE | {"text": "x" * room}
    await office.ann.run("taskComplete", payload=whole, **input)
    assert await office.read(input["id"], "workflow { result }") == {"workflow": {"result": whole}}
    assert await office.read(await office.task(data=whole), "data", office.ann) == {"data": whole}
