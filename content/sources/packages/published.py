"""A package in the user's registry, as a source."""

import re
import shutil
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, Specifier

from fanlight.capabilities.errors import SetupError

from ...progress import Progress
from ...settings import DocsSettings, SourceSettings
from .archives import unpack
from .fuller_docs import ARCHIVE
from .home import attempt
from .npm_package import NpmPackage
from .npm_project import NPM_NAME
from .npm_registry import NPM_VERSION, download_from_npm
from .package import Package, Unavailable
from .python_package import PythonPackage
from .python_project import environment_of
from .source import PackageSource

_LOCATION = re.compile(rf"(pypi|npm):({NPM_NAME.pattern})(?:@(.+))?", re.ASCII)


class PublishedSource(PackageSource):
    """Serves `pypi:NAME[@VERSION]` or `npm:NAME[@VERSION]`. Without a version, it is the newest."""

    is_remote = True

    def __init__(self, own: SourceSettings, settings: DocsSettings, progress: Progress) -> None:
        found = _LOCATION.fullmatch(str(own.location))
        if not (found and _is_valid(*found.groups("latest"))):
            raise SetupError(
                "A package is written pypi:NAME or npm:NAME, with an optional @VERSION, "
                "as in pypi:flask@3.1.0 or npm:@scope/name@4."
            )
        self._registry, self._name, wanted = found.groups("")
        self._wanted = "" if wanted == "latest" else wanted
        super().__init__(own, settings, progress)
        self._release = self._home.path / "release"

    @classmethod
    def accepts(cls, location: Path | str) -> bool:
        return isinstance(location, str) and location.startswith(("pypi:", "npm:"))

    @property
    def revision(self) -> str | None:
        return super().revision if self._release.is_dir() else None

    def package(self) -> Package:
        if not self._release.is_dir():
            raise Unavailable("its files are gone from the cache, until the next fetch")
        return self._package_in(self._release)

    def fetch(self) -> None:
        with self._home.locked("fetch"), attempt() as outcome:
            self._update()
        if outcome.error:
            raise SetupError(f"Cannot fetch {self.own.location}: {outcome.error}.")
        # The index has just answered, and a command that ends at once would never look later.
        self._fuller.look(self.package(), only=ARCHIVE)

    def _update(self) -> None:
        present = None
        with attempt():
            present = self.package().version
        if present == self._wanted:
            return
        with self._home.scratch() as folder:
            if not (archive := self._download(folder, present)):
                return
            unpack(archive, draft := folder / "files")
            if self._package_in(draft).version != present:
                with self._home.locked("files"):
                    shutil.rmtree(self._release, ignore_errors=True)
                    draft.rename(self._release)

    def _download(self, folder: Path, present: str | None) -> Path | None:
        project = self.own.project
        if self._registry == "npm":
            return download_from_npm(self._name, self._wanted, folder, project, self.progress)
        from .python_index import PythonIndex

        index = PythonIndex(project and environment_of(project), self.progress)
        files = index.release(self._name, self._wanted)
        best = max(files, key=lambda file: (file.is_wheel, file.name.endswith("-any.whl")))
        return None if str(best.version) == present else index.download(best, folder)

    def _package_in(self, folder: Path) -> Package:
        if self._registry == "npm":
            return NpmPackage(folder, self._name)
        return PythonPackage(next(folder.glob("*.dist-info"), folder))


def _is_valid(registry: str, name: str, version: str) -> bool:
    if registry == "npm":
        return NPM_VERSION.fullmatch(version) is not None
    try:
        return "@" not in name and (version == "latest" or bool(Specifier(f"=={version}")))
    except InvalidSpecifier:
        return False
