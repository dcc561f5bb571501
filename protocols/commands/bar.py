"""A call's progress, as a bar on the terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from fanlight.capabilities.calls.progress import Progress

_WITH_TOTAL = "{percentage:3.0f}% {bar} {desc} [{elapsed}<{remaining}]"
_WITHOUT_TOTAL = "{desc} [{elapsed}]"


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Give a function that draws progress on a terminal. The bar appears at the first report."""
    bar: Any = None

    def show(progress: Progress) -> None:
        nonlocal bar
        if bar is None:
            from tqdm import tqdm

            bar = stack.enter_context(tqdm(leave=False, miniters=0, bar_format=" "))
        is_share = progress.total and 0 <= progress.done <= progress.total
        bar.total = progress.total if is_share else None
        bar.bar_format = _WITH_TOTAL if is_share else _WITHOUT_TOTAL
        is_first, bar.desc = not bar.desc, printable(progress.text).replace("\n", " ")
        bar.update(progress.done - bar.n)
        if is_first:
            bar.refresh()

    with ExitStack() as stack:
        yield show if sys.stderr.isatty() else lambda progress: None


def printable(text: str) -> str:
    """Escape control characters, so that a call's text cannot change what the terminal shows."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
