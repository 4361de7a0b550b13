"""Logs to standard error: a line for each record, as text or as JSON."""

import json
import logging
from datetime import UTC, datetime

from worker.cli.output import printable, say

notices = logging.getLogger("bankwire.run")
"""What `run` tells the person who started it. As text, these carry no time."""


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        if record.name == notices.name:
            return printable(record.message)
        level = "" if record.levelno == logging.INFO else f"{record.levelname}: "
        return printable(f"{self.formatTime(record, '%F %T')} {level}{record.message}")


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return json.dumps(fields)


class _Said(logging.Handler):
    """Writes to whatever standard error is at the time, as a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def log_to_stderr(*, as_json: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if as_json else _Text())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("bankwire").setLevel(logging.INFO)


def show_compiling() -> None:
    """Print the progress of compiling, for a command that has no log."""
    compiling = logging.getLogger("bankwire.compiling")
    compiling.setLevel(logging.INFO)
    compiling.addHandler(_Said())
