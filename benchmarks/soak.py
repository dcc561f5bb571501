"""Mixed traffic against a real server, to show that memory and file descriptors stay flat.

    python benchmarks/soak.py [--seconds 300] [--redis]
    python benchmarks/soak.py --addresses 1000000

Each request comes from a new address, so the warm-up must outlast what the bounded stores take
to fill. The second form feeds the in-memory limiter alone.
"""

import argparse
import asyncio
import itertools
import statistics
import sys
import time
from collections import Counter
from contextlib import ExitStack
from ipaddress import IPv4Address
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from fanlight.capabilities.definition.rates import Rate, Window
from fanlight.gateway.stores.memory import MemoryLimiter
from support.paths import ROOT
from support.redis import RedisServer
from support.servers import serve
from support.traffic import PROTOCOLS, connect, message, request_bytes, send

MIB = 1024 * 1024
CLIENTS = 8
SAMPLES = 20
MOST_GROWTH = 0.05


def requests(n):
    """One round of the mix, as (path, body). Some of it is wrong on purpose."""
    for protocol in PROTOCOLS:
        yield message(protocol, "search", {"query": f"rate limits {n}"})
        yield message(protocol, "read", {"id": "deployment"})
        yield message(protocol, f"unknown{n}", {})
    language, code = [("javascript", "return await tools.listPages({})"), ("python", "1 / 0")][
        n % 2
    ]
    yield message(PROTOCOLS[n % len(PROTOCOLS)], "execute", {"code": code, "language": language})
    yield "/mcp", {"jsonrpc": "2.0", "id": n, "method": "tools/list"}
    yield "/rpc", [message("rpc", "listPages", {})[1]] * 3
    yield "/a2a", b"[" * 100
    yield "/api/search", b" " * (MIB + 1)
    for path in ("/security.html", "/llms.txt", "/openapi.json", f"/missing-{n}", "/-/metrics"):
        yield path, None


def hang_up(url):
    """Leave in the headers, in the body, and before the answer."""
    whole = request_bytes("/api/ask", {"question": "What happens when Redis is down?"})
    for part in (whole[:20], whole[:-1], whole):
        with connect(url) as connection:
            connection.sendall(part)


async def load(url, seconds, rounds, statuses):
    async def client(deadline):
        while time.monotonic() < deadline:
            for path, body in requests(next(rounds)):
                headers = {"x-forwarded-for": IPv4Address("10.0.0.0") + statuses.total()}
                statuses[(await send(url, path, body, headers=headers)).status] += 1
            hang_up(url)

    await asyncio.gather(*(client(time.monotonic() + seconds) for _ in range(CLIENTS)))


async def soak(seconds, with_redis):
    flags = ["--trusted-proxies", "127.0.0.1", "--public-metrics", "--task-seconds", 10]
    flags += ["--execute-total-limit", "100000/minute", "--log-level", "warning", "--no-watch"]
    with ExitStack() as stack:
        if with_redis:
            flags += ["--redis-url", stack.enter_context(RedisServer()).url]
        server = stack.enter_context(serve(ROOT / "docs", *flags))
        url, process = server.url, psutil.Process(server.process.pid)
        rounds, statuses, samples = itertools.count(), Counter(), []
        print("requests  server MiB  sandbox MiB  descriptors")
        for _ in range(SAMPLES):
            await load(url, seconds / SAMPLES, rounds, statuses)
            await asyncio.sleep(0.3)  # Let the connections that were abandoned close.
            sandbox = sum(map(memory_of, process.children(recursive=True)))
            samples.append((memory_of(process), sandbox, process.num_fds()))
            print("{:8}  {:10.1f}  {:11.1f}  {:11}".format(statuses.total(), *samples[-1]))
        print(f"statuses: {dict(sorted(statuses.items()))}\n{server.output.partition('}}}')[2]}")
    return judge(samples) and max(statuses) < 500


def judge(samples):
    """The first half is warm-up. Compare the last quarter with the one before."""
    quarter, is_flat = len(samples) // 4, True
    names = ("server MiB", "sandbox MiB", "descriptors")
    for name, values in zip(names, zip(*samples, strict=True), strict=True):
        before = statistics.median(values[-2 * quarter : -quarter])
        after = statistics.median(values[-quarter:])
        print(f"{name}: {before:.1f} then {after:.1f} ({after / before - 1:+.1%})")
        is_flat &= after <= before * (1 + MOST_GROWTH)
    return is_flat


async def flood(addresses):
    limiter, rate, process = MemoryLimiter(), Rate(120, 60), psutil.Process()
    start, sizes = memory_of(process), []
    for n in range(1, addresses + 1):
        await limiter.take([Window("api", rate, f"ip:{IPv4Address(n)}")])
        if n % max(addresses // 10, 1) == 0:
            sizes.append(memory_of(process) - start)
            print(f"{n:9} addresses  {limiter.size:6} windows  {sizes[-1]:+6.1f} MiB")
    return sizes[-1] <= sizes[len(sizes) // 2] * (1 + MOST_GROWTH) + 1


def memory_of(process):
    try:
        return process.memory_info().rss / MIB
    except psutil.NoSuchProcess:
        return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--redis", action="store_true", help="keep limits and tasks in a Redis")
    parser.add_argument("--addresses", type=int, help="only flood the limiter, with this many")
    flags = parser.parse_args()
    run = flood(flags.addresses) if flags.addresses else soak(flags.seconds, flags.redis)
    is_flat = asyncio.run(run)
    print("Flat." if is_flat else "Not flat, or a request failed.")
    return 0 if is_flat else 1


if __name__ == "__main__":
    raise SystemExit(main())
