"""Strings that mix literal text and expressions."""

from collections.abc import Callable
from typing import TypeVar

from ..plan import Reason, Scope, StepFailure
from .evaluation import Evaluate, Names, Patterns, Run, Translator
from .operations import ERRORS, TooCostly, as_text
from .syntax import BadExpression, Term, split_text

T = TypeVar("T")


def escape(text: str) -> str:
    return text.replace("${", "$${")


def is_whole_expression(text: str) -> bool:
    try:
        return _whole(split_text(text)) is not None
    except BadExpression:
        # It was meant as one, and `template` says what is wrong with it.
        return True


def template(text: str, names: Names, patterns: Patterns, report: Callable[[str], None]) -> Evaluate:
    translator = Translator(names, patterns, report)
    try:
        pieces = split_text(text)
        if whole := _whole(pieces):
            evaluate = translator.translate(whole)
            return lambda run: run.export(evaluate(run))
        parts = [piece if isinstance(piece, str) else translator.translate(piece) for piece in pieces]
    except BadExpression as fault:
        report(str(fault))
        return lambda _: None
    return lambda run: "".join(
        [part if isinstance(part, str) else as_text(run.export(part(run))) for part in parts]
    )


def bounded(evaluate: Callable[[Run], T]) -> Callable[[Scope], T]:
    def value(scope: Scope) -> T:
        try:
            return evaluate(Run(scope))
        except (*ERRORS, TooCostly, RecursionError):
            raise StepFailure(Reason.EXPRESSION) from None

    return value


def _whole(pieces: list[str | Term]) -> Term | None:
    # A YAML block scalar ends in a line break, which is no reason to turn its one expression into text.
    match pieces:
        case [Term() as term] | [Term() as term, "\n"]:
            return term
        case _:
            return None
