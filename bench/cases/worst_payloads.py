"""The worst payloads and schemas known within the limits.

Each figure is the CPU time of one call; the median of three.
"""

import random
import statistics
import time
import timeit
from decimal import Decimal

from taskinbox.engine.exact_json import canonical, dumps, loads, normalize
from taskinbox.engine.limits import Limits
from taskinbox.engine.payloads import Catalog, Contract, Use, Variable, data_fields, schema_faults

LIMITS = Limits()
SCHEMA_TABLE = "Worst schemas, ms"
NOISE = ["".join(random.Random(seed).choices("ab", k=4096)) for seed in range(63)]


def plain(value):
    return normalize(value, max_bytes=LIMITS.payload_bytes, max_depth=LIMITS.payload_depth)


def filled(item):
    return [item] * ((LIMITS.payload_bytes - 400) // (len(dumps(item)) + 1))


def nested(value, depth):
    for _ in range(depth):
        value = [value, []]
    return value


def holding(schema):
    return {"type": "object", "properties": {"x": schema}}


def members(count, make):
    return {"type": "object", "properties": {f"p{n}": make(n) for n in range(count)}}


def fan_out(levels):
    layers = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"type": "object", "$ref": "#/$defs/d0", "$defs": layers | {f"d{levels}": {}}}


ITSELF = {"$ref": "#/properties/x"}
ROW = {"type": "object", "required": ["sku"], "properties": {"sku": {"type": "string"}, "n": {"minimum": 0}}}
PAYLOADS = {
    "rows, valid": ({"items": ROW}, filled({"sku": "A-1", "n": 3})),
    "rows, the last one wrong": ({"items": ROW}, [*filled({"sku": "A-1", "n": 3}), {}]),
    "every item wrong": ({"items": {"type": "string"}}, filled(1)),
    "900 members missing from every item": (
        {"items": {"required": [f"p{n}" for n in range(900)]}},
        [{}] * 1500,
    ),
    "empty objects": ({"items": {"type": "object"}}, filled({})),
    "lists in lists": ({"items": ITSELF}, filled(nested([], 50))),
    "deep, wrong at the end": ({"items": ITSELF, "maximum": 1}, nested([*filled(1), 2], 60)),
    "deep and unique": ({"items": ITSELF, "uniqueItems": True}, nested(list(range(40_000)), 60)),
    "allOf on every item": ({"items": {"allOf": [{"minimum": -n} for n in range(900)]}}, [*[1] * 1000, -1]),
    "anyOf on every item": ({"items": {"anyOf": [{"const": f"c{n}"} for n in range(900)]}}, ["c899"] * 3000),
    "unique objects": ({"uniqueItems": True}, [{"a": n} for n in range(20_000)]),
    "unique huge numbers": ({"uniqueItems": True}, [Decimal(f"{n}e390") for n in range(1, 130)]),
    "multipleOf on fractions": ({"items": {"multipleOf": 0.01}}, [19.99] * 9000),
    "huge numbers": ({"items": {"minimum": 0.5}}, filled(Decimal("7e399"))),
    "fractions": ({"items": {"type": "number"}}, filled(1.5)),
    "numbers against an enum": ({"items": {"enum": list(range(100))}}, [99.0] * 900),
    "a map with many keys": ({"additionalProperties": {"type": "null"}}, {str(n): 0 for n in range(26_000)}),
    "many short texts under a pattern": ({"items": {"pattern": "^[a-z]+$"}}, filled("a")),
    "nested repeats": ({"items": {"pattern": "^(a+)+$"}}, filled("a" * 4000 + "b")),
    "a pattern with no small automaton": ({"items": {"pattern": "(a|b)*a(a|b){20}c"}}, NOISE),
    "a pattern with a huge repeat": ({"items": {"pattern": "[ab]*a[ab]{4000}c"}}, NOISE),
    "eight slow lookaheads": ({"items": {"pattern": "^" + "(?![ab]*a[ab]{255}c)" * 8}}, NOISE),
}
SCHEMAS = {
    "2,000 fields": members(1990, lambda n: {"type": "string", "title": f"Field {n}", "maxLength": n}),
    "2,000 wrong fields": members(1990, lambda n: {"type": "text", "maxLenth": 1}),
    "100 unknown keywords": members(1990, lambda n: {f"maxzzzz{n % 100}": 1}),
    "100 patterns": members(100, lambda n: {"pattern": f"^.{{1,20}}{n}$"}),
    "8 large patterns": members(8, lambda n: {"pattern": f"^[\\p{{L}} ]{{1,15}}{n}$"}),
    "20,000 options": holding({"enum": [f"o{n}" for n in range(20_000)]}),
    "one long enum, used often": members(900, lambda n: {"$ref": "#/$defs/e"})
    | {"$defs": {"e": {"enum": list(range(20_000))}}},
    "a chain of 900 references": members(
        900, lambda n: {"items": {"$ref": f"#/properties/p{(n + 1) % 900}"}}
    ),
    "references that double": fan_out(40),
    "60,000 subschemas": holding({"allOf": [{}] * 60_000}),
}


