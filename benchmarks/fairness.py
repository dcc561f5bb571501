"""How one caller who spends a whole allowance on costly requests slows another caller.

    python benchmarks/fairness.py [DOCS] [--seconds 60] [--only NAME ...]

It starts a gateway with the default limits on loopback. In each round a new caller sends all that
it is allowed, as fast as it can, while others search and read a page on a fixed schedule. It exits
with 1 if their p99 is over five times that of the quiet gateway.
"""

import argparse
import asyncio
import itertools
import json
import multiprocessing
import os
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import httpx
from side_by_side.processes import fanlight

MOST_SLOWDOWN = 5
CALLS, PAGES, PROGRAMS = 120, 3000, 6
CONNECTIONS = 120
PROBE_SECONDS = 0.025


class Request(NamedTuple):
    path: str
    body: object = None
    accept: str = "*/*"

    def encode(self) -> bytes:
        data = b"" if self.body is None else json.dumps(self.body, separators=",:").encode()
        return (
            f"{'POST' if data else 'GET'} {self.path} HTTP/1.1\r\nhost: 127.0.0.1\r\n"
            f"accept: {self.accept}\r\nconnection: close\r\ncontent-length: {len(data)}\r\n\r\n"
        ).encode() + data


def rpc(method: str, params: object) -> dict[str, object]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def costly_requests(routes: list[str], large: str, words: str) -> dict[str, list[Request]]:
    """A whole allowance of each. `large` is the largest page, and `words` a long query."""

    def calls(path: str, body: object) -> list[Request]:
        return [Request(path, body)] * CALLS

    def programs(call: str) -> list[Request]:
        code = f"await Promise.allSettled(Array.from({{length: 100}}, () => tools.{call}))"
        return [Request("/api/execute", {"code": code})] * PROGRAMS

    unknown = {f"k{n}": 0 for n in range(80_000)}
    whole = {"id": large, "maxChars": 10**7}
    part = {"data": {"capability": "read", "input": whole}}
    message = {"message": {"messageId": "m", "role": "ROLE_USER", "parts": [part]}}
    search = {"query": words, "limit": 100}
    dense = {"code": "return [[]] * 340000", "language": "python"}
    pages = itertools.islice(itertools.cycle(routes), PAGES)
    return {
        "unknown-keys": calls("/api/search", unknown),
        "unknown-keys-mcp": calls("/mcp", rpc("tools/call", {"name": "ask", "arguments": unknown})),
        "nested-body": calls("/api/search", {"query": [[]] * 340_000}),
        "long-search": calls("/api/search", search),
        "long-ask": calls("/api/ask", {"question": words}),
        "batched-search": [Request("/rpc", [rpc("search", search)] * 20)] * (CALLS // 20),
        "search-page": [Request(f"/-/search?{urlencode({'q': words})}")] * 2 * CALLS,
        "large-read-mcp": calls("/mcp", rpc("tools/call", {"name": "read", "arguments": whole})),
        "large-read-a2a": calls("/a2a", rpc("SendMessage", message)),
        "list-tools": calls("/mcp", rpc("tools/list", {})),
        "program-mentions": programs(f"mentions({json.dumps({'slug': large})})"),
        "program-section": programs(f"read({json.dumps({'id': large, 'section': words})})"),
        "program-read": programs(f"read({json.dumps(whole)})"),
        "program-search": programs(f"search({json.dumps(search)})"),
        "program-dense-result": [Request("/api/execute", dense)] * PROGRAMS,
        "program-spin": [Request("/api/execute", {"code": "while (true) {}"})] * PROGRAMS,
        "full-text": [Request("/llms-full.txt")] * PAGES,
        "html-pages": [Request(route, accept="text/html") for route in pages],
        "missing-pages": [Request(f"{large}-{n}", accept="text/html") for n in range(PAGES)],
        "large-bodies-to-pages": [Request("/-/playground", "x" * 1_000_000)] * PAGES,
    }


async def send(port: int, source: str, request: bytes) -> int:
    reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(source, 0))
    try:
        writer.write(request)
        status = int((await reader.readline()).split()[1])
        while await reader.read(1 << 20):
            pass
        return status
    finally:
        writer.close()


