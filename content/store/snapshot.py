"""The docs that some callers see, at one moment. A request holds one from start to end."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import proxy

from ..failures import AmbiguousPage, ResourceNotFound, UnknownPage
from ..formats.markdown.plain import shorten
from ..pages.assets import Asset, Assets, asset_route
from ..pages.catalog import Catalog, CatalogData
from ..pages.page import Page, PageContext
from ..pages.prompts import Prompts
from ..pages.skills import collect_skills
from ..problems import Problem
from ..search.mentions import MentionFinder
from ..search.retrievers.base import Searcher
from ..search.scopes import Scopes
from ..search.suggestions import closest_pages
from ..sources.folder import LFS_POINTER, is_lfs_pointer
from .records import Report, Summary

_MAX_CANDIDATES = 25


class OpenSource(NamedTuple):
    """One source, as a snapshot has it."""

    name: str
    mount: str
    summary: Summary
    assets: Assets
    context: PageContext
    searcher: Searcher
    """Searches it alone."""


class Snapshot(Catalog):
    """Adds the index, the prompts and the files to a catalog. It never changes."""

    def __init__(
        self, site_name: str, data: CatalogData, sources: Sequence[OpenSource], searcher: Searcher
    ) -> None:
        super().__init__(data, {source.mount: source.context for source in sources}, site_name)
        self.sources, self.searcher = sources, searcher
        own = {source.mount: source.searcher for source in sources}
        self.scopes = Scopes(proxy(self), searcher, own)
        self.sections = {
            asset_route(source.mount + path).rstrip("/"): section
            for source in sources
            for path, section in source.summary.sections.items()
        }
        """What the author's navigation says of folders, by route."""
        self.prompts = Prompts(map(self.page, data.prompts), self.names)
        assets = {source.mount: source.assets for source in sources}
        self.skills, self.skill_problems = collect_skills(self.prompts, assets)
        self.mentions = MentionFinder(proxy(self), searcher)  # A cycle would keep files open.
        digests = " ".join([self.site_name, *(source.summary.digest for source in sources)])
        self.digest = hashlib.sha256(digests.encode()).hexdigest()[:32]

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

    @cached_property
    def versions_by_mount(self) -> dict[str, list[str]]:
        """Return the names of the versions that each source holds, newest first."""
        pages = defaultdict(list)
        for page in self.pages if self.versions.most_copies > 1 else ():
            pages[page.mount].append(page)
        return {mount: self.versions.among(own) for mount, own in pages.items()}

    @cached_property
    def assets(self) -> dict[str, str]:
        """Return the paths of the images and other files that pages refer to, by route."""
        return {asset_route(file): file for file in self._data.graph.files}

    def asset(self, route: str) -> Asset | None:
        file = self.assets.get(unicodedata.normalize("NFC", route))
        holders = [source for source in self.sources if file and file.startswith(source.mount)]
        source = max(holders, key=lambda source: len(source.mount), default=None)
        return source.assets.find(file.removeprefix(source.mount)) if file and source else None

    def report(self) -> Report:
        """Gather what is wrong in all the sources."""
        faults = [
            Problem(self.page(n).source_path, None, f"its links cannot be followed ({error})")
            for n, error in self.graph.errors.items()
        ]
        own = Report(faults=faults, clashes=self._data.clashes)
        return Report.joined([*(source.summary.report for source in self.sources), own])

    def missing_files(self) -> Iterator[Problem]:
        """Yield the files that pages refer to, and whose content is not there."""
        for source in self.sources:
            for file in (file for file in self.assets.values() if file.startswith(source.mount)):
                if is_lfs_pointer(source.assets.folder.root / file.removeprefix(source.mount)):
                    yield Problem(file, None, f"skipped: {LFS_POINTER}")
