import logging
import random

import jsonschema
from taskinbox.engine.payloads import Catalog, Contract, Use, Variable, schema_faults

MARKER = "zq7"
NUMBER_MARKER = 918273
NAMES = ["a", "b", "c"]
TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"]


def random_schema(rng, depth):
    """Leaves out `format` and fractional `multipleOf`, where the second opinion is known to differ."""
    if rng.random() < 0.08:
        return rng.random() < 0.6

    def inner():
        return random_schema(rng, depth - 1)

    def some():
        return [inner() for _ in range(rng.randint(1, 3))]

    makers = {
        "type": lambda: rng.sample(TYPES, rng.randint(1, 4)),
        "enum": lambda: rng.sample([1, "a", None, True, 2.5, [], {}], 3),
        "const": lambda: rng.choice([1, "a", False]),
        "pattern": lambda: rng.choice(["^a", "[0-9]$", "^(?!a)"]),
        "required": lambda: rng.sample(NAMES, rng.randint(1, 2)),
        "dependentRequired": lambda: {"a": ["b"]},
        "uniqueItems": lambda: True,
        "multipleOf": lambda: 2,
    }
    for keyword in ("Length", "Items", "Properties", "Contains", "imum"):
        makers |= dict.fromkeys((f"min{keyword}", f"max{keyword}"), lambda: rng.randint(0, 3))
    if depth:
        makers |= dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems"), some)
        makers |= dict.fromkeys(("not", "if", "then", "else", "items", "contains", "propertyNames"), inner)
        makers |= dict.fromkeys(("additionalProperties", "unevaluatedProperties", "unevaluatedItems"), inner)
        makers["properties"] = lambda: {name: inner() for name in rng.sample(NAMES, 2)}
        makers["patternProperties"] = lambda: {rng.choice(["^z", "^a"]): inner()}
        makers["dependentSchemas"] = lambda: {"a": inner()}
        makers["$ref"] = lambda: "#/$defs/shared"
    return {keyword: makers[keyword]() for keyword in rng.sample(list(makers), rng.randint(1, 4))}


def random_value(rng, depth):
    kind = rng.random() if depth else 1
    if kind < 0.4:
        names = rng.sample([*NAMES, MARKER, f"a{MARKER}"], rng.randint(0, 4))
        return {name: random_value(rng, depth - 1) for name in names}
    if kind < 0.6:
        return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 6))]
    return rng.choice([None, True, False, 0, 1, 1.0, 2.5, NUMBER_MARKER, "", "a", MARKER])


def cases(seed):
    rng = random.Random(seed)
    for _ in range(400):
        document = {
            "type": "object",
            "allOf": [random_schema(rng, 0)] if rng.random() < 0.05 else [True],
            "properties": {"a": random_schema(rng, 3), "b": random_schema(rng, 2)},
            "additionalProperties": random_schema(rng, 2),
            "$defs": {"shared": random_schema(rng, 0)},
        }
        if not schema_faults(document):
            payloads = [{rng.choice(["a", "b", MARKER]): random_value(rng, 3)} for _ in range(15)]
            yield document, Contract.of_schema(document), payloads


def test_verdicts_agree_with_a_second_validator():
    verdicts = []
    for document, contract, payloads in cases(1):
        second = jsonschema.Draft202012Validator(document)
        for payload in payloads:
            found = contract.check(payload)
            assert second.is_valid(payload) == (not found), (document, payload)
            assert "schema" not in [each.type for each in found], (document, payload)
            verdicts.append(not found)
    assert min(verdicts.count(True), verdicts.count(False)) > 1000


def test_nothing_submitted_comes_back_or_is_logged(caplog):
    caplog.set_level(logging.DEBUG)
    said = [contract.check(payload) for _, contract, payloads in cases(2) for payload in payloads]
    rng = random.Random(3)
    for format in ("SHORT_TEXT", "INTEGER", "DECIMAL", "BOOLEAN", "DATE", "MULTI_SELECT", "FILE"):
        catalog = Catalog([Variable(key=name, format=format, options=["a"], maximum=1) for name in NAMES])
        contract = Contract.of_inputs(catalog, [Use(name, True) for name in NAMES])
        said += [contract.check(random_value(rng, 3), {}) for _ in range(100)]
    assert sum(map(len, said)) > 2000
    for text in [*map(repr, said), caplog.text]:
        assert MARKER not in text
        assert str(NUMBER_MARKER) not in text
