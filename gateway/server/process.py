"""One server process: listen, serve, and drain on SIGTERM."""

import asyncio
import errno
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, cast

import uvicorn

from fanlight.capabilities.calls.streams import Streams
from fanlight.capabilities.errors import SetupError

from ..app import Gateway
from ..observability.export import export_traces
from ..settings.model import Settings
from ..starting import GRACE_SECONDS, loading
from .capacity import Capacity
from .connection import HttpConnection

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_BACKLOG = 2048

logger = logging.getLogger("fanlight.server")


@contextmanager
def survive_hangup() -> Iterator[None]:
    """Go on serving after SIGHUP, as log rotators expect. If the terminal has closed, drain."""
    had_terminal = os.isatty(2)

    def on_hangup(*details: object) -> None:
        if had_terminal and not os.isatty(2):
            signal.raise_signal(signal.SIGTERM)
        else:
            logger.warning("SIGHUP reloads nothing. Restart the gateway to change its settings.")

    usual = signal.signal(signal.SIGHUP, on_hangup)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, usual)


def open_listener(settings: Settings) -> socket.socket:
    """Take the port. A replica behind a proxy leaves it to `serve` to accept connections."""
    host = settings.host
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    with _explained(listener, settings):
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if ":" in host:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, host != "::")
        listener.bind((host, settings.port))
        if not _is_replica(settings):
            listener.listen(_BACKLOG)
    # Connections inherit these. asyncio sets the first only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # Drops a client that has stopped reading.
        milliseconds = min(12 * settings.upload_seconds, 3600) * 1000
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(milliseconds))
    return listener


def _is_replica(settings: Settings) -> bool:
    """Return whether a proxy is in front, which would try another replica after a refusal."""
    return bool(settings.redis_url and settings.trusted_proxies)


@contextmanager
def _explained(listener: socket.socket, settings: Settings) -> Iterator[None]:
    host, port = settings.host, settings.port
    try:
        yield
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            raise SetupError(f"Port {port} is in use. Choose another with --port.") from None
        raise SetupError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


def serve(
    gateway: Gateway, listener: socket.socket, on_ready: Callable[[], None], *, early: bool = True
) -> None:
    """Run until a signal, then let the requests in flight finish.

    With `early` it answers while the docs load, unless it is a replica. Otherwise it leaves
    requests to the other workers or replicas.
    """
    early = early and not _is_replica(gateway.settings)
    server = _Server(gateway)
    # A thread that computes keeps the event loop waiting this long each time that it needs the GIL.
    sys.setswitchinterval(0.0002)

    def announce() -> None:
        gc.freeze()  # What start-up made lives for good; collections need not walk it.
        # A collection stops everything for a microsecond an object, and templates leave hundreds
        # behind for each page. So young objects are collected often, and the whole heap seldom.
        gc.set_threshold(5_000, 10, 200)
        with _explained(listener, gateway.settings):
            listener.listen(_BACKLOG)
        on_ready()

    async def main() -> None:
        async with gateway.opened_early(), loading(gateway.runtime, announce, server.quit) as load:
            server.load = load
            # uvicorn raises its signal again when it is done, which must not end the process.
            for stop in STOP_SIGNALS:
                signal.signal(stop, server.handle_exit)
            await asyncio.wait([load], timeout=GRACE_SECONDS if early else None)
            # Callers may have connected since it said that it is ready, so a stop must drain them.
            is_ready = load.done() and not load.cancelled() and not load.exception()
            if is_ready or not server.should_exit:
                await server.serve([listener])

    loops = server.config.get_loop_factory()
    with export_traces(gateway.settings.name), asyncio.Runner(loop_factory=loops) as runner:
        runner.run(main())


class _Server(uvicorn.Server):
    def __init__(self, gateway: Gateway) -> None:
        settings = gateway.settings
        self._connect = partial(
            HttpConnection,
            head_seconds=2 * settings.upload_seconds,
            capacity=Capacity(settings.trusted_proxies),
        )
        config = uvicorn.Config(
            gateway,
            http=cast(type[asyncio.Protocol], self._connect),
            ws="none",
            lifespan="off",
            backlog=_BACKLOG,
            log_config=None,
            access_log=False,
            server_header=False,
            # uvicorn believes X-Forwarded-For from loopback; only --trusted-proxies may decide.
            proxy_headers=False,
            # Longer than a proxy keeps an idle connection, so that the proxy closes it first.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=settings.drain_seconds,
        )
        super().__init__(config)
        self._gateway = gateway
        self._lame_duck_seconds = 1
        self.load: asyncio.Task[None] | None = None

    def quit(self) -> None:
        self._lame_duck_seconds, self.should_exit = 0, True

    def handle_exit(self, sig: int, frame: Any) -> None:
        if sig == signal.SIGINT:
            self._lame_duck_seconds = 0  # Someone at a terminal is waiting.
        if self.load and not self.load.done():
            self.load.get_loop().call_soon_threadsafe(self.load.cancel)
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._lame_duck_seconds:
            logger.info("Draining: requests in flight get to finish.")
        self._gateway.runtime.services[Streams].drain()
        # Go on serving for a moment, with each answer telling its client not to send another.
        self.server_state.lame_duck = True
        for connection in list(self.server_state.connections):
            connection.retire(within=0)
        await asyncio.sleep(self._lame_duck_seconds)
        for listener in sockets or ():
            await self._close_listener(listener)
        await super().shutdown()
        if cancelled := self.server_state.tasks:
            await asyncio.wait(cancelled, timeout=1)  # Their clean-up may need the services.

    async def _close_listener(self, listener: socket.socket) -> None:
        """Close the listener, after accepting the queued connections that closing would reset."""
        queued: list[socket.socket] = []
        with listener.dup() as last:
            for server in self.servers:
                server.close()
            listener.close()
            last.setblocking(False)
            with suppress(OSError):
                while len(queued) < _BACKLOG:
                    queued.append(last.accept()[0])
        connect = partial(self._connect, self.config, self.server_state, self.lifespan.state)
        for accepted in queued:
            with suppress(OSError):
                await asyncio.get_running_loop().connect_accepted_socket(connect, accepted)
