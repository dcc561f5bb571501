"""The rate of calls when each caller has its own session of a remote server, over that with one.

    python benchmarks/caller_sessions.py [--callers 500] [--seconds 3] [--rounds 5]

It needs `wrk`. The callers take turns, and all of their sessions are opened before the rounds.
"""

import argparse
import json
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
from side_by_side.processes import Server, fanlight, server
from side_by_side.rounds import medians, verdict
from side_by_side.throughput import SUM, load, tool_call

from fanlight.gateway.access.keys import add_key

_UPSTREAM = (sys.executable, "-m", "uvicorn", "session_subject:app", "--port", "{port}")
_QUIET = ("--log-level", "warning", "--lifespan", "off", "--timeout-graceful-shutdown", 1)


def rate(gateway: Server, keys: list[str], seconds: int) -> float:
    report = load(gateway, tool_call("sums_add", SUM), seconds, keys=keys)
    return report["requests"] / report["seconds"]


def kilobytes_for_each(gateway: Server, keys: list[str]) -> float:
    """Have each caller call once, and return the memory that this adds for each but the first."""
    with httpx2.Client(base_url=gateway.url, timeout=60) as http:
        sizes = []
        for some in keys[:1], keys[1:]:
            for key in some:
                headers = {"authorization": f"Bearer {key}"}
                http.post("/api/sums_add", json=SUM, headers=headers).raise_for_status()
            sizes.append(gateway.megabytes(children=False))
    return 1000 * (sizes[1] - sizes[0]) / (len(keys) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"--callers": 500, "--seconds": 3, "--rounds": 5}.items():
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        upstream = stack.enter_context(server(*_UPSTREAM, *_QUIET))
        keys = [add_key(folder / "keys", f"k{n}", [], {}) for n in range(options.callers)]
        gateways = {}
        for isolation in ("caller", "shared"):
            entry = {"url": upstream.url, "type": "http", "fanlight": {"isolation": isolation}}
            (folder / isolation).write_text(json.dumps({"mcpServers": {"sums": entry}}))
            flags = ("--upstreams", folder / isolation, "--api-keys-file", folder / "keys")
            gateways[isolation] = stack.enter_context(fanlight(*flags, "--no-rate-limits"))
        sizes = [kilobytes_for_each(gateway, keys) for gateway in gateways.values()]
        loads = {
            name: partial(rate, each, keys, options.seconds) for name, each in gateways.items()
        }
        own, shared = medians(loads, options.rounds).values()
    ratio = own / shared
    print(f"{own:,.0f} against {shared:,.0f} a second: {ratio:.2f}x ({verdict(ratio, '>= 0.7')})")
    print(f"Memory for each caller: {sizes[0]:,.0f} kB, against {sizes[1]:,.0f} kB")


if __name__ == "__main__":
    main()
