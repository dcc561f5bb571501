"""Copy what callers can be given of the docs, and nothing else, from the cache to an index."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import msgpack
from msgspec.structs import replace

from fanlight.capabilities.errors import SetupError

from ..pages.assets import Asset, asset_route
from ..pages.catalog import decode_page
from ..pages.catalog_data import SourcePages
from ..pages.links import file_entries
from ..pages.navigation import Section
from ..pages.page import Location, Page
from ..pages.records import EMPTY, Buffer, Records
from ..pages.tables import Key, encode_each, encode_table
from ..progress import Progress
from ..search.entries import entries_of
from ..search.retrievers.base import Entry
from ..sources.listing import SKILL_FILE
from ..store.cached import CachedSource, cached_sources
from ..store.snapshot import Snapshot
from ..store.stores import code_version
from ..store.views import PUBLIC, Views
from ..tree.encoding import encode_tree, upwards
from .manifest import Blob, Manifest, StoredFile, StoredSource, digest_of
from .storage import PART_BYTES, Draft, put_blob

log = logging.getLogger("fanlight.content")


class Export:
    """Writes one build."""

    def __init__(self, views: Views, draft: Draft, progress: Progress) -> None:
        self.indexed = 0
        """How many pages the last build had not made searchable."""
        self._views, self._draft, self._progress = views, draft, progress
        self._blob = partial(put_blob, draft)
        self._locations: dict[tuple[str, str], Location] = {}

    def run(self, vectors: Iterable[bytes], exclude: Iterable[str]) -> None:
        whole, public = self._views.whole, self._views.snapshots[PUBLIC]
        files = _served_files(self._views.snapshots.values())
        sources = [self._source(s, files[s.mount], whole) for s in cached_sources(whole)]
        with self._progress.stage("storing the catalog"):
            catalog = self._catalog(whole)
            for_anyone = catalog if public is whole else self._catalog(public)
        rest = self._blob(vectors), list(map(digest_of, exclude))
        manifest = Manifest(code_version(), sources, catalog, for_anyone, *rest)
        with self._progress.stage("publishing"):
            self._draft.publish(manifest)

    def _source(self, source: CachedSource, files: set[str], whole: Snapshot) -> StoredSource:
        own, name = source.pages(), f" {source.facts.name}".rstrip()
        with self._progress.stage(f"storing{name}", len(own.pages)):
            for page in own.pages:
                encoded = source.documents.read(page.location)
                self._locations[page.mount, page.path] = self._draft.put(encoded)
                self._progress.advance()
        listed = [page for page in own.pages if page.is_listed]
        self._draft.index(source.facts, listed, partial(self._entries, source, f"indexing{name}"))
        table = encode_table(self._file_entries(source, files, whole))
        pages = []
        if len(self._views.full) > 1:
            moved, used = list(map(self._moved, own.pages)), [f for f in own.files if f in files]
            own = replace(own, pages=moved, files=used, sections=_used_sections(own))
            pages.append(msgpack.encode(own))
        return StoredSource(source.facts, self._blob([table.tobytes()]), self._blob(pages))

    def _entries(self, source: CachedSource, stage: str, pages: Sequence[Page]) -> Iterator[Entry]:
        self.indexed += len(pages)
        with self._progress.stage(stage, len(pages)):
            yield from entries_of(pages, source.documents.load, _warn_unindexed, self._progress)

    def _file_entries(
        self, source: CachedSource, paths: set[str], whole: Snapshot
    ) -> Iterator[tuple[Key, object]]:
        stored = {}
        for path in sorted(paths):
            if (asset := source.assets.find(path)) and (file := self._file(asset)):
                stored[path] = file
                yield ("file", path), file
        skills = (s for s in whole.skills.values() if s.prompt.page.mount == source.mount)
        for skill in skills:
            own = (skill.folder + name for name in skill.files)
            yield from ((("skill", skill.folder), path) for path in own if path in stored)

    def _file(self, asset: Asset) -> StoredFile | None:
        parts: Iterable[bytes]
        if not asset.filtered:
            parts = _parts_of(asset.file)
        elif (data := asset.filtered()) is not None:
            parts = [data]
        else:
            return None
        blob, digest, size = [], hashlib.sha256(), 0
        for part in parts:
            blob += self._blob([part])
            digest.update(part)
            size += len(part)
        return StoredFile(blob, size, digest.hexdigest()[:32])

    def _catalog(self, snapshot: Snapshot) -> Blob:
        data = replace(
            snapshot.data,
            overview=replace(snapshot.overview, clashes=[], link_errors={}),
            pages=encode_each(self._moved(decode_page(p)) for p in Records(snapshot.data.pages)),
            files=_used_files(snapshot),
            sections=EMPTY,
            tree=encode_tree(snapshot),
        )
        return self._blob(data.encode())

    def _moved(self, page: Page) -> Page:
        return replace(page, location=self._locations[page.mount, page.path])


def _warn_unindexed(page: Page, error: str) -> None:
    log.warning("%s is left out of search: %s", page.source_path, error)


def _parts_of(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from iter(partial(file.read, PART_BYTES), b"")
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None


def _used_files(snapshot: Snapshot) -> Buffer:
    """Leave out the names of the files that no page refers to, which nobody is told."""
    files = snapshot.resolver.files.values("route")
    return encode_table(file_entries(f for f in files if snapshot.file_at(asset_route(f))))


def _used_sections(source: SourcePages) -> dict[str, Section]:
    """Leave out the folders that hold only withheld pages."""
    routes = {folder for page in source.pages for folder in upwards(page.route_path)}
    own = source.sections.items()
    return {p: s for p, s in own if asset_route(source.mount + p).rstrip("/") in routes}


def _served_files(snapshots: Iterable[Snapshot]) -> Mapping[str, set[str]]:
    """Return the paths of the files that pages refer to, and of skills' files, by mount."""
    paths = defaultdict(set)
    for snapshot in snapshots:
        for source, path in snapshot.files():
            paths[source.mount].add(path)
        for skill in snapshot.skills.values():
            own = (skill.folder + name for name in skill.files if name != SKILL_FILE)
            paths[skill.prompt.page.mount].update(own)
    return paths
