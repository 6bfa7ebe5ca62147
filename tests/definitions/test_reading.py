import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
import yaml
from support.nodes import EXAMPLES
from taskinbox.engine.definitions import Scope, load_plan, read_definition, read_folder
from taskinbox.engine.limits import Limits
from taskinbox.engine.refusals import InvalidDefinition

EXPENSE = (EXAMPLES / "expense.yaml").read_text()
CONTRACT = (EXAMPLES / "contract.yaml").read_text()
HEAD = "key: k\nversion: 1\nstart: {next: e}\nsteps:\n- id: e\n  type: end\n  result: "


def result(written):
    return load_plan(read_definition(HEAD + written).stored).steps["e"].result(Scope({}, {}))


def fault(source, limits=None):
    with pytest.raises(InvalidDefinition) as refused:
        read_definition(source, limits or Limits())
    (only,) = refused.value.violations
    return only


def as_json(text, **layout):
    return json.dumps(yaml.safe_load(text), **layout)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + EXPENSE,
        EXPENSE.replace("\n", "\r\n").encode("utf-8-sig"),
        EXPENSE.replace("version: 1", "version: 1.0").replace("priority: 90", "priority: 90.0"),
        f"---\n{EXPENSE}\n---\n",
        re.sub(r"(?<=.)\n", " \t\n", EXPENSE),
        EXPENSE.replace("version: 1", "version:\t1"),
        as_json(EXPENSE, separators=(",", ":")),
        as_json(EXPENSE, indent="\t"),
        EXPENSE.replace("version: 1\n", "") + "version: 1\n$schema: ./definition.schema.json",
        EXPENSE.replace("priority: 90", "priority: 90\n    reassignable: true\n    description:"),
    ],
    ids=range(10),
)
def test_layout_does_not_change_a_version(saved):
    assert read_definition(saved).digest == read_definition(EXPENSE).digest


def test_the_order_of_a_schemas_keywords_does_not_change_a_version():
    swapped = CONTRACT.replace("type: string, title: Counterparty", "title: Counterparty, type: string")
    assert swapped != CONTRACT
    assert read_definition(swapped).digest == read_definition(CONTRACT).digest


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("{next: e}", "{payload: null, next: e}"),
        ("{set: {a: 1}, next: e}", "{set: {a: true}, next: e}"),
        ("{set: {a: null}, next: e}", "{set: {}, next: e}"),
        (
            "{payload: {type: object, properties: {a: {}, b: {}}}, next: e}",
            "{payload: {type: object, properties: {b: {}, a: {}}}, next: e}",
        ),
    ],
)
def test_what_people_can_tell_apart_changes_a_version(one, other):
    assert len({read_definition(HEAD.replace("{next: e}", start)).digest for start in (one, other)}) == 2


def test_the_order_of_data_and_decisions_changes_a_version():
    risk, clauses = 'risk: "${state.risk}"', 'clauses: "${state.clauses}"'
    accept, veto = "      - {name: accept, next: reviewed}\n", "      - {name: veto, next: declined}\n"
    changed = (
        CONTRACT.replace(f"{risk}, {clauses}", f"{clauses}, {risk}"),
        CONTRACT.replace(accept + veto, veto + accept),
    )
    assert len({read_definition(source).digest for source in (CONTRACT, *changed)}) == 3


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            "[no, on, Yes, 2030-01-31, 12:30, 1_000, '1', !!str 2]",
            ["no", "on", "Yes", "2030-01-31", "12:30", "1_000", "1", "2"],
        ),
        ("[~, true, 0x1F, -3, +1.50, 1e3, .5]", [None, True, 31, -3, 1.5, 1000.0, 0.5]),
        (
            "[123456789012345678901234567890, 0.12345678901234567890123]",
            [123456789012345678901234567890, Decimal("0.12345678901234567890123")],
        ),
        ("Order # 4, or ${state.id}", "Order"),
        ("'Order #4' #5", "Order #4"),
        ("{é😀: , b : ~, 'c':}", {"é😀": None, "b": None, "c": None}),
        ("{z: 1, 2: 2, true: 3}", {"z": 1, "2": 2, "true": 3}),
        ("{a: Really?, b: http://x/y, c: a#b}", {"a": "Really?", "b": "http://x/y", "c": "a#b"}),
        (
            "[&a {x: 1, y: 2}, {y: 3, <<: *a}, {<<: *a, y: 4}]",
            [{"x": 1, "y": 2}, {"y": 3, "x": 1}, {"x": 1, "y": 4}],
        ),
    ],
)
def test_values_come_through_storage_as_written(written, expected):
    assert repr(result(written)) == repr(expected)


