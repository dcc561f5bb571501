"""Start-up time and idle memory."""

import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

import httpx

from .processes import FANLIGHT, PEER_PYTHON, Server, fanlight, peer
from .rounds import header, medians, row
from .throughput import MCP

_SETTLE_SECONDS = 5
Starter = Callable[[], AbstractContextManager[Server]]


def _first_sum(start: Starter, http: httpx.Client) -> float:
    started = time.perf_counter()
    with start() as subject:
        headers = MCP.headers | {"Accept": "application/json, text/event-stream"}
        reply = http.post(subject.url + MCP.path, json=MCP.body, headers=headers).json()
        assert reply["result"]["structuredContent"] == {"result": 1234}, reply
        return time.perf_counter() - started


def _first_search(options: Namespace, cache: str | None, http: httpx.Client) -> float:
    started = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as empty,
        fanlight(options.docs, "--cache-dir", cache or empty) as subject,
    ):
        reply = http.get(f"{subject.url}/api/search", params={"query": options.topic}).json()
        assert reply["matches"], reply
        return time.perf_counter() - started


def _help(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run([*map(str, command), "--help"], check=True, capture_output=True)
    return time.perf_counter() - started


def run(options: Namespace) -> None:
    ours = partial(fanlight, "--app", "fanlight_subject:gateway")
    theirs = partial(peer, "fastmcp_subject")
    with tempfile.TemporaryDirectory() as cache, httpx.Client(timeout=60) as http:
        timers = {
            "ours": partial(_first_sum, ours, http),
            "theirs": partial(_first_sum, theirs, http),
            "cold": partial(_first_search, options, None, http),
            "warm": partial(_first_search, options, cache, http),
            "our help": partial(_help, FANLIGHT),
            "their help": partial(_help, PEER_PYTHON.with_name("fastmcp")),
        }
        seconds = medians(timers, options.rounds)
    with ours() as tools, fanlight(options.docs) as docs, theirs() as fastmcp:
        time.sleep(_SETTLE_SECONDS)
        alone, whole = (tools.megabytes(children=flag) for flag in (False, True))
        with_docs, other = docs.megabytes(children=True), fastmcp.megabytes(children=True)

    header("Measure", "Fanlight", "FastMCP", "Ratio")
    for name, mine, peers, unit in (
        ("Command to first MCP answer", seconds["ours"], seconds["theirs"], "{:.2f} s"),
        ("Command to first search, empty cache", seconds["cold"], None, "{:.2f} s"),
        ("Command to first search, warm cache", seconds["warm"], None, "{:.2f} s"),
        ("`--help`", seconds["our help"], seconds["their help"], "{:.3f} s"),
        ("Idle memory, server process", alone, other, "{:.0f} MB"),
        ("Idle memory with sandbox workers", whole, other, "{:.0f} MB"),
        ("The same, serving the docs", with_docs, None, "{:.0f} MB"),
    ):
        beside = (unit.format(peers), f"{mine / peers:.2f}x") if peers else ("", "")
        row([name, unit.format(mine), *beside])
