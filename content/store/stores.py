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

from fanlight.capabilities.errors import SetupError

from ..pages.assets import Assets
from ..pages.catalog import CatalogData, SourcePages, build_catalog
from ..pages.page import PageContext
from ..progress import Progress
from ..search.retrievers.base import Retriever, Searcher
from ..settings import DocsSettings
from ..sources.source import Source
from .directory import Directory
from .documents import open_documents, open_texts
from .saving import INDEX
from .snapshot import OpenSource, Snapshot
from .store import Store

log = logging.getLogger("fanlight.content")

_UNUSED_SECONDS = 30 * 24 * 3600
_CATALOG, _BUILDS = "catalog", "builds"
_LIBRARIES = (
    *("tantivy", "pyromark", "chardet", "emoji"),
    *("docutils", "griffelib", "html-to-markdown", "selectolax", "pypdfium2"),
)
"""Those that decide what a store holds. An upgrade to one builds it again."""


class Stores:
    """Makes snapshots of the sources. It blocks, and only one thread may use it at a time."""

    def __init__(
        self,
        sources: Sequence[Source],
        settings: DocsSettings,
        is_reserved: Callable[[str], bool],
        retriever: Retriever,
        progress: Progress,
    ) -> None:
        self.sources = sources
        self.failures: dict[Source, SetupError] = {}
        """The sources whose last good build is served, because they cannot be read now."""
        self._settings, self._is_reserved = settings, is_reserved
        self._retriever, self._progress = retriever, progress
        self._temporary: TemporaryDirectory[str] | None = None
        self._opened: list[str] = []
        """The builds that the last snapshot was made from."""
        self._searchers: dict[str, Searcher] = {}
        """That of each of those builds."""
        self._use(settings.cache_root / "docs")

    def start(self) -> Snapshot:
        """Bring every store up to date, and return the first snapshot."""
        snapshot = self._open_anywhere(self.sources)
        assert snapshot
        self._remove_unused()
        return snapshot

    def due(self) -> list[Source]:
        """List the sources in which a page is due to be published or to expire."""
        return [store.source for store in self._stores if store.is_due]

    def refresh(self, sources: Collection[Source]) -> Snapshot | None:
        """Return a new snapshot if any of these has changed. One that fails holds back no other."""
        changed = []
        for store in (store for store in self._stores if store.source in sources):
            try:
                if store.has_changed():
                    changed.append(store.source)
                else:
                    self.failures.pop(store.source, None)
            except SetupError as error:
                self.failures[store.source] = error
        is_behind = changed or self._opened != self._builds()
        return self._open_anywhere(changed) if is_behind else None

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()

    def _open_anywhere(self, sources: Collection[Source]) -> Snapshot | None:
        """Bring these sources' stores up to date, and return a snapshot if anything is new."""
        try:
            return self._open(sources)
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
        self._use(Path(self._temporary.name))
        return self._open(self.sources)

    def _use(self, root: Path) -> None:
        self._root, names = root, [self._name(source) for source in self.sources]
        self._stores = [
            Store(source, root / name, self._retriever, self._progress)
            for source, name in zip(self.sources, names, strict=True)
        ]
        self._catalog = Directory(root / f"catalog-{_digest(names)}")

    def _name(self, source: Source) -> str:
        """Name a store by all that decides what it holds."""
        own, settings = source.own, self._settings
        read = settings.drafts, settings.exclude, settings.formats, settings.max_file_bytes
        placed = settings.name, own.name, own.folder, own.exclude, own.site_url
        kinds = type(source), type(self._retriever)
        return _digest((_code_version(), kinds, source.identity, read, placed))

    def _builds(self) -> list[str]:
        return [store.summary.build if store.summary else "" for store in self._stores]

    def _open(self, sources: Collection[Source]) -> Snapshot | None:
        with ExitStack() as locks:
            # While one worker builds, the others wait here, and then find its work.
            directories = [self._catalog, *(store.directory for store in self._stores)]
            for directory in sorted(directories, key=lambda directory: directory.path):
                locks.enter_context(directory.lock(self._progress))
            for store in self._stores:
                store.reload()
                if store.source in sources or not store.summary:
                    self._update(store)
            if self._opened == self._builds():
                return None
            snapshot = self._snapshot()
        self._opened = self._builds()
        return snapshot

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

    def _snapshot(self) -> Snapshot:
        opened, contexts, last = [], {}, self._searchers
        self._searchers = {}
        for store in self._stores:
            source, summary, path = store.source, store.summary, store.directory.path
            assert summary
            assert store.folder
            assets = Assets(store.folder, summary.generators, summary.configs, summary.skills)
            own = last.get(summary.build) or self._retriever.open([path / INDEX])
            self._searchers[summary.build] = own
            opened.append(OpenSource(source.own.name, source.mount, summary, assets, own))
            loaders = open_documents(path), open_texts(path)
            contexts[source.mount] = PageContext(self._settings.name, self._is_reserved, *loaders)
        indexes = [store.directory.path / INDEX for store in self._stores]
        searcher = self._retriever.open(indexes) if indexes[1:] else opened[0].searcher
        return Snapshot(self._catalog_data(opened, contexts), contexts, opened, searcher)

    def _catalog_data(
        self, opened: Sequence[OpenSource], contexts: dict[str, PageContext]
    ) -> CatalogData:
        directory, last = self._catalog, None
        wanted = {source.summary.layout: source.summary.build for source in opened}
        built = directory.read(_BUILDS, dict[str, str]) if directory.verify() else {}
        if built != wanted:
            if built.keys() == wanted.keys():
                last = directory.read(_CATALOG, CatalogData)
            pages = [store.pages() for store in self._stores]
            _require_apart(pages, opened)
            data = build_catalog(pages, contexts, last, self._progress)
            directory.unseal()
            directory.write(_CATALOG, data)
            directory.write(_BUILDS, wanted)
            directory.seal()
        return directory.read(_CATALOG, CatalogData)

    def _remove_unused(self) -> None:
        for folder in self._root.iterdir():
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                    shutil.rmtree(folder)


def _require_apart(pages: Sequence[SourcePages], opened: Sequence[OpenSource]) -> None:
    """Refuse a page of the source that has no name, if it lies in another source's folder."""
    mounts = tuple(source.mount for source in opened if source.mount)
    paths = [page.path for page in pages[0].pages] if mounts and not opened[0].mount else []
    if hidden := [path for path in paths if path.startswith(mounts)]:
        label = opened[0].assets.folder.label
        raise SetupError(f"{min(hidden)} in {label} lies under the name of a source.")


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


@cache
def _code_version() -> str:
    """Digest the code that writes a store, so that a new format cannot go without a new name."""
    digest = hashlib.sha256()
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            digest.update(f"{library} {version(library)}".encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()
