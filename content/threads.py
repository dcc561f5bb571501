"""Work beside the calling thread."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> "Future[T]":
    """In a daemon thread, unlike an executor's, so that native code cannot hold up the exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="fanlight-docs", daemon=True).start()
    return outcome


@contextmanager
def meanwhile(work: Callable[[], T]) -> Iterator["Future[T]"]:
    """Do the work during the block, which ends only after it and raises what it raised."""
    outcome = in_background(work)
    try:
        yield outcome
    finally:
        wait([outcome])
    outcome.result()
