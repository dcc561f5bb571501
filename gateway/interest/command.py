"""`fanlight interest export`."""

import sys
from pathlib import Path
from typing import Any

from fanlight.capabilities import Busy
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.commands import CommandLine, Flags

from .database import Database
from .export import as_csv
from .settings import InterestSettings
from .signups import confirmed


def export(command: CommandLine) -> int:
    own: dict[str, dict[str, Any]] = {
        "action": {"choices": ["export"], "help": "Write them as CSV."},
        "--database": {
            "type": Path,
            "metavar": "FILE",
            "help": "The SQLite file, if not the gateway's own.",
        },
    }
    flags = command.parse("Write the confirmed sign-ups to standard output.", ["app"], own)
    del flags["action"]
    database = Database.open(
        flags.get("database") or _configured_file(command, flags), create=False
    )
    try:
        signups = confirmed(database)
    except Busy as failure:
        raise SetupError(failure.message) from None
    # Bytes, so that the locale decides neither the encoding nor the line ends.
    sys.stdout.buffer.write(as_csv(signups).encode())
    return 0


def _configured_file(command: CommandLine, flags: Flags) -> Path:
    """Ask the gateway without starting it, so that an export sends no mail."""
    settings: InterestSettings | None = command.factories(flags).get(InterestSettings)
    if settings is None:
        raise SetupError(
            "joinInterest is not set up here. Run this beside the fanlight.toml that has the "
            "[interest] table, or pass --app or --database."
        )
    return settings.database
