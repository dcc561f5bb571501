"""Latency of one program at a time, back to back, with every result checked."""

import http.client
import json
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from .processes import PEER_PYTHON, SUBJECTS, Server, fanlight, running, server
from .rounds import header, medians, row, verdict

Engine = Callable[[str, int], list[dict[str, Any]]]


class Program(NamedTuple):
    name: str
    runs: int
    result: object
    javascript: str
    python: str
    """For FastMCP, which takes nothing else."""


THREE_CALLS = Program(
    "Three calls",
    60,
    {"title": "cartridges0", "id": "docs://cartridges0", "links": 31},
    """const found = await tools.search({ query: "cartridges" });
const page = await tools.read({ id: found.matches[0].id });
const graph = await tools.backlinks({ slug: page.routePath.split("/").at(-1) });
return { title: page.title, id: page.id, links: graph.backlinks.length };""",
    """found = await call_tool("search", {"query": "cartridges"})
page = await call_tool("read", {"id": found["matches"][0]["id"]})
graph = await call_tool("backlinks", {"slug": page["routePath"].split("/")[-1]})
return {"title": page["title"], "id": page["id"], "links": len(graph["backlinks"])}""",
)
HUNDRED_CALLS = Program(
    "100 calls in a row",
    10,
    4950,
    "let n = 0; for (let i = 0; i < 100; i++) n = await tools.add({ a: n, b: i }); return n",
    """n = 0
for i in range(100):
    n = (await call_tool("add", {"a": n, "b": i}))["result"]
return n""",
)
COMPUTATION = Program(
    "A loop of a million sums",
    5,
    2999997,
    "let n = 0; for (let i = 0; i < 1e6; i++) n += i % 7; return n",
    "return sum(i % 7 for i in range(1_000_000))",
)


@contextmanager
def _in_process(*command: object) -> Iterator[Engine]:
    with running(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:

        def engine(code: str, runs: int) -> list[dict[str, Any]]:
            print(json.dumps({"code": code, "runs": runs}), file=driver.stdin, flush=True)
            return json.loads(driver.stdout.readline())

        yield engine


def _over_http(target: Server, code: str, runs: int) -> list[dict[str, Any]]:
    body, samples = json.dumps({"code": code}).encode(), []
    with closing(http.client.HTTPConnection("127.0.0.1", target.port, timeout=60)) as connection:
        for _ in range(runs):
            started = time.perf_counter()
            connection.request("POST", "/api/execute", body, {"Content-Type": "application/json"})
            result = json.load(connection.getresponse()).get("result")
            samples.append({"result": result, "ms": (time.perf_counter() - started) * 1000})
    return samples


def _time(name: str, engine: Engine, program: Program) -> float:
    samples = engine(program.python if name == "FastMCP" else program.javascript, program.runs)
    if wrong := [sample for sample in samples if sample["result"] != program.result]:
        raise SystemExit(f"{name} got {program.name!r} wrong: {wrong[0]}")
    return median(sample["ms"] for sample in samples)


def run(options: Namespace) -> None:
    with ExitStack() as stack:
        start = stack.enter_context
        workerd = (
            SUBJECTS / "node_modules/.bin/workerd",
            "serve",
            "--experimental",
            "workerd.capnp",
        )
        served = start(fanlight("--app", "fanlight_subject:gateway", "--no-rate-limits"))
        engines: dict[str, Engine] = {
            "in process": start(_in_process(sys.executable, "fanlight_subject.py")),
            "over HTTP": partial(_over_http, served),
            "UTCP Code-Mode": start(_in_process("node", "--no-node-snapshot", "utcp_subject.mjs")),
            "FastMCP": start(_in_process(PEER_PYTHON, "fastmcp_subject.py")),
            "workerd": partial(
                _over_http, start(server(*workerd, "--socket-addr=http=127.0.0.1:{port}"))
            ),
        }
        header("Program", "Fanlight, ms", "Peer", "Peer, ms", "Ratio", "Target")
        for program, targets in (
            (THREE_CALLS, {"UTCP Code-Mode": "<= 1.0", "FastMCP": "<= 0.4", "workerd": "<= 0.6"}),
            (HUNDRED_CALLS, {"FastMCP": "<= 0.4", "workerd": "<= 1.5"}),
            (COMPUTATION, {}),
        ):
            timers = {
                name: partial(_time, name, engine, program) for name, engine in engines.items()
            }
            times = medians(timers, options.rounds)
            for peer in ("UTCP Code-Mode", "FastMCP", "workerd"):
                where = "over HTTP" if peer == "workerd" else "in process"
                ratio = times[where] / times[peer]
                cells = (f"{times[where]:.2f}", peer, f"{times[peer]:.2f}", f"{ratio:.2f}x")
                row([f"{program.name}, {where}", *cells, verdict(ratio, targets.get(peer, ""))])
