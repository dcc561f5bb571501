"""Look for the docs that a package does not ship: in its source archive, or else at its tag."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from ...progress import Progress
from ...settings import DocsSettings
from .archives import unpack
from .home import Home, attempt
from .package import Lacking, Package
from .python_package import PythonPackage
from .python_project import environment_of
from .repositories import checked_out
from .selection import copy_files, count_pages, project_docs, shipped_docs

log = logging.getLogger("fanlight.content")

ARCHIVE, REPOSITORY = "source archive", "repository"
_RECORD, _FOLDER = "fuller.json", "fuller"
_NEVER = 1e18

_Place: TypeAlias = Callable[[Package], AbstractContextManager[tuple[list[Path], str]]]
"""Gives the folders that may be a package's project, and the words for where they are from."""


class Search(Struct):
    """How far the search for one version's docs has come."""

    version: str
    origin: str = ""
    """Empty until they are found."""
    failures: dict[str, str] = {}
    retry_at: dict[str, float] = {}


class FullerDocs:
    def __init__(
        self, home: Home, project: Path | None, settings: DocsSettings, progress: Progress
    ) -> None:
        self.folder = home.path / _FOLDER
        self._home, self._project = home, project
        self._settings, self._progress = settings, progress

    def search_for(self, version: str) -> Search:
        search = self._home.read(_RECORD, Search)
        return search if search and search.version == version else Search(version)

    def places(self, package: Package) -> dict[str, _Place]:
        """Return the places to look in, in order. What is being edited has its docs at hand."""
        reach, places = self._settings.package_docs, dict[str, _Place]()
        if isinstance(package, PythonPackage) and package.is_from_an_index and reach != "installed":
            places[ARCHIVE] = self._archive
        if not package.is_local and reach == "repository":
            places[REPOSITORY] = self._repository
        return places

    def look(self, package: Package, only: str = "") -> bool:
        """Try each place that is due, and return whether there was one."""
        places = {name: place for name, place in self.places(package).items() if only in name}
        if not any(self._is_due(name, self.search_for(package.version)) for name in places):
            return False
        with self._home.locked("fetch"):
            search = self.search_for(package.version)  # Another worker may have been quicker.
            for name, place in places.items():
                if self._is_due(name, search):
                    self._try(name, place, package, search)
        return True

    def _is_due(self, name: str, search: Search) -> bool:
        return not search.origin and time.time() >= search.retry_at.get(name, 0)

    def _try(self, name: str, place: _Place, package: Package, search: Search) -> None:
        with self._home.scratch() as draft:
            with attempt() as outcome, place(package) as (roots, origin):
                docs = next(filter(None, map(project_docs, roots)), {})
                own = count_pages(shipped_docs(package.files(), b""))
                if count_pages(docs) <= own:
                    raise Lacking("it has no docs that the package lacks")
                copy_files(docs, draft / _FOLDER, self._settings.max_file_bytes)
                search.origin = origin
            if outcome.error:
                search.origin, search.failures[name] = "", str(outcome.error)
                is_final = isinstance(outcome.error, Lacking)
                pause = _NEVER if is_final else max(self._settings.refresh_seconds, 1)
                search.retry_at[name] = time.time() + pause
            with self._home.locked("files"):
                if search.origin:
                    log.info("Adding the docs of %s from %s.", package.name, search.origin)
                    shutil.rmtree(self.folder, ignore_errors=True)
                    (draft / _FOLDER).rename(self.folder)
                self._home.write(_RECORD, search)

    @contextmanager
    def _archive(self, package: Package) -> Iterator[tuple[list[Path], str]]:
        from .python_index import PythonIndex

        index = PythonIndex(self._project and environment_of(self._project), self._progress)
        files = index.release(package.name, package.version)
        if not (file := next((file for file in files if not file.is_wheel), None)):
            raise Lacking("the release has none")
        with self._home.scratch() as folder:
            unpack(index.download(file, folder), root := folder / "files")
            # A private package's name and version may be a stranger's in a public index.
            if PythonPackage(root).summary != package.summary:
                raise Lacking("the index has another package of this name")
            yield [root], f"the source archive {file.name}"

    @contextmanager
    def _repository(self, package: Package) -> Iterator[tuple[list[Path], str]]:
        if not package.repository:
            raise Lacking("the package names none that is public and has an https address")
        (url, directory), name = package.repository, package.name
        with checked_out(url, name, package.version, self._settings, self._progress) as (top, tag):
            own = (top / directory).resolve()
            # Of the many packages in one repository, only its namesake gets the docs at the top.
            is_namesake = url.removesuffix(".git").lower().endswith(f"/{name.lower()}")
            roots = [own] * (own.is_relative_to(top) and own.is_dir()) + [top] * is_namesake
            yield roots, f"the tag {tag} of {url}"
