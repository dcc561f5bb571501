"""Load a gateway's docs while it already answers."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from .runtime import Runtime

GRACE_SECONDS = 0.5
"""Small docs have loaded by then, and a wrong folder has failed, before any caller can tell."""


@asynccontextmanager
async def loading(
    runtime: Runtime, on_ready: Callable[[], None], on_failure: Callable[[], object]
) -> AsyncIterator["asyncio.Task[None]"]:
    """Load in the background. `on_failure` must end the block, which then raises the cause."""

    async def load() -> None:
        try:
            await runtime.load()
            on_ready()
        except Exception:
            on_failure()
            raise

    task = asyncio.create_task(load())
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()
