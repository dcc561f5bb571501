"""The audit trail: a record of each call as it ends, and of each write as it starts."""

import asyncio
import fcntl
import inspect
import logging
import os
import stat
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

from fanlight.capabilities.calls.events import CallState, Listener, outcome_of
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.declarations import Health
from fanlight.capabilities.schemas import encode_json
from fanlight.protocols.upstreams.config.secrets import Secrets

from .audit_inputs import shown_input

logger = logging.getLogger("fanlight.audit")

Auditor: TypeAlias = Callable[[dict[str, Any]], Awaitable[None] | None]

# Each kind of record has the version that brought it, so an older reader can skip the newer.
_END_VERSION, _START_VERSION = 1, 2
_MOST_PENDING, _DRAIN_SECONDS, _REOPEN_SECONDS = 10_000, 5, 1


class Audit(Listener):
    """Hands each record to the auditors. One that fails does not fail the call."""

    def __init__(
        self, auditors: Sequence[Auditor], *, with_inputs: bool, secrets: Sequence[Secrets] = ()
    ) -> None:
        self._auditors, self._with_inputs, self._secrets = auditors, with_inputs, secrets
        self._pending: set[asyncio.Task[None]] = set()
        self._failing: set[int] = set()

    def on_write(self, call: CallState) -> None:
        for number, auditor in enumerate(self._auditors):
            # The operator's own function is promised one record for each call.
            if isinstance(auditor, AuditFile):
                self._hand(number, self._record(call, _START_VERSION, "started"))

    def on_end(self, call: CallState, error: BaseException | None) -> None:
        record = self._record(call, _END_VERSION, outcome_of(error))
        for number in range(len(self._auditors)):
            self._hand(number, record)

    def health(self) -> Health:
        return Health({}, "Calls are not being audited." if self._failing else None)

    async def drain(self) -> None:
        if self._pending:
            await asyncio.wait(self._pending, timeout=_DRAIN_SECONDS)

    def _record(self, call: CallState, version: int, outcome: str) -> dict[str, Any]:
        record: dict[str, Any] = {
            "version": version,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds")[:-6] + "Z",
            "request_id": call.request_id,
            "call_id": call.id,
            "parent": call.parent and call.parent.id,
            "caller": call.caller.id,
            "surface": call.surface,
            "capability": call.name,
            "outcome": outcome,
            "duration_ms": round((time.perf_counter() - call.began) * 1000, 1),
            "approval": call.approval,
            "approver": call.approver,
            "email": call.caller.email,
            "upstream": call.upstream,
        }
        if call.answered:
            record["answered"] = call.answered
        if self._with_inputs:
            record["input"] = shown_input(call.arguments, self._secrets)
        return record

    def _hand(self, number: int, record: dict[str, Any]) -> None:
        auditor = self._auditors[number]
        try:
            if len(self._pending) >= _MOST_PENDING and inspect.iscoroutinefunction(auditor):
                raise OverflowError("too many records are waiting")
            if (result := auditor(record)) is not None and inspect.isawaitable(result):
                self._pending.add(task := asyncio.create_task(self._finish(number, result)))
                task.add_done_callback(self._pending.discard)
            else:
                self._failing.discard(number)
        except Exception as failure:
            self._fail(number, failure)

    async def _finish(self, number: int, result: Awaitable[None]) -> None:
        try:
            await result
            self._failing.discard(number)
        except Exception as failure:
            self._fail(number, failure)

    def _fail(self, number: int, failure: Exception) -> None:
        if number not in self._failing:
            logger.error("Calls are not being audited.", exc_info=failure)
        self._failing.add(number)


class AuditFile:
    """Appends each record as a line of its own, also when workers share the file."""

    def __init__(self, path: Path) -> None:
        self._path = path.expanduser().absolute()
        try:
            self._file = self._open()
        except OSError as error:
            raise SetupError(f"Cannot write the audit log {path}: {error.strerror}.") from None

    def __call__(self, record: dict[str, Any]) -> None:
        if time.monotonic() > self._reopen_at:  # So that it can be rotated by renaming.
            earlier, self._file = self._file, self._open()
            os.close(earlier)
        line = encode_json(record) + b"\n"
        # Without the lock, another worker's write in progress would look like a torn line.
        fcntl.flock(self._file, fcntl.LOCK_EX)
        try:
            if self._ends_in_torn_line():
                line = b"\n" + line
            if os.write(self._file, line) < len(line):
                raise OSError("the disk is full")
        finally:
            fcntl.flock(self._file, fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self._file)

    def _ends_in_torn_line(self) -> bool:
        status = os.fstat(self._file)
        if not (stat.S_ISREG(status.st_mode) and status.st_size):
            return False
        return os.pread(self._file, 1, status.st_size - 1) not in (b"\n", b"")

    def _open(self) -> int:
        # A pipe that is also open for reading would block, not fail, once its reader has gone.
        access = os.O_WRONLY if self._path.is_fifo() else os.O_RDWR
        file = os.open(self._path, access | os.O_APPEND | os.O_CREAT, 0o600)
        self._reopen_at = time.monotonic() + _REOPEN_SECONDS
        return file
