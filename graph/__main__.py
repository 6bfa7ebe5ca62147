"""Prints the schema: `python -m taskinbox.graph > schema.graphql`."""

from graphql import print_schema

from . import schema
from .runtime.schema import core_schema

print(print_schema(core_schema(schema())))
