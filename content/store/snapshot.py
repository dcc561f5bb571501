"""The docs that some callers see, at one moment. A request holds one from start to end."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from weakref import proxy

from msgspec import Struct

from ..failures import AmbiguousPage, ResourceNotFound, UnknownPage
from ..formats.markdown.plain import shorten
from ..pages.assets import Asset, Assets
from ..pages.catalog import Catalog
from ..pages.catalog_data import CatalogData, SourcePages
from ..pages.page import Page, PageContext
from ..pages.prompts import Prompts
from ..pages.skills import collect_skills
from ..pages.tables import Table
from ..search.mentions import MentionFinder
from ..search.retrievers.base import Searcher
from ..search.scopes import Scopes
from ..search.suggestions import closest_pages
from ..sources.packages.pages import Provenance

_MAX_CANDIDATES = 25


class SourceFacts(Struct):
    """What callers are told of one source, and who may see it."""

    name: str
    scopes: tuple[str, ...]
    version: str | None
    """The release that it describes, if that is known."""
    digest: str = ""
    """A digest of all that is served, which is the same on every machine."""
    titles_digest: str = ""
    """A digest of the pages' routes, titles and descriptions."""
    commit: str | None = None
    package: Provenance | None = None

    @property
    def mount(self) -> str:
        return f"{self.name}/" if self.name else ""


@dataclass(frozen=True)
class OpenSource:
    """One source, as a snapshot has it."""

    facts: SourceFacts
    assets: Assets
    context: PageContext
    searcher: Searcher
    """Searches it alone."""
    pages: Callable[[], SourcePages]
    """Reads what a new catalog needs of it."""

    @property
    def mount(self) -> str:
        return self.facts.mount


class Snapshot(Catalog):
    """Adds the index, the prompts and the files to a catalog. It never changes."""

    def __init__(
        self, site_name: str, data: CatalogData, sources: Sequence[OpenSource], searcher: Searcher
    ) -> None:
        super().__init__(data, {source.mount: source.context for source in sources}, site_name)
        self.sources, self.searcher = sources, searcher
        own = {source.mount: source.searcher for source in sources}
        self.scopes = Scopes(proxy(self), searcher, own)
        self._files = Table[str](data.used_files)
        self.prompts = Prompts(self.preloading(map(self.page, data.overview.prompts)), self.names)
        assets = {source.mount: source.assets for source in sources}
        self.skills, self.skill_problems = collect_skills(self.prompts, assets)
        self.mentions = MentionFinder(proxy(self), searcher)  # A cycle would keep files open.
        digests = " ".join([self.site_name, *(source.facts.digest for source in sources)])
        self.digest = hashlib.sha256(digests.encode()).hexdigest()[:32]

    def scopes_for(self, page: Page | None) -> tuple[str, ...]:
        """Return the scopes that a page needs. With none, those that any of these pages may."""
        sources = (source for source in self.sources if not page or source.mount == page.mount)
        return tuple(sorted({scope for source in sources for scope in source.facts.scopes}))

    def find(
        self, name: str, missing: type[ResourceNotFound | UnknownPage] = ResourceNotFound
    ) -> Page:
        """Return the page with this id, route, URL, source path, alias or unique last segment."""
        pages = self.names.find(name)
        if len(pages) == 1:
            return pages[0]
        quoted = repr(shorten(name, 200))
        if pages:
            message = f"{len(pages)} pages are called {quoted}. Call again with a candidate's id."
            raise AmbiguousPage(message, candidates=[page.id for page in pages[:_MAX_CANDIDATES]])
        suggestions = [page.id for page in self.closest(name)]
        advice = "Use one of the suggestions, or call search" if suggestions else "Call search"
        raise missing(f"No page is called {quoted}. {advice}.", suggestions=suggestions)

    def closest(self, name: str) -> list[Page]:
        """List the pages that a wrong name most likely meant."""
        return closest_pages(self, self.searcher, name)

    def file_at(self, route: str) -> str | None:
        """Return the path of an image or other file that some page refers to."""
        files = self._files.get("route", unicodedata.normalize("NFC", route))
        return files[-1] if files else None

    def routes_of_stem(self, stem: str) -> Sequence[str]:
        """Return the routes of those files that have this one, but for their suffixes."""
        return self._files.get("stem", stem)

    def files(self) -> Iterator[tuple[OpenSource, str]]:
        """Yield all of them, each with its source and its path in that."""
        return filter(None, map(self._holder, self._files.values("route")))

    def asset(self, route: str) -> Asset | None:
        """Find such a file. It blocks."""
        found = (file := self.file_at(route)) and self._holder(file)
        return found[0].assets.find(found[1]) if found else None

    def _holder(self, file: str) -> tuple[OpenSource, str] | None:
        holders = [source for source in self.sources if file.startswith(source.mount)]
        source = max(holders, key=lambda source: len(source.mount), default=None)
        return (source, file.removeprefix(source.mount)) if source else None
