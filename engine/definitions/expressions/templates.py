"""Strings that mix literal text and expressions."""

from collections.abc import Callable

from ..failures import logged_failure
from ..plan import Reason, Scope
from .evaluation import Evaluate, Names, Patterns, Run, Translator
from .operations import ERRORS, TooCostly, as_text
from .syntax import BadExpression, Term, split_text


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


def bounded[T](evaluate: Callable[[Run], T]) -> Callable[[Scope], T]:
    def value(scope: Scope) -> T:
        run = Run(scope)
        try:
            return evaluate(run)
        except (*ERRORS, TooCostly, RecursionError) as error:
            raise logged_failure(Reason.EXPRESSION, scope, run.place, _cause(error)) from None

    return value


def _cause(error: Exception) -> str:
    """In our own words, since Python's may quote a value."""
    match error:
        case TypeError() | LookupError():
            return "A value is unset, or has the wrong type."
        case ArithmeticError():
            return "It divides by zero, or a number or time is too large or too precise."
        case ValueError():
            return "A text is no time with an offset or no duration, or a map has a key twice."
        case _:
            return "It costs too much."


def _whole(pieces: list[str | Term]) -> Term | None:
    # A YAML block scalar ends in a line break, which is no reason to turn its one expression into text.
    match pieces:
        case [Term() as term] | [Term() as term, "\n"]:
            return term
        case _:
            return None
