import json
import re

import jsonschema
import pytest
import yaml
from support.manual import blocks
from support.nodes import CHECKOUT, EXAMPLES
from taskinbox.engine.definitions import Scope, document_schema, read_definition

DOCUMENTS, PYTHON = "docs/definitions.md", "docs/python-definitions.md"
SCHEMA = json.loads((CHECKOUT / "definition.schema.json").read_text())
WORKFLOW = {"startedBy": "ann"}


def python_plan(index, name):
    module = {"__name__": __name__}
    exec(compile(blocks(PYTHON, "python")[index], PYTHON, "exec"), module)
    return module[name].plan()


def test_the_leave_request():
    plan = read_definition(blocks(DOCUMENTS, "yaml")[0])
    here = Scope(plan.start.effect(Scope({}, WORKFLOW, {"days": 3})), WORKFLOW, None, "bob")
    assert (plan.start.title(here), plan.steps["triage"].choose(here)) == ("3 days for ann", "review")
    state = plan.steps["review"].decisions["approve"].effect(here)
    assert plan.steps["approved"].result(Scope(state, WORKFLOW)) == {"by": "bob"}


@pytest.mark.parametrize("written_in", ["yaml", "python"])
def test_a_sign_off_collects_its_answers(written_in):
    is_yaml = written_in == "yaml"
    plan = read_definition(blocks(DOCUMENTS, "yaml")[1]) if is_yaml else python_plan(1, "sign_off")
    state, step = plan.start.effect(Scope({}, WORKFLOW, {"approvers": ["a", "b"]})), plan.steps["approve"]
    assert (step.each.wait, step.each.sequential) == ((2, False) if is_yaml else (None, True))
    for item in step.each.items(Scope(state, WORKFLOW)):
        here = Scope(state, WORKFLOW, {"remark": "ok"} if is_yaml else None, item, item)
        assert step.users(here) == [item]
        state = step.decisions["agree"].effect(here)
    answers = [{"by": name, "remark": "ok"} if is_yaml else name for name in "ab"]
    assert plan.steps["signed"].result(Scope(state, WORKFLOW)) == answers


def test_the_table_of_expressions():
    page = (CHECKOUT / DOCUMENTS).read_text()
    state = json.loads(re.search(r"With the state `(.*)`:", page)[1])
    rows = re.findall(r"^\| `(.*\$\{.*)` \| `(.*)` \|$", page, re.MULTILINE)
    end = {"id": "e", "type": "end", "result": [text for text, _ in rows]}
    plan = read_definition(json.dumps({"key": "k", "version": 1, "start": {"next": "e"}, "steps": [end]}))
    assert len(rows) > 10
    assert plan.steps["e"].result(Scope(state, WORKFLOW)) == [json.loads(given) for _, given in rows]


def test_the_refund():
    plan = python_plan(0, "refund")
    state = plan.start.effect(Scope({}, WORKFLOW, {"customer": "Kim", "amount": "49.90"}))
    here, review = Scope(state, WORKFLOW, {"amount": 30}, "bob"), plan.steps["review"]
    assert (plan.steps["triage"].choose(here), review.exclude(here)) == ("review", ["ann"])
    assert (review.title(here), review.due.effect(here)["late"]) == ("Refund 49.9 to Kim?", True)
    paid = plan.steps["paid"].result(Scope(review.decisions["approve"].effect(here), WORKFLOW))
    assert paid == {"customer": "Kim", "amount": 30, "approved_by": "bob", "late": False}


def test_the_published_schema_is_in_step():
    assert document_schema() == SCHEMA, "Run: python -m taskinbox.engine.definitions > definition.schema.json"


def test_the_published_schema_takes_the_examples_and_refuses_a_stray_key():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    validator = jsonschema.Draft202012Validator(SCHEMA)
    for text in [
        *(file.read_text() for file in EXAMPLES.glob("*.yaml")),
        *blocks(DOCUMENTS, "yaml"),
    ]:
        document = yaml.safe_load(text)
        validator.validate(document)
        document["steps"][0]["stray"] = 1
        assert not validator.is_valid(document)
