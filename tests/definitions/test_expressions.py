import json
import random
import re
from decimal import Decimal

import cel
import pytest
from taskinbox.engine.definitions import Reason, Scope, StepFailure, read_definition
from taskinbox.engine.refusals import InvalidDefinition

WORKFLOW = {"id": "w1", "key": "k", "version": 1, "tenant": "acme", "startedBy": "ann", "subject": None}


def compiled(result):
    document = {"key": "k", "version": 1, "start": {"next": "e"}}
    document["steps"] = [{"id": "e", "type": "end", "result": result}]
    return read_definition(json.dumps(document)).steps["e"].result


def value(text, **state):
    return compiled(text)(Scope(state, WORKFLOW, None, "bob"))


def fails(text, **state):
    with pytest.raises(StepFailure) as failure:
        value(text, **state)
    return failure.value.reason is Reason.EXPRESSION


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("plain $ {text} $5", "plain $ {text} $5"),
        ("$${state.n} is ${state.n}", "${state.n} is 2"),
        ("$$${", "$${"),
        ("${state.n}", 2),
        ("${ state.n }\n", 2),
        (" ${state.n}", " 2"),
        ("${state.n}${state.n}", "22"),
        ("[${null}] ${true} ${[1, 'a']} ${2.50} ${20.0} ${0.00000001}", '[] true [1,"a"] 2.5 20 0.00000001'),
        ("${{'a': {'b': '}'}}.a.b}}", "}}"),
        ("${[workflow.startedBy, workflow.tenant, actor]}", ["ann", "acme", "bob"]),
        ("${state.unset.deeper}", None),
        ("${state['n']}", 2),
        ("${state.unset == null && state.unset[0] == null && [1][1] == null}", True),
        ("${state.unset + [1]}", [1]),
        ("${['a' in state.unset, size(state.unset), state.unset.exists(x, x)]}", [False, 0, False]),
        ("${state.unset.filter(x, x) + state.unset.map(x, x)}", []),
        ("${0.1 + 0.2}", 0.3),
        ("${1.1 * 1.1}", 1.21),
        ("${-7 % 2}", -1),
        ("${true == 1 || [true] == [1] || 1 in [true]}", False),
        ("${double('1.50') + int('3')}", 4.5),
        (r"${'\u00e9\n\'' + r'\d'}", "é\n'\\d"),
        (r"${'AB12'.matches(r'^[A-Z]+\d+$') && !'ab'.matches('c')}", True),
        ("${timestamp('2030-01-01T01:00:00+01:00') == timestamp('2030-01-01T00:00:00Z')}", True),
        ("${duration('1h30m') - duration('-PT30M')}", "PT2H"),
        ("${[[1], [2]].map(state, state.map(state, state + 1) + state)}", [[2, 1], [3, 2]]),
    ],
)
def test_a_string_gives_its_value(text, expected):
    found = value(text, n=2)
    assert (found, type(found)) == (expected, type(expected))


def test_a_path_copies_exactly_and_shares_nothing():
    held = {"z": 2**70 + 1, "a": [Decimal("0.12345678901234567890123"), 20.0]}
    copy = value("${state.a.b}", a={"b": held})
    assert repr(copy) == repr(held)
    assert copy["a"] is not held["a"]


def test_maps_keep_their_order():
    assert value("${{'z': 1, 'a': 2, 'm': 3}.map(key, key)}") == ["z", "a", "m"]


@pytest.mark.parametrize(
    "text",
    [
        "state.n / 8",
        "state.n * 1.19",
        "state.n % 3",
        "string(state.n)",
        "state.n in [20]",
        "[5, 6][state.n - 19]",
    ],
)
def test_the_spelling_of_a_number_does_not_count(text):
    assert repr(value(f"${{{text}}}", n=20)) == repr(value(f"${{{text}}}", n=20.00))


@pytest.mark.parametrize("number", [2**53 + 1, 10**390, Decimal("0.12345678901234567890123")])
@pytest.mark.parametrize("text", ["state.n + 0", "state.n > 1", "state.n == 1", "int(state.n)", "-state.n"])
def test_a_number_that_a_double_cannot_hold_fails(text, number):
    assert fails(f"${{{text}}}", n=number)


@pytest.mark.parametrize(
    "text",
    [
        *("1 / 0", "1 % 0", "1e308 * 10", "1e-300 * 1e-300", "9007199254740992 + 1", "true + 1", "'a' + 1"),
        *("'a' * 3", "state.unset > 1", "!state.unset", "1 ? 2 : 3", "size(1)", "[1][-1]", "[1][0.5]"),
        *("'text'.member", "{1: 2}", "{'a': 1, 'a': 2}", "int('1_0')", "timestamp('2030-01-01T00:00:00')"),
        *("duration('soon')", "[1] < [2]", "'a' in 'abc'"),
    ],
)
def test_what_has_no_answer_fails(text):
    assert fails(f"${{{text}}}")


def test_users_text_is_never_evaluated():
    assert value("${state.a} ${state.a + ''}", a="${1 + 1}") == "${1 + 1} ${1 + 1}"


