"""`fanlight check`: each feature's report on what it would serve."""

import json
from typing import Any

from fanlight.capabilities.features.commands import CommandLine

from ..builtins import builtin_features


def check(command: CommandLine) -> int:
    checks = [feature.check for feature in builtin_features() if feature.check]
    flags = command.parse(
        "Report broken links, orphans and all that is left out. Faults give exit status 1.",
        [name for each in checks for name in (*each.sources, *each.settings)],
        {"--json": {"action": "store_true", "help": "Print the report as JSON."}},
    )
    as_json = flags.pop("json", False)
    settings, manifest = command.settings(flags)
    possible = [each for each in checks if any(getattr(settings, name) for name in each.sources)]
    # Checking the docs must not start the upstreams that a settings file also names.
    chosen = [each for each in possible if any(map(flags.get, each.sources))] or possible[:1]
    if not chosen:
        command.fail("name the folder to check, or --upstreams")
    reports = [each.run(settings, manifest) for each in chosen]
    is_faulty = any(report.faulty for report in reports)
    if as_json:
        merged: dict[str, Any] = {}
        for report in reports:
            merged |= report.as_json()
        print(json.dumps({"ok": not is_faulty} | merged, indent=2))
    else:
        print("\n".join(report.as_text() for report in reports))
    return int(is_faulty)
