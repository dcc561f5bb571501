"""Read many files on every core, since parsing holds the interpreter's lock."""

import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from msgspec import msgpack

from ..pages.reader import Outcome, Reader
from ..progress import Progress
from ..threads import usable_cores

log = logging.getLogger("fanlight.content")

SECONDS_PER_HELPER = 1.5
"""How much reading must be left for each helper process. One takes about 0.4 s to start."""

_MOST_HELPERS, _SAMPLE_SECONDS = 15, 0.1
# `multiprocessing` would fork the threads, or run the program's main script again.
# A worker of loky's outlives a parent that is killed.
_BOOT = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"from {__name__} import help_read; help_read()"
)


def read_files(
    reader: Reader, paths: Sequence[str], scratch: Path, progress: Progress
) -> Generator[Outcome, None, None]:
    """Yield the outcome of each page. What a helper does not deliver is read here."""
    waiting = dict.fromkeys(paths)
    with progress.stage("reading pages", len(paths)), ExitStack() as stack:
        # Formats differ a hundredfold in cost, so a sample is timed. The first pays for imports.
        began = spent = 0.0
        for number, path in enumerate(paths):
            yield from reader.read(path)
            del waiting[path]
            progress.advance()
            began = began or time.thread_time()
            if (spent := time.thread_time() - began) > _SAMPLE_SECONDS:
                spent *= len(waiting) / max(number, 1)
                break
        wanted = int(spent / SECONDS_PER_HELPER)
        count = min(wanted, _spare_cores(), _MOST_HELPERS) if wanted else 0
        own, *shares = (list(waiting)[n :: count + 1] for n in range(count + 1))
        helpers = []
        with suppress(OSError):
            for share in shares:
                helpers.append(_start(reader, share, scratch, stack))
        for path in own:
            yield from reader.read(path)
            del waiting[path]
            progress.advance(min(count + 1, len(paths) - progress.now.done))
        for helper in helpers:
            for outcomes in _results(*helper, progress):
                yield from outcomes
                del waiting[outcomes[0][0]]
        if waiting:
            log.warning("A process that was to help read the docs has failed. No page is lost.")
        for path in waiting:
            yield from reader.read(path)
            progress.advance(0)


def _spare_cores() -> int:
    # In a frozen program, `sys.executable` is that program.
    return usable_cores() - 1 if sys.executable and not hasattr(sys, "frozen") else 0


def _start(
    reader: Reader, paths: list[str], scratch: Path, stack: ExitStack
) -> tuple["subprocess.Popen[bytes]", IO[bytes]]:
    request, output = (stack.enter_context(TemporaryFile(dir=scratch)) for _ in range(2))  # noqa: SIM115
    pickle.dump(sys.path, request)
    pickle.dump((os.getpid(), reader.folder, reader.listing, reader.rules, paths), request)
    request.seek(0)
    command = [sys.executable, "-P", "-c", _BOOT]
    process = subprocess.Popen(command, stdin=request, stdout=output, stderr=subprocess.DEVNULL)
    stack.enter_context(process)
    stack.callback(process.kill)
    return process, output


def _results(
    process: "subprocess.Popen[bytes]", output: IO[bytes], progress: Progress
) -> Iterator[list[Outcome]]:
    while process.poll() is None:
        time.sleep(0.02)
        progress.advance(0)
    output.seek(0)
    with suppress(EOFError, pickle.PickleError):
        while True:
            yield msgpack.decode(pickle.load(output), type=list[Outcome])


def help_read() -> None:
    """Be a helper process: read the paths on standard input, until the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A terminal sends it to the parent too.
    gc.set_threshold(100_000)
    parent, folder, listing, rules, paths = pickle.load(sys.stdin.buffer)
    reader = Reader(folder, listing, rules)
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # What a parser prints is no result.
        for path in paths:
            if os.getppid() == parent:
                pickle.dump(msgpack.encode(reader.read(path)), output)