def spend(port: int, source: str, requests: list[Request], seconds: float) -> Counter[int]:
    """Send the requests, and count their statuses. Whatever the round's end cuts off is dropped."""
    encoded = {id(request): request for request in requests}
    bodies = {key: request.encode() for key, request in encoded.items()}
    unsent, statuses = iter(requests), Counter[int]()

    async def connection() -> None:
        for request in unsent:
            statuses[await send(port, source, bodies[id(request)])] += 1

    async def main() -> None:
        connections = [asyncio.create_task(connection()) for _ in range(CONNECTIONS)]
        done, _ = await asyncio.wait(connections, timeout=seconds)
        for finished in done:
            finished.result()

    asyncio.run(main())
    return statuses


async def probe(port: int, probes: list[bytes], seconds: float) -> list[float]:
    """The p99 of each probe in ms. They start on a schedule, so a stall cannot hide from them."""
    times: list[list[float]] = [[] for _ in probes]

    async def one(n: int, due: float) -> None:
        source = f"127.2.{n // 250 % 250}.{n % 250 + 1}"
        status = await send(port, source, probes[n % len(probes)])
        assert status == 200, f"A probe got status {status}."
        times[n % len(probes)].append((time.perf_counter() - due) * 1000)

    start = time.perf_counter()
    async with asyncio.TaskGroup() as group:
        for n in range(int(seconds / PROBE_SECONDS)):
            await asyncio.sleep(start + n * PROBE_SECONDS - time.perf_counter())
            group.create_task(one(n, time.perf_counter()))
    return [statistics.quantiles(taken, n=100, method="inclusive")[98] for taken in times]


def survey(url: str) -> tuple[list[str], str, str]:
    """The routes from the smallest page to the largest, a title, and 2,000 characters of prose."""
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:
        pages = http.get("/api/listPages?limit=1000").json()["pages"]
        texts = {page["routePath"]: http.get(page["routePath"]).text for page in pages}
    words = Counter(word for text in texts.values() for word in text.split() if word.isalpha())
    prose = " ".join(word for word, _ in words.most_common(500))[:2000]
    return sorted(texts, key=lambda route: len(texts[route])), pages[0]["title"], prose


def main(docs: Path, seconds: float, only: list[str]) -> bool:
    # The costly caller has a machine of its own in real life, so here it gets only idle time.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), os.nice, (19,))
    with pool, fanlight(docs.resolve()) as server:
        routes, title, words = survey(server.url)
        search = Request(f"/api/search?{urlencode({'query': title})}")
        probes = [search.encode(), Request(routes[len(routes) // 2], accept="text/html").encode()]
        pool.submit(spend, server.port, "127.1.0.255", [], 1).result()
        asyncio.run(probe(server.port, probes, 1))
        quiet = asyncio.run(probe(server.port, probes, seconds))
        print(f"{'quiet':24}search {quiet[0]:6.1f} ms          page {quiet[1]:6.1f} ms")
        worst = 0.0
        for n, (name, requests) in enumerate(costly_requests(routes, routes[-1], words).items()):
            if only and name not in only:
                continue
            spending = pool.submit(spend, server.port, f"127.1.0.{n + 1}", requests, seconds)
            busy = asyncio.run(probe(server.port, probes, seconds))
            ratios = [taken / usual for taken, usual in zip(busy, quiet, strict=True)]
            worst = max(worst, *ratios)
            print(
                f"{name:24}search {busy[0]:6.1f} ms {ratios[0]:6.1f}x  "
                f"page {busy[1]:6.1f} ms {ratios[1]:6.1f}x  statuses {dict(spending.result())}",
                flush=True,
            )
    return worst <= MOST_SLOWDOWN


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("docs", nargs="?", type=Path, default=Path(__file__).parents[1] / "docs")
    parser.add_argument("--seconds", type=float, default=60, help="of each round")
    parser.add_argument("--only", nargs="*", default=[], help="the names of the rounds to run")
    arguments = parser.parse_args()
    if not main(arguments.docs, arguments.seconds, arguments.only):
        sys.exit(f"A p99 is over {MOST_SLOWDOWN} times that of the quiet gateway.")
