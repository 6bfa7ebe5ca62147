"""JSON that is never rounded: a number is a float where a double holds it exactly, or else a Decimal."""

import math
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, MappingView
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from itertools import chain
from typing import Any, cast
from uuid import UUID

import msgspec
from pydantic import BaseModel, Secret, SecretStr
from pydantic_core import to_jsonable_python

type Json = bool | int | float | Decimal | str | list[Json] | dict[str, Json] | None
type JsonObject = dict[str, Json]

MAX_DIGITS = 400
"""For a number's digits and for its exponent. Every double fits."""
_INTEGER_BOUND = 10**MAX_DIGITS

_SMALL_BYTES = 4096
_PLAIN_TYPES = frozenset({type(None), bool, int, float, Decimal, str, list, dict})

_CAUSES = {
    "size": "The data is larger than {limit} bytes.",
    "depth": "The data is nested too deeply.",
    "number": "A number must be finite, with at most {limit} digits and an exponent within ±{limit}.",
    "text": "Text cannot hold a NUL character or half of a surrogate pair.",
    "time": "A time needs an offset from UTC.",
    "key": "An object's keys must be text.",
    "type": "The data holds a value that JSON cannot represent.",
}


class InexactData(ValueError):
    """Data that could not come back as it went in. The message never holds the data."""

    def __init__(self, kind: str, limit: int | None = None) -> None:
        message = _CAUSES[kind].format(limit=limit)
        if kind == "depth" and limit is not None:
            message = f"The data is nested more than {limit} levels deep."
        super().__init__(message)
        self.kind = kind
        self.limit = limit


def number(text: str) -> float | Decimal:
    double = float(text)
    if repr(double) == text:
        return double
    try:
        exact = Decimal(text)
    except ArithmeticError:
        raise InexactData("number", MAX_DIGITS) from None
    return double if Decimal(repr(double)) == exact else exact


_decoder = msgspec.json.Decoder(float_hook=number)
_encoder = msgspec.json.Encoder(decimal_format="number")
_sorting_encoder = msgspec.json.Encoder(decimal_format="number", order="sorted")


def loads(text: str | bytes) -> Json:
    """Raises ValueError only. What it gives may still hold NUL or absurd numbers: see `normalize`."""
    try:
        return _decoder.decode(text)
    except RecursionError:
        raise InexactData("depth") from None
    except UnicodeEncodeError:
        raise InexactData("text") from None
    except msgspec.ValidationError:
        # With no target type, only a number can be well-formed and still fail.
        raise InexactData("number", MAX_DIGITS) from None


def dumps(value: object) -> str:
    return _encoder.encode(value).decode()


def byte_size(value: Json) -> int:
    return len(_encoder.encode(value))


def check_text(text: str) -> None:
    if "\0" in text:
        raise InexactData("text")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InexactData("text") from None


def normalize(value: object, *, max_bytes: int, max_depth: int, of_model: bool = False) -> Json:
    """A copy as plain JSON. Depth counts nested objects and lists; size is that of compact UTF-8.

    `of_model` also takes what a model's fields may hold, apart from secrets.
    """
    try:
        plain = _Copier(min(max_bytes, _SMALL_BYTES), max_depth, of_model).copy(value, 0)
    except InexactData as error:
        if error.kind != "size":
            raise
        try:
            return _copy_in_bulk(value, max_bytes, max_depth)
        except _NotPlain:
            plain = _Copier(max_bytes, max_depth, of_model).copy(value, 0)
    if byte_size(plain) > max_bytes:
        raise InexactData("size", max_bytes)
    return plain


class ByType:
    """Many values, sorted by their exact type with few loops in Python."""

    def __init__(self, values: list[Any]) -> None:
        self._values = values
        self.types: set[type] = set(map(type, values))

    def only(self, kind: type) -> list[Any]:
        if kind not in self.types:
            return []
        return self._values if len(self.types) == 1 else [each for each in self._values if type(each) is kind]

    def children(self) -> list[Any]:
        return list(chain.from_iterable(chain(self.only(list), map(dict[str, Any].values, self.only(dict)))))


