"""Build a small and a large index of generated pages, and compare the gateways that serve them.

    python benchmarks/large_index.py opensearch+http://127.0.0.1:9200 [--pages 300000]
    python benchmarks/large_index.py FOLDER [--pages 30000]

Each gateway gets the same requests, one at a time. Then the large index is replaced while two
gateways are under load. The indexes are left there, as `small` and `large`.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from socket import create_server
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple

import httpx
import psutil
from generated_docs import Writer, generate, path_of

FANLIGHT = [sys.executable, "-m", "fanlight.gateway"]
SMALL, WARM_UP, SEARCHES, PAGES, EDITS = 3000, 300, 1000, 200, 100
NEW_WORD = "zyzzyva"


class Gateway(NamedTuple):
    client: httpx.Client
    process: psutil.Process
    start_seconds: float

    def search(self, query: str) -> httpx.Response:
        return self.client.post("/api/search", json={"query": query})


def index(docs: Path, location: str) -> tuple[float, float]:
    """Return the seconds that it takes, and its own process's peak memory in MB."""
    began = time.monotonic()
    process = subprocess.Popen([*FANLIGHT, "index", docs, "--to", location])
    _, status, usage = os.wait4(process.pid, 0)
    assert not status, "the build failed"
    return time.monotonic() - began, usage.ru_maxrss / 1000


@contextmanager
def gateway(location: str) -> Iterator[Gateway]:
    with create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--index", location, "--port", str(port), "--no-rate-limits", "--no-code-mode"]
    began = time.monotonic()
    process = psutil.Popen([*FANLIGHT, "serve", *flags, "--log-level", "warning"])
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
            while not is_ready(client):
                assert process.poll() is None, "the gateway failed"
                time.sleep(0.05)
            yield Gateway(client, process, time.monotonic() - began)
    finally:
        process.terminate()
        process.wait()


def is_ready(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return "pages" in client.get("/-/health").json()
    return False


def measure(docs: Path, pages: int, location: str) -> dict[str, float]:
    generate(docs, pages)
    figures = dict(zip(("index, s", "index, peak MB"), index(docs, location), strict=True))
    writer, rng, times = Writer(), random.Random(1), []
    with gateway(location) as served:
        for _ in range(WARM_UP + SEARCHES):
            reply = served.search(writer.query()).raise_for_status()
            times.append(1000 * reply.elapsed.total_seconds())
        figures["gateway's start, s"] = served.start_seconds
        figures["search p50, ms"] = median(times[WARM_UP:])
        figures["search p99, ms"] = quantiles(times[WARM_UP:], n=100)[-1]
        figures["memory after searches, MB"] = served.process.memory_info().rss / 1e6
        paths = [f"/{path_of(rng.randrange(pages)).removesuffix('.md')}" for _ in range(PAGES)]
        replies = [served.client.get(path, headers={"accept": "text/html"}) for path in paths]
        figures["page p50, ms"] = median(
            r.raise_for_status().elapsed.total_seconds() * 1000 for r in replies
        )
        for path in "/", "/llms.txt", "/sitemap.xml", "/part-1/llms.txt":
            served.client.get(path).raise_for_status()
        assert served.client.get("/part-1/pag-101").status_code == 404
        for name, arguments in ("grep", {"pattern": "zz+"}), ("listPages", {}), ("listSources", {}):
            served.client.post(f"/api/{name}", json=arguments).raise_for_status()
        figures["memory after the site too, MB"] = served.process.memory_info().rss / 1e6
    return figures


def replace_under_load(docs: Path, location: str) -> None:
    done = Event()

    def load(served: Gateway) -> Counter[int]:
        writer, statuses = Writer(), Counter[int]()
        while not done.is_set():
            statuses[served.search(writer.query()).status_code] += 1
        return statuses

    for number in range(EDITS):
        with (docs / path_of(number)).open("a") as page:
            print(f"\nA {NEW_WORD}.", file=page)
    with gateway(location) as first, gateway(location) as second, ThreadPoolExecutor(2) as threads:
        loads = threads.map(load, (first, second))
        try:
            seconds, _ = index(docs, location)
            time.sleep(10)
            totals = [each.search(NEW_WORD).json()["total"] for each in (first, second)]
        finally:
            done.set()
        print(
            f"Replacing {EDITS} pages under load took {seconds:.0f} s. They find {totals} new ones."
        )
        print("Statuses meanwhile:", dict(sum(loads, Counter[int]())))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("location")
    parser.add_argument("--pages", type=int, default=300_000)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["FANLIGHT_CACHE_DIR"] = f"{folder}/cache"
        small = measure(Path(folder, "small"), SMALL, f"{arguments.location}/small")
        large = measure(Path(folder, "large"), arguments.pages, f"{arguments.location}/large")
        print(f"{'Pages':32}{SMALL:10,}{arguments.pages:10,}{'Ratio':>8}")
        for name, figure in large.items():
            print(
                f"{name:32}{small[name]:10.1f}{figure:10.1f}{figure / small[name]:8.2f}", flush=True
            )
        replace_under_load(Path(folder, "large"), f"{arguments.location}/large")


if __name__ == "__main__":
    main()
