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

Work: TypeAlias = Callable[[socket.socket, Callable[[str], None]], None]
"""Serves on a listener, and once it is ready passes a banner to the callback. It is pickled."""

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
            workers.extend(_Worker(work, listener) for _ in range(count))
            banners = [worker.banner() for worker in workers]
            print(banners[0], flush=True)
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
    def __init__(self, work: Work, listener: socket.socket) -> None:
        # Spawned, not forked: the parent may have imported code that started threads.
        spawn = multiprocessing.get_context("spawn")
        self._news, theirs = spawn.Pipe(duplex=False)
        self.process = spawn.Process(target=_run, args=(work, listener, theirs))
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


def _run(work: Work, listener: socket.socket, news: Connection) -> None:
    parent = multiprocessing.parent_process()
    threading.Thread(target=_stop_with, args=(parent,), daemon=True).start()
    try:
        work(listener, news.send)
    except (SetupError, DefinitionError) as error:
        with suppress(OSError):
            news.send(SetupError(str(error)))
    except KeyboardInterrupt:
        pass


def _stop_with(parent: BaseProcess) -> None:
    """A parent that is killed outright cannot pass a signal on."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
