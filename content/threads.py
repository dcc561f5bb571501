"""Run work in other threads, and count the cores that it may use."""

import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> "Future[T]":
    """Start the work in a daemon thread, so that native code cannot hold up the exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="fanlight-docs", daemon=True).start()
    return outcome


def usable_cores(root: Path = Path("/")) -> int:
    """Count the cores within its affinity and any container's quota, unlike `os.cpu_count`."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *map(math.ceil, _quotas(root))])


def _quotas(root: Path) -> Iterator[float]:
    """Yield the quota, in cores, of each control group that the process is in or under."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                top, group = root / "sys/fs/cgroup" / controllers, Path(path.lstrip("/"))
                yield from filter(None, (_quota(top / at) for at in (group, *group.parents)))


def _quota(group: Path) -> float | None:
    for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
        # No limit is written "max" in the first, and -1 in the second.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((group / name).read_text() for name in names).split())
            return quota / period if quota > 0 else None
    return None
