"""What a task can be found by: its words, and a digest of each member of its data.

They are made here rather than by PostgreSQL's parser, so that they don't depend on the database's locale,
and a live list matches exactly what a query does.
"""

import unicodedata
from base64 import b64encode
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from hashlib import blake2b
from typing import Any

import regex

from ..storage.conditions import Term
from .exact_json import Json, JsonObject, canonical
from .records import Task

WORD_LENGTH = 40
"""Longer words are told apart by this many first characters."""
SCALAR_LENGTH = 256
"""One more than the longest bound, so that a cut text still compares as the whole would."""
TERM_BYTES = 1_000_000
"""About what one tsvector holds."""

# Accents, the optional points of Hebrew and Arabic, and what only shapes or stretches a word.
# The marks of other scripts are letters.
_ACCENTS = regex.compile(
    r"[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670"
    r"\u00ad\u200c\u200d\u2060\u20e3\p{Variation_Selector}]"
)
_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
    # Arabic and Persian keyboards give different code points for one yeh, kaf and alef.
    | {"\u0649": "\u064a", "\u06cc": "\u064a", "\u06a9": "\u0643", "\u0671": "\u0627"}
)
_DIGIT = regex.compile(r"[\d--0-9]", regex.V1)
_EMOJI = r"\p{Extended_Pictographic}|\p{Regional_Indicator}{2}"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORDS = regex.compile(
    rf"([[\p{{L}}\p{{N}}\p{{M}}]&&[{_UNSPACED}]]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+|{_EMOJI})",
    regex.V1,
)
_ASCII_GAPS = str.maketrans({code: " " for code in range(128) if not chr(code).isalnum()})


def _folded(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()))
    letters = unicodedata.normalize("NFC", bare).translate(_LETTERS)
    return _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), letters)


def _words(text: str) -> Iterator[str]:
    if text.isascii():
        yield from (word[:WORD_LENGTH] for word in text.lower().translate(_ASCII_GAPS).split())
        return
    for unspaced, word in _WORDS.findall(_folded(text)):
        if word:
            yield word[:WORD_LENGTH]
        # These scripts don't mark where a word begins, so it may begin at any character.
        yield from (unspaced[place : place + 2] for place in range(len(unspaced)))


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)


def _digest(value: bytes, size: int) -> str:
    return b64encode(blake2b(value, digest_size=size).digest()).decode()


def key_term(key: str) -> Term:
    """Matches the tasks whose data has a value under this key."""
    return Term("=" + _digest(key.encode(), 6), is_prefix=True)


def value_term(key: str, value: Json) -> Term:
    return Term(key_term(key).text + _digest(canonical(value), 9), is_prefix=False)


def search_terms(search: str) -> list[Term]:
    return [Term(word, is_prefix=True) for word in dict.fromkeys(_words(search))]


def terms_of(task: Task, data: JsonObject) -> frozenset[str]:
    text = " ".join([task.title, task.description or "", *_texts(data)])
    values = (value_term(key, value).text for key, value in data.items() if value is not None)
    return frozenset([*_words(text), *values])


def scalars_of(data: JsonObject) -> JsonObject:
    """The members that ranges can compare."""
    return {
        key: value[:SCALAR_LENGTH] if isinstance(value, str) else value
        for key, value in data.items()
        if type(value) in (str, int, float, Decimal)
    }


class Searchable:
    """A task with the columns that search and data conditions read, made when first asked for."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(self.task, name)
        return value

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_of(self.task, self.task.data)

    @cached_property
    def scalars(self) -> JsonObject:
        return scalars_of(self.task.data)
