"""Draw in a child process.

Both libraries hold the GIL, and one line of TeX can overflow the stack or take all the memory.
"""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cachetools import LRUCache

PAGE_SECONDS = 10

_WORKER = str(Path(__file__).with_name("worker.py"))


class Job(NamedTuple):
    kind: Literal["formulas", "diagram"]
    source: str | tuple[tuple[str, bool], ...]


class Outcome(NamedTuple):
    drawn: Any = None
    error: str = ""


# An edit to any page drops every rendered page, and its figures need not be drawn again.
_drawn: LRUCache[Job, bytes] = LRUCache(8 << 20, getsizeof=lambda line: len(line) + 1000)
_lock = threading.Lock()


def draw(jobs: Sequence[Job]) -> dict[Job, Outcome]:
    """Draw formulas and diagrams in a child process, blocking for at most `PAGE_SECONDS`."""
    with _lock:
        lines = {job: _drawn[job] for job in jobs if job in _drawn}
    outcomes = {job: Outcome(**json.loads(line)) for job, line in lines.items()}
    deadline = time.monotonic() + PAGE_SECONDS
    while waiting := [job for job in dict.fromkeys(jobs) if job not in outcomes]:
        if (seconds := deadline - time.monotonic()) <= 0:
            return outcomes | dict.fromkeys(waiting, Outcome(error="the page took too long"))
        outcomes.update(zip(waiting, _run(waiting, seconds), strict=False))
    return outcomes


def _run(jobs: Sequence[Job], seconds: float) -> Iterator[Outcome]:
    """Run jobs in one process, and yield the outcomes up to that of a job which ends it."""
    command = [sys.executable, "-P", _WORKER]
    try:
        output = subprocess.run(
            command, input=json.dumps(jobs).encode(), capture_output=True, timeout=seconds
        ).stdout
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    for job, line in zip(jobs, output.split(b"\n")[:-1], strict=False):
        if len(line) < _drawn.maxsize / 8:
            with _lock:
                _drawn[job] = line
        yield Outcome(**json.loads(line))
    yield Outcome(error="it needs too much time or memory")