class _NotPlain(Exception):
    pass


def _copy_in_bulk(value: object, max_bytes: int, max_depth: int) -> Json:
    """Checks a level at a time, which for large parsed JSON is several times quicker than `_Copier`."""
    level, depth, room, decimals = ByType([value]), 0, max_bytes, False
    while level.types:
        lists, objects = level.only(list), level.only(dict)
        depth += 1
        if depth > max_depth and (lists or objects):
            raise InexactData("depth", max_depth)
        room -= sum(map(len, lists)) + sum(map(len, objects))
        names = list(chain.from_iterable(objects)) if room >= 0 else []
        if not (level.types <= _PLAIN_TYPES and ByType(names).types <= {str}):
            raise _NotPlain
        texts, integers, exact = names + level.only(str), level.only(int), level.only(Decimal)
        room -= sum(map(len, texts)) + sum(map(int.bit_length, integers)) // 4
        if room < 0:
            raise InexactData("size", max_bytes)
        check_text("".join(texts))
        if integers and max(max(integers), -min(integers)) >= _INTEGER_BOUND:
            raise InexactData("number", MAX_DIGITS)
        if not all(map(math.isfinite, level.only(float))):
            raise InexactData("number", MAX_DIGITS)
        decimals |= bool(exact)
        for text in map(_number_text, exact):
            room -= len(text) // 2
            if room < 0:
                raise InexactData("size", max_bytes)
        level = ByType(level.children())
    encoded = _encoder.encode(value)
    if len(encoded) > max_bytes:
        raise InexactData("size", max_bytes)
    return loads(encoded) if decimals else msgspec.json.decode(encoded)


class _Copier:
    """Counts a lower bound of the size as it goes, so that it never copies much more than the limit."""

    __slots__ = ("in_model", "max_bytes", "max_depth", "of_model", "room")

    def __init__(self, max_bytes: int, max_depth: int, of_model: bool) -> None:
        self.max_bytes = self.room = max_bytes
        self.max_depth = max_depth
        self.of_model = of_model
        self.in_model = False

    def copy(self, value: object, depth: int) -> Json:
        if type(value) is str:
            self.room -= len(value) + 2
            if self.room < 0:
                raise InexactData("size", self.max_bytes)
            check_text(value)
            return value
        if type(value) is int:
            self.room -= value.bit_length() // 4 or 1
            if abs(value) >= _INTEGER_BOUND:
                raise InexactData("number", MAX_DIGITS)
            return value
        if type(value) is dict:
            return self._object(cast("dict[object, object]", value), depth + 1)
        if type(value) is list:
            return self._list(cast("list[object]", value), depth + 1)
        if value is None or type(value) is bool:
            self.room -= 4
            return value
        if type(value) is float:
            if not math.isfinite(value):
                raise InexactData("number", MAX_DIGITS)
            self.room -= 3
            return value
        if isinstance(value, Decimal):
            plain = _plain_number(value)
            if not isinstance(plain, Decimal):
                return self.copy(plain, depth)
            self._enter(depth, len(str(plain)), 0)
            return plain
        if isinstance(value, BaseModel):
            return self._model(value, depth)
        if isinstance(value, Mapping):
            return self._object(cast("Mapping[object, object]", value), depth + 1)
        if isinstance(value, list | tuple):
            return self._list(cast("Collection[object]", value), depth + 1)
        return self.copy(self._simpler(value), depth)

    def _enter(self, depth: int, punctuation: int, count: int) -> None:
        if depth > self.max_depth:
            raise InexactData("depth", self.max_depth)
        self.room -= punctuation
        if self.room < count:
            raise InexactData("size", self.max_bytes)

    def _list(self, items: Collection[object], depth: int) -> Json:
        count = len(items)
        self._enter(depth, count + 1, count)
        copied: list[Json] = []
        for item in items:
            copied.append(self.copy(item, depth))
        return copied

    def _object(self, members: Mapping[object, object], depth: int) -> Json:
        count = len(members)
        self._enter(depth, 2 * count + 1, 3 * count)
        copied: JsonObject = {}
        for key, member in members.items():
            name = self.copy(key, depth) if isinstance(key, str) or self.in_model or self.of_model else None
            if type(name) is not str:
                if type(name) is not int:
                    raise InexactData("key")
                name = str(name)
            copied[name] = self.copy(member, depth)
        return copied

    def _model(self, model: BaseModel, depth: int) -> Json:
        # Not pydantic's JSON mode, which turns NaN into null and a long number into text.
        try:
            dumped = model.model_dump(by_alias=True, round_trip=True, warnings=False)
        except ValueError, TypeError, RecursionError:
            raise InexactData("type") from None
        outer, self.in_model = self.in_model, True
        copied = self.copy(dumped, depth)
        self.in_model = outer
        return copied

    def _simpler(self, value: object) -> object:
        match value:
            case Enum():
                return value.value
            case str():
                return str.__str__(value)
            case int():
                return int(value)
            case float():
                return float(value)
            case datetime() | time() if value.utcoffset() is None:
                raise InexactData("time")
            case date() | time():
                return value.isoformat()
            case UUID():
                return str(value)
            case SecretStr() | Secret() if self.in_model and not self.of_model:
                return cast("Secret[object]", value).get_secret_value()
            case SecretStr() | Secret():
                raise InexactData("type")
            case _ if self.in_model or self.of_model:
                return _simpler_field(value)
            case _:
                raise InexactData("type")


