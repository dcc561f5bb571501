"""`fanlight keys`."""

import sys
from datetime import UTC, datetime
from functools import partial
from typing import Any

from fanlight.capabilities.features.commands import CommandLine
from fanlight.capabilities.features.settings import split_list

from .keys import add_key, read_keys, remove_key
from .moments import moment

_ARGUMENTS: dict[str, dict[str, Any]] = {
    "action": {"choices": ["add", "list", "remove"]},
    "key": {"nargs": "?", "metavar": "NAME", "help": "Its holder, as the logs will call them."},
    "--scopes": {
        "action": "extend",
        "type": split_list,
        "metavar": "A,B",
        "help": "All that it may use: private by default, and * is every scope.",
    },
    "--limit": {
        "action": "append",
        "metavar": "[POLICY=]RATE",
        "help": "Its own rate for requests, such as 600/minute; or pages=RATE, or CAPABILITY=RATE.",
    },
    "--expires": {
        "type": partial(moment, direction=1),
        "metavar": "WHEN",
        "help": "When it stops working: a date or a time in UTC, or a span such as 90d.",
    },
}


def keys(command: CommandLine) -> int:
    about = "Add, list or remove named keys. A running server follows at once."
    flags = command.parse(about, ["api_keys_file"], _ARGUMENTS)
    action, name = flags.pop("action"), flags.pop("key", None)
    scopes, rates = flags.pop("scopes", []), flags.pop("limit", [])
    if (expires := flags.pop("expires", None)) and expires <= datetime.now(UTC):
        command.fail("--expires is in the past")
    if (path := command.settings(flags)[0].api_keys_file) is None:
        command.fail("name the file with --api-keys-file or FANLIGHT_API_KEYS_FILE")
    if (action == "list") == bool(name) or (action != "add" and (scopes or rates or expires)):
        command.fail(
            "write add NAME [--scopes A,B] [--limit RATE] [--expires WHEN], list, or remove NAME"
        )
    if action == "add":
        parts = (text.rpartition("=") for text in rates)
        print(add_key(path, name, scopes, {p or "api": rate for p, _, rate in parts}, expires))
        print(f"Added {name}. The key is shown only this once.", file=sys.stderr)
    elif action == "remove":
        remove_key(path, name)
    else:
        for key in read_keys(path):
            limits = " ".join(f"{policy}={rate}" for policy, rate in key.limits.items())
            verb = "expired" if key.has_expired else "expires"
            ending = [f"{verb} {key.expires.isoformat(timespec='seconds')}"] if key.expires else []
            print(
                key.name, key.created, ",".join(key.scopes) or "-", limits or "-", *ending, sep="\t"
            )
    return 0
