"""The `${...}` parts of a definition's strings."""

from .evaluation import Evaluate, Names, Patterns, Run
from .operations import as_text, timestamp
from .templates import bounded, escape, is_whole_expression, template

__all__ = [
    "Evaluate",
    "Names",
    "Patterns",
    "Run",
    "as_text",
    "bounded",
    "escape",
    "is_whole_expression",
    "template",
    "timestamp",
]
