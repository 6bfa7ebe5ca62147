"""Reads YAML 1.2, and so JSON, into exact values and the line of each.

It builds on the parser's events, since a stock loader rounds numbers, turns dates into objects, forgets lines
and expands aliases without limit.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from ..exact_json import InexactData, Json, JsonObject, normalize, number
from ..limits import Limits
from .faults import Faults, Path, pointer

_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]+")
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")


class _Unreadable(Exception):
    def __init__(self, kind: str, message: str, line: int | None) -> None:
        self.kind, self.message, self.line = kind, message, line


@dataclass(slots=True)
class _Builder:
    stream: Iterator[Any]
    limits: Limits
    lines: dict[str, int] = field(default_factory=dict[str, int])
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
        return found

    def _value(self, event: Any, path: Path) -> Json:
        line, before = _line(event), self.size
        self.lines.setdefault(pointer(path), line)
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
        written: dict[str, int] = {}
        for event in self._entries():
            line = _line(event)
            if not isinstance(event, events.ScalarEvent):
                raise _Unreadable("syntax", "A key must be text. Is a pair of quotes missing?", line)
            key = self._text(event, path)
            if len(key) > self.limits.name_length:
                raise _Unreadable("size", f"A key has at most {self.limits.name_length} characters.", line)
            self.lines[pointer((*path, key))] = line
            value = self._value(next(self.stream), (*path, key))
            if key in written:
                message = f'The key "{key}" is already given on line {written[key]}.'
                self.flaws.append(((*path, key), "duplicate", message, line))
            written[key] = line
            if key != "<<" or cast("Any", event).style:
                members[key] = value
                continue
            for merged in value if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise _Unreadable("syntax", "Only mappings can be merged with <<.", line)
                members.update({name: member for name, member in merged.items() if name not in members})
        return members

    def _text(self, event: Any, path: Path) -> str:
        text: str = event.value
        self.size += len(text)
        # JSON escapes a character beyond U+FFFF as two halves, which the parser leaves apart.
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if "\0" in text or whole.count("\ufffd") != text.count("\ufffd"):
            self.flaws.append(
                (path, "syntax", "Text cannot hold NUL or half of a surrogate pair.", _line(event))
            )
        return whole.replace("\0", "\ufffd")

    def _scalar(self, event: Any, path: Path) -> Json:
        text = self._text(event, path)
        if event.style or event.tag is not None:
            return text
        if text in _WORDS:
            return _WORDS[text]
        if _LEADING_ZERO.fullmatch(text):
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
    parser: Any = YAML(typ="safe", pure=True)
    builder = _Builder(parser.parse(source), limits)
    try:
        document = _read(builder, source)
    except _Unreadable as error:
        faults = Faults(None)
        faults.add((), error.kind, error.message, line=error.line)
        faults.raise_any()
        raise
    faults = Faults(document, builder.lines)
    for path, kind, message, line in builder.flaws:
        faults.add(path, kind, message, line=line)
    return document, faults


def _read(builder: _Builder, source: str | bytes) -> Json:
    limit = builder.limits.definition_bytes
    if len(source) > limit or (isinstance(source, str) and len(source.encode(errors="replace")) > limit):
        raise _Unreadable("size", f"The definition is over the limit of {limit:,} bytes.", None)
    try:
        return builder.document()
    except ReaderError as error:
        before = source[: cast("Any", error).position]
        line = 1 + (before.count("\n") if isinstance(before, str) else before.count(b"\n"))
        message = "This is not UTF-8 text, or it holds a control character. Save the file as UTF-8."
        raise _Unreadable("syntax", message, line) from None
    except MarkedYAMLError as error:
        raise _syntax_error(error, source) from None
    except (ValueError, OverflowError, AssertionError):
        # The parser lets these out for an escape beyond Unicode, and for an unknown %YAML version.
        message = "This is not YAML 1.2 or JSON: an escape or a directive after this point cannot be read."
        raise _Unreadable("syntax", message, max(builder.lines.values(), default=1)) from None


def _syntax_error(error: Any, source: str | bytes) -> _Unreadable:
    line: int = (error.problem_mark or error.context_mark).line + 1
    message = f"This is not YAML or JSON: {error.problem}"
    if error.context_mark and error.context_mark.line + 1 != line:
        message += f", {error.context} from line {error.context_mark.line + 1}"
    text = source if isinstance(source, str) else source.decode(errors="replace")
    written = "".join(text.splitlines()[line - 1 : line])
    if "\t" in written:
        message += ". Indent with spaces, not tabs"
    elif "${" in written:
        message += ". Text that holds ${...} is safest in quotes"
    return _Unreadable("syntax", message + ".", line)


def _line(event: Any) -> int:
    return event.start_mark.line + 1
