"""Build an index: read the sources into the cache, and copy what is served from there."""

import logging
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from fanlight.capabilities import Busy
from fanlight.capabilities.errors import SetupError

from ..changes import require_pages
from ..notices import Notices
from ..pages.catalog import Catalog
from ..progress import Progress
from ..search.embeddings.embedder import open_embedder
from ..search.retrievers.base import Entry, NoIndex
from ..settings import DocsSettings
from ..sources.kinds import SourceList, fetch_all
from ..sources.source import Source
from ..store.cached import cached_sources
from ..store.stores import Stores, facts_of
from ..store.views import Views
from .exporting import Export
from .locations import storage_at

log = logging.getLogger("fanlight.content")


class Built(NamedTuple):
    label: str
    pages: int
    indexed: int
    """The pages that the last build had not made searchable."""


def build_index(settings: DocsSettings, location: Path | str) -> Built:
    """Publish a new build, or raise `SetupError` and leave the last one as it is."""
    progress = Progress()
    sources = SourceList(settings, progress).at_start()
    stores = Stores(sources, settings, lambda path: False, _NoRetriever(), progress)
    with closing(storage_at(location, settings, progress)) as storage, closing(stores):
        try:
            with storage.draft(list(map(facts_of, sources))) as draft:
                views = _read(sources, stores, progress)
                export = Export(views, draft, progress)
                export.run(_vectors(views.whole, settings), settings.exclude)
        except Busy as busy:
            raise SetupError(f"Cannot reach {storage.label}: {busy.__cause__ or busy}") from None
    return Built(storage.label, len(views.whole.all_pages), export.indexed)


def _read(sources: Sequence[Source], stores: Stores, progress: Progress) -> Views:
    """Unlike a gateway, it refuses what is stale or partial: that would replace a good build."""
    for failure in fetch_all(sources, progress).values():
        raise failure
    with progress.stage("looking for packages' docs", len(sources)):
        for source in sources:
            source.supplement()
            progress.advance()
    views = stores.start()
    Notices().log(views.whole)
    for source, opened in zip(sources, cached_sources(views.whole), strict=True):
        require_pages(source, opened.summary, opened.folder.label)
        if unread := opened.summary.unread:
            advice = "Let this user read it, or name it in `exclude`."
            raise SetupError(f"Cannot read {unread[0]} in {opened.folder.label}. {advice}")
        if opened.summary.freshness.rules.next_change < float("inf"):
            log.warning("A page is due to be published or to expire. Only a later build does that.")
    return views


def _vectors(catalog: Catalog, settings: DocsSettings) -> list[bytes]:
    with contextmanager(open_embedder)(settings) as embedder:
        if embedder is None:
            return []
        from ..search.embeddings.semantic import Semantic

        with closing(Semantic(embedder, settings.cache_root, retries=False)) as semantic:
            semantic.follow(catalog)
            semantic.wait()
            if (vectors := semantic.of(catalog)) is None:
                raise SetupError("The pages could not be embedded, so nothing was published.")
            return [vectors.encode(embedder.identity)]


class _NoRetriever:
    """Leaves the cache without a search index, since the index gets one of its own."""

    def write(self, folder: Path, added: Iterable[Entry], removed: Collection[int]) -> None:
        folder.mkdir(exist_ok=True)

    def open(self, folders: Sequence[Path]) -> NoIndex:
        return NoIndex()
