"""`fanlight audit`: print the records of an audit log that match."""

import gzip
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.commands import CommandLine
from fanlight.capabilities.features.declarations import Feature

from ..access.moments import moment

_TIME = {"type": partial(moment, direction=-1), "metavar": "WHEN"}
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "files": {"nargs": "*", "type": Path, "metavar": "FILE", "help": "By default, --audit-log."},
    "--caller": {"help": "Its id, with or without key: or oauth:, or its email."},
    "--approver": {"help": "The id of whoever answered."},
    "--capability": {"help": "Its name, or a pattern such as 'shop_*'."},
    "--upstream": {"help": "Its name."},
    "--since": _TIME | {"help": "A date or a time in UTC, or a span such as 12h."},
    "--until": _TIME | {"help": "The same. What came at that time or later is left out."},
}


class _Record(msgspec.Struct):
    time: datetime
    caller: str
    capability: str
    email: str | None = None
    approver: str | None = None
    upstream: str | None = None
    answered: object = None

    def fits(self, wanted: Mapping[str, Any]) -> bool:
        caller, approver = wanted.get("caller"), wanted.get("approver")
        answerer = self.caller if self.answered else self.approver
        is_email = caller and self.email and caller.lower() == self.email.lower()
        return (
            (not caller or bool(is_email) or _is_id(caller, self.caller))
            and (not approver or _is_id(approver, answerer or ""))
            and fnmatchcase(self.capability, wanted.get("capability", "*"))
            and wanted.get("upstream") in (None, self.upstream)
            and wanted.get("since", self.time) <= self.time
            and ("until" not in wanted or self.time < wanted["until"])
        )


def _is_id(given: str, caller: str) -> bool:
    return caller in (given, f"key:{given}", f"oauth:{given}")


def _audit(command: CommandLine) -> int:
    flags = command.parse("Print the audit log's records that match.", ["audit_log"], _ARGUMENTS)
    wanted = {name: flags.pop(name) for name in list(flags) if name != "audit_log"}
    if not all(files := wanted.get("files") or [command.settings(flags)[0].audit_log]):
        command.fail("name the log, or set --audit-log")
    skipped = 0
    with suppress(BrokenPipeError):
        for line in (line.strip() for file in files for line in _lines(file)):
            try:
                if line and msgspec.json.decode(line, type=_Record).fits(wanted):
                    print(line.decode())
            except (msgspec.DecodeError, UnicodeError, TypeError):
                skipped += 1
    if skipped:
        print(f"Lines that are no records, and were skipped: {skipped:,}.", file=sys.stderr)
    return 0


def _lines(path: Path) -> Iterator[bytes]:
    path = path.expanduser()
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield from (line.removeprefix(BOM_UTF8) for line in file)
    except (OSError, EOFError, zlib.error) as error:
        raise SetupError(
            f"Cannot read {path}: {getattr(error, 'strerror', '') or error}."
        ) from None


FEATURE = Feature(spare_commands={"audit": _audit})