@pytest.mark.parametrize(
    "text",
    [
        "${state.l.all(a, state.l.all(b, state.l.all(c, true)))}",
        "${state.l.all(a, state.l.all(b, true)) || true}",
        "${state.l.map(a, state)}",
        "${state.l.filter(a, state.l == state.l)}",
        "${state.l.filter(a, state.s.matches('(a+)+b'))}",
        "${size([state.s]" + ".map(s, s + s)" * 40 + "[0])}",
        "${size([[1]]" + ".map(l, l + l)" * 40 + "[0])}",
        "${[1]" + ".map(x, [x, x])" * 30 + "}",
        "${state.s.matches('[ab]*a[ab]{3000}c')}",
        ["${state.s}"] * 100,
    ],
    ids=range(10),
)
def test_cost_is_bounded(text):
    assert fails(text, l=list(range(2000)), s="a" * 50_000)


def test_thousands_of_items_are_within_the_bound():
    lines = [{"amount": n} for n in range(3000)]
    assert value("${size(state.lines.filter(line, line.amount >= 1000))}", lines=lines) == 2000


def test_the_number_of_patterns_is_bounded():
    texts = [f"${{'7'.matches('^{n}$')}}" for n in range(101)]
    assert value(texts[:100] * 2).count(True) == 2
    with pytest.raises(InvalidDefinition, match="at most 100 patterns"):
        compiled(texts)


def test_state_that_is_not_named_is_not_read():
    endless = []
    endless.append(endless)
    assert value("${state.n + 1}", n=1, other=endless) == 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("${1 +}", "needs a value"),
        ("${state.a", "closing }"),
        ("${state.a = 1}", '"="'),
        ("${}", "needs a value"),
        ("${stat.a}", 'Did you mean "state"?'),
        ("${workflow.startedby}", 'Did you mean "startedBy"?'),
        ("${item}", "`each`"),
        ("${payload.note}", "Only `set`"),
        ("${[1].map(x, x) + [x]}", 'no name "x"'),
        ("${siz(state)}", 'Did you mean "size"?'),
        ("${size(1, 2)}", "wrong number"),
        ("${has(state)}", "one path"),
        ("${[1].all(true)}", "is written as"),
        ("${'a'.matches('(')}", "does not compile"),
        ("${'a'.matches(state.pattern)}", "in quotes"),
        (r"${'\d'}", "escape"),
        (r"${'\ud800'}", "escape"),
        ("${" + "(" * 100 + "1" + ")" * 100 + "}", "nests at most"),
        ("${" + "!" * 300 + "true}", "nests at most"),
        ("${" + "1+" * 1000 + "1}", "at most 400"),
    ],
    ids=lambda text: text[:30],
)
def test_a_faulty_expression_is_refused_at_registration(text, said):
    with pytest.raises(InvalidDefinition) as refused:
        compiled(text)
    (fault,) = refused.value.violations
    assert (fault.path, fault.type) == ("/steps/0/result", "expression")
    assert said in fault.message


@pytest.mark.parametrize(
    "text", ["!" * 32 + "true", "state" + ".a" * 195 + " == null", "true&&" * 195 + "true"], ids=len
)
def test_the_longest_expressions_run(text):
    assert value(f"${{{text}}}") is True


GRAMMAR = {
    "N": [
        "0",
        "2",
        "7",
        "state.n",
        "N + N",
        "N - N",
        "N * N",
        "N % 3",
        "-(N)",
        "size(L)",
        "size(S)",
        "(B ? N : N)",
    ],
    "B": [
        *(
            "true",
            "false",
            "N < N",
            "N >= N",
            "N == N",
            "S != S",
            "S < S",
            "B && B",
            "B || B",
            "!(B)",
            "N in L",
        ),
        *(
            "L == L",
            "(S).contains(S)",
            "(S).startsWith(S)",
            "(S).endsWith(S)",
            "(L).all(x, x > N)",
            "1 / 0 == 1",
        ),
        *(
            "(L).exists(x, x == N)",
            "(L).exists_one(x, x < N)",
            "has(state.n)",
            "has(state.u)",
            "(S).matches('^a+b')",
        ),
    ],
    "S": ["'a'", "''", "'b'", "state.s", "S + S", "string(N)", "(B ? S : S)", "{'k': S}.k"],
    "L": ["[]", "[2]", "[7, 0]", "state.l", "[N, N]", "L + L", "(L).map(x, x * N)", "(L).filter(x, x > N)"],
}


GRAMMAR_SYMBOL = re.compile(r"\b[NBSL]\b")


def generated(chance, kind, depth):
    form = chance.choice(GRAMMAR[kind] if depth else GRAMMAR[kind][: 2 if kind == "B" else 4])
    return GRAMMAR_SYMBOL.sub(lambda symbol: generated(chance, symbol[0], depth - 1), form)


def test_it_agrees_with_another_implementation_of_cel():
    chance, state = random.Random(1), {"n": 5, "s": "aab", "l": [3, 1, 2]}
    texts = [generated(chance, chance.choice("NBSL"), 3) for _ in range(300)]
    for text in texts:
        try:
            expected = cel.evaluate(text, {"state": state})
        except ZeroDivisionError:
            assert fails(f"${{{text}}}", **state), text
        else:
            assert repr(value(f"${{{text}}}", **state)) == repr(expected), text
