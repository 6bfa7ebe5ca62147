from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from taskinbox.engine.definitions import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds", "written"),
    [
        ("PT0S", 0, "PT0S"),
        ("PT90M", 5400, "PT1H30M"),
        ("P2W", 1_209_600, "P14D"),
        ("P1DT10S", 86_410, "P1DT10S"),
        ("PT0,25S", 0.25, "PT0.25S"),
        ("P0Y0M0.5D", 43_200, "PT12H"),
    ],
)
def test_a_duration_is_read_and_written(text, seconds, written):
    assert parse_duration(text) == timedelta(seconds=seconds)
    assert format_duration(timedelta(seconds=seconds)) == written


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "ISO 8601") for text in ("", "P", "PT", "P1DT", "3 days", "-P1D", "P1H", "P1D\n", "P٣D")),
        ("P1M", "Months and years"),
        ("P1Y", "Months and years"),
        ("P99999999999D", "at most"),
        ("PT0.0000001S", "microsecond"),
    ],
)
def test_a_bad_duration_names_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_duration(text)


@settings(derandomize=True)
@given(st.timedeltas(timedelta(0), timedelta(days=36_500)))
def test_what_is_written_reads_back(duration):
    assert parse_duration(format_duration(duration)) == duration
