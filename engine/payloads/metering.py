"""Adds up the work that one payload would cause, before the validator is given it."""

import time
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

from ..exact_json import ByType, Json, JsonObject, byte_size
from ..refusals import Violation
from .patterns import Pattern
from .violations import over_limit
from .workload import Place, Workload, unusual_number_steps

MAX_PATTERN_INPUT = 4096
MAX_PATTERN_TOTAL = 262_144
MAX_STEPS = 3_000_000

_STEPS_PER_UNUSUAL_PAIR = 160
_BATCH_CHARACTERS = 1024
_PATTERN_SECONDS = 0.008
_FAIR_SECONDS_PER_TEXT = 1e-6
_FAIR_SECONDS_PER_CHARACTER = 2e-8


class OverLimit(Exception):
    def __init__(self, keyword: str = "validationCost", limit: int = MAX_STEPS) -> None:
        self.violation: Violation = over_limit(keyword, limit)


def unmetered_size(workload: Workload) -> int:
    """The size in bytes up to which no payload can reach a limit."""
    size = 1 << 20
    for place in workload.places:
        # The densest case is a short number with a huge exponent, six bytes with its comma.
        per_byte = place.steps + place.float_steps + 100 * place.number_checks + 64 * place.steps_per_byte
        size = min(size, int(MAX_STEPS / per_byte))
        if place.unique:
            size = min(size, 768)
        if place.patterns:
            quick = all(pattern.small for pattern in place.patterns)
            size = min(size, MAX_PATTERN_INPUT // len(place.patterns) if quick else 0)
    return size


def meter(workload: Workload, payload: Json) -> None:
    """Raises OverLimit. Takes all the values of a place together, which keeps most loops out of Python."""
    steps = 0.0
    read: list[tuple[list[Pattern], list[str]]] = []
    level: dict[Place, list[Json]] = {workload.root: [payload]}
    while level:
        below: defaultdict[Place, list[Json]] = defaultdict(list)
        for place, values in level.items():
            kinds = ByType(values)
            steps += _steps(place, values, kinds)
            if steps > MAX_STEPS:
                raise OverLimit
            if place.patterns:
                read.append((place.patterns, kinds.only(str)))
            if place.items:
                below[place.items].extend(chain.from_iterable(kinds.only(list)))
            _sort_members(place, kinds.only(dict), below)
        level = {place: values for place, values in below.items() if values}
    _check_pattern_input(read)
    _check_pattern_time(read)


def _unusual_numbers(kinds: ByType) -> list[Json]:
    integers: list[int] = kinds.only(int)
    if max(map(abs, integers), default=0) < 2**53:
        integers = []
    numbers: list[Json] = [*integers, *kinds.only(float), *kinds.only(Decimal)]
    return list(filter(unusual_number_steps, numbers))


def _sort_members(place: Place, objects: list[JsonObject], below: defaultdict[Place, list[Json]]) -> None:
    if place.names:
        below[place.names].extend(chain.from_iterable(objects))
    if place.members:
        find, other = place.members.get, place.other_members
        for name, member in chain.from_iterable(map(dict[str, Json].items, objects)):
            if child := find(name, other):
                below[child].append(member)
    elif place.other_members:
        below[place.other_members].extend(chain.from_iterable(map(dict[str, Json].values, objects)))


def _steps(place: Place, values: list[Json], kinds: ByType) -> float:
    steps: float = place.steps * len(values) + place.float_steps * len(kinds.only(float))
    steps += place.steps_per_member * sum(map(len, kinds.only(dict)))
    if place.steps_per_byte:
        steps += place.steps_per_byte * byte_size(values)
    if place.number_checks:
        steps += place.number_checks * sum(map(unusual_number_steps, _unusual_numbers(kinds)))
    if place.unique:
        steps += place.unique * _uniqueness_steps([items for items in kinds.only(list) if len(items) > 1])
    return steps


def _uniqueness_steps(lists: list[list[Json]]) -> int:
    """Numbers that a double can't tell apart share a hash, so the validator compares them in pairs."""
    steps = 0
    unusual: list[Json] = []
    values = list(chain.from_iterable(lists))
    while values:
        kinds = ByType(values)
        steps += 8 * len(values)
        unusual += _unusual_numbers(kinds)
        values = kinds.children()
    # The validator compares whole numbers of 64 bits directly.
    slow = [each for each in unusual if not (type(each) is int and abs(each) < 2**63)]
    pairs = len(slow) * max(map(len, lists), default=0)
    return (
        steps + min(pairs, len(slow) ** 2) * _STEPS_PER_UNUSUAL_PAIR + len(unusual) * min(len(unusual), 1024)
    )


def _utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _check_pattern_input(read: list[tuple[list[Pattern], list[str]]]) -> None:
    total = 0
    for patterns, texts in read:
        if max(map(_utf16_length, filter(_may_be_long, texts)), default=0) > MAX_PATTERN_INPUT:
            raise OverLimit("patternInputLength", MAX_PATTERN_INPUT)
        total += len(patterns) * _utf16_length("".join(texts))
    if total > MAX_PATTERN_TOTAL:
        raise OverLimit("patternInputTotalLength", MAX_PATTERN_TOTAL)


def _may_be_long(text: str) -> bool:
    return 2 * len(text) > MAX_PATTERN_INPUT


def _check_pattern_time(read: list[tuple[list[Pattern], list[str]]]) -> None:
    """A match is linear, but its cost for each character shows only by trying it."""
    excess = 0.0
    for patterns, texts in read:
        for pattern in patterns:
            for batch in _batches(texts):
                processor, wall = time.thread_time(), time.perf_counter()
                if any(map(pattern.gives_up, batch)):
                    raise OverLimit
                # One clock is coarse on some systems, and the other runs on while the thread waits.
                spent = min(time.thread_time() - processor, time.perf_counter() - wall)
                fair = (
                    len(batch) * _FAIR_SECONDS_PER_TEXT + sum(map(len, batch)) * _FAIR_SECONDS_PER_CHARACTER
                )
                excess += max(0, spent - fair)
                if excess > _PATTERN_SECONDS:
                    raise OverLimit


def _batches(texts: list[str]) -> Iterator[list[str]]:
    start = characters = 0
    for end, length in enumerate(map(len, texts), 1):
        characters += length + 1
        if characters > _BATCH_CHARACTERS:
            yield texts[start:end]
            start, characters = end, 0
    yield texts[start:]
