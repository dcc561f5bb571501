"""Make snapshots of one build of an index."""

import shutil
import threading
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import Any
from weakref import finalize

from msgspec import convert, msgpack

from fanlight.capabilities.errors import SetupError

from ..pages.assets import Asset, SkillFile
from ..pages.catalog_data import CatalogData, SourcePages
from ..pages.cataloguing import build_catalog
from ..pages.page import PageContext
from ..pages.records import EMPTY
from ..pages.tables import Table
from ..progress import Progress
from ..search.retrievers.base import NoIndex
from ..settings import DocsSettings
from ..store.snapshot import OpenSource, Snapshot
from ..store.views import PUBLIC, Access, Views, access_to
from .manifest import Blob, StoredFile, digest_of
from .storage import Build


class OpenBuild:
    """A build, with a snapshot for each set of its sources that has been asked for."""

    def __init__(
        self,
        build: Build,
        settings: DocsSettings,
        is_reserved: Callable[[str], bool],
        scratch: Path,
    ) -> None:
        self.build, self._name = build, settings.name
        manifest, context = build.manifest, PageContext(settings.name, is_reserved, build.documents)
        if unknown := [
            each for each in settings.exclude if digest_of(each) not in manifest.excluded
        ]:
            advice = "Give `exclude` to `fanlight index`."
            raise SetupError(f"The index was built without excluding {unknown[0]}. {advice}")
        scratch = Path(mkdtemp(dir=scratch))
        finalize(build, shutil.rmtree, scratch, ignore_errors=True)
        self._sources = [
            OpenSource(
                stored.facts,
                _StoredAssets(build, stored.files, scratch),
                context,
                build.searcher([stored.facts]),
                partial(_pages, build, stored.pages),
            )
            for stored in manifest.sources
        ]
        self._full = access_to(source.facts for source in self._sources)
        self._built = {PUBLIC: manifest.public, self._full: manifest.whole}
        self._vectors = build.open(manifest.vectors) if settings.is_semantic else EMPTY
        self._snapshots: dict[Access, Snapshot] = {}

    def views(self, wanted: Collection[Access], progress: Progress) -> Views:
        accesses = {*self._built, *(access & self._full for access in wanted)}
        kept = self._snapshots
        self._snapshots = {a: kept.get(a) or self._snapshot(a, progress) for a in accesses}
        return Views(self._full, self._snapshots, self._vectors)

    def _snapshot(self, access: Access, progress: Progress) -> Snapshot:
        sources = [source for source in self._sources if access_to([source.facts]) <= access]
        if access in self._built:
            data = CatalogData.read(self.build.open(self._built[access]))
        else:
            contexts = {source.mount: source.context for source in sources}
            data = build_catalog([source.pages() for source in sources], contexts, None, progress)
        searcher = sources[0].searcher if sources else NoIndex()
        if sources[1:]:
            searcher = self.build.searcher([source.facts for source in sources])
        return Snapshot(self._name, data, sources, searcher)


def _pages(build: Build, blob: Blob) -> SourcePages:
    return msgpack.decode(b"".join(build.parts(blob)), type=SourcePages)


class _StoredAssets:
    """Copies a file out of the index when it is first asked for, to be sent from the disk."""

    def __init__(self, build: Build, table: Blob, scratch: Path) -> None:
        self._build, self._blob, self._scratch = build, table, scratch

    def find(self, path: str) -> Asset | None:
        if not (stored := self._stored(path)):
            return None
        file = self._scratch / stored.digest / PurePosixPath(path).name
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = self._scratch / f"draft-{threading.get_ident()}"
            with draft.open("wb") as output:
                output.writelines(self._build.parts(stored.blob))
            draft.replace(file)
        return Asset(file)

    def skill_files(self, folder: str) -> Mapping[str, SkillFile]:
        files = ((path, self._stored(path)) for path in self._table.get("skill", folder))
        return {path: SkillFile(file.size, file.digest) for path, file in files if file}

    @cached_property
    def _table(self) -> Table[Any]:
        return Table(self._build.open(self._blob))

    def _stored(self, path: str) -> StoredFile | None:
        found = self._table.get("file", path)
        return convert(found[0], StoredFile) if found else None
