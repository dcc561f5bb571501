"""Read one build from a cluster."""

import os
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

from cachetools import LRUCache
from opensearchpy import exceptions

from ...pages.page import Loaded, Location
from ...pages.records import Buffer, FileRange, OpenFile
from ...search.retrievers.base import Searcher
from ...store.documents import KEPT_DOCUMENTS, loaded, text_in
from ...store.snapshot import SourceFacts
from ..manifest import Blob
from .cluster import AWAY, Cluster, Incomplete
from .layout import DATA, Head, id_of, index_name, part_of, unpacked
from .searcher import ClusterSearcher, KnownCounts, require_whole

_PARTS_AT_ONCE = 2
_CHECK_SECONDS = 2
_SMALL_BYTES = 64 * 1024


class ClusterDocuments:
    """Fetches stored bytes, and keeps the documents that were last read."""

    is_remote = True

    def __init__(self, cluster: Cluster, index: str) -> None:
        self._cluster, self._index = cluster, index
        self._kept: LRUCache[Location, Loaded] = LRUCache(KEPT_DOCUMENTS)
        self._lock = threading.Lock()

    def read(self, locations: Sequence[Location]) -> list[bytes]:
        if not locations:
            return []
        with self._cluster.serving():
            body = {"ids": list(map(id_of, locations))}
            found = self._cluster.client.mget(body=body, index=self._index, realtime=False)["docs"]
            if lost := next((each for each in found if not each.get("found")), None):
                raise Incomplete(lost.get("error") or "a page is missing")
        return [unpacked(each["_source"]) for each in found]

    def load(self, location: Location, /) -> Loaded:
        with self._lock:
            known = self._kept.get(location)
        return known or self._fetch([location])[0]

    def preload(self, locations: Sequence[Location]) -> None:
        with self._lock:
            new = [each for each in dict.fromkeys(locations) if self._kept.get(each) is None]
        self._fetch(new)

    def texts(self, locations: Sequence[Location]) -> list[memoryview]:
        return list(map(text_in, self.read(locations)))

    def _fetch(self, locations: Sequence[Location]) -> list[Loaded]:
        documents = list(map(loaded, self.read(locations)))
        with self._lock:
            self._kept.update(zip(locations, documents, strict=True))
        return documents


class ClusterBuild:
    """It names its own indexes and not the alias, so no request mixes two builds."""

    def __init__(self, cluster: Cluster, name: str, head: Head, scratch: Path | None) -> None:
        self.name, self.head, self.manifest = name, head, head.manifest
        self.documents = ClusterDocuments(cluster, index_name(name, DATA))
        self._cluster, self._scratch, self._counts = cluster, scratch, KnownCounts()
        self._sharing = Counter(part_of(source.facts) for source in head.manifest.sources)

    def parts(self, blob: Blob) -> Iterator[bytes]:
        for start in range(0, len(blob), _PARTS_AT_ONCE):
            yield from self.documents.read(blob[start : start + _PARTS_AT_ONCE])

    def open(self, blob: Blob) -> Buffer:
        """Copy it to a file without a name, unless it is too small to be worth a descriptor."""
        parts = self.parts(blob)
        first = next(parts, b"")
        if len(blob) <= 1 and len(first) <= _SMALL_BYTES:
            return memoryview(first)
        with TemporaryFile(dir=self._scratch) as file:
            file.writelines(chain([first], parts))
            return FileRange(OpenFile(os.dup(file.fileno())), range(file.tell()))

    def searcher(self, sources: Sequence[SourceFacts]) -> Searcher:
        indexes = sorted({index_name(self.name, part_of(source)) for source in sources})
        is_among_others = len(sources) == 1 and self._sharing[part_of(sources[0])] > 1
        mount = sources[0].mount if is_among_others else ""
        return ClusterSearcher(self._cluster, indexes, mount, self.head.score_factor, self._counts)

    def check(self) -> str | None:
        """Search each of its indexes. That also keeps the next build from deleting them."""
        indexes = ",".join(index_name(self.name, part) for part in (DATA, *self._sharing))
        body, options = {"size": 0, "track_total_hits": False}, {"request_cache": False}
        try:
            search = self._cluster.client.search
            require_whole(
                search(body=body, index=indexes, request_timeout=_CHECK_SECONDS, **options)
            )
            self._cluster.is_away = False
        except exceptions.NotFoundError:
            self._cluster.is_away = False  # Or else the newest build could not be opened.
            return "The index that is served has been deleted."
        except exceptions.OpenSearchException:
            self._cluster.is_away = True
        return AWAY if self._cluster.has_trouble else None
