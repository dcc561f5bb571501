"""Build snapshots of a folder, doing again only the work that its changes call for."""

import logging
from typing import TYPE_CHECKING, TypeAlias

from .documents import Source, read_sources
from .folder import Folder, Listing, Problem
from .options import ContentError, ContentOptions
from .pages import Page, make_pages
from .search.index import SearchIndex
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .cache import Cache

log = logging.getLogger("fanlight.content")

CACHED_FROM_BYTES = 500_000
"""A smaller folder builds in memory about as fast as its cache would load."""

_WARNINGS_SHOWN = 20

_Parts: TypeAlias = tuple[dict[str, Source], tuple[Page, ...], SearchIndex]


class Builder:
    """Blocking, and for one thread at a time."""

    def __init__(self, options: ContentOptions) -> None:
        self.folder = Folder(options)
        self._options = options
        self._listing: Listing | None = None
        self._sources: dict[str, Source] = {}
        self._problems: set[Problem] = set()
        self._cache_works = True

    def build(self, listing: Listing) -> Snapshot:
        is_large = sum(size for *_, size in listing.markdown.values()) >= CACHED_FROM_BYTES
        built = self._through_cache(listing) if is_large and self._cache_works else None
        sources, pages, index = built or self._read(listing, self._sources, None)
        snapshot = Snapshot(self._options.name, self.folder, pages, listing.others, index)
        self._warn(listing.problems + [p for source in sources.values() for p in source.problems])
        if not pages and self._listing is None:
            root = self.folder.root
            raise ContentError(f"Every Markdown file in {root} is a draft or cannot be read.")
        self._listing, self._sources = listing, sources
        return snapshot

    def is_current(self, listing: Listing) -> bool:
        """Whether the last snapshot still shows the folder as it is."""
        return listing == self._listing and all(
            source.includes_are_current(self.folder, listing)
            for source in self._sources.values()
            if source.needs
        )

    def _through_cache(self, listing: Listing) -> _Parts | None:
        from .cache import Cache

        cache = Cache(self._options)
        try:
            with cache.locked():
                try:
                    return self._read(listing, self._sources or cache.load_sources(), cache)
                except ValueError as error:
                    log.warning("The cache is damaged, and is being built again: %s", error)
                    cache.clear()
                    return self._read(listing, self._sources, cache)
        except (OSError, ValueError) as error:
            log.warning("Cannot use the cache, so the index is kept in memory: %s", error)
            self._cache_works = False
            return None

    def _read(self, listing: Listing, known: dict[str, Source], cache: "Cache | None") -> _Parts:
        sources = read_sources(self.folder, listing, known)
        pages, _ = make_pages(sources.values(), self._options)
        if cache is None:
            return sources, pages, SearchIndex(pages)
        # On an edit the keys tell: another worker may have published the same pages already.
        unchanged = bool(self._sources) or sources == known
        return sources, pages, cache.index(pages, sources, unchanged=unchanged)

    def _warn(self, problems: list[Problem]) -> None:
        new = [problem for problem in problems if problem not in self._problems]
        for problem in new[:_WARNINGS_SHOWN]:
            log.warning("%s", problem)
        if len(new) > _WARNINGS_SHOWN:
            log.warning("%d more warnings: `fanlight check` lists all.", len(new) - _WARNINGS_SHOWN)
        self._problems = set(problems)
