"""Regular expressions as JSON Schema has them (ECMA-262), limited to those that match in linear time."""

import re
from dataclasses import dataclass
from functools import lru_cache

import jsonschema_rs

_SIZE_LIMIT = 1 << 20
_MAX_LOOKAHEADS = 8
_MAX_REPEATS_AHEAD = 255
_MAX_GROUP_DEPTH = 16
LINEAR = jsonschema_rs.RegexOptions(size_limit=_SIZE_LIMIT)
WITH_LOOKAHEAD = jsonschema_rs.FancyRegexOptions(backtrack_limit=20_000, size_limit=_SIZE_LIMIT)
_SMALL = jsonschema_rs.RegexOptions(size_limit=1 << 12)
_MEDIUM = jsonschema_rs.RegexOptions(size_limit=1 << 16)

PATTERN_FAULT = (
    "The pattern is not a valid regular expression, or could be too slow: it can have no backreference, "
    "no lookbehind and no huge repeat, and lookaheads only straight after a leading ^."
)

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]?|\(\?<?[=!]|\(\?:|\{[0-9,]+\}|.", re.DOTALL)
_LOOKAHEADS = ("(?=", "(?!")
_AROUND_LOOKAHEAD = "around"


@dataclass(frozen=True, slots=True, eq=False)
class Pattern:
    validator: jsonschema_rs.Draft202012Validator
    looks_ahead: bool
    small: bool
    """Quick on any text."""
    large: bool
    """It may take milliseconds to compile."""

    def gives_up(self, text: str) -> bool:
        """Runs the pattern. Under `not` or `if`, the validator would take giving up for an answer."""
        if self.validator.is_valid(text) or not self.looks_ahead:
            return False
        return any("error" in error.kind.as_dict() for error in self.validator.iter_errors(text))


@lru_cache(maxsize=512)
def compile_pattern(source: str) -> Pattern | None:
    for options in (_SMALL, _MEDIUM, LINEAR, WITH_LOOKAHEAD):
        if options is WITH_LOOKAHEAD and not _looks_ahead_once(source):
            break
        try:
            validator = jsonschema_rs.Draft202012Validator({"pattern": source}, pattern_options=options)
        except ValueError:
            continue
        return Pattern(
            validator, options is WITH_LOOKAHEAD, options is _SMALL, options not in (_SMALL, _MEDIUM)
        )
    return None


def _looks_ahead_once(source: str) -> bool:
    """Anywhere else a lookahead rereads the text at each position, whatever the backtrack limit."""
    tokens = _TOKEN.findall(source)
    if tokens[:1] != ["^"] or sum(token in _LOOKAHEADS for token in tokens) > _MAX_LOOKAHEADS:
        return False
    groups: list[str] = []
    at_start, repeats = True, 1
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        looking = any(group in _LOOKAHEADS for group in groups)
        if token.startswith("(?<") or re.fullmatch(r"\\[1-9k]", token) or (token == "|" and not groups):
            return False
        if token in _LOOKAHEADS:
            if looking or not at_start:
                return False
            groups, repeats = [*[_AROUND_LOOKAHEAD] * len(groups), token], 1
        elif token.startswith("("):
            groups.append(token)
        elif token == ")" and groups:
            if groups.pop() in (_AROUND_LOOKAHEAD, *_LOOKAHEADS) and following[:1] in ("*", "+", "{"):
                return False
        elif not looking:
            at_start &= token == "^"
        elif token.startswith("{"):
            repeats *= max([1, *map(int, re.findall("[0-9]{1,9}", token))])
        if repeats > _MAX_REPEATS_AHEAD or len(groups) > _MAX_GROUP_DEPTH:
            return False
    return True
