"""Keep the docs up to date: watch folders, fetch what is remote, and let sources come and go."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

from fanlight.capabilities.errors import SetupError

from .changes import SourceChanges, require_pages
from .notices import Notices
from .progress import Progress, Stopped
from .search.retrievers.base import Retriever
from .settings import DocsSettings, SourceSettings
from .sources.kinds import STILL_SERVING, SourceList, fetch_all
from .sources.source import Source
from .store.cached import cached_sources
from .store.snapshot import Snapshot, SourceFacts
from .store.store import Store
from .store.stores import Stores, facts_of
from .store.views import Access, Views
from .threads import in_background

log = logging.getLogger("fanlight.content")

POLL_SECONDS, SUPPLEMENT_SECONDS = 0.4, 2
_POLL_SHARE = 1 / 25
"""Of one core. A huge folder is looked at less often, so that watching never costs more."""
_STOP_SECONDS = 1

_UNREADABLE = "The docs folder cannot be read, so its last good build is served."
_BUILD_FAILED = "Rebuilding the docs failed, so their last good build is served."
_UNFETCHED = "A source cannot be fetched, so its last good pages are served."
_INCOMPLETE = "Some of the docs cannot be read, and are left out."
_UNWATCHED = "Watching the docs folder has stopped, so edits are not served."


class Updater:
    """Hands each new set of snapshots to `publish`. Its methods block."""

    def __init__(
        self,
        settings: DocsSettings,
        is_reserved: Callable[[str], bool],
        kinds: Sequence[type[Source]],
        retriever: Retriever,
        progress: Progress,
        publish: Callable[[Views], None],
    ) -> None:
        sources = SourceList(settings, progress, kinds)
        stores = Stores(sources.at_start(), settings, is_reserved, retriever, progress)
        self.changes = SourceChanges(sources, stores, follows_project=not settings.no_watch)
        self.wanted: Collection[Access] = ()
        """The accesses for which callers need a snapshot."""
        self._settings, self._stores, self._progress = settings, stores, progress
        self._hand_over, self._notices = publish, Notices()
        self._whole: Snapshot | None = None
        self._jobs: list[Future[Any]] = []
        self._closed, self._building = threading.Event(), threading.RLock()
        self._unfetched: dict[Source, SetupError] = {}
        self._is_following, self._failure = False, ""
        self._stale: str | None = None

    @property
    def problem(self) -> str | None:
        """Return why the pages may be out of date, in words that are safe to show anyone."""
        sources = cached_sources(self._whole) if self._whole else []
        lack = None if all(source.summary.is_complete for source in sources) else _INCOMPLETE
        return self._stale or (_UNFETCHED if self._unfetched else self.changes.problem or lack)

    @property
    def sources(self) -> list[SourceSettings]:
        return [source.own for source in self._stores.sources]

    def facts(self) -> list[SourceFacts]:
        """Return more of each, for which a package's files are read."""
        return list(map(facts_of, self._stores.sources))

    def start(self, *, waits_for_all: bool) -> None:
        """Fetch and build every source. An added one that is not in the cache may come later."""
        self._unfetched = fetch_all(self._stores.sources, self._progress)
        views = self._stores.start()
        for source, opened in zip(self._stores.sources, cached_sources(views.whole), strict=True):
            require_pages(source, opened.summary, opened.folder.label)
        self.changes.wait(for_all=waits_for_all)
        self._stores.change(*self.changes.take())
        self._publish(self._stores.refresh((), ()) or views)

    def set_added(self, added: Sequence[SourceSettings], built: Store | None = None) -> None:
        """Serve just these added sources now, as far as they have been built."""
        with self._building:
            if built:
                self.changes.offer(built)
            self.changes.added = added
            self._take_changes()

    def refresh(self, sources: Collection[Source] | None = None) -> bool:
        """Take in any changes, and return whether there were any. A failure changes nothing."""
        with self._building:
            sources = self._stores.sources if sources is None else sources
            error: Exception | None
            try:
                if views := self._stores.refresh(sources, self.wanted):
                    self._publish(views)
                error = next(iter(self._stores.failures.copy().values()), None)
            except Exception as raised:
                views, error = None, raised
            unexpected = None if isinstance(error, SetupError) else error
            self._stale = _BUILD_FAILED if unexpected else _UNREADABLE if error else None
            if error and str(error) != self._failure:
                log.warning("Still serving the last good build: %s", error, exc_info=unexpected)
            self._failure = str(error or "")
            return views is not None

    def open_views(self) -> None:
        self.refresh(())

    def follow(self) -> None:
        """Go on updating in the background, until stopped."""
        with self._building:
            self._is_following = True
            self._run(self._await_dates if self._settings.no_watch else self._watch)
            self._run(self._supplement)
            if self._settings.deps or self._settings.editable_sources:
                self._run(self._follow_list)
            self._start_fetching(self._stores.sources)

    def _run(self, job: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                with suppress(Stopped):
                    job()
            except BaseException:
                self._stale = _UNWATCHED
                log.exception(_UNWATCHED)

        self._jobs = [*(other for other in self._jobs if not other.done()), in_background(guarded)]

    def stop(self) -> None:
        self._closed.set()
        self._progress.stop()

    def join(self, *others: Future[Any]) -> None:
        """Give the threads time to end the processes that they started."""
        jobs, self._jobs = self._jobs, []
        wait([*others, *jobs, *self.changes.running], _STOP_SECONDS)

    def close(self) -> None:
        self.join()
        self._stores.close()

    def _publish(self, views: Views) -> None:
        if self._whole is not views.whole:
            self._whole = views.whole
            self._notices.log(views.whole)
        self._hand_over(views)

    def _watch(self) -> None:
        """Poll for edits. Unlike events, that works on network mounts and a swapped folder."""
        pause = POLL_SECONDS
        while not self._closed.wait(pause):
            started = time.thread_time()
            if not self.refresh():
                pause = max(POLL_SECONDS, (time.thread_time() - started) / _POLL_SHARE)

    def _await_dates(self) -> None:
        """Read a source again when one of its pages is due to be published or to expire."""
        while not self._closed.wait(POLL_SECONDS):
            if due := self._stores.due():
                self.refresh(due)

    def _supplement(self) -> None:
        """Add what the start did not wait for, such as a package's fuller docs."""
        while not self._closed.wait(SUPPLEMENT_SECONDS):
            for source in self._stores.sources:
                if source.supplement():
                    self.refresh([source])

    def _follow_list(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            with self._building:
                self._take_changes()

    def _take_changes(self) -> None:
        added, removed = self.changes.take()
        if added or removed:
            self._stores.change(added, removed)
            self._unfetched = {s: e for s, e in self._unfetched.copy().items() if s not in removed}
            self.refresh(())
            self._start_fetching([store.source for store in added])

    def _start_fetching(self, sources: Sequence[Source]) -> None:
        for source in sources if self._is_following and self._settings.refresh_seconds else ():
            if source.is_remote:
                self._run(partial(self._fetch, source))

    def _fetch(self, source: Source) -> None:
        seconds = self._settings.refresh_seconds
        while not self._closed.wait(seconds) and source in self._stores.sources:
            try:
                source.fetch()
                self._unfetched.pop(source, None)
            except SetupError as error:
                if str(error) != str(self._unfetched.get(source)):
                    log.warning(STILL_SERVING, error)
                self._unfetched[source] = error
            self.refresh([source])
        self._unfetched.pop(source, None)
