"""Writes operations from the schema itself, so that a new field or argument is tested without being named."""

import json

from graphql import (
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_required_argument,
)
from taskinbox.graph import schema
from taskinbox.graph.runtime import QueryLimits
from taskinbox.graph.runtime.schema import core_schema

SCHEMA = core_schema(schema())
ROOTS = {
    f"{kind} {name}": field
    for kind in ("query", "mutation", "subscription")
    for name, field in getattr(SCHEMA, f"{kind}_type").fields.items()
}
ROOM_FOR_EVERYTHING = QueryLimits(cost=10**15, tokens=50_000, selections=20_000, depth=30)


class Spelt(str):
    """Goes into a request as it stands, such as a number that Python's own types would alter."""


def spell(value, declared=None):
    """As JSON or, given its type, as a GraphQL literal."""
    named = declared and get_named_type(declared)
    if isinstance(value, Spelt) or (is_enum_type(named) and isinstance(value, str)):
        return value
    if isinstance(value, list):
        return f"[{', '.join(spell(item, declared) for item in value)}]"
    if isinstance(value, dict):
        members = (
            f"{name if declared else json.dumps(name)}: "
            + spell(member, named.fields[name].type if is_input_object_type(named) else declared)
            for name, member in value.items()
        )
        return f"{{{', '.join(members)}}}"
    return json.dumps(value)


def request(operation, arguments, selection="", inline=False):
    """The JSON text that asks for an operation such as "query task"."""
    (kind, name), declared = operation.split(), ROOTS[operation].args
    given = [
        f"{each}: {spell(value, declared[each].type) if inline else '$' + each}"
        for each, value in arguments.items()
    ]
    variables = {} if inline else arguments
    head = _bracketed([f"${each}: {declared[each].type}" for each in variables])
    query = f"{kind}{head} {{ {name}{_bracketed(given)} {selection and f'{{ {selection} }}'} }}"
    return spell({"query": query, "variables": variables})


def _bracketed(parts):
    return f"({', '.join(parts)})" if parts else ""


def leaves(fields, path=()):
    """The path and type of every scalar among arguments or an input's fields. 0 enters a list."""
    for name, field in fields.items():
        here = (*path, name, 0) if is_list_type(get_nullable_type(field.type)) else (*path, name)
        named = get_named_type(field.type)
        if is_input_object_type(named):
            yield from leaves(named.fields, here)
        elif not is_enum_type(named):
            yield here, named.name


def everything(type_name, leaving_out=(), within=()):
    """Every field of a type, and of all that it leads to. Of a type met again, only the plain fields."""
    selections = []
    for name, field in SCHEMA.type_map[type_name].fields.items():
        named = get_named_type(field.type)
        needed = [
            f"{each}: {next(iter(get_named_type(argument.type).values))}"
            for each, argument in field.args.items()
            if is_required_argument(argument)
        ]
        if is_leaf_type(named):
            selections.append(name)
        elif type_name not in within and name not in leaving_out:
            inner = everything(named.name, leaving_out, (*within, type_name))
            selections.append(f"{name}{_bracketed(needed)} {{ {inner or '__typename'} }}")
    return " ".join(selections)
