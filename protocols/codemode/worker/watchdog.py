"""What stops a worker that cannot stop itself."""

import os
import resource
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# How much more CPU a run may burn, outside an engine's reach, before the kernel ends the worker.
_GRACE_SECONDS = 1.0

# On a contended core, a worker gets a third of what the gateway does.
_NICENESS = 5

_interrupts: list[Callable[[], None]] = []


def start() -> None:
    """Call it before any other thread starts, since threads inherit blocked signals."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    signal.signal(signal.SIGPROF, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGPROF})
    for watch in (_watch_gateway, _watch_cpu):
        threading.Thread(target=watch, daemon=True).start()


def lower_priority() -> None:
    """Lower the priority of this thread, which runs the programs, and of its children."""
    niceness = os.nice(_NICENESS)
    # Linux may share the CPU between sessions first, and each worker leads its own.
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(niceness))


@contextmanager
def cpu_limit(seconds: float, interrupt: Callable[[], None]) -> Iterator[None]:
    _interrupts.append(interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds + _GRACE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        _interrupts.clear()


def die() -> None:
    """End this worker and its children. It leads a process group of its own."""
    os.killpg(os.getpid(), signal.SIGKILL)


def _watch_gateway() -> None:
    os.read(0, 1)  # Returns when the gateway's end closes, however the gateway died.
    die()


def _watch_cpu() -> None:
    # A Python signal handler would not run until WebAssembly had returned.
    while True:
        signal.sigwait({signal.SIGPROF})
        for interrupt in _interrupts[:]:
            interrupt()
