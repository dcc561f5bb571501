"""Keep the stores of all sources in the cache, and open them together."""

import hashlib
import logging
import shutil
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import msgpack
from msgspec.structs import replace

from fanlight.capabilities.errors import SetupError

from ..pages.assets import FolderAssets
from ..pages.catalog_data import SourcePages
from ..pages.page import PageContext
from ..progress import Progress
from ..search.retrievers.base import Retriever
from ..settings import DocsSettings
from ..sources.packages.source import PackageFolder
from ..sources.source import Source
from .cached import CachedSource, cached_sources
from .directory import Directory
from .documents import DOCUMENTS, DocumentFile
from .joining import join
from .saving import INDEX, PAGES
from .snapshot import Snapshot, SourceFacts
from .store import Store
from .views import PUBLIC, Access, Views, access_to

log = logging.getLogger("fanlight.content")

_UNUSED_SECONDS = 30 * 24 * 3600
_LIBRARIES = (
    *("tantivy", "pyromark", "chardet", "emoji"),
    *("docutils", "griffelib", "html-to-markdown", "selectolax", "pypdfium2"),
)
"""Those that decide what a store holds. An upgrade to one builds it again."""


class Stores:
    """Makes snapshots of the sources. It blocks, and only `prepare` may run beside the rest."""

    def __init__(
        self,
        sources: Sequence[Source],
        settings: DocsSettings,
        is_reserved: Callable[[str], bool],
        retriever: Retriever,
        progress: Progress,
    ) -> None:
        self.failures: dict[Source, SetupError] = {}
        """The sources whose last good build is served, because they cannot be read now."""
        self._settings, self._is_reserved = settings, is_reserved
        self._retriever, self._progress = retriever, progress
        self._temporary: TemporaryDirectory[str] | None = None
        self._root = settings.cache_root / "docs"
        self._stores = list(map(self._store_of, sources))
        self._opened: dict[Store, CachedSource] = {}
        self._views: Views | None = None

    @property
    def sources(self) -> list[Source]:
        return [store.source for store in self._stores]

    @property
    def _full(self) -> Access:
        return access_to(source.own for source in self.sources)

    def start(self) -> Views:
        """Bring every store up to date, and return the first snapshots."""
        views = self._open_anywhere(self.sources, ())
        self._remove_unused()
        return views

    def prepare(self, source: Source) -> Store:
        """Build a source that is not served yet. Meanwhile, the others can go on changing."""
        store = self._store_of(source)
        with store.directory.lock(self._progress):
            store.reload()
            self._update(store)
        return store

    def change(self, added: Collection[Store], removed: Collection[Source]) -> None:
        """Change which sources there are, from the next `refresh` on."""
        self._stores = [*(store for store in self._stores if store.source not in removed), *added]
        self.failures = {s: error for s, error in self.failures.items() if s not in removed}

    def due(self) -> list[Source]:
        """List the sources in which a page is due to be published or to expire."""
        return [store.source for store in self._stores if store.is_due]

    def refresh(self, sources: Collection[Source], wanted: Collection[Access]) -> Views | None:
        """Return new snapshots if anything has changed. A source that fails holds back no other.

        It looks at these `sources`, and makes a snapshot for each `wanted` access too.
        """
        changed = []
        for store in (store for store in self._stores if store.source in sources):
            try:
                if store.has_changed():
                    changed.append(store.source)
                else:
                    self.failures.pop(store.source, None)
            except SetupError as error:
                self.failures[store.source] = error
        last = self._views
        is_current = (
            last
            and last.full == self._full
            and all(self._kept(access) for access in self._accesses(wanted))
        )
        views = last if is_current and not changed else self._open_anywhere(changed, wanted)
        return None if views == last else views

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()

    def _open_anywhere(self, sources: Collection[Source], wanted: Collection[Access]) -> Views:
        """Bring these sources' stores up to date, in the cache or else in a temporary folder."""
        try:
            return self._open(sources, wanted)
        except SetupError:
            raise
        except (OSError, ValueError) as error:  # Tantivy reports a full disk as the second.
            if self._temporary:
                raise
            log.warning(
                "Cannot use the cache, so the docs are built in a temporary folder: %s", error
            )
        try:
            self._temporary = TemporaryDirectory(
                prefix="fanlight-docs-", ignore_cleanup_errors=True
            )
        except OSError as error:
            raise SetupError(f"The docs need a cache_dir to write to: {error}") from None
        self._root = Path(self._temporary.name)
        self._stores = list(map(self._store_of, self.sources))
        return self._open(self.sources, wanted)

    def _store_of(self, source: Source) -> Store:
        """Name a store by all that decides what it holds."""
        own, settings = source.own, self._settings
        read = settings.drafts, settings.exclude, settings.formats, settings.max_file_bytes
        placed = settings.name, own.name, own.folder, own.exclude, own.site_url
        kinds = type(source), type(self._retriever)
        name = _digest((code_version(), kinds, source.identity, read, placed))
        return Store(source, self._root / name, self._retriever, self._progress)

    def _accesses(self, wanted: Collection[Access]) -> set[Access]:
        full = self._full
        return {PUBLIC, full, *(access & full for access in wanted)}

    def _seen_by(self, access: Access) -> list[Store]:
        return [store for store in self._stores if access_to([store.source.own]) <= access]

    def _kept(self, access: Access) -> Snapshot | None:
        """Return the last snapshot for an access, if none of its sources has changed."""
        last = self._views and self._views.snapshots.get(access)
        builds = [store.summary and store.summary.build for store in self._seen_by(access)]
        return last if last and builds == [s.summary.build for s in cached_sources(last)] else None

    def _open(self, sources: Collection[Source], wanted: Collection[Access]) -> Views:
        catalogs = {access: self._catalog_of(access) for access in self._accesses(wanted)}
        with ExitStack() as locks:
            # While one worker builds, the others wait here, and then find its work.
            directories = [*catalogs.values(), *(store.directory for store in self._stores)]
            for directory in sorted(directories, key=lambda directory: directory.path):
                locks.enter_context(directory.lock(self._progress))
            for store in self._stores:
                store.reload()
                if store.source in sources or not store.summary:
                    self._update(store)
            self._opened = {store: self._open_source(store) for store in self._stores}
            snapshots = {
                access: self._kept(access) or self._join(access, directory)
                for access, directory in catalogs.items()
            }
        self._views = Views(self._full, snapshots)
        return self._views

    def _catalog_of(self, access: Access) -> Directory:
        names = [store.directory.path.name for store in self._seen_by(access)]
        return Directory(self._root / f"catalog-{_digest((code_version(), names))}")

    def _update(self, store: Store) -> None:
        try:
            store.update()
            self.failures.pop(store.source, None)
        except SetupError as error:
            if store.source.reduce(error):
                return self._update(store)
            if not (store.summary and store.folder):
                raise
            self.failures[store.source] = error

    def _open_source(self, store: Store) -> CachedSource:
        summary, folder, path = store.summary, store.folder, store.directory.path
        assert summary
        assert folder
        if (last := self._opened.get(store)) and last.summary.build == summary.build:
            return last
        facts = facts_of(store.source)
        facts.digest, facts.titles_digest = summary.digest, summary.titles_digest
        if isinstance(folder, PackageFolder):
            facts.package = folder.provenance
        else:
            facts.commit = summary.freshness.revision
        encoded, documents = store.directory.map(PAGES), DocumentFile(path / DOCUMENTS)
        return CachedSource(
            facts,
            FolderAssets(folder, summary.generators, summary.configs, summary.skills),
            PageContext(self._settings.name, self._is_reserved, documents),
            self._retriever.open([path / INDEX]),
            lambda: replace(msgpack.decode(encoded, type=SourcePages), sections=summary.sections),
            summary,
            folder,
            documents,
        )

    def _join(self, access: Access, directory: Directory) -> Snapshot:
        opened = [(store, self._opened[store]) for store in self._seen_by(access)]
        return join(self._settings.name, opened, directory, self._retriever, self._progress)

    def _remove_unused(self) -> None:
        for folder in self._root.iterdir():
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                    shutil.rmtree(folder)


def facts_of(source: Source) -> SourceFacts:
    """Return what is known of a source before it is read."""
    return SourceFacts(source.own.name, source.own.scopes, source.version)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


@cache
def code_version() -> str:
    """Digest the code that writes a store, so that a new format cannot go without a new name."""
    digest = hashlib.sha256()
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            digest.update(f"{library} {version(library)}".encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()
