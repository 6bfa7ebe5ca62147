"""One line of JSON for each log record, holding no token and no payload."""

import json
import logging
import traceback
from datetime import UTC, datetime

from ..graph.runtime import request_id
from .settings import Settings

OUR_LOGGER = "taskinbox"
RECORD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    formatter = JsonFormatter if settings.log_format == "json" else TextFormatter
    handler.setFormatter(formatter(error_messages=settings.log_error_messages))
    # Below warnings, libraries log addresses, frames and statements, with all that is in them.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger(OUR_LOGGER).setLevel(settings.log_level.upper())


class JsonFormatter(logging.Formatter):
    def __init__(self, *, error_messages: bool) -> None:
        super().__init__()
        self._error_messages = error_messages

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.fields(record), default=str)

    def fields(self, record: logging.LogRecord) -> dict[str, object]:
        fields: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._message(record),
            "pid": record.process,
        }
        if current := request_id.get(None):
            fields["request_id"] = current
        fields |= {name: value for name, value in vars(record).items() if name not in RECORD_FIELDS}
        if record.exc_info and record.exc_info[1]:
            fields["error"] = self._trace(record.exc_info[1])
        return fields

    def _message(self, record: logging.LogRecord) -> str:
        if self._error_messages or record.name.startswith(OUR_LOGGER):
            return record.getMessage()
        if isinstance(record.msg, BaseException):
            return type(record.msg).__name__
        # asyncio goes on to print the failed task, and its exception's message with it.
        return record.getMessage().partition("\n")[0]

    def _trace(self, error: BaseException) -> str:
        """An exception's message often quotes the value that caused it. Its type and its stack never do."""
        if self._error_messages:
            return "".join(traceback.format_exception(error))
        lines: list[str] = []
        pending, seen = [error], set[int]()
        while pending:
            each = pending.pop()
            if id(each) in seen:
                continue
            seen.add(id(each))
            codes = [getattr(each, name, None) for name in ("errno", "sqlstate", "constraint_name")]
            lines.append(" ".join([type(each).__qualname__, *(str(code) for code in codes if code)]))
            lines += [
                f"  {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
                for frame, line in traceback.walk_tb(each.__traceback__)
            ]
            pending += filter(None, [each.__cause__ or each.__context__, *getattr(each, "exceptions", ())])
        return "\n".join(lines)


class TextFormatter(JsonFormatter):
    """The same fields, for a person at a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields(record)
        del fields["logger"], fields["pid"]
        start = [str(fields.pop(name)) for name in ("time", "level", "message")]
        error = f"\n{fields.pop('error')}" if "error" in fields else ""
        return " ".join([*start, *(f"{name}={value!r}" for name, value in fields.items())]) + error
