"""Turn the settings into sources, each of the first kind that accepts its location."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..progress import Progress
from ..settings import DocsSettings, SourceSettings
from .git import GitSource
from .git_or_web import GitOrWebSource
from .packages.dependencies import dependencies_of
from .packages.installed import InstalledSource
from .packages.published import PublishedSource
from .source import LocalSource, Source
from .translations import translations
from .web.source import WebSource

log = logging.getLogger("fanlight.content")

STILL_SERVING = "Still serving what was last fetched. %s"
_PARALLEL_FETCHES = 4


class SourceKinds(tuple[type[Source], ...]):
    """A service that adds kinds of source. They are asked before the built-in ones."""


class SourceList:
    """Makes the sources: those of the settings, the project's dependencies, and the added ones."""

    def __init__(
        self, settings: DocsSettings, progress: Progress, kinds: Sequence[type[Source]] = ()
    ) -> None:
        self._settings, self._progress = settings, progress
        self._kinds: list[type[Source]] = [*kinds, InstalledSource, PublishedSource]
        self._kinds += WebSource, GitOrWebSource, GitSource, LocalSource
        named = [self.make(own) for own in _each(settings)]
        self.fixed: list[Source] = [*named, *translations(named)]
        """Those that stay for as long as the gateway runs."""

    def at_start(self) -> list[Source]:
        sources = [*self.fixed, *map(self.make, self.dependencies())]
        if self._settings.deps and not (sources or self._settings.editable_sources):
            raise SetupError(f"The project in {self._settings.deps} has no dependencies to serve.")
        return sources

    def dependencies(self) -> list[SourceSettings]:
        """List what the project's manifests name now."""
        project = self._settings.deps
        return dependencies_of(project, [s.own.name for s in self.fixed]) if project else []

    def make(self, own: SourceSettings, *, public_only: bool = False) -> Source:
        kind = next(kind for kind in self._kinds if kind.accepts(own.location))
        source = kind(own, self._settings, self._progress)
        source.public_only = public_only
        return source


def fetch_all(sources: Sequence[Source], progress: Progress) -> dict[Source, SetupError]:
    """Fetch the remote sources. Return the failures, but raise one that leaves nothing to serve."""
    if not (remote := [source for source in sources if source.is_remote]):
        return {}
    with progress.stage("fetching"), ThreadPoolExecutor(_PARALLEL_FETCHES) as threads:
        fetches = {source: threads.submit(source.fetch) for source in remote}
    failures = {}
    for source, fetch in fetches.items():
        try:
            fetch.result()
        except SetupError as error:
            if source.revision is None:
                raise
            log.warning(STILL_SERVING, error)
            failures[source] = error
    return failures


def _each(settings: DocsSettings) -> list[SourceSettings]:
    """List the sources. `DOCS` is one with no name, and `project` and `site_url` are handed out."""
    found = list(settings.sources)
    if settings.docs is not None:
        found.insert(0, SourceSettings.model_construct(name="", location=settings.docs))
    if settings.site_url and found:
        if found[0].name and len(found) > 1:
            raise SetupError("With several sources, set site_url for each under [[sources]].")
        found[0] = found[0].model_copy(update={"site_url": found[0].site_url or settings.site_url})
    if project := settings.project:
        inside = [own for own in found if _lies_in(own.location, project)] or found[:1]
        found = [
            own.model_copy(update={"project": own.project or project}) if own in inside else own
            for own in found
        ]
    return found


def _lies_in(location: Path | str, project: Path) -> bool:
    real = [os.path.realpath(Path(path).expanduser()) for path in (location, project)]
    return isinstance(location, Path) and Path(real[0]).is_relative_to(real[1])
