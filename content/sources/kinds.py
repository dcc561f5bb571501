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
_KINDS: tuple[type[Source], ...] = (
    *(InstalledSource, PublishedSource, WebSource, GitOrWebSource, GitSource, LocalSource),
)


class SourceKinds(tuple[type[Source], ...]):
    """A service that adds kinds of source. They are asked before the built-in ones."""


def sources_of(
    settings: DocsSettings, progress: Progress, added: Sequence[type[Source]] = ()
) -> list[Source]:
    kinds = [*added, *_KINDS]
    found = [
        next(kind for kind in kinds if kind.accepts(own.location))(own, settings, progress)
        for own in _each(settings)
    ]
    return [*found, *translations(found)]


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
    if settings.deps:
        found += dependencies_of(settings.deps, [own.name for own in found])
        if not found:
            raise SetupError(f"The project in {settings.deps} has no dependencies to serve.")
    return found


def _lies_in(location: Path | str, project: Path) -> bool:
    real = [os.path.realpath(Path(path).expanduser()) for path in (location, project)]
    return isinstance(location, Path) and Path(real[0]).is_relative_to(real[1])
