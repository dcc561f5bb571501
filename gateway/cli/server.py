"""`fanlight serve`: check the settings, listen, and say where."""

import socket
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from fanlight.capabilities.errors import SetupError
from fanlight.content.progress import draw_bars

from ..app import Gateway
from ..observability.logs import configure_logs
from ..server.process import listen, serve
from .banner import banner
from .loading import load_gateway, require_source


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
    with listen(settings.host, settings.port, settings.upload_seconds) as listener:
        if settings.workers == 1:
            _serve(gateway, listener, partial(print, flush=True))
        else:
            from ..server.workers import supervise

            supervise(partial(_work, dict(flags)), listener, settings.workers)
    return 0


def _work(
    flags: Mapping[str, Any], listener: socket.socket, say: Callable[[str], None], is_first: bool
) -> None:
    """A worker builds its own gateway from the same flags."""
    gateway = load_gateway(flags)
    configure_logs(gateway.settings)
    if is_first:
        draw_bars()
    _serve(gateway, listener, say, early=is_first)


def _serve(
    gateway: Gateway, listener: socket.socket, say: Callable[[str], None], *, early: bool = True
) -> None:
    serve(gateway, listener, lambda: say(banner(gateway.runtime, listener)), early=early)
