"""Prints the JSON Schema of the definition format, as it is kept in `definition.schema.json`."""

import json

from .document import document_schema

if __name__ == "__main__":
    print(json.dumps(document_schema(), indent=2))
