"""Join some stores into one snapshot, with a catalog that is kept in the cache."""

from collections.abc import Sequence

from fanlight.capabilities.errors import SetupError

from ..pages.catalog_data import CatalogData, SourcePages
from ..pages.cataloguing import build_catalog
from ..progress import Progress
from ..search.retrievers.base import NoIndex, Retriever
from .cached import CachedSource
from .directory import Directory
from .saving import INDEX
from .snapshot import Snapshot
from .store import Store

_CATALOG, _BUILDS = "catalog", "builds"


def join(
    site_name: str,
    opened: Sequence[tuple[Store, CachedSource]],
    directory: Directory,
    retriever: Retriever,
    progress: Progress,
) -> Snapshot:
    """Make a snapshot. Call it under the locks of the stores and of the catalog's directory."""
    stores, sources = [store for store, _ in opened], [source for _, source in opened]
    contexts, last = {source.mount: source.context for source in sources}, None
    wanted = {source.summary.layout: source.summary.build for source in sources}
    built = directory.read(_BUILDS, dict[str, str]) if directory.verify() else None
    if built != wanted:
        if built and built.keys() == wanted.keys():
            last = CatalogData.read(directory.map(_CATALOG))
        pages = [source.pages() for source in sources]
        _require_apart(pages, sources)
        data = build_catalog(pages, contexts, last, progress)
        directory.unseal()
        directory.write_bytes(_CATALOG, data.encode())
        directory.write(_BUILDS, wanted)
        directory.seal()
    searcher = sources[0].searcher if sources else NoIndex()
    if stores[1:]:
        searcher = retriever.open([store.directory.path / INDEX for store in stores])
    return Snapshot(site_name, CatalogData.read(directory.map(_CATALOG)), sources, searcher)


def _require_apart(pages: Sequence[SourcePages], opened: Sequence[CachedSource]) -> None:
    """Refuse a page of the source that has no name, if it lies in another source's folder."""
    mounts = tuple(source.mount for source in opened if source.mount)
    paths = [page.path for page in pages[0].pages] if mounts and not opened[0].mount else []
    if hidden := [path for path in paths if path.startswith(mounts)]:
        label = opened[0].folder.label
        raise SetupError(f"{min(hidden)} in {label} lies under the name of a source.")
