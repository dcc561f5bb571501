"""How far long work has come: for health, for a bar on the terminal, and to stop it early."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

_BAR_AFTER_SECONDS = 0.3
_WITH_TOTAL = "{desc} {percentage:3.0f}% {bar} {n:,}/{total:,} [{elapsed}<{remaining}]"
_WITHOUT_TOTAL = "{desc} [{elapsed}]"

_FIRST_LINE_SECONDS, _LINE_SECONDS = 1, 10

_draws_bars = _prints_stages = False


def draw_bars() -> None:
    """Draw progress bars from now on, if standard error is a terminal. Only the command does."""
    global _draws_bars
    _draws_bars = sys.stderr.isatty()


def print_stages() -> None:
    """Where no bar can be drawn, as in a CI log, print a line now and then instead."""
    global _prints_stages
    _prints_stages = not _draws_bars


class Stopped(BaseException):
    """Nobody wants the work any more."""


class Stage(NamedTuple):
    name: str
    done: int = 0
    total: int = 0
    """0 if it is not known."""

    @property
    def percent(self) -> int | None:
        return 100 * self.done // self.total if self.total else None

    def __str__(self) -> str:
        return f"{self.name}, {self.percent}%" if self.total else self.name


class Progress:
    """Collects the work's reports. Each raises `Stopped` once `stop` has been called."""

    def __init__(self) -> None:
        self.now = Stage("opening")
        self.has_bars = _draws_bars
        self._is_stopped = False
        self._bar: _Bar | None = None
        self._line_due = time.monotonic() + (_FIRST_LINE_SECONDS if _prints_stages else math.inf)

    @contextmanager
    def stage(self, name: str, total: int = 0) -> Iterator[None]:
        self.now = Stage(name, 0, total)
        with ExitStack() as stack:
            self._bar = _Bar(stack) if self.has_bars else None
            stack.callback(setattr, self, "_bar", None)
            self.advance(0)
            yield

    def advance(self, steps: int = 1) -> None:
        self.reach(self.now.done + steps, self.now.total)

    def reach(self, done: int, total: int) -> None:
        if self._is_stopped:
            raise Stopped
        self.now = Stage(self.now.name, done, total)
        if bar := self._bar:
            bar.show(self.now)
        elif time.monotonic() > self._line_due:
            self._line_due = time.monotonic() + _LINE_SECONDS
            print(str(self.now).capitalize(), file=sys.stderr)

    def lock(self, file: Path) -> AbstractContextManager[object]:
        """Wait for a lock that other processes share, unless the work is stopped meanwhile."""
        from filelock import FileLock, Timeout

        wanted = FileLock(file)
        while True:
            with suppress(Timeout):
                return wanted.acquire(timeout=0.1)
            self.advance(0)

    def stop(self) -> None:
        self._is_stopped = True


class _Bar:
    """Draws a progress bar if its stage takes a while, until the stack is closed."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._due = time.monotonic() + _BAR_AFTER_SECONDS
        self._drawn: Any = None

    def show(self, stage: Stage) -> None:
        if time.monotonic() < self._due:
            return
        form = _WITH_TOTAL if stage.total else _WITHOUT_TOTAL
        if self._drawn is None:
            from tqdm.contrib.logging import tqdm_logging_redirect

            self._due = float("inf")  # Several threads may report.
            bar = tqdm_logging_redirect(
                desc=stage.name.capitalize(),
                initial=stage.done,
                total=stage.total,
                bar_format=form,
                leave=False,
                miniters=0,
            )
            self._drawn, self._due = self._stack.enter_context(bar), 0
        self._drawn.total, self._drawn.bar_format = stage.total, form
        self._drawn.update(stage.done - self._drawn.n)