def _simpler_field(value: object) -> object:
    """What only a model can read back: sets, URLs, durations and the like."""
    if isinstance(value, set | frozenset):
        # Sorted, so that a retry from another process has the same fingerprint.
        members = sorted(cast("Collection[Any]", value), key=repr)
        with suppress(TypeError, ArithmeticError):
            return sorted(members)
        return members
    # Pydantic would turn the decimals in these into text.
    if isinstance(value, MappingView | Iterator | deque | range):
        return list(cast("Iterable[object]", value))
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    try:
        return to_jsonable_python(value)
    except ValueError, TypeError:
        raise InexactData("type") from None


def _number_text(value: Decimal) -> str:
    text = str(value)
    if (
        not value.is_finite()
        or abs(value.adjusted()) > MAX_DIGITS
        or (len(text) > MAX_DIGITS and len(value.as_tuple().digits) > MAX_DIGITS)
    ):
        raise InexactData("number", MAX_DIGITS)
    return text


def _plain_number(value: Decimal) -> int | float | Decimal:
    text = _number_text(value)
    return int(text) if text.lstrip("-").isdigit() else number(text)


def canonical(value: Json) -> bytes:
    """Equal for equal data: the order of keys and the spelling of numbers don't count."""
    return _OTHER_SPELLING.sub(_one_spelling, _sorting_encoder.encode(value))


# Skips texts, other punctuation and well-spelt numbers, up to one with an exponent or a trailing zero.
_OTHER_SPELLING = re.compile(
    rb"""((?: [^"0-9-]++ | "(?:[^"\\]++|\\.)*+" | -?[0-9]++(?:\.[0-9]++(?<!0))?(?![.eE]) )*+)
        ([0-9.eE+-]*+)""",
    re.VERBOSE,
)


def _one_spelling(found: re.Match[bytes]) -> bytes:
    skipped, spelt = found.groups()
    if b"e" in spelt or b"E" in spelt:
        spelt = f"{Decimal(spelt.decode()):f}".encode()
    if b"." in spelt:
        spelt = spelt.rstrip(b"0").rstrip(b".")
    return skipped + (b"0" if spelt == b"-0" else spelt)