@pytest.mark.parametrize("escaped", [True, False])
def test_any_json_string_comes_through(escaped):
    text = "😀 \\ud83d\\ude00 \\😀 / \u2028 \x85 \x7f \x1b \ufeff \uffff"
    document = yaml.safe_load(HEAD)
    document["steps"][0]["result"] = text
    plan = read_definition(json.dumps(document, ensure_ascii=escaped))
    assert plan.steps["e"].result(Scope({}, {})) == text


def test_unquoted_words_and_dates_are_options():
    catalog = "variables: [{key: a, format: SINGLE_SELECT, options: [{value: no}, on, 2030-01-31]}]\n"
    assert read_definition(catalog + HEAD).state_schema["properties"]["a"]["enum"] == [
        "no",
        "on",
        "2030-01-31",
    ]


BOMB = "[&a0 [x, x, x, x], " + ", ".join(f"&a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]" for n in range(30)) + "]"
TOWER = "[&a0 [], " + ", ".join(f"&a{n + 1} [*a{n}]" for n in range(100)) + "]"


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("{a: 1, a: 2}", "already given on line 7"),
        (BOMB, "aliases written out"),
        (TOWER, "nests at most 64"),
        ("[" * 65 + "]" * 65, "nests at most 64"),
        ("[" * 200_000, "nest"),
        ("&a [*a]", "no finished anchor"),
        ("007", "Put it in quotes"),
        (".nan", "no number"),
        ("1e999999", "too large"),
        ("9" * 5000, "too large"),
        (r'"\0"', "NUL"),
        (r'"\ud800"', "escape"),
        ("a \x85 b", "U+0085"),
        (r'"\UFFFFFFFF"', "escape"),
        ("\x01", "control character"),
        ("!!python/name:os.getcwd x", "tags"),
        ("{a: ${state.a}}", "in quotes"),
        ("{[a]: 1}", "key must be text"),
        ("a: b", "not YAML"),
        ("Order #${state.id}", "starts a comment"),
        ("Größe 😀 #4 of 9", "starts a comment"),
        ("#${state.id} is late", "starts a comment"),
        ("{hint: Check name, date and sum}", '"date and sum" is read as a key'),
        ("{days:5}", "after a key's colon"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_read_names_its_line(written, said):
    found = fault(HEAD + written)
    assert found.args["line"] == 7
    assert found.message.startswith("Line 7")
    assert said in found.message


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("# nothing", "empty"),
        ("[]", "must be a mapping"),
        (HEAD + "1\n---\nkey: other", "second document"),
        ((HEAD + "é").encode("latin-1"), "UTF-8"),
        (HEAD + "\ud800", "U+D800"),
        (f"```yaml\n{HEAD}\n```", "Markdown"),
        (HEAD.replace("version: ", "version:\xa0").replace("key: ", "key:\xa0"), "no-break space"),
        (HEAD.replace("  type", "\ttype"), "tabs"),
        ("// exported\n" + as_json(HEAD, indent=2), "A comment starts with #"),
    ],
    ids=range(9),
)
def test_what_is_no_definition_says_why(source, said):
    assert said in fault(source).message


def test_size_is_counted_in_bytes():
    source = HEAD + "é" * 100
    assert read_definition(source, Limits(definition_bytes=len(source) + 100)).key == "k"
    assert fault(source, Limits(definition_bytes=len(source) + 99)).type == "size"


def test_a_folder_gives_its_definitions(tmp_path):
    files = {
        "b.yml": EXPENSE,
        "a.JSON": as_json(CONTRACT),
        "copy.yaml": EXPENSE,
        "._b.yml": "\0",
        "notes.txt": "[",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert [plan.key for plan in read_folder(tmp_path)] == ["contract", "expense"]


def test_a_folders_faults_come_together_and_name_their_files(tmp_path):
    for name, text in {
        "a.yaml": "[",
        "b.yaml": HEAD + "1",
        "c.yaml": HEAD + "2",
        "d.yaml": HEAD + "007",
    }.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InvalidDefinition) as refused:
        read_folder(tmp_path)
    assert [Path(found.args["file"]).name for found in refused.value.violations] == [
        "a.yaml",
        "c.yaml",
        "d.yaml",
    ]
    assert all(found.message.startswith(found.args["file"]) for found in refused.value.violations)


def test_a_newer_stored_format_is_refused():
    with pytest.raises(ValueError, match="format"):
        load_plan(read_definition(HEAD).stored.replace('"format":1', '"format":2'))
