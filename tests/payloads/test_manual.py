import json
from dataclasses import asdict

import yaml
from support.manual import blocks
from taskinbox.engine.payloads import Catalog, Contract, Use, Variable, schema_faults

BY_INPUTS, BY_SCHEMA = map(yaml.safe_load, blocks("docs/forms.md", "yaml"))
SENT, ANSWER = map(json.loads, blocks("docs/forms.md", "json"))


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
