"""Keep a subscription to an upstream's resource for one stream, through new connections."""

import asyncio
import contextvars
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeAlias

from mcp.shared.exceptions import MCPError

from fanlight.capabilities import Context, Failure

from ..failures import UpstreamFault
from .connection import Session

Find: TypeAlias = Callable[[], Awaitable[tuple[Session, str] | None]]
"""Gives the caller's connection and the upstream's own URI, for as long as it may read that."""

_FIRST_SECONDS, _PAUSE_SECONDS = 5, 2


class Following:
    """Counts the updates of each stream's resources."""

    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = {}

    def counts(self, context: Context) -> Counter[str]:
        return self._counts.get(context.request_id) or Counter()

    async def start(self, uri: str, context: Context, find: Find) -> Callable[[], object] | None:
        """Return what stops it, or None if the upstream takes no subscription to this."""
        counts = self._counts.setdefault(context.request_id, Counter())
        counts[uri], is_taken = 0, asyncio.get_running_loop().create_future()
        keeping = _keep(find, lambda: counts.update([uri]), is_taken)
        task = asyncio.create_task(keeping, context=contextvars.Context())

        def stop() -> None:
            task.cancel()
            del counts[uri]
            if not counts:
                self._counts.pop(context.request_id, None)

        try:
            await asyncio.wait(
                [is_taken, task], timeout=_FIRST_SECONDS, return_when="FIRST_COMPLETED"
            )
        finally:
            if not is_taken.done():
                stop()
        return stop if is_taken.done() else None


async def _keep(
    find: Find, on_change: Callable[[], None], is_taken: "asyncio.Future[None]"
) -> None:
    while True:
        with suppress(Failure, UpstreamFault, MCPError, TimeoutError):
            if found := await find():
                session, uri = found
                async with session.changes.watching(uri, on_change):
                    if is_taken.done():
                        on_change()  # It may have changed while there was no connection.
                    else:
                        is_taken.set_result(None)
                    await session.has_ended.wait()
        if not is_taken.done():
            return
        await asyncio.sleep(_PAUSE_SECONDS)
