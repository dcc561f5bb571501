"""`fanlight serve`: listen, start, say where, and drain on SIGTERM."""

import asyncio
import errno
import gc
import json
import os
import signal
import socket
import tempfile
from collections.abc import Mapping
from typing import Any

import uvicorn
from uvicorn.supervisors import Multiprocess

from ..app import Gateway
from ..errors import SetupError
from ..logs import configure_logs
from ..settings import Settings
from ..telemetry import SHARED_METRICS_VARIABLE
from .banner import banner
from .loading import load_gateway, require_source

# Workers are spawned, not forked, so they rebuild the gateway from the same flags.
_FLAGS_VARIABLE = "_FANLIGHT_FLAGS"


def run_server(flags: Mapping[str, Any]) -> int:
    gateway = load_gateway(flags)
    settings = gateway.settings
    require_source(gateway, "fanlight serve ./docs")
    if settings.workers > 1 and not settings.redis_url:
        raise SetupError(
            "--workers above 1 needs --redis-url: without it, each worker would keep its own "
            "rate limits, tasks and approvals."
        )
    configure_logs(settings)
    with _listen(settings.host, settings.port) as listener:
        if settings.workers == 1:
            config = _config(gateway, settings, lifespan="off")
            with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
                runner.run(_serve(gateway, config, listener))
        else:
            _supervise(gateway, flags, listener)
    return 0


def worker_app() -> Gateway:
    gateway = load_gateway(json.loads(os.environ[_FLAGS_VARIABLE]))
    configure_logs(gateway.settings)
    return gateway


async def _serve(gateway: Gateway, config: uvicorn.Config, listener: socket.socket) -> None:
    async with gateway:
        # uvicorn raises its signal again when it is done, which would skip closing the services.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
        server = _Server(config)
        print(banner(gateway._runtime, listener), flush=True)
        gc.freeze()  # What start-up made lives for good; collections need not walk it.
        await server.serve([listener])


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: Any) -> None:
        if sig == signal.SIGINT:
            self.config.timeout_lame_duck = 0  # Someone at a terminal is waiting.
        super().handle_exit(sig, frame)


def _supervise(gateway: Gateway, flags: Mapping[str, Any], listener: socket.socket) -> None:
    async def rehearse() -> None:
        """Start once here, so that a fault is one line and the workers find a warm cache."""
        async with gateway:
            print(banner(gateway._runtime, listener), flush=True)

    asyncio.run(rehearse())
    config = _config(
        f"{__name__}:{worker_app.__name__}",
        gateway.settings,
        factory=True,
        lifespan="on",
        workers=gateway.settings.workers,
        timeout_worker_healthcheck=30,
    )
    with tempfile.TemporaryDirectory(prefix="fanlight-metrics-") as metrics:
        os.environ.setdefault(SHARED_METRICS_VARIABLE, metrics)
        os.environ[_FLAGS_VARIABLE] = json.dumps(flags)
        Multiprocess(config, [listener]).run()


def _config(app: Gateway | str, settings: Settings, **options: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        # uvicorn believes X-Forwarded-For from loopback; only --trusted-proxies may decide that.
        proxy_headers=False,
        # Longer than a proxy keeps an idle connection, so that the proxy closes it first.
        timeout_keep_alive=75,
        # Keep serving for a moment, so that requests already on their way are not reset.
        timeout_lame_duck=1,
        timeout_graceful_shutdown=settings.drain_seconds,
        **options,
    )


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(f"Port {port} is in use. Choose another with --port.") from None
        raise SetupError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    # Connections inherit this. asyncio sets it only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
