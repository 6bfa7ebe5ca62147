"""Reads YAML 1.2, and so JSON, into exact values and the line of each.

It builds on libyaml's events, since a stock loader rounds numbers, reads `no` as false, forgets lines and
expands aliases without limit.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import yaml
from yaml import events

from ..exact_json import InexactData, Json, JsonObject, loads, normalize, number
from ..limits import Limits
from .faults import Faults, Path

_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]+")
# "Order #${state.id}" and "Gate #4" lose their ends to a comment.
_CUT_SHORT = re.compile(r"[ \t]+#(\$\{|[0-9])")
_COLON = re.compile(r"[ \t]*:")
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
# With the line separators that libyaml would fold into spaces, though YAML 1.2 keeps them.
_UNPRINTABLE = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# What JSON's strings allow and libyaml's don't. Escaped backslashes are matched only to keep in step.
_JSON_ONLY = re.compile(r"\\\\|\\u[dD][89abAB]..\\u....|[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_HINTS = {
    r"^ *\t": "Indent with spaces, not tabs.",
    r"\xa0": "There is a no-break space here, which YAML does not take as a space.",
    r"^```": "Remove the Markdown fence.",
    r"(^|\s)//": "A comment starts with #.",
    r"^[^'\"\n]*\$\{": "Text that holds ${...} is safest in quotes.",
}


class _Unreadable(Exception):
    def __init__(self, kind: str, message: str, line: int | None) -> None:
        self.kind, self.message, self.line = kind, message, line


@dataclass(slots=True)
class _Builder:
    stream: Iterator[Any]
    limits: Limits
    written: list[str]
    """The source, by line."""
    lines: dict[Path, int] = field(default_factory=dict[Path, int])
    flaws: list[tuple[Path, str, str, int]] = field(default_factory=list[tuple[Path, str, str, int]])
    anchors: dict[str, tuple[Json, int]] = field(default_factory=dict[str, tuple[Json, int]])
    size: int = 0

    def document(self) -> Json:
        found: Json = None
        for event in self.stream:
            if isinstance(event, events.NodeEvent):
                if found is None:
                    self.lines.clear()
                    found = self._value(event, ())
                elif self._value(event, ("",)) is not None:
                    message = "A second document starts here. A file holds one definition."
                    raise _Unreadable("syntax", message, _line(event))
        if found is None:
            raise _Unreadable("required", "The definition is empty.", None)
        return found

    def _value(self, event: Any, path: Path) -> Json:
        line, before = _line(event), self.size
        self.lines.setdefault(path, line)
        if len(path) > self.limits.payload_depth:
            raise self._too_deep(line)
        if isinstance(event, events.AliasEvent):
            return self._alias(cast("Any", event).anchor, len(path), line)
        if event.tag is not None and event.tag not in _TEXT_TAGS:
            self.flaws.append((path, "syntax", "YAML tags, which start with !, have no meaning here.", line))
        self.size += 1
        value: Json
        if isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, (*path, index)) for index, item in enumerate(self._entries())]
        elif isinstance(event, events.MappingStartEvent):
            value = self._mapping(path)
        else:
            value = self._scalar(event, path)
        if anchor := cast("Any", event).anchor:
            self.anchors[anchor] = (value, self.size - before)
        return value

    def _entries(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def _alias(self, anchor: str, depth: int, line: int) -> Json:
        if anchor not in self.anchors:
            raise _Unreadable("syntax", f"The alias *{anchor} has no finished anchor before it.", line)
        value, size = self.anchors[anchor]
        self.size += size
        if self.size > self.limits.definition_bytes:
            limit = self.limits.definition_bytes
            raise _Unreadable(
                "size", f"With its aliases written out, it is over the limit of {limit:,} bytes.", line
            )
        try:
            return normalize(value, max_bytes=sys.maxsize, max_depth=self.limits.payload_depth - depth)
        except InexactData:
            raise self._too_deep(line) from None

    def _too_deep(self, line: int) -> _Unreadable:
        return _Unreadable("depth", f"A definition nests at most {self.limits.payload_depth} deep.", line)

    def _mapping(self, path: Path) -> JsonObject:
        members: JsonObject = {}
        given: dict[str, int] = {}
        for event in self._entries():
            line = _line(event)
            if not isinstance(event, events.ScalarEvent):
                raise _Unreadable("syntax", "A key must be text. Is a pair of quotes missing?", line)
            key = self._text(event, path)
            if len(key) > self.limits.name_length:
                raise _Unreadable("size", f"A key has at most {self.limits.name_length} characters.", line)
            self.lines[(*path, key)] = line
            value = self._value(next(self.stream), (*path, key))
            if value is None and not cast("Any", event).style and not self._followed_by(event, _COLON):
                message = (
                    f'"{key}" is read as a key with no value. Put text that holds a comma in quotes, '
                    "and a space after a key's colon."
                )
                self.flaws.append(((*path, key), "syntax", message, line))
            if key in given:
                message = f'The key "{key}" is already given on line {given[key]}.'
                self.flaws.append(((*path, key), "duplicate", message, line))
            given[key] = line
            if key != "<<" or cast("Any", event).style:
                members[key] = value
                continue
            for merged in value if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise _Unreadable("syntax", "Only mappings can be merged with <<.", line)
                members.update({name: member for name, member in merged.items() if name not in members})
        return members

    def _followed_by(self, event: Any, pattern: re.Pattern[str]) -> bool:
        line: int = event.end_mark.line
        return line < len(self.written) and bool(pattern.match(self.written[line], event.end_mark.column))

    def _text(self, event: Any, path: Path) -> str:
        text: str = event.value
        self.size += len(text)
        if "\0" in text:
            self.flaws.append((path, "syntax", "Text cannot hold a NUL character.", _line(event)))
        return text.replace("\0", "\ufffd")

    def _scalar(self, event: Any, path: Path) -> Json:
        text = self._text(event, path)
        if event.style or event.tag is not None:
            return text
        if self._followed_by(event, _CUT_SHORT):
            flaw = "A # after a space starts a comment. Put the text in quotes, or a space after the #."
        elif text in _WORDS:
            return _WORDS[text]
        elif _LEADING_ZERO.fullmatch(text):
            flaw = f"{text[:40]} could be text or a number. Put it in quotes, or drop the leading zero."
        elif _NOT_FINITE.fullmatch(text):
            flaw = f"JSON has no number {text}. Put it in quotes if it is text."
        elif not (_INTEGER.fullmatch(text) or _DECIMAL.fullmatch(text)):
            return text
        else:
            with suppress(ValueError):
                found = int(text, 0) if _INTEGER.fullmatch(text) else number(text)
                return normalize(found, max_bytes=sys.maxsize, max_depth=0)
            flaw = "This number is too large. Put it in quotes if it is text."
        self.flaws.append((path, "syntax", flaw, _line(event)))
        return text


def read_yaml(source: str | bytes, limits: Limits) -> tuple[Json, Faults]:
    """The document, and its faults so far. Raises InvalidDefinition where there is no reading on."""
    try:
        text = _prepared(source, limits.definition_bytes)
        builder = _Builder(cast("Any", yaml).parse(text, yaml.CSafeLoader), limits, text.splitlines())
        try:
            document = builder.document()
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(error, text) from None
    except _Unreadable as error:
        faults = Faults(None)
        faults.add((), error.kind, error.message, line=error.line)
        raise faults.refusal() from None
    faults = Faults(document, builder.lines)
    for path, kind, message, line in builder.flaws:
        faults.add(path, kind, message, line=line)
    return document, faults


def _prepared(source: str | bytes, limit: int) -> str:
    if len(source) > limit or (isinstance(source, str) and len(source.encode(errors="replace")) > limit):
        raise _Unreadable("size", f"The definition is over the limit of {limit:,} bytes.", None)
    try:
        text = source.removeprefix("\ufeff") if isinstance(source, str) else source.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _Unreadable("syntax", "This is not UTF-8 text. Save the file as UTF-8.", line) from None
    with suppress(ValueError):
        loads(text)
        text = _JSON_ONLY.sub(_as_yaml_escape, text)
    if found := _UNPRINTABLE.search(text):
        code = f"{ord(found[0]):04X}"
        message = (
            f"There is a control character here, U+{code}. Remove it, or write \\u{code} in double quotes."
        )
        raise _Unreadable("syntax", message, text.count("\n", 0, found.start()) + 1)
    return text


def _as_yaml_escape(match: re.Match[str]) -> str:
    character = cast("str", loads(f'"{match[0]}"'))
    return f"\\U{ord(character):08X}"


def _syntax_error(error: Any, text: str) -> _Unreadable:
    line: int = error.problem_mark.line + 1
    message = f"This is not YAML or JSON: {error.problem}"
    if error.context_mark and error.context_mark.line + 1 != line:
        message += f", {error.context} from line {error.context_mark.line + 1}"
    # The parser often notices a mistake a line or two late.
    nearby = "\n".join(text.splitlines()[max(line - 3, 0) : line])
    hints = (hint for sign, hint in _HINTS.items() if re.search(sign, nearby, re.MULTILINE))
    return _Unreadable("syntax", " ".join([message + ".", *hints]), line)


def _line(event: Any) -> int:
    return event.start_mark.line + 1
