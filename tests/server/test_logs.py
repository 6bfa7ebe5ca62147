import json
import logging

import pytest
from taskinbox.server.logs import JsonFormatter, TextFormatter

PAYLOAD = "MARKER"


def failure():
    try:
        try:
            int(PAYLOAD)
        except ValueError as cause:
            raise ExceptionGroup(PAYLOAD, [KeyError(PAYLOAD)]) from cause
    except ExceptionGroup as error:
        return error


def record(name, message, error=None, **extra):
    return logging.makeLogRecord(
        {"name": name, "msg": message, "exc_info": error and (type(error), error, None), **extra}
    )


@pytest.mark.parametrize("formatter", [JsonFormatter, TextFormatter])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("taskinbox.engine", "It failed"),
        ("asyncio", f"Never retrieved\nfuture: {PAYLOAD}"),
        ("library", failure()),
    ],
)
def test_an_exception_shows_its_types_and_stack_and_not_its_message(formatter, name, message):
    line = formatter(error_messages=False).format(record(name, message, failure()))
    assert PAYLOAD not in line
    for shown in ("ExceptionGroup", "KeyError", "ValueError", "in failure"):
        assert shown in line
    assert PAYLOAD in formatter(error_messages=True).format(record(name, message, failure()))


@pytest.mark.parametrize("text", ['two\nlines "quoted"', "\ud800"])
def test_any_text_makes_one_line_of_json(text):
    line = JsonFormatter(error_messages=False).format(record("taskinbox", text, thing=object()))
    assert "\n" not in line
    assert json.loads(line)["message"] == text
