"""Nothing that is submitted in a payload comes back in a refusal, or reaches a log."""

import logging
import random
import re
from itertools import product

from api.documents import request
from api.office import on_the_module_loop
from api.scene import refusals_in
from api.transports import TRANSPORTS
from support.operations import USER_ERRORS, key

pytestmark = on_the_module_loop

MARKERS = ["MARKER", "MARKER" * 900, "MARKER\0", "MARKER@example", 7171717171, 7171717171.5]
PLANTED = re.compile("MARKER|7171717171")
NAMES = ["MARKER", "MARKER_2", "text", "list", "map", "choice", "amount", "purpose", "costCentre", "note"]
DEFINITION = """
key: strict
version: 1
title: Strict
start: {next: ask}
steps:
  - id: ask
    type: task
    title: Ask
    assign: {roles: [clerks]}
    decisions:
      - name: checked
        payload:
          type: object
          required: [never]
          unevaluatedProperties: false
          properties:
            never: {const: 0}
            text: {type: string, pattern: "^[a-z]+$", format: date}
            list: {type: array, uniqueItems: true, items: {$ref: "#"}}
            map: {propertyNames: {maxLength: 3}, additionalProperties: {type: boolean}}
            choice: {oneOf: [{enum: [a]}, {maximum: 1}, {required: [x]}]}
        next: done
      - {name: failing, payload: {type: object}, set: {x: "${int(payload.text) / 0}"}, next: done}
  - {id: done, type: end}
"""


def marked(chance, depth=3):
    if depth == 0 or (depth < 3 and chance.random() < 0.4):
        return chance.choice(MARKERS) if chance.random() < 0.3 else "MARKER"
    if depth < 3 and chance.random() < 0.3:
        return [marked(chance, depth - 1)] * 2
    return {name: marked(chance, depth - 1) for name in chance.sample(NAMES, 3)}


async def test_markers_in_values_and_keys_never_come_back(office, caplog):
    caplog.set_level(logging.DEBUG, "taskinbox")
    await office.publish(DEFINITION)
    (_, strict), (_, expense) = await office.start("strict", None), await office.start()
    chance, ways = random.Random(1), list(product([False, True], TRANSPORTS["mutation"]))
    targets = [
        ("taskComplete", {"id": strict, "decision": "checked"}),
        ("taskComplete", {"id": strict, "decision": "failing"}),
        ("taskComplete", {"id": expense, "decision": "return"}),
        ("workflowStart", {"key": "contract"}),
        ("workflowStart", {"key": "expense", "subject": "not an object"}),
    ]
    codes = set()
    for (mutation, input), (inline, send), _ in product(targets, ways, range(3)):
        input = input | {"payload": marked(chance), "idempotencyKey": key()}
        answer = await send(
            office.meg, request(f"mutation {mutation}", {"input": input}, USER_ERRORS, inline)
        )
        codes |= {code for code, _ in refusals_in(answer)}
        assert not PLANTED.search(str(answer)), input
    assert codes == {"INVALID_PAYLOAD", "COMPLETION_REJECTED", "INVALID_INPUT"}
    logged = str(await office.history(strict, "details")) + caplog.text
    logged += str([vars(record) for record in caplog.records])
    assert not PLANTED.search(logged)
    assert office.meg.token not in logged
