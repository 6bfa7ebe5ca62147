from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum, IntEnum
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field
from taskinbox.engine.exact_json import InexactData, canonical, check_text, dumps, loads, normalize

LONG = "0.12345678901234567890123456789012345"
PADDING = "x" * 5000


def plain(value, max_bytes=100_000, max_depth=8):
    return normalize(value, max_bytes=max_bytes, max_depth=max_depth)


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.fixture(params=["", PADDING], ids=["small", "large"])
def padding(request):
    return request.param


@pytest.mark.parametrize("text", [str(2**64 + 1), "-" + "9" * 400, LONG, "19.99", "1E+399", '"é😀"'])
def test_data_comes_back_as_it_went_in(text, padding):
    assert dumps(plain([padding, loads(text)])[1]) == text


@pytest.mark.parametrize(
    "text",
    ["1" * 5000, "1e" + "9" * 30, "[" * 100_000, '"\\ud800"', '"\ud800"', b'"\xff"', "NaN", ""],
    ids=lambda text: ascii(text[:8]),
)
def test_parsing_raises_only_value_errors(text):
    with pytest.raises(ValueError, match=r"\w"):
        loads(text)


def test_python_values_become_json(padding):
    class Line(BaseModel):
        unit_price: Decimal = Field(alias="unitPrice")
        tags: set[str]
        counts: dict[int, int]

    colour, level = Enum("Colour", {"RED": "red"}), IntEnum("Level", {"HIGH": 3})
    line = Line(unitPrice=LONG, tags={"b", "a"}, counts={1: 2})
    moment = datetime(2030, 1, 2, 3, 4, tzinfo=UTC)
    assert plain((padding, colour.RED, level.HIGH, date(2030, 1, 2), moment, UUID(int=0), line))[1:] == [
        *("red", 3, "2030-01-02", "2030-01-02T03:04:00+00:00", "00000000-0000-0000-0000-000000000000"),
        {"unitPrice": Decimal(LONG), "tags": ["a", "b"], "counts": {"1": 2}},
    ]


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        *[(each, "number") for each in (float("nan"), float("inf"), Decimal("NaN"), Decimal("1e999999999"))],
        *[(each, "number") for each in (Decimal("1e-999"), Decimal("0." + "1" * 401), 10**400)],
        *[(each, "text") for each in ("a\0", "\ud800", {"\0": 1})],
        *[(each, "time") for each in (datetime.fromisoformat("2030-01-01T00:00"), time(1))],
        *[(each, "type") for each in (b"bytes", {1}, object())],
        ({1: "a"}, "key"),
        (nested(8), "depth"),
        ("é" * 50_000, "size"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_what_cannot_be_kept_is_refused_by_cause(value, kind, padding):
    with pytest.raises(InexactData) as refusal:
        plain([padding, value])
    assert refusal.value.kind == kind


def test_cycles_and_shared_parts_end_at_a_limit():
    cycle = []
    cycle.append(cycle)
    shared = [1]
    for _ in range(60):
        shared = [shared, shared]
    for value, kind in ((cycle, "depth"), (shared, "size"), ((shared,), "size")):
        with pytest.raises(InexactData) as refusal:
            plain(value, max_depth=64)
        assert refusal.value.kind == kind


def test_text_is_checked_on_its_own():
    check_text("é😀")
    with pytest.raises(InexactData, match="NUL"):
        check_text("\0")


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text('a"\\é1.0e', max_size=6),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text("ab", max_size=2), inner, max_size=3),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, database=None)
@given(VALUES, st.sampled_from([1, 2000]))
def test_data_is_whole_at_the_size_limit_and_refused_above(item, count):
    value = [item] * count
    size = len(dumps(value).encode())
    copy = plain(value, size, 64)
    assert dumps(copy) == dumps(value)
    assert copy is not value
    with pytest.raises(InexactData, match=f"larger than {size - 1} bytes"):
        plain(value, size - 1, 64)


def test_the_depth_limit_is_exact(padding):
    assert plain([padding, nested(7)]) == [padding, nested(7)]


@pytest.mark.parametrize(
    "spellings",
    [
        ["20", "20.0", "2e1", "20.000"],
        ["0", "-0.0", "0e5"],
        ["1e30", "1" + "0" * 30],
        ["-1e-7", "-0.00000010"],
        [LONG, LONG + "00"],
        ['{"a":1,"b":[2.50]}', '{"b":[2.5],"a":1.0}'],
    ],
)
def test_equal_data_has_one_fingerprint(spellings):
    assert len({canonical(loads(text)) for text in spellings}) == 1


def test_different_data_has_different_fingerprints():
    texts = [
        "true",
        "1",
        '"1"',
        '"1.0"',
        '"\\"1.0"',
        '"\\"1"',
        "10",
        "100.0",
        "[1,2]",
        "[2,1]",
        LONG,
        LONG + "1",
    ]
    assert len({canonical(loads(text)) for text in texts}) == len(texts)
