"""How the gateway answers while every sandbox worker spins, and its memory over many runs.

    python benchmarks/sandbox_load.py [DOCS] [--seconds 5] [--runs 3000]

It starts a gateway of its own on loopback, and exits with 1 if an answer is wrong or memory grows.
"""

import argparse
import asyncio
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

WORKERS = 4
MOST_GROWTH = 1.10
SPINNERS = [("javascript", "while (true) {}"), ("python", "while True: pass")]
# Each leaves garbage behind or fails, since those are the paths that leak.
PROGRAMS = [
    ("javascript", "globalThis.a = Array(1e4).fill(1); return (await tools.listPages()).total > 0"),
    ("javascript", "const n: number = 1; console.log('x'.repeat(1e3)); return n > 0"),
    ("javascript", "return tools.read({ id: 'no-such-page' }).catch(() => true)"),
    ("javascript", "throw new Error('expected')"),
    ("python", "a = [1] * 10000\nreturn (await tools.listPages())['total'] > 0"),
]


@contextmanager
def gateway(docs: Path) -> Iterator[tuple[str, int]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = f"--port {port} --no-rate-limits --trusted-proxies 127.0.0.1 --log-level warning"
    command = [sys.executable, "-m", "fanlight.gateway", "serve", str(docs), *flags.split()]
    server = subprocess.Popen(
        [*command, "--sandbox-workers", str(WORKERS)], stdout=subprocess.DEVNULL
    )
    try:
        yield f"http://127.0.0.1:{port}", server.pid
    finally:
        server.terminate()
        server.wait()


async def execute(http: httpx.AsyncClient, language: str, code: str, caller: int = 1) -> dict:
    # One caller cannot hold every worker, so the load comes from several addresses.
    headers = {"X-Forwarded-For": f"192.0.2.{caller}"}
    program = {"code": code, "language": language}
    return (await http.post("/api/execute", json=program, headers=headers)).json()


async def until_ready(http: httpx.AsyncClient) -> None:
    for _ in range(600):
        try:
            await execute(http, "javascript", "return 1")
            return
        except httpx.ConnectError:
            await asyncio.sleep(0.1)
    sys.exit("The gateway did not start.")


async def probe(http: httpx.AsyncClient, seconds: float, label: str) -> None:
    times: dict[str, list[float]] = {"/-/health": [], "/api/search?query=limits": []}
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for path, taken in times.items():
            start = time.perf_counter()
            (await http.get(path)).raise_for_status()
            taken.append((time.perf_counter() - start) * 1000)
        await asyncio.sleep(0.01)
    for path, taken in times.items():
        median, p99 = (
            statistics.median(taken),
            statistics.quantiles(taken, n=100, method="inclusive")[98],
        )
        print(f"{label:9}{path:26}{len(taken):5} answers  median {median:.1f} ms  p99 {p99:.1f} ms")


async def while_spinning(http: httpx.AsyncClient, seconds: float) -> None:
    done = asyncio.Event()

    async def spin(caller: int) -> None:
        while not done.is_set():
            outcome = await execute(http, *SPINNERS[caller % len(SPINNERS)], caller)
            assert outcome["kind"] == "TimeoutExceeded", outcome

    async with asyncio.TaskGroup() as group:
        for caller in range(1, WORKERS + 2):  # One more than there are workers keeps the queue fed.
            group.create_task(spin(caller))
        await asyncio.sleep(2)  # The workers that were not warm have to start.
        await probe(http, seconds, "spinning")
        done.set()


def megabytes(root: int) -> tuple[float, float]:
    """Resident memory of the gateway, and of all that it started."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
    rows = [[int(cell) for cell in line.split()] for line in table.splitlines()]
    workers = {pid for pid, parent, _ in rows if parent == root}
    own = sum(size for pid, _, size in rows if pid == root)
    below = sum(size for pid, parent, size in rows if pid in workers or parent in workers)
    return own / 1024, below / 1024


async def over_many_runs(http: httpx.AsyncClient, runs: int, pid: int) -> float:
    totals = []
    for run in range(1, runs + 1):
        outcome = await execute(http, *PROGRAMS[run % len(PROGRAMS)])
        assert outcome.get("result") is True or outcome["message"] == "Error: expected", outcome
        if run % max(runs // 6, 1) == 0:
            own, below = megabytes(pid)
            totals.append(own + below)
            print(f"after {run:5} runs  gateway {own:6.1f} MiB  workers {below:6.1f} MiB")
    return totals[-1] / totals[0]


async def measure(url: str, pid: int, seconds: float, runs: int) -> None:
    async with httpx.AsyncClient(base_url=url, timeout=90, trust_env=False) as http:
        await until_ready(http)
        await probe(http, seconds, "idle")
        await while_spinning(http, seconds)
        growth = await over_many_runs(http, runs, pid)
    print(f"memory at the end is {growth:.3f} times the first reading")
    if growth > MOST_GROWTH:
        sys.exit("Memory is not flat.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("docs", nargs="?", type=Path, default=Path(__file__).parents[1] / "docs")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--runs", type=int, default=3000)
    arguments = parser.parse_args()
    with gateway(arguments.docs) as (url, pid):
        asyncio.run(measure(url, pid, arguments.seconds, arguments.runs))
