"""Requests a second for one trivial tool, under `wrk -t1 -c16`, with every reply checked."""

import json
import subprocess
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import redis

from .processes import Server, fanlight, peer, server
from .rounds import alternate, header, row, verdict

COLUMNS = ("Work", "Fanlight, req/s", "Peer", "Peer, req/s", "Ratio", "Target", "p99, ms")
SUM = {"a": 1200, "b": 34}
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class Request(NamedTuple):
    path: str
    body: object
    headers: dict[str, str]
    answer: str = '"result": ?1234'
    """A Lua pattern that each reply must hold."""


def _rpc(method: str, params: object) -> object:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "wrk", "version": "4"},
    "io.modelcontextprotocol/clientCapabilities": {},
}


def tool_call(name: str, arguments: object, version: str = "2026-07-28") -> Request:
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": "tools/call", "Mcp-Name": name}
    meta = {"_meta": _META} if version == "2026-07-28" else {}
    body = _rpc("tools/call", {"name": name, "arguments": arguments, **meta})
    return Request("/mcp", body, headers)


REST = Request("/api/add", SUM, {}, "^1234$")
MCP, OLDER_MCP = tool_call("add", SUM), tool_call("add", SUM, "2025-11-25")
_MESSAGE = {
    "messageId": "1",
    "role": "ROLE_USER",
    "parts": [{"data": {"capability": "add", "input": SUM}}],
}
A2A = Request("/a2a", _rpc("SendMessage", {"message": _MESSAGE}), {"A2A-Version": "1.0"})


def load(
    target: Server,
    request: Request,
    seconds: int,
    bodies: Sequence[object] = (),
    keys: Sequence[str] = ("",),
) -> dict[str, float]:
    """`bodies` are sent in turn, in place of the request's own, and each with every key."""
    headers = request.headers | HEADERS
    command = ["wrk", "-t1", "-c16", f"-d{seconds}s", "--timeout", "30s"]
    command += [f"--header={name}: {value}" for name, value in headers.items()]
    command += ["--script", str(Path(__file__).with_name("checked.lua")), target.url + request.path]
    with NamedTemporaryFile("w") as file:
        lines = (f"{key}\t{json.dumps(body)}" for body in bodies or [request.body] for key in keys)
        print(*lines, sep="\n", file=file, flush=True)
        output = subprocess.check_output([*command, "--", file.name, request.answer], text=True)
    report = json.loads(output.splitlines()[-1])
    if report["faults"] or not report["requests"]:
        raise SystemExit(f"Wrong or missing answers from {target.url}{request.path}: {report}")
    return report


def compare(
    work: str, peer: str, loads: Sequence[Callable[[], dict[str, float]]], target: str, rounds: int
) -> None:
    """Print a row of `COLUMNS`. `loads` are ours, and then the peer's."""
    sides = alternate(dict(zip(("ours", "theirs"), loads, strict=True)), rounds).values()
    rates = [median(r["requests"] / r["seconds"] for r in side) for side in sides]
    tails = " against ".join(f"{median(r['p99_ms'] for r in side):.1f}" for side in sides)
    ratio = rates[0] / rates[1]
    cells = (f"{rates[0]:,.0f}", peer, f"{rates[1]:,.0f}", f"{ratio:.2f}x")
    row([work, *cells, verdict(ratio, target), tails])


def run(options: Namespace) -> None:
    with ExitStack() as stack:
        start = stack.enter_context
        app = ("--app", "fanlight_subject:gateway")
        store = start(
            server("redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", "")
        )
        limits = (
            "--redis-url",
            f"redis://127.0.0.1:{store.port}",
            "--request-limit",
            "9999999/minute",
        )
        plain, limited = start(fanlight(*app, "--no-rate-limits")), start(fanlight(*app, *limits))
        pair = start(fanlight(*app, *limits, "--workers", 2))
        defaults = ("--request-limit", "9999999/minute", "--log-level", "info")
        logged = start(fanlight(*app, *defaults, stderr=subprocess.DEVNULL))
        fastmcp = start(peer("fastmcp_subject"))
        starlette, sdk = start(peer("starlette_subject")), start(peer("a2a_subject"))

        header(*COLUMNS)
        for work, request, ours, name, theirs, target in (
            ("MCP 2026-07-28", MCP, plain, "FastMCP", fastmcp, ">= 4.2"),
            ("MCP 2025-11-25", OLDER_MCP, plain, "FastMCP", fastmcp, ">= 1.7"),
            ("REST", REST, plain, "bare Starlette", starlette, ">= 0.7"),
            ("A2A", A2A, plain, "a2a-sdk", sdk, ">= 2"),
            ("MCP 2026-07-28, Redis limits", MCP, limited, "FastMCP, none", fastmcp, ">= 1.8"),
            ("REST, request log and limits", REST, logged, "bare Starlette", starlette, ""),
            ("MCP, Redis limits, two workers", MCP, pair, "one worker", limited, ""),
        ):
            loads = [partial(load, side, request, options.seconds) for side in (ours, theirs)]
            compare(work, name, loads, target, options.rounds)
        _count_commands(limited, store)


def _count_commands(gateway: Server, store: Server) -> None:
    """Each request's limits are one script call, and concurrent ones share a round trip."""
    with redis.Redis(port=store.port) as client:
        client.config_resetstat()
        requests = load(gateway, MCP, 2)["requests"]
        scripts = client.info("commandstats")["cmdstat_evalsha"]["calls"]
        reads = client.info("stats")["total_reads_processed"]
    print(
        f"\nRedis, for each request: {scripts / requests:.2f} scripts, "
        f"{reads / requests:.2f} round trips."
    )
