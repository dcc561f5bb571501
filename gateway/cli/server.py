"""`fanlight serve`: check the settings, listen, and say where."""

import socket
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.setup_files import SetupFiles, keep_setup_files
from fanlight.content.progress import draw_bars

from ..app import Gateway
from ..observability.logs import configure_logs
from ..server.process import open_listener, serve, survive_hangup
from .banner import banner
from .loading import load_gateway, require_source


def run_server(flags: Mapping[str, Any]) -> int:
    with survive_hangup(), keep_setup_files({}) as files:
        _run(flags, files)
    return 0


def _run(flags: Mapping[str, Any], files: SetupFiles) -> None:
    gateway = load_gateway(flags)
    settings = gateway.settings
    require_source(gateway, "fanlight serve ./docs")
    if settings.workers > 1 and not settings.redis_url:
        raise SetupError(
            "--workers above 1 needs --redis-url: without it, each worker would keep its own "
            "rate limits, tasks and approvals."
        )
    configure_logs(settings)
    with open_listener(settings) as listener:
        if settings.workers == 1:
            _serve(gateway, listener, partial(print, flush=True))
        else:
            from ..server.workers import supervise

            supervise(partial(_work, dict(flags), files), listener, settings.workers)


def _work(
    flags: Mapping[str, Any],
    files: SetupFiles,
    listener: socket.socket,
    say: Callable[[str], None],
    is_first: bool,
) -> None:
    """Run one worker, which builds its gateway from the flags and the files its parent read."""
    with survive_hangup(), keep_setup_files(files):
        gateway = load_gateway(flags)
        configure_logs(gateway.settings)
        if is_first:
            draw_bars()
        _serve(gateway, listener, say, early=is_first)


def _serve(
    gateway: Gateway, listener: socket.socket, say: Callable[[str], None], *, early: bool = True
) -> None:
    serve(gateway, listener, lambda: say(banner(gateway.runtime, listener)), early=early)
