"""A call's progress, as notifications to the request that asked for it."""

import math
from collections.abc import Callable
from typing import Any

from fanlight.capabilities.calls.events import CallState, Listener
from fanlight.capabilities.calls.progress import Progress

from .. import jsonrpc
from .revisions import meta_of


def token_in(message: Any) -> str | int | None:
    token = meta_of(message).get("progressToken")
    return token if isinstance(token, (str, int)) else None


class Notifier(Listener):
    """Sends progress notifications, without any that is no further on, which MCP forbids."""

    def __init__(self, token: str | int, notify: Callable[[object], None]) -> None:
        self._token, self._notify = token, notify
        self._done = -math.inf

    def on_progress(self, call: CallState, progress: Progress) -> None:
        if progress.done > self._done:
            self._done = progress.done
            params = {"progressToken": self._token, "progress": progress.done}
            more = {"total": progress.total, "message": progress.message}
            given = {name: value for name, value in more.items() if value is not None}
            self._notify(jsonrpc.notification("notifications/progress", params | given))
