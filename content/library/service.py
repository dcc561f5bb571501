"""The service that holds a folder's current snapshot, and replaces it when the folder changes."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from fanlight.capabilities import inject
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.declarations import OneShot
from fanlight.capabilities.features.manifest import Manifest

from ..search.ranking import Ranking, rank
from ..settings import DocsSettings
from ..snapshot import Snapshot
from ..sources import open_source
from .builder import Builder

if TYPE_CHECKING:
    from ..search.semantic import Semantic

log = logging.getLogger("fanlight.content")

POLL_SECONDS = 0.4
_POLL_SHARE = 1 / 25
"""Of one core. A huge folder is looked at less often, so that watching never costs more."""
_SETTLE_SECONDS, _SETTLE_TRIES = 0.05, 6

_UNREADABLE = "The docs folder cannot be read, so its last good build is served."
_INCOMPLETE = "Some of the docs cannot be read, and are left out."
_BUILD_FAILED = "Rebuilding the docs failed, so their last good build is served."
_UNWATCHED = "Watching the docs folder has stopped, so edits are not served."


class Library:
    """Holds the current snapshot of the docs, and replaces it when they change."""

    def __init__(
        self, settings: DocsSettings, is_reserved: Callable[[str], bool] = lambda path: False
    ) -> None:
        """Read the docs. This blocks; a server uses `open_library`."""
        self.settings = settings
        self._builder = Builder(open_source(settings), settings, is_reserved)
        self._closed = threading.Event()
        self._failure = ""
        self._stale: str | None = None
        listing = self._builder.source.scan()
        self.semantic = _semantic(settings) if settings.semantic else None
        self.snapshot: Snapshot
        """Read this once for each request, since a newer one may replace it at any time."""
        self._publish(self._builder.build(listing.size))

    @property
    def stale(self) -> str | None:
        """Why the snapshot may not match the folder, in words that are safe to show anyone."""
        return self._stale or (_INCOMPLETE if self._builder.is_incomplete else None)

    def search(self, query: str, limit: int, prefix: str = "") -> Ranking:
        snapshot = self.snapshot
        meaning = self.semantic.of(snapshot) if self.semantic else None
        return rank(snapshot, query, limit, prefix, meaning)

    def refresh(self) -> None:
        """Take in any changes. If that fails, the last good snapshot stays."""
        try:
            listing = self._builder.source.scan()
            if not self._builder.is_current(listing):
                # Let a save or a checkout finish, so that half of one is not published.
                for _ in range(_SETTLE_TRIES):
                    time.sleep(_SETTLE_SECONDS)
                    before, listing = listing, self._builder.source.scan()
                    if listing == before:
                        break
                self._publish(self._builder.build(listing.size))
                log.info("The docs changed; serving %d pages.", len(self.snapshot.pages))
            self._failure, self._stale = "", None
        except Exception as error:
            unexpected = not isinstance(error, SetupError)
            self._stale = _BUILD_FAILED if unexpected else _UNREADABLE
            if str(error) != self._failure:
                log.warning("Still serving the last good build: %s", error, exc_info=unexpected)
            self._failure = str(error)

    def watch(self) -> None:
        """Refresh until closed. Polling also works on network mounts and on a swapped folder."""
        pause = POLL_SECONDS
        try:
            while not self._closed.wait(pause):
                before, started = self.snapshot, time.thread_time()
                self.refresh()
                if self.snapshot is before:
                    pause = max(POLL_SECONDS, (time.thread_time() - started) / _POLL_SHARE)
        except BaseException:
            self._stale = _UNWATCHED
            raise

    def close(self) -> None:
        self._closed.set()
        if self.semantic:
            self.semantic.close()

    def _publish(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        if self.semantic:
            self.semantic.follow(snapshot)


def _semantic(settings: DocsSettings) -> "Semantic":
    try:
        from ..search.semantic import Semantic
    except ImportError as error:
        raise SetupError(
            f"Semantic search needs the `semantic` extra ({error}). In Fanlight's folder, run: "
            "pip install '.[semantic]'"
        ) from error
    return Semantic(settings)


@asynccontextmanager
async def open_library(
    settings: DocsSettings = inject(), manifest: Manifest = inject(), one_shot: OneShot = inject()
) -> AsyncIterator[Library]:
    """Read the docs, and follow their changes. A single command waits for the embeddings."""
    library = await asyncio.to_thread(Library, settings, manifest.is_reserved)
    watcher = threading.Thread(target=library.watch, name="fanlight-watch", daemon=True)
    try:
        if not (one_shot or settings.no_watch):
            watcher.start()
        if one_shot and library.semantic:
            await asyncio.to_thread(library.semantic.wait)
        yield library
    finally:
        library.close()