def milliseconds(call, *arguments):
    times = []
    for _ in range(3):
        start = time.thread_time()
        result = call(*arguments)
        times.append(time.thread_time() - start)
    return statistics.median(times) * 1000, result


def time_payloads(report):
    for name, (schema, value) in PAYLOADS.items():
        contract = Contract.of_schema(holding(schema))
        parse, parsed = milliseconds(loads, dumps({"x": value}))
        copy, payload = milliseconds(plain, parsed)
        check, found = milliseconds(contract.check, payload)
        finger, _ = milliseconds(canonical, payload)
        fields, _ = milliseconds(data_fields, payload, None)
        verdict = f"{len(found)} x {found[0].type}" if found else "valid"
        times = {"Parse": parse, "Copy": copy, "Check": check, "Fingerprint": finger, "Fields": fields}
        report.row("Worst payloads, ms", {"Payload": name, **times, "Verdict": verdict})


def time_schemas(report):
    for name, schema in SCHEMAS.items():
        check, faults = milliseconds(schema_faults, schema)
        if faults:
            report.row(SCHEMA_TABLE, {"Schema": name, "Faults": check, "Compile": "refused"})
            continue
        build, _ = milliseconds(Contract.of_schema, schema)
        fresh = [Contract.of_schema(schema) for _ in range(3)]
        form, _ = milliseconds(lambda contracts: contracts.pop().form(), list(fresh))
        first, _ = milliseconds(lambda contracts: contracts.pop().check([]), fresh)
        times = {"Faults": check, "Compile": build, "Form": form, "First violation": first}
        report.row(SCHEMA_TABLE, {"Schema": name, **times})


def time_small_payloads(report):
    by_schema = Contract.of_schema(ROW)
    catalog = Catalog([Variable(key="n", format="INTEGER"), Variable(key="sku", format="SHORT_TEXT")])
    by_inputs = Contract.of_inputs(catalog, [Use("n", True), Use("sku", True)])
    row = {"sku": "A-1", "n": 3}
    calls = {
        "copy": lambda: plain(row),
        "check against a schema": lambda: by_schema.check(row, {}),
        "check against inputs": lambda: by_inputs.check(row, {}),
        "explain one violation": lambda: by_schema.check({"sku": 1}, {}),
        "form, filled from state": lambda: by_inputs.form(row),
    }
    for name, call in calls.items():
        microseconds = statistics.median(timeit.repeat(call, number=1000, repeat=5)) * 1000
        report.row("A small payload", {"Work": name, "µs": microseconds})


async def worst_payloads(rig):
    time_payloads(rig.report)
    time_schemas(rig.report)
    time_small_payloads(rig.report)
