"""What every source that is a package shares: its pages are written into the cache."""

import hashlib
import logging
import shutil
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from msgspec import Struct

from fanlight.capabilities.errors import SetupError

from ...progress import Progress
from ...settings import DocsSettings, SourceSettings
from ..folder import Folder
from ..source import Source
from .fuller_docs import FullerDocs, Search
from .home import Home, attempt
from .package import Package
from .pages import Extent, PageWriter, Provenance

log = logging.getLogger("fanlight.content")

_WRITTEN = "pages.json"


class PackageFolder(Folder):
    """The pages of a package, with where they came from."""

    provenance: Provenance


class _State(Struct):
    """All that a package's pages depend on, at one moment."""

    digest: str
    package: Package | None
    search: Search
    problem: str


class _Written(Struct):
    digest: str
    extent: Extent
    provenance: Provenance
    has_failed: bool
    """Whether the next start should try again."""

    @property
    def revision(self) -> str:
        return _digest(self)


class PackageSource(Source):
    """Serves a package's README, its docs and an API reference. None of its code is run."""

    def __init__(self, own: SourceSettings, settings: DocsSettings, progress: Progress) -> None:
        if own.folder:
            raise SetupError("A source that is a package takes no folder.")
        super().__init__(own, settings, progress)
        read = own.exclude, settings.exclude, settings.formats
        name = _digest((self.identity, settings.max_file_bytes, *read))
        self._home = Home(settings.cache_root / "packages" / name, progress)
        self._fuller = FullerDocs(self._home, own.project, settings, progress)
        self._tree = self._home.path / "pages"
        self._label = str(own.location).removeprefix("installed:")
        self._opened: _Written | None = None
        """Within `open`, where an upgrade must not change the revision."""
        self._known: tuple[object, Package] | None = None
        """The package with its stamp, so that its metadata is read once."""
        self._problem: str | None = None
        """The last that was logged, or None until it has been opened."""

    @abstractmethod
    def package(self) -> Package:
        """Return the package as it is now, or raise `Unavailable`."""

    @property
    def identity(self) -> object:
        return self.own.location, self.own.project, self.settings.package_docs

    @property
    def revision(self) -> str | None:
        if opened := self._opened:
            return opened.revision
        digest, written = self._state().digest, self._home.read(_WRITTEN, _Written)
        return written.revision if written and written.digest == digest else digest

    @property
    def version(self) -> str | None:
        with attempt():
            return self.package().version
        return None

    @contextmanager
    def open(self) -> Iterator[Folder]:
        with self._home.locked("files"):
            state, written = self._state(), self._home.read(_WRITTEN, _Written)
            if written and written.has_failed and self._problem is None:
                written = None
            if not (written and written.digest == state.digest and self._tree.is_dir()):
                written = self._write(state, Extent.ALL)
            if state.problem and state.problem != self._problem:
                log.warning("%s has no docs: %s.", self._label, state.problem)
            self._problem = state.problem
            folder = self._folder()
            folder.provenance, self._opened = written.provenance, written
            try:
                yield folder
            finally:
                self._opened = None

    def supplement(self) -> bool:
        with attempt():
            return self._known is not None and self._fuller.look(self._known[1])
        return False

    def reduce(self, error: SetupError) -> bool:
        with self._home.locked("files"):
            state, written = self._state(), self._home.read(_WRITTEN, _Written)
            if not (written and written.digest == state.digest and written.extent):
                return False
            log.warning("Leaving out some of %s: %s", self._label, error)
            self._write(state, Extent(written.extent - 1))
        return True

    def _folder(self) -> PackageFolder:
        tree, exclude = self._tree, self.own.exclude
        return PackageFolder(tree, self.settings, label=self._label, project=tree, exclude=exclude)

    def _state(self) -> _State:
        with attempt() as outcome:
            package = self.package()
            stamp, known = package.stamp(), self._known
            self._known = _, package = known if known and known[0] == stamp else (stamp, package)
            search = self._fuller.search_for(package.version)
            facts = _code_version(), stamp, search.origin, search.failures
            return _State(_digest(facts), package, search, "")
        self._known = None
        return _State(_digest(outcome.error), None, Search(""), str(outcome.error))

    def _write(self, state: _State, extent: Extent) -> _Written:
        package, search = state.package, state.search
        provenance = Provenance(self._label)
        writer = PageWriter(self._folder(), provenance)
        try:
            (self._home.path / _WRITTEN).unlink(missing_ok=True)
            shutil.rmtree(self._tree, ignore_errors=True)
            if package:
                provenance.package, provenance.version = package.name, package.version
                writer.write(
                    package, extent, (self._fuller.folder, search.origin) if search.origin else None
                )
                provenance.missing += self._unfound(package, search, extent)
            else:
                provenance.missing.append(f"everything: {state.problem}")
            writer.write_info(package.summary if package else "")
            has_failed = writer.has_failed or extent is not Extent.ALL
            written = _Written(state.digest, extent, provenance, has_failed)
            self._home.write(_WRITTEN, written)
        except OSError as error:
            raise SetupError(f"Cannot keep the pages of {self._label}: {error}") from None
        return written

    def _unfound(self, package: Package, search: Search, extent: Extent) -> list[str]:
        if extent is not Extent.ALL:
            return [f"{'docs' if extent else 'everything'}: the pages cannot be built"]
        places = () if search.origin else self._fuller.places(package)
        return [
            f"docs from its {place}: {search.failures.get(place, 'not fetched yet')}"
            for place in places
        ]


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


@cache
def _code_version() -> str:
    """Digest the code that writes the pages, so that a new release writes them again."""
    here = Path(__file__).parent
    files = sorted([*here.glob("*.py"), *here.parents[1].glob("formats/**/*.py")])
    return _digest([file.read_bytes() for file in files])
