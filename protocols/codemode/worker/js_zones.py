"""The time zone database, for `guest/zones.js`.

The engine cannot ask for a zone while it runs, so it is given them all. No name that a program
chooses is looked up here.
"""

import base64
import json
from collections import defaultdict
from functools import cache


@cache
def zones_message() -> bytes:
    """Encode each TZif file of the `tzdata` package, with the names that share it."""
    from importlib.resources import files  # Most workers never need it.

    package = files("tzdata")
    names = defaultdict(list)
    for name in (package / "zones").read_text("ascii").split():
        if name != "Factory":  # It stands for a zone that has not been set.
            names[(package / "zoneinfo" / name).read_bytes()].append(name)
    zones = [[shared, base64.b64encode(file).decode()] for file, shared in names.items()]
    return json.dumps(["z", zones]).encode()
