"""Time `grep` beside ripgrep, on the same generated pages.

    python benchmarks/grep.py [PAGES]

ripgrep reads the files from a warm cache, on every core. Each pattern matches nothing or almost
nothing, so both read all of the text. The figures are medians of seven alternating runs.
"""

import asyncio
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from generated_docs import generate

from fanlight.gateway import Gateway, Settings

CASES = [
    ("connection_pool", False),
    ("connection pool", True),
    (r"\bbadi\w+ \d+", False),
    ("timeout|retries|backoff", False),
    (r"[A-Z]{3,}_[A-Z]+", False),
]


async def compare(gateway: Gateway, folder: Path, pattern: str, ignore_case: bool) -> list[float]:
    own, peer = [], []
    for _ in range(7):
        started, cursor = time.perf_counter(), None
        arguments = {"pattern": pattern, "ignoreCase": ignore_case}
        while cursor := (await gateway.call("grep", arguments | {"cursor": cursor}))["nextCursor"]:
            pass
        own.append((middle := time.perf_counter()) - started)
        subprocess.run(["rg", "-n", *["-i"] * ignore_case, pattern, folder], capture_output=True)
        peer.append(time.perf_counter() - middle)
    return [1000 * seconds for seconds in (own[0], median(own), median(peer))]


async def main(root: Path, pages: int) -> None:
    generate(folder := root / "docs", pages)
    settings = Settings(no_watch=True, no_rate_limits=True, cache_dir=root / "cache")
    async with Gateway(content=folder, settings=settings) as gateway:
        print(f"{'ms':30}{'first':>8}{'grep':>8}{'ripgrep':>8}{'ratio':>8}")
        for pattern, ignore_case in CASES:
            first, own, peer = await compare(gateway, folder, pattern, ignore_case)
            label = "-i " * ignore_case + pattern
            print(f"{label:30}{first:8.0f}{own:8.0f}{peer:8.0f}{own / peer:7.2f}x")


if __name__ == "__main__":
    if not shutil.which("rg"):
        sys.exit("This needs ripgrep: `rg` is not on PATH.")
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 30_000))
