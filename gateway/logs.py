"""Logs, as JSON or text. They hold no arguments, query strings or keys."""

import logging
import sys
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json

from fanlight.capabilities import Context

from .settings import Settings

_requests = logging.getLogger("fanlight.requests")
_FIELDS = ("request_id", "method", "path", "status", "ms", "surface", "caller")


def log_request(method: str, path: str, status: int, seconds: float, context: Context) -> None:
    if not _requests.isEnabledFor(logging.INFO):
        return
    fields = {
        "request_id": context.request_id,
        "method": method,
        "path": path[:200],
        "status": status,
        "ms": round(seconds * 1000, 1),
        "surface": context.surface,
        "caller": context.caller.id,
    }
    _requests.info("%s %r %d", method, fields["path"], status, extra=fields)


def configure_logs(settings: Settings, *, quiet: bool = False) -> None:
    """Send all logs to standard error. Only the command does this; a host app keeps its own."""
    as_text = settings.log_format == "text" or (
        settings.log_format == "auto" and (quiet or sys.stderr.isatty())
    )
    handler = logging.StreamHandler()
    handler.setFormatter(_TextFormatter() if as_text else _JsonFormatter())
    # Libraries stay at warning: at lower levels they log URLs and whole messages.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    level = "warning" if quiet and settings.log_level == "info" else settings.log_level
    logging.getLogger("fanlight").setLevel(level.upper())


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        request = f" [{record.request_id}]" if hasattr(record, "request_id") else ""
        return f"{record.levelname.lower()}: {record.message}{request}"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _encodable(record.getMessage()),
        }
        entry |= {name: record.__dict__[name] for name in _FIELDS if name in record.__dict__}
        if record.exc_info:
            entry["exception"] = _encodable(self.formatException(record.exc_info))
        return to_json(entry, fallback=str).decode()


def _encodable(text: str) -> str:
    """File names that are not UTF-8 reach Python as lone surrogates."""
    return text.encode(errors="backslashreplace").decode()
