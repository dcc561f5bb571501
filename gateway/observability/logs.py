"""Logs, as JSON or text. They hold no arguments, query strings or keys."""

import logging
import sys
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec

from fanlight.capabilities import Context

from ..settings.model import Settings

_requests = logging.getLogger("fanlight.requests")
_FIELDS = (
    "request_id",
    "method",
    "path",
    "status",
    "ms",
    "surface",
    "caller",
    "capability",
    "outcome",
)
_encode = msgspec.json.Encoder(enc_hook=str).encode


def logs_requests() -> bool:
    return _requests.isEnabledFor(logging.INFO)


def log_request(
    method: str,
    path: str,
    status: int,
    seconds: float,
    context: Context,
    calls: Sequence[tuple[str, str]],
) -> None:
    """Log one request. `calls` has the capability and the outcome of each call that it made."""
    message = f"{method} {path!r} {status}"
    fields = {
        "request_id": context.request_id,
        "method": method,
        "path": path,
        "status": status,
        "ms": int(seconds * 10_000) / 10,
        "surface": context.surface,
        "caller": context.caller.id,
    }
    if calls:
        names, outcomes = (",".join(column) for column in zip(*calls, strict=True))
        fields |= {"capability": names, "outcome": outcomes}
        message += f" {names} {outcomes}"
    _requests.info("%s", message, extra=fields)


def configure_logs(settings: Settings, *, quiet: bool = False) -> None:
    """Send all logs to standard error. Only the command does this; a host app keeps its own."""
    as_text = settings.log_format == "text" or (
        settings.log_format == "auto" and (quiet or sys.stderr.isatty())
    )
    # No format shows where a line came from, and finding that out is slow.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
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
        entry = {
            "time": datetime.now(UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _encodable(record.getMessage()),
            **{name: record.__dict__[name] for name in _FIELDS if name in record.__dict__},
        }
        if record.exc_info:
            entry["exception"] = _encodable(self.formatException(record.exc_info))
        return _encode(entry).decode()


def _encodable(text: str) -> str:
    """Escape lone surrogates, as which a file name that is not UTF-8 reaches Python."""
    return text.encode(errors="backslashreplace").decode()
