import re
from dataclasses import asdict
from pathlib import Path

import yaml
from taskinbox.engine.payloads import Catalog, Contract, Use, Variable, schema_faults

PAGE = (Path(__file__).parents[2] / "docs" / "forms.md").read_text()
BY_INPUTS, SENT, ANSWER, BY_SCHEMA = map(yaml.safe_load, re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL))


def test_the_catalog_example():
    catalog = Catalog([Variable.model_validate(entry) for entry in BY_INPUTS["variables"]])
    contract = Contract.of_inputs(catalog, [Use(**entry) for entry in BY_INPUTS["inputs"]])
    assert [field.label for field in contract.form().fields] == ["Amount", "Cost centre"]
    assert [asdict(each) for each in contract.check(SENT, {})] == ANSWER


def test_the_schema_example():
    assert schema_faults(BY_SCHEMA["payload"]) == []
    fields = Contract.of_schema(BY_SCHEMA["payload"]).form().fields
    assert [field.format for field in fields] == ["SINGLE_SELECT", "LONG_TEXT", "MONEY", "LIST"]
    assert fields[-1].fields[0].format == "GROUP"
