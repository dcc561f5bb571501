"""The service that holds a folder's current snapshot, and replaces it when the folder changes."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from .builder import Builder
from .options import ContentError, ContentOptions
from .search.ranking import Results, rank
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .search.semantic import Semantic

__all__ = ["ContentError", "ContentOptions", "Library", "open_library"]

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
    def __init__(self, options: ContentOptions) -> None:
        """Read the folder. This blocks; a server uses `open_library`."""
        self.options = options
        self._builder = Builder(options)
        self._closed = threading.Event()
        self._failure = ""
        self._stale: str | None = None
        listing = self._builder.folder.scan()
        self.semantic = _semantic(options) if options.semantic else None
        self.snapshot: Snapshot
        """Take it once for each request: the next look may find a newer one."""
        self._publish(self._builder.build(listing.size))

    @property
    def stale(self) -> str | None:
        """Why the snapshot may not match the folder, in words that are safe to show anyone."""
        return self._stale or (_INCOMPLETE if self._builder.is_incomplete else None)

    def search(self, query: str, limit: int, prefix: str = "") -> Results:
        snapshot = self.snapshot
        meaning = self.semantic.of(snapshot) if self.semantic else None
        return rank(snapshot, query, limit, prefix, meaning)

    def refresh(self) -> None:
        """Take in any changes. If that fails, the last good snapshot stays."""
        try:
            listing = self._builder.folder.scan()
            if not self._builder.is_current(listing):
                # Let a save or a checkout finish, so that half of one is not published.
                for _ in range(_SETTLE_TRIES):
                    time.sleep(_SETTLE_SECONDS)
                    before, listing = listing, self._builder.folder.scan()
                    if listing == before:
                        break
                self._publish(self._builder.build(listing.size))
                log.info("The docs changed; serving %d pages.", len(self.snapshot.pages))
            self._failure, self._stale = "", None
        except Exception as error:
            unexpected = not isinstance(error, ContentError)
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


def _semantic(options: ContentOptions) -> "Semantic":
    try:
        from .search.semantic import Semantic
    except ImportError as error:
        raise ContentError(
            f"Semantic search needs the `semantic` extra ({error}). In Fanlight's folder, run: "
            "pip install '.[semantic]'"
        ) from error
    return Semantic(options)


@asynccontextmanager
async def open_library(options: ContentOptions) -> AsyncIterator[Library]:
    """Read the folder, and follow its changes if `options.watch`. Raises `ContentError`."""
    library = await asyncio.to_thread(Library, options)
    watcher = threading.Thread(target=library.watch, name="fanlight-watch", daemon=True)
    try:
        if options.watch:
            watcher.start()
        if options.one_shot and library.semantic:
            await asyncio.to_thread(library.semantic.wait)
        yield library
    finally:
        library.close()
