from api.documents import SCHEMA
from graphql import print_schema
from support.nodes import CHECKOUT

WRITTEN = (CHECKOUT / "schema.graphql").read_text()
TYPES = [each for name, each in SCHEMA.type_map.items() if not name.startswith("__")]


def test_the_file_is_what_the_code_serves():
    assert WRITTEN.strip() == print_schema(SCHEMA), "Run: python -m taskinbox.graph > schema.graphql"


def test_every_type_field_and_enum_value_is_described():
    members = {
        f"{each.name}.{name}": member
        for each in TYPES
        for name, member in (getattr(each, "fields", None) or getattr(each, "values", {})).items()
    }
    assert {"Task.title", "TaskFilter.search", "ErrorCode.CONFLICT"} <= members.keys()
    everything = members | {each.name: each for each in TYPES}
    assert [name for name, each in everything.items() if not each.description] == []


def test_only_nodes_have_a_field_named_id_by_which_client_caches_merge():
    objects = [each for each in TYPES if hasattr(each, "interfaces") and each.name != "Node"]
    assert {each.name for each in objects if "id" in each.fields} == {
        each.name for each in objects if each.interfaces
    }
