"""Work out which sources come and go while the gateway runs, and build those that come."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from fanlight.capabilities.errors import SetupError

from .settings import SourceSettings, overlap
from .sources.kinds import SourceList
from .sources.source import Source
from .store.records import Summary
from .store.store import Store
from .store.stores import Stores
from .threads import in_background

log = logging.getLogger("fanlight.content")

RETRY_SECONDS = 60
_PARALLEL_BUILDS = 4
_NOT_SERVED = "A new source cannot be fetched or built, and is not served yet."
_BAD_MANIFEST = "The project's manifest cannot be read, so its last dependencies are served."


class SourceChanges:
    """Builds each new source in a thread of its own, so that a slow one holds back nothing."""

    def __init__(self, sources: SourceList, stores: Stores, *, follows_project: bool) -> None:
        self.added: Sequence[SourceSettings] = ()
        """What callers have added."""
        self._list, self._stores, self._follows_project = sources, stores, follows_project
        self._dependencies = [s.own for s in stores.sources if s not in sources.fixed]
        self._manifest_error = ""
        self._builds: dict[SourceSettings, Future[Store]] = {}
        self._retry_at: dict[SourceSettings, float] = {}
        self._slots = threading.Semaphore(_PARALLEL_BUILDS)

    @property
    def problem(self) -> str | None:
        return _BAD_MANIFEST if self._manifest_error else _NOT_SERVED if self._retry_at else None

    @property
    def running(self) -> list[Future[Any]]:
        return list(self._builds.values())

    def build(self, own: SourceSettings, *, afresh: bool = False) -> Store:
        """Build a source, and fetch it first unless the cache has it. It raises `SetupError`."""
        source = self._make(own)
        if source.is_remote and (afresh or source.revision is None):
            with self._slots:
                source.fetch()
        store = self._stores.prepare(source)
        assert store.summary
        require_pages(source, store.summary, own.name)
        return store

    def offer(self, store: Store) -> None:
        """Keep a source that has just been built, for when it is among the added ones."""
        built: Future[Store] = Future()
        built.set_result(store)
        self._builds[store.source.own] = built

    def wait(self, *, for_all: bool) -> None:
        """Wait for the new sources that are in the cache, or for all of them."""
        self._start_builds(self._wanted())
        builds = self._builds.items()
        wait([build for own, build in builds if for_all or self._is_cached(own)])

    def take(self) -> tuple[list[Store], list[Source]]:
        """Return the new sources that are ready, and those that are to go."""
        self._start_builds(wanted := self._wanted())
        self._retry_at = {own: at for own, at in self._retry_at.items() if own in wanted}
        served = [source for source in self._stores.sources if source not in self._list.fixed]
        ready = []
        for own in [own for own, build in self._builds.items() if build.done()]:
            build = self._builds.pop(own)
            if own not in wanted or own in (source.own for source in served):
                continue
            if error := build.exception():
                if own not in self._retry_at:
                    log.warning("The source %s is not served yet: %s", own.name, error)
                self._retry_at[own] = time.monotonic() + RETRY_SECONDS
            else:
                self._retry_at.pop(own, None)
                ready.append(build.result())
        return ready, [source for source in served if source.own not in wanted]

    def _wanted(self) -> list[SourceSettings]:
        """List the dependencies, and the added sources whose names the operator has not taken."""
        try:
            if self._follows_project:
                self._dependencies, self._manifest_error = self._list.dependencies(), ""
        except SetupError as error:
            if str(error) != self._manifest_error:
                log.warning("Still serving the last dependencies: %s", error)
            self._manifest_error = str(error)
        taken = [own.name for own in (*self._dependencies, *(s.own for s in self._list.fixed))]
        free = (own for own in self.added if not any(overlap(own.name, name) for name in taken))
        return [*self._dependencies, *free]

    def _start_builds(self, wanted: Sequence[SourceSettings]) -> None:
        known, now = {*self._builds, *(s.own for s in self._stores.sources)}, time.monotonic()
        for own in wanted:
            if own not in known and now >= self._retry_at.get(own, 0):
                self._builds[own] = in_background(partial(self.build, own))

    def _make(self, own: SourceSettings) -> Source:
        return self._list.make(own, public_only=own not in self._dependencies)

    def _is_cached(self, own: SourceSettings) -> bool:
        try:
            return self._make(own).revision is not None
        except SetupError:
            return False


def require_pages(source: Source, summary: Summary, label: str) -> None:
    if not (summary.page_count or source.may_be_empty):
        problems = (*summary.report.faults, *summary.report.omissions, *summary.report.withheld)
        causes = list(dict.fromkeys(problem.message for problem in problems))[:3]
        raise SetupError(
            f"Every page in {label} is withheld or cannot be read ({'; '.join(causes)})."
        )
