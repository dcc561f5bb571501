"""The service that holds the docs' current snapshot, and replaces it when they change."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from fanlight.capabilities import Busy, inject
from fanlight.capabilities.definition.services import SlowService
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.declarations import OneShot
from fanlight.capabilities.features.manifest import Manifest

from .notices import Notices
from .progress import Progress, Stopped
from .search.embeddings.embedder import Embedder
from .search.ranking import Ranking, rank
from .search.retrievers.base import Retriever
from .search.retrievers.embedded import TantivyRetriever
from .settings import DocsSettings, needing_extra
from .sources.kinds import STILL_SERVING, SourceKinds, fetch_all, sources_of
from .sources.source import Source
from .sources.translations import Translation
from .store.snapshot import Snapshot
from .store.stores import Stores
from .threads import in_background

if TYPE_CHECKING:
    from .search.embeddings.semantic import Semantic

log = logging.getLogger("fanlight.content")

PATIENT_SECONDS = 10
"""Ordinary docs load within this, and until then a call waits for them."""
BRIEF_SECONDS = 2
"""How long a later call waits."""
_RETRY = 2
_STOP_SECONDS = 1

POLL_SECONDS, SUPPLEMENT_SECONDS = 0.4, 2
_POLL_SHARE = 1 / 25
"""Of one core. A huge folder is looked at less often, so that watching never costs more."""

_UNREADABLE = "The docs folder cannot be read, so its last good build is served."
_INCOMPLETE = "Some of the docs cannot be read, and are left out."
_BUILD_FAILED = "Rebuilding the docs failed, so their last good build is served."
_UNFETCHED = "A source cannot be fetched, so its last good pages are served."
_UNWATCHED = "Watching the docs folder has stopped, so edits are not served."


class Docs(SlowService):
    """Holds the current snapshot of the docs, and replaces it when they change."""

    def __init__(
        self,
        settings: DocsSettings,
        is_reserved: Callable[[str], bool] = lambda path: False,
        *,
        kinds: Sequence[type[Source]] = (),
        retriever: Retriever | None = None,
        embedder: Embedder | None = None,
        one_shot: bool = False,
    ) -> None:
        """Set up the sources. With `one_shot`, loading waits for embeddings and watches nothing."""
        self.settings, self.progress, self._one_shot = settings, Progress(), one_shot
        self.sources = sources_of(settings, self.progress, kinds)
        self._stores = Stores(
            self.sources, settings, is_reserved, retriever or TantivyRetriever(), self.progress
        )
        self._snapshot: Snapshot | None = None
        self._notices = Notices()
        self._jobs: list[Future[None]] = []
        self._closed, self._building = threading.Event(), threading.Lock()
        self._opened_at, self._load_ended = time.monotonic(), asyncio.Event()
        self._unfetched: dict[Source, SetupError] = {}
        self._failure = ""
        self._stale: str | None = None
        self.semantic = _semantic(embedder, settings, one_shot) if embedder else None

    @property
    def snapshot(self) -> Snapshot:
        """Read this once for each request, since a newer one may replace it at any time."""
        if self._snapshot is None:
            raise self._busy()
        return self._snapshot

    @property
    def is_ready(self) -> bool:
        return self._snapshot is not None

    async def load(self) -> None:
        self._opened_at = time.monotonic()
        self._jobs.append(job := in_background(self._load))
        try:
            await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            self._stop()
            await asyncio.to_thread(self._join)
            raise
        finally:
            self._load_ended.set()

    async def wait(self) -> None:
        if self.is_ready:
            return
        seconds = max(BRIEF_SECONDS, self._opened_at + PATIENT_SECONDS - time.monotonic())
        with suppress(TimeoutError):
            await asyncio.wait_for(self._load_ended.wait(), seconds)
        if not self.is_ready:
            raise self._busy()

    def read(self) -> None:
        """Fetch and build every source, each of which must give a page. It blocks."""
        self._unfetched = fetch_all(self.sources, self.progress)
        snapshot = self._stores.start()
        optional = {s.own.name for s in self.sources if isinstance(s, Translation)}
        for source in snapshot.sources:
            if not source.summary.page_count and source.name not in optional:
                report = source.summary.report
                problems = (*report.faults, *report.omissions, *report.withheld)
                causes = list(dict.fromkeys(problem.message for problem in problems))[:3]
                raise SetupError(
                    f"Every page in {source.assets.folder.label} is withheld or cannot be read "
                    f"({'; '.join(causes)})."
                )
        self._publish(snapshot)

    def _load(self) -> None:
        self.read()
        self.progress.has_bars = False  # Later work must not draw over the log.
        if not self._one_shot:
            self.follow()
        elif self.semantic:
            self.semantic.wait()

    def _busy(self) -> Busy:
        if self._load_ended.is_set():
            return Busy("The gateway is stopping, and did not load the docs.", retry_after=_RETRY)
        message = f"The docs are still loading ({self.progress.now}). Try again in {_RETRY} s."
        return Busy(message, retry_after=_RETRY)

    @property
    def stale(self) -> str | None:
        """Return why the pages may be out of date, in words that are safe to show anyone."""
        is_complete = all(source.summary.is_complete for source in self.snapshot.sources)
        unfetched = _UNFETCHED if self._unfetched else None
        return self._stale or unfetched or (None if is_complete else _INCOMPLETE)

    def search(
        self,
        query: str,
        limit: int,
        prefix: str = "",
        language: str = "",
        previous: str = "",
        *,
        by_meaning: bool = True,
    ) -> Ranking:
        """Rank the pages for a query. `previous` is the earlier question, if it follows one up."""
        snapshot = self.snapshot
        meaning = self.semantic.of(snapshot) if self.semantic and by_meaning else None
        scopes = snapshot.scopes
        scope = scopes.of_prefix(prefix) if prefix.strip() else scopes.of_query(query, previous)
        query, previous = scope.without_names(query), scope.without_names(previous)
        return rank(snapshot, scope, query, limit, meaning, language, previous)

    def refresh(self, sources: Sequence[Source] | None = None) -> None:
        """Take in any changes. If that fails, the last good snapshot stays."""
        with self._building:
            error: Exception | None
            try:
                if snapshot := self._stores.refresh(sources or self.sources):
                    self._publish(snapshot)
                    log.info("The docs changed; serving %d pages.", len(snapshot.pages))
                error = next(iter(self._stores.failures.values()), None)
            except Exception as raised:
                error = raised
            unexpected = None if isinstance(error, SetupError) else error
            self._stale = _BUILD_FAILED if unexpected else _UNREADABLE if error else None
            if error and str(error) != self._failure:
                log.warning("Still serving the last good build: %s", error, exc_info=unexpected)
            self._failure = str(error or "")

    def follow(self) -> None:
        """Watch the folders and fetch the repositories in the background, until closed."""
        settings = self.settings
        jobs: list[Callable[[], None]] = [self._await_dates if settings.no_watch else self._watch]
        jobs.append(self._supplement)
        if settings.refresh_seconds:
            jobs += [partial(self._fetch, source) for source in self.sources if source.is_remote]
        self._jobs += [in_background(partial(self._run, job)) for job in jobs]

    def _run(self, job: Callable[[], None]) -> None:
        try:
            with suppress(Stopped):
                job()
        except BaseException:
            self._stale = _UNWATCHED
            log.exception(_UNWATCHED)

    def _watch(self) -> None:
        """Poll for edits. Unlike events, that works on network mounts and a swapped folder."""
        pause = POLL_SECONDS
        while not self._closed.wait(pause):
            before, started = self.snapshot, time.thread_time()
            self.refresh()
            if self.snapshot is before:
                pause = max(POLL_SECONDS, (time.thread_time() - started) / _POLL_SHARE)

    def _await_dates(self) -> None:
        """Read a source again when one of its pages is due to be published or to expire."""
        while not self._closed.wait(POLL_SECONDS):
            if due := self._stores.due():
                self.refresh(due)

    def _supplement(self) -> None:
        """Add what the start did not wait for, such as a package's fuller docs."""
        while not self._closed.wait(SUPPLEMENT_SECONDS):
            for source in self.sources:
                if source.supplement():
                    self.refresh([source])

    def _fetch(self, source: Source) -> None:
        while not self._closed.wait(self.settings.refresh_seconds):
            try:
                source.fetch()
                self._unfetched.pop(source, None)
            except SetupError as error:
                if str(error) != str(self._unfetched.get(source)):
                    log.warning(STILL_SERVING, error)
                self._unfetched[source] = error
            self.refresh([source])

    def close(self) -> None:
        self._stop()
        self._join()
        self._stores.close()

    def _stop(self) -> None:
        self._closed.set()
        self.progress.stop()
        if self.semantic:
            self.semantic.close()

    def _join(self) -> None:
        """Give the threads time to end the processes that they started."""
        jobs, self._jobs = self._jobs, []
        wait(jobs, _STOP_SECONDS)

    def _publish(self, snapshot: Snapshot) -> None:
        self._notices.log(snapshot)
        self._snapshot = snapshot
        if self.semantic:
            self.semantic.follow(snapshot)


def _semantic(embedder: Embedder, settings: DocsSettings, one_shot: bool) -> "Semantic":
    with needing_extra("semantic", "Semantic search"):
        from .search.embeddings.semantic import Semantic
    return Semantic(embedder, settings.cache_root, retries=not one_shot)


def open_docs(
    settings: DocsSettings = inject(),
    manifest: Manifest = inject(),
    one_shot: OneShot = inject(),
    kinds: SourceKinds = inject(),
    retriever: Retriever = inject(),
    embedder: Embedder = inject(),
) -> "closing[Docs]":
    parts: dict[str, Any] = {"kinds": kinds, "retriever": retriever, "embedder": embedder}
    return closing(Docs(settings, manifest.is_reserved, one_shot=one_shot, **parts))
