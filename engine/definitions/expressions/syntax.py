"""Parses CEL, the language between `${` and `}`."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ...exact_json import Json, number

MOST_TOKENS = 400
MOST_NESTING = 32
_TOO_DEEP = f"An expression nests at most {MOST_NESTING} deep."

_TOKEN = re.compile(
    r"""(?:\s|//[^\n]*)*+(?:
      (?P<number>0[xX][0-9a-fA-F]{1,16}|(?:[0-9]{1,99}(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?)(?![0-9])
    | [rR](?P<raw>"[^"\n]*"|'[^'\n]*')
    | (?P<text>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')
    | (?P<name>[A-Za-z_][A-Za-z0-9_]*)
    | (?P<sign>&&|\|\||[<>=!]=|.)
    | (?P<end>\Z))""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:([abfnrtv]|[0-3][0-7]{2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))")
_CONSTANTS: dict[str, Json] = {"true": True, "false": False, "null": None}
_PRECEDENCE = {
    sign: level
    for level, signs in enumerate(("||", "&&", "== != < <= > >= in", "+ -", "* / %"))
    for sign in signs.split()
}


class BadExpression(ValueError):
    """Says what is wrong with an expression as it is written."""


@dataclass(frozen=True, slots=True)
class Term:
    kind: Literal["constant", "name", "member", "operator", "function", "method", "list", "map"]
    name: str = ""
    parts: tuple[Term, ...] = ()
    value: Json = None

    def walk(self) -> Iterator[Term]:
        pending: list[Term] = [self]
        while pending:
            term = pending.pop()
            pending.extend(term.parts)
            yield term


def split_text(text: str) -> list[str | Term]:
    """The literal stretches and the expressions of a string, in order."""
    pieces: list[str | Term] = []
    position = 0
    while (opening := text.find("${", position)) >= 0:
        if opening > position and text[opening - 1] == "$":
            pieces.append(text[position:opening] + "{")
            position = opening + 2
            continue
        parser = _Parser(text, opening + 2)
        pieces += [text[position:opening], parser.expression()]
        position = parser.close()
    return [piece for piece in (*pieces, text[position:]) if piece != ""]


class _Parser:
    def __init__(self, source: str, position: int) -> None:
        self._source, self._position = source, position
        self._kind = self._text = ""
        self._tokens = self._nesting = 0
        self._advance()

    def close(self) -> int:
        if not self._at("}"):
            raise self._unexpected("an operator or the closing }")
        return self._position

    def expression(self) -> Term:
        self._nesting += 1
        if self._nesting > MOST_NESTING:
            raise BadExpression(_TOO_DEEP)
        term = self._binary(0)
        if self._take("?"):
            chosen = self._binary(0)
            self._expect(":")
            term = Term("operator", "?:", (term, chosen, self.expression()))
        self._nesting -= 1
        return term

    def _binary(self, lowest: int) -> Term:
        term = self._unary()
        while self._kind in ("sign", "name") and (level := _PRECEDENCE.get(self._text, -1)) >= lowest:
            term = Term("operator", self._advance(), (term, self._binary(level + 1)))
        return term

    def _unary(self) -> Term:
        signs: list[str] = []
        while self._at("!") or self._at("-"):
            signs.append("!" if self._advance() == "!" else "negate")
        if len(signs) > MOST_NESTING:
            raise BadExpression(_TOO_DEEP)
        term = self._member()
        for sign in reversed(signs):
            term = Term("operator", sign, (term,))
        return term

    def _member(self) -> Term:
        term = self._primary()
        while True:
            if self._take("."):
                if self._kind != "name":
                    raise self._unexpected("a name")
                name = self._advance()
                if self._take("("):
                    term = Term("method", name, (term, *self._sequence(")")))
                else:
                    term = Term("member", name, (term,))
            elif self._take("["):
                index = self.expression()
                self._expect("]")
                if isinstance(index.value, str):
                    term = Term("member", index.value, (term,))
                else:
                    term = Term("operator", "[]", (term, index))
            else:
                return term

    def _primary(self) -> Term:
        match self._kind:
            case "number":
                return Term("constant", value=_number(self._advance()))
            case "raw":
                return Term("constant", value=self._advance()[1:-1])
            case "text":
                return Term("constant", value=_ESCAPE.sub(_unescape, self._advance()[1:-1]))
            case "name":
                name = self._advance()
                if name in _CONSTANTS:
                    return Term("constant", value=_CONSTANTS[name])
                return Term("function", name, self._sequence(")")) if self._take("(") else Term("name", name)
            case _ if self._take("("):
                term = self.expression()
                self._expect(")")
                return term
            case _ if self._take("["):
                return Term("list", parts=self._sequence("]"))
            case _ if self._take("{"):
                return Term("map", parts=self._sequence("}"))
            case _:
                raise self._unexpected("a value")

    def _sequence(self, closing: str) -> tuple[Term, ...]:
        parts: list[Term] = []
        while not self._take(closing):
            parts.append(self.expression())
            if closing == "}":
                self._expect(":")
                parts.append(self.expression())
            if not self._take(",") and not self._at(closing):
                raise self._unexpected(f"a comma or {closing}")
        return tuple(parts)

    def _at(self, sign: str) -> bool:
        return self._kind == "sign" and self._text == sign

    def _take(self, sign: str) -> bool:
        return self._at(sign) and bool(self._advance())

    def _expect(self, sign: str) -> None:
        if not self._take(sign):
            raise self._unexpected(sign)

    def _advance(self) -> str:
        self._tokens += 1
        if self._tokens > MOST_TOKENS:
            raise BadExpression(f"An expression has at most {MOST_TOKENS} names, values and operators.")
        match = _TOKEN.match(self._source, self._position)
        assert match is not None
        assert match.lastgroup is not None
        taken = self._text
        self._kind, self._text, self._position = match.lastgroup, match[match.lastgroup], match.end()
        return taken

    def _unexpected(self, wanted: str) -> BadExpression:
        found = "the end of the text" if self._kind == "end" else f'"{self._text[:40]}"'
        return BadExpression(f"The expression needs {wanted} where it has {found}.")


def _number(text: str) -> Json:
    if text[:2] in ("0x", "0X"):
        return int(text, 16)
    return int(text) if text.isdigit() else number(text)


def _unescape(match: re.Match[str]) -> str:
    if match[2] is not None:
        if match[2] in "\\?\"'`":
            return match[2]
    elif match[1][0] not in "uU" or int(match[1][1:], 16) <= 0x10FFFF:
        character = codecs.decode(match[0], "unicode_escape")
        if character != "\0" and not "\ud800" <= character <= "\udfff":
            return character
    raise BadExpression(
        f"The expression has an unusable escape, {match[0]}. A pattern is best written r'...'."
    )
