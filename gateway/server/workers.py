"""Several server processes on one listener. Their parent replaces any that dies."""

import logging
import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeAlias

from fanlight.capabilities import DefinitionError
from fanlight.capabilities.errors import SetupError

from ..observability.metrics import SHARED_METRICS_VARIABLE
from .process import STOP_SIGNALS

Work: TypeAlias = Callable[[socket.socket, Callable[[str], None], bool], None]
"""Serves on a listener, and once it is ready passes a banner to the callback. It is pickled.

It is told whether it is the first worker, which alone answers before it is ready.
"""

logger = logging.getLogger("fanlight.server")


class _Stop(Exception):
    pass


def supervise(work: Work, listener: socket.socket, count: int) -> None:
    """Run until a signal. A worker that cannot start stops them all, with its reason."""
    workers: list[_Worker] = []
    with tempfile.TemporaryDirectory(prefix="fanlight-metrics-") as metrics:
        os.environ.setdefault(SHARED_METRICS_VARIABLE, metrics)
        try:
            _on_stop(_raise_stop)
            workers.append(_Worker(work, listener, is_first=True))
            banner = workers[0].banner()
            # The others find its work in the cache, and health never goes back to `starting`.
            workers.extend(_Worker(work, listener) for _ in range(count - 1))
            for worker in workers[1:]:
                worker.banner()
            print(banner, flush=True)
            while True:
                wait([worker.process.sentinel for worker in workers])
                _replace_dead(workers, work, listener)
        except _Stop:
            pass
        finally:
            _on_stop(signal.SIG_IGN)
            listener.close()  # Or it would go on queueing connections that nobody accepts.
            for worker in workers:
                worker.process.terminate()
            for worker in workers:
                worker.process.join()


def _replace_dead(workers: "list[_Worker]", work: Work, listener: socket.socket) -> None:
    for place, worker in enumerate(workers):
        if (status := worker.process.exitcode) is not None:
            logger.error("A worker ended with status %d. Starting another.", status)
            workers[place] = _Worker(work, listener)
            workers[place].banner()


def _on_stop(handler: Callable[..., None] | signal.Handlers) -> None:
    for stop in STOP_SIGNALS:
        signal.signal(stop, handler)


def _raise_stop(*details: object) -> None:
    _on_stop(signal.SIG_IGN)
    raise _Stop


class _Worker:
    def __init__(self, work: Work, listener: socket.socket, *, is_first: bool = False) -> None:
        # Spawned, not forked: the parent may have imported code that started threads.
        spawn = multiprocessing.get_context("spawn")
        self._news, theirs = spawn.Pipe(duplex=False)
        self.process = spawn.Process(target=_run, args=(work, listener, theirs, is_first))
        with theirs:
            self.process.start()

    def banner(self) -> str:
        """Wait until the worker is serving."""
        try:
            with self._news:
                news: str | SetupError = self._news.recv()
        except EOFError:
            raise SetupError("A worker could not start. Its output is above.") from None
        if isinstance(news, SetupError):
            raise news
        return news


def _run(work: Work, listener: socket.socket, news: Connection, is_first: bool) -> None:
    parent = multiprocessing.parent_process()
    threading.Thread(target=_stop_with, args=(parent,), daemon=True).start()
    try:
        work(listener, news.send, is_first)
    except (SetupError, DefinitionError) as error:
        with suppress(OSError):
            news.send(SetupError(str(error)))
    except KeyboardInterrupt:
        pass


def _stop_with(parent: BaseProcess) -> None:
    """Stop this worker when its parent ends, since one that is killed passes on no signal."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
