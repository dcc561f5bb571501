"""`fanlight interest export`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fanlight.capabilities import Busy

from ..cli.flags import Parser
from ..errors import SetupError
from .database import Database
from .export import as_csv
from .settings import InterestSettings
from .signups import confirmed


def run(words: list[str]) -> int:
    parser = Parser("interest", "Write the confirmed sign-ups to standard output.", ["app"])
    parser.add_argument("action", choices=["export"], help="Write them as CSV.")
    parser.add_argument(
        "--database", type=Path, metavar="FILE", help="The SQLite file, if not the gateway's own."
    )
    flags = vars(parser.parse_args(words))
    del flags["action"]
    database = Database.open(flags.get("database") or _configured_file(flags), create=False)
    try:
        signups = confirmed(database)
    except Busy as failure:
        raise SetupError(failure.message) from None
    # Bytes, so that the locale decides neither the encoding nor the line ends.
    sys.stdout.buffer.write(as_csv(signups).encode())
    return 0


def _configured_file(flags: Mapping[str, Any]) -> Path:
    """Ask the gateway without starting it, so that an export sends no mail."""
    from ..cli.loading import load_gateway

    services = load_gateway(flags)._definition.assemble().services
    settings: InterestSettings | None = services.get(InterestSettings)
    if settings is None:
        raise SetupError(
            "joinInterest is not set up here. Run this beside the fanlight.toml that has the "
            "[interest] table, or pass --app or --database."
        )
    return settings.database
