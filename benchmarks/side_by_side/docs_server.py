"""Search beside arabold/docs-mcp-server, if it is installed, with no telemetry or embeddings."""

import http.client
import json
import os
import re
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from .docs import keywords, questions
from .processes import Server, fanlight, server
from .rounds import alternate, header, row
from .throughput import COLUMNS, HEADERS, compare, load, tool_call

NAME = "docs-mcp-server"

_VERSION = "2025-11-25"  # The newest that both speak.
_RESULTS = 5  # The peer's default.
_POLL_SECONDS = 0.1
_MEASURES = (
    ("Command to first search, with no index", "{:.2f} s"),
    ("Peak memory until then", "{:.0f} MB"),
    ("Command to first search, with its index", "{:.2f} s"),
    ("Peak memory until then", "{:.0f} MB"),
)


class Subject(NamedTuple):
    start: Callable[[Path], AbstractContextManager[Server]]
    """Takes the folder for its index."""
    index: Callable[[Server], None]
    tool: str
    arguments: dict[str, object]
    found: str
    """What a reply holds if it has found something."""
    answer: str
    """A Lua pattern for any reply that is no error."""


def _call(target: Server, tool: str, arguments: object) -> str:
    request = tool_call(tool, arguments, _VERSION)
    with closing(http.client.HTTPConnection("127.0.0.1", target.port, timeout=600)) as connection:
        connection.request(
            "POST", request.path, json.dumps(request.body), request.headers | HEADERS
        )
        return connection.getresponse().read().decode()


def _start_peer(options: Namespace, store: Path) -> AbstractContextManager[Server]:
    config = store / "config.json"
    settings = {
        "app": {"telemetryEnabled": False, "embeddingModel": ""},
        "scraper": {"security": {"fileAccess": {"allowedRoots": [str(options.docs)]}}},
    }
    config.write_text(json.dumps(settings))
    # A provider's key in the environment would turn embeddings on. It needs no browser for files.
    env = {"PATH": os.environ["PATH"], "HOME": str(store), "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD": "1"}
    address = ("--protocol", "http", "--host", "127.0.0.1", "--port", "{port}")
    flags = ("--config", config, "--store-path", store, "--no-telemetry", "--quiet", "--no-logo")
    return server(options.docs_mcp_server, "mcp", *address, *flags, env=env, cwd=store)


def _index_in_peer(docs: Path, target: Server) -> None:
    order = {"url": docs.as_uri(), "library": "docs", "maxPages": 10**6, "maxDepth": 100}
    reply = _call(target, "scrape_docs", order)
    if not (job := re.search(r"ID: ([\w-]+)", reply)):
        raise SystemExit(f"{NAME} did not start to index: {reply}")
    while "Status: completed" not in (reply := _call(target, "get_job_info", {"jobId": job[1]})):
        if not re.search("Status: (queued|running)", reply):
            raise SystemExit(f"{NAME} did not finish indexing: {reply}")
        time.sleep(_POLL_SECONDS)


def _peak_megabytes(target: Server, done: threading.Event) -> float:
    peak, is_last = 0.0, False
    while not is_last:
        is_last = done.wait(_POLL_SECONDS)
        with suppress(psutil.Error):  # A helper process has just ended.
            peak = max(peak, target.megabytes(children=True))
    return peak


@contextmanager
def _answering(
    subject: Subject, store: Path, topic: str
) -> Iterator[tuple[Server, tuple[float, float]]]:
    """Yield a server after its first answer, with the seconds and the peak megabytes until then."""
    is_empty, done, started = not any(store.iterdir()), threading.Event(), time.perf_counter()
    with subject.start(store) as target, ThreadPoolExecutor(1) as watcher:
        peak = watcher.submit(_peak_megabytes, target, done)
        try:
            if is_empty:
                subject.index(target)
            reply = _call(target, subject.tool, subject.arguments | {"query": topic})
            seconds = time.perf_counter() - started
        finally:
            done.set()
        if subject.found not in reply:
            raise SystemExit(f"{subject.tool} found nothing on {topic!r}: {reply}")
        yield target, (seconds, peak.result())


def _two_starts(subject: Subject, topic: str) -> list[float]:
    """Return the figures of `_MEASURES`."""
    figures: list[float] = []
    with TemporaryDirectory() as store:
        for _ in range(2):
            with _answering(subject, Path(store), topic) as (_, taken):
                figures += taken
    return figures


def _round(subject: Subject, target: Server, queries: list[str], seconds: int) -> dict[str, float]:
    calls = [tool_call(subject.tool, subject.arguments | {"query": q}, _VERSION) for q in queries]
    request = calls[0]._replace(answer=subject.answer)
    return load(target, request, seconds, [call.body for call in calls])


def run(options: Namespace) -> None:
    if not options.docs_mcp_server:
        print(f"\nSkipped {NAME}: it is not on PATH, and --{NAME} does not name it.")
        return
    ours = Subject(
        lambda store: fanlight(options.docs, "--no-rate-limits", "--cache-dir", store),
        lambda target: None,
        "search",
        {"limit": _RESULTS},
        '"matches":[{',
        '"matches":%[',
    )
    theirs = Subject(
        partial(_start_peer, options),
        partial(_index_in_peer, options.docs),
        "search_docs",
        {"library": "docs", "limit": _RESULTS},
        "Result 1: ",
        '"text":"[^"]-[Rr]esults? [1f]',  # "Result 1", or "No results found".
    )
    _compare_rates(ours, theirs, options)
    _compare_starts(ours, theirs, options)


def _compare_rates(ours: Subject, theirs: Subject, options: Namespace) -> None:
    pages = sorted(options.docs.rglob("*.md"))
    with ExitStack() as stack:
        targets = []
        for subject in ours, theirs:
            store = Path(stack.enter_context(TemporaryDirectory()))
            targets.append(stack.enter_context(_answering(subject, store, options.topic))[0])
        header(f"On {len(pages)} pages", *COLUMNS[1:])
        for kind, queries in ("keywords", keywords(pages)), ("questions", questions()):
            loads = [
                partial(_round, subject, target, queries, options.seconds)
                for subject, target in zip((ours, theirs), targets, strict=True)
            ]
            compare(f"search, {kind}", NAME, loads, "", options.rounds)


def _compare_starts(ours: Subject, theirs: Subject, options: Namespace) -> None:
    starts = {
        "ours": partial(_two_starts, ours, options.topic),
        "theirs": partial(_two_starts, theirs, options.topic),
    }
    sides = [
        [median(figures) for figures in zip(*rounds, strict=True)]
        for rounds in alternate(starts, options.rounds).values()
    ]
    header("Measure", "Fanlight", NAME, "Ratio")
    for (name, unit), mine, peers in zip(_MEASURES, *sides, strict=True):
        row([name, unit.format(mine), unit.format(peers), f"{mine / peers:.2f}x"])
