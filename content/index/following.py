"""Serve the newest build of an index, and take in each new one whole."""

import logging
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

from fanlight.capabilities import Busy
from fanlight.capabilities.errors import SetupError

from ..progress import Progress, Stopped
from ..settings import DocsSettings
from ..store.snapshot import SourceFacts
from ..store.views import Access, Views
from ..threads import in_background
from .locations import storage_at
from .opening import OpenBuild
from .scratch import Scratch

log = logging.getLogger("fanlight.content")

POLL_SECONDS = 0.5
_RETRY_SECONDS, _STOP_SECONDS = 3, 1
_UNREADABLE = "The newest index cannot be read, so the last one is served."


class Follower:
    """Hands the snapshots of each new build to `publish`. Its methods block."""

    def __init__(
        self,
        settings: DocsSettings,
        is_reserved: Callable[[str], bool],
        progress: Progress,
        publish: Callable[[Views], None],
    ) -> None:
        assert settings.index
        if settings.docs or settings.sources or settings.deps or settings.site_url:
            log.warning("The index is served as it was built, whatever sources the settings name.")
        self.wanted: Collection[Access] = ()
        self._settings, self._is_reserved = settings, is_reserved
        self._progress, self._publish = progress, publish
        self._scratch = Scratch(settings.cache_root)
        self._storage = storage_at(settings.index, settings, progress, self._scratch.path)
        self._open: OpenBuild | None = None
        self._jobs: list[Future[Any]] = []
        self._closed, self._opening = threading.Event(), threading.Lock()
        self._is_failing = False
        self._outage: str | None = None

    @property
    def sources(self) -> list[SourceFacts]:
        return [stored.facts for stored in self._open.build.manifest.sources] if self._open else []

    def facts(self) -> list[SourceFacts]:
        return self.sources

    @property
    def problem(self) -> str | None:
        return self._outage or (_UNREADABLE if self._is_failing else None)

    def start(self, *, waits_for_all: bool) -> None:
        """Open the index. A server waits for a cluster that is away, and a command does not."""
        while True:
            try:
                with self._progress.stage("opening the index"):
                    return self._take(None)
            except Busy as busy:
                cause = f"Cannot reach {self._storage.label}: {busy.__cause__ or busy}"
                if waits_for_all:
                    raise SetupError(cause) from None
                self._note(cause, "Waiting for the index. %s")
                self._closed.wait(_RETRY_SECONDS)

    def refresh(self) -> bool:
        """Open the newest build if it is another, and return whether all went well."""
        try:
            with self._opening:
                is_newest = self._open and self._open.build.name == self._storage.newest()
                self._take(self._open if is_newest else None)
        except Exception as error:
            cause = error.__cause__ if isinstance(error, Busy) and error.__cause__ else error
            self._note(str(cause), "Still serving the last index. %s")
        return not self._is_failing

    def open_views(self) -> None:
        if not self._outage:
            self.refresh()

    def follow(self) -> None:
        self._jobs = [in_background(self._check)]
        if not self._settings.no_watch:
            self._jobs.append(in_background(self._watch))

    def stop(self) -> None:
        self._closed.set()
        self._progress.stop()

    def join(self, *others: Future[Any]) -> None:
        wait([*others, *self._jobs], _STOP_SECONDS)

    def close(self) -> None:
        self.join()
        self._storage.close()
        self._scratch.close()

    def _take(self, opened: OpenBuild | None) -> None:
        scratch = self._scratch.path
        opened = opened or OpenBuild(
            self._storage.open(), self._settings, self._is_reserved, scratch
        )
        views = opened.views(self.wanted, self._progress)
        self._open, self._is_failing = opened, False
        self._publish(views)

    def _note(self, failure: str, line: str) -> None:
        if not self._is_failing:
            log.warning(line, failure)
        self._is_failing = True

    def _watch(self) -> None:
        pause: float = POLL_SECONDS
        with suppress(Stopped):
            while not self._closed.wait(pause):
                pause = POLL_SECONDS if self.refresh() else _RETRY_SECONDS

    def _check(self) -> None:
        """Apart from `_watch`, so that it goes on while a new build is being opened."""
        while self._open and not self._closed.wait(POLL_SECONDS):
            self._outage = self._open.build.check()
