"""The service that holds the docs' current snapshots, and replaces them when they change."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from fanlight.capabilities import Busy, inject
from fanlight.capabilities.calls.callers import Caller
from fanlight.capabilities.definition.services import SlowService
from fanlight.capabilities.features.declarations import OneShot
from fanlight.capabilities.features.manifest import Manifest

from .index.following import Follower
from .progress import Progress
from .search.embeddings.embedder import Embedder
from .search.ranking import Ranking, rank
from .search.retrievers.base import Retriever
from .search.retrievers.embedded import TantivyRetriever
from .settings import DocsSettings, SourceSettings, needing_extra
from .sources.kinds import SourceKinds
from .sources.source import Source
from .store.snapshot import Snapshot, SourceFacts
from .store.views import PUBLIC, Access, Views, access_to
from .threads import in_background
from .updates import Updater

if TYPE_CHECKING:
    from .search.embeddings.semantic import Semantic

log = logging.getLogger("fanlight.content")

PATIENT_SECONDS = 10
"""Ordinary docs load within this, and until then a call waits for them."""
BRIEF_SECONDS = 2
"""How long a later call waits."""
_RETRY = 2
_MOST_VIEWS = 32


class Docs(SlowService):
    """Holds the current snapshots of the docs, and replaces them when they change."""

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
        self.updater: Updater | Follower
        if settings.index:
            self.updater = Follower(settings, is_reserved, self.progress, self._publish)
        else:
            parts = kinds, retriever or TantivyRetriever(), self.progress
            self.updater = Updater(settings, is_reserved, *parts, self._publish)
        self._views: Views | None = None
        self._last_used: dict[Access, float] = {}
        self._opening: dict[Access, asyncio.Future[None]] = {}
        self._opened_at, self._load_ended = time.monotonic(), asyncio.Event()
        self.semantic = _semantic(embedder, settings, one_shot) if embedder else None

    @property
    def sources(self) -> Sequence[SourceSettings | SourceFacts]:
        """Return all the sources, whoever may see them."""
        return self.updater.sources

    @property
    def views(self) -> Views:
        if self._views is None:
            raise self._busy()
        return self._views

    @property
    def snapshot(self) -> Snapshot:
        """Return the docs that need no scope."""
        return self.views.snapshots[PUBLIC]

    def snapshot_for(self, caller: Caller) -> Snapshot:
        """Return what a caller sees, after `wait_for`. Take it once, since it may be replaced."""
        views = self.views
        if (snapshot := views.snapshots.get(views.access_of(caller))) is None:
            raise Busy(
                f"Your sources are being opened. Try again in {_RETRY} s.", retry_after=_RETRY
            )
        return snapshot

    @property
    def is_ready(self) -> bool:
        return self._views is not None

    async def load(self) -> None:
        self._opened_at = time.monotonic()
        job = in_background(self._load)
        try:
            await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            self._stop()
            await asyncio.to_thread(self.updater.join, job)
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

    async def wait_for(self, caller: Caller) -> None:
        """Wait for the docs, and then for a snapshot of just the sources that a caller sees."""
        await self.wait()
        if not (access := self.views.access_of(caller)):
            return
        self._last_used[access] = time.monotonic()
        if access in self.views.snapshots:
            return
        if access not in self._opening:
            recent = sorted(self._last_used.items(), key=lambda use: use[1])[-_MOST_VIEWS:]
            self._last_used, self.updater.wanted = dict(recent), [access for access, _ in recent]
            opening = asyncio.wrap_future(in_background(self.updater.open_views))
            opening.add_done_callback(lambda _: self._opening.pop(access))
            self._opening[access] = opening
        await asyncio.wait([self._opening[access]], timeout=PATIENT_SECONDS)

    async def seen_by(self, caller: Caller) -> Snapshot:
        """Wait for what a caller sees, and return it. The call path does the waiting itself."""
        await self.wait_for(caller)
        return self.snapshot_for(caller)

    def read(self) -> None:
        """Fetch and build every source, each of which must give a page. It blocks."""
        self.updater.start(waits_for_all=self._one_shot)

    def refresh(self) -> None:
        """Take in any changes now. If that fails, the last good snapshots stay."""
        self.updater.refresh()

    @property
    def stale(self) -> str | None:
        """Return why the pages may be out of date, in words that are safe to show anyone."""
        return self.updater.problem

    def search(
        self,
        snapshot: Snapshot,
        query: str,
        limit: int,
        prefix: str = "",
        language: str = "",
        previous: str = "",
        *,
        by_meaning: bool = True,
    ) -> Ranking:
        """Rank the pages for a query. `previous` is the earlier question, if it follows one up."""
        vectors = self.semantic.of(self.views.whole) if self.semantic and by_meaning else None
        meaning, scopes = vectors.within(snapshot) if vectors else None, snapshot.scopes
        scope = scopes.of_prefix(prefix) if prefix.strip() else scopes.of_query(query, previous)
        query, previous = scope.without_names(query), scope.without_names(previous)
        return rank(snapshot, scope, query, limit, meaning, language, previous)

    def close(self) -> None:
        self._stop()
        self.updater.close()

    def _load(self) -> None:
        self.read()
        self.progress.has_bars = False  # Later work must not draw over the log.
        if not self._one_shot:
            self.updater.follow()
        elif self.semantic:
            self.semantic.wait()

    def _busy(self) -> Busy:
        if self._load_ended.is_set():
            return Busy("The gateway is stopping, and did not load the docs.", retry_after=_RETRY)
        # A count would tell of the pages that only some may see.
        stage = self.progress.now.name if access_to(self.sources) else self.progress.now
        message = f"The docs are still loading ({stage}). Try again in {_RETRY} s."
        return Busy(message, retry_after=_RETRY)

    def _stop(self) -> None:
        self.updater.stop()
        if self.semantic:
            self.semantic.close()

    def _publish(self, views: Views) -> None:
        is_news = self._views is None or self._views.whole is not views.whole
        last, self._views = self._views, views
        if is_news and last:
            log.info("The docs changed; serving %d pages.", len(views.whole.pages))
        if is_news and self.semantic:
            self.semantic.follow(views.whole, views.vectors)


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
