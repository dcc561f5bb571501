"""Learn that someone else's server is stopping, before it waits for its open requests."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType


@contextmanager
def on_stop_signal(notice: Callable[[], None]) -> Iterator[None]:
    """Call `notice` on a stop signal. ASGI would wait for the open streams to end first."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                stack.enter_context(_before_signal_handler(number, notice))
        yield


@contextmanager
def _before_signal_handler(number: signal.Signals, notice: Callable[[], None]) -> Iterator[None]:
    theirs = signal.getsignal(number)
    if not callable(theirs):
        yield
        return

    def ours(number: int, frame: FrameType | None) -> None:
        notice()
        theirs(number, frame)

    signal.signal(number, ours)
    try:
        yield
    finally:
        if signal.getsignal(number) is ours:
            signal.signal(number, theirs)
