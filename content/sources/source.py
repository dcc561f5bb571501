"""One folder or repository that is served, with the settings that apply to it."""

import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..progress import Progress
from ..settings import DocsSettings, SourceSettings
from .folder import Folder
from .git import Clone, Remote
from .layouts import find_docs

log = logging.getLogger("fanlight.content")

_PARALLEL_FETCHES = 4


class Source:
    def __init__(self, own: SourceSettings, settings: DocsSettings, progress: Progress) -> None:
        self.name, self.site_url = own.name, own.site_url
        self.failure: str | None = None
        """Why the last fetch failed."""
        self._own, self._settings = own, settings
        self.clone: Clone | None = None
        if isinstance(own.location, str):
            if own.project:
                raise SetupError("A git source takes no project, since its clone is its project.")
            self.clone = Clone(Remote.parse(own.location), settings.cache_root, progress)
        self._docs_at = lru_cache(maxsize=1)(self._find_docs)

    @property
    def mount(self) -> str:
        """What precedes the paths of its files."""
        return f"{self.name}/" if self.name else ""

    @property
    def identity(self) -> object:
        """All that decides what is read from it."""
        own, clone = self._own, self.clone
        place = (clone.tree, clone.remote.folder) if clone else _absolute(Path(own.location))
        return own.name, place, own.folder, own.project and _absolute(own.project), own.exclude

    @property
    def commit(self) -> str | None:
        return self.clone.commit if self.clone else None

    def fetch(self) -> None:
        """Only a first fetch that fails raises. Later, the last good files stay."""
        if self.clone is None:
            return
        try:
            self.clone.fetch()
            self.failure = None
        except SetupError as error:
            if self.commit is None and not self._docs_at.cache_info().currsize:
                raise
            if str(error) != self.failure:
                log.warning("Still serving the last commit that was fetched. %s", error)
            self.failure = str(error)

    @contextmanager
    def opened(self) -> Iterator[Folder]:
        """The docs folder. That of a clone does not change until the block ends."""
        own, clone = self._own, self.clone
        if clone is None:
            top = _absolute(Path(own.location))
            # With `folder`, the location is the project, as a clone is.
            project = _absolute(own.project) if own.project else top if own.folder else None
            root = top / (own.folder or "")
            yield Folder(
                root, self._settings, label=str(root), project=project, exclude=own.exclude
            )
            return
        with clone.held():
            if (commit := clone.commit) is None:
                raise SetupError(f"The clone of {clone.remote} is gone, until the next fetch.")
            docs = self._docs_at(clone, commit)
            label, root = f"{docs} of {clone.remote}", clone.tree / docs
            yield Folder(root, self._settings, label=label, project=clone.tree, exclude=own.exclude)

    def _find_docs(self, clone: Clone, commit: str) -> str:
        docs = self._own.folder or clone.remote.folder or find_docs(clone.tree)
        log.info("Reading the folder %s of %s, at commit %.12s.", docs, clone.remote, commit)
        return docs


def sources_of(settings: DocsSettings, progress: Progress) -> list[Source]:
    return [Source(own, settings, progress) for own in _each(settings)]


def fetch_all(sources: Sequence[Source], progress: Progress) -> None:
    if any(source.clone for source in sources):
        with progress.stage("fetching"), ThreadPoolExecutor(_PARALLEL_FETCHES) as threads:
            list(threads.map(Source.fetch, sources))


def _each(settings: DocsSettings) -> list[SourceSettings]:
    """`DOCS` as a source with no name, and `project` and `site_url` where they belong."""
    found = list(settings.sources)
    if settings.docs is not None:
        found.insert(0, SourceSettings.model_construct(name="", location=settings.docs))
    if settings.site_url:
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


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()
