"""Read many files on every core. This process reads too, so nobody waits for a helper to start."""

import logging
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property

from ..cores import usable_cores
from ..progress import Progress
from .files import Look, ParsedFile
from .helper import Helper

log = logging.getLogger("fanlight.content")

SECONDS_PER_HELPER = 0.75
"""Of reading that is still to do. A helper takes about half of that to start."""

_MOST_HELPERS = 15
_BATCH_FILES, _BATCH_BYTES = 16, 100_000

_Batch = list[str]


def read_files(look: Look, paths: Sequence[str], progress: Progress) -> dict[str, ParsedFile]:
    """What a helper does not deliver, for whatever reason, is read here."""
    waiting = deque(_batches(look, paths))
    files: dict[str, ParsedFile] = {}

    def read(batch: _Batch) -> None:
        for path in batch:
            files[path] = look.read(path)
            progress.reach(len(files), len(paths))

    with progress.stage("reading pages", len(paths)):
        pace, wanted = _Pace(), 0
        while waiting and not wanted:
            read(waiting.popleft())
            wanted = pace.helpers_wanted(len(waiting))
        with ExitStack() as stack:
            helpers = []
            try:
                for _ in range(wanted):
                    helpers.append(stack.enter_context(Helper(look, _taken(waiting), files)))
            except OSError as error:
                log.warning("Cannot start a process to help read the docs: %s", error)
            for batch in _taken(waiting):
                read(batch)
            while any(helper.is_reading() for helper in helpers):
                progress.reach(len(files), len(paths))
        read([path for path in paths if path not in files])
    return files


def _batches(look: Look, paths: Sequence[str]) -> Iterator[_Batch]:
    batch, size = _Batch(), 0
    for path in paths:
        batch.append(path)
        size += look.listing.pages[path].size
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _taken(waiting: deque[_Batch]) -> Iterator[_Batch]:
    """Several threads may take from one queue."""
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


class _Pace:
    """Formats differ a hundredfold in what a byte costs, so the work is timed as it is done."""

    def __init__(self) -> None:
        self._batches = 0
        self._since: float | None = None

    def helpers_wanted(self, left: int) -> int:
        if self._since is None:  # The first batch also pays for imports.
            self._since, self._batches = time.thread_time(), left
            return 0
        if (spent := time.thread_time() - self._since) < SECONDS_PER_HELPER / 15:
            return 0
        worthwhile = int(spent / (self._batches - left) * left / SECONDS_PER_HELPER)
        return min(worthwhile, self._spare_cores, _MOST_HELPERS) if worthwhile else 0

    @cached_property
    def _spare_cores(self) -> int:
        # In a frozen program, `sys.executable` is that program.
        return usable_cores() - 1 if sys.executable and not hasattr(sys, "frozen") else 0
