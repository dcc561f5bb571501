"""Write a build to a cluster: as clones of the last one's indexes, with only the changes sent."""

import secrets
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import msgpack, to_builtins

from ...pages.page import Location, Page
from ...store.snapshot import SourceFacts
from ...store.stores import code_version
from ..manifest import FORMAT, Manifest
from ..storage import Entries, put_blob
from . import layout
from .bulk import WRITE_SECONDS, Bulk
from .cluster import Cluster, Incomplete
from .layout import DATA, HEAD, Contents, Head, Json, id_of, index_name
from .reading import ClusterBuild

_KEYS_AT_ONCE = 10_000
_BM25_FACTOR = 2.2
"""The `k1 + 1` that OpenSearch leaves out since version 3."""
_PATIENT: dict[str, Any] = {"request_timeout": WRITE_SECONDS}
_WRITABLE = {"index.blocks.write": False, "index.refresh_interval": "-1"}


class ClusterDraft:
    """`replaced` names the build that is being served, and `last` is it if it can be read."""

    def __init__(
        self,
        cluster: Cluster,
        sources: Sequence[SourceFacts],
        replaced: str | None,
        last: ClusterBuild | None,
    ) -> None:
        # Names sort by age, so that a build deletes none that began after it.
        self.name = f"{cluster.alias}-{time.time_ns() // 10**6:013d}{secrets.token_hex(2)}"
        self._indexes: list[str] = []
        self.bulk, self._cluster, self._client = Bulk(cluster), cluster, cluster.client
        self._replaced, had = replaced, _reusable(last, sources)
        self._old_data, self._data = set(had.data), set[Location]()
        self._old_keys = {part: set(keys) for part, keys in had.keys.items()}
        self._keys: dict[str, set[int]] = defaultdict(set)

    def put(self, data: bytes) -> Location:
        index, location = self._index(DATA), layout.location_of(data)
        if location not in self._data and location not in self._old_data:
            self.bulk.add(index, id_of(location), layout.packed(data))
        self._data.add(location)
        return location

    def index(self, source: SourceFacts, pages: Sequence[Page], entries: Entries) -> None:
        part = layout.part_of(source)
        index, old = self._index(part), self._old_keys.get(part, set())
        self._keys[part].update(page.key for page in pages)
        for entry in entries([page for page in pages if page.key not in old]):
            for id, document in layout.documents_of(entry):
                self.bulk.add(index, id, document)

    def publish(self, manifest: Manifest) -> None:
        keys = {part: list(own) for part, own in self._keys.items()}
        contents = put_blob(self, [msgpack.encode(Contents(list(self._data), keys))])
        data = self._index(DATA)
        for location in self._old_data - self._data:
            self.bulk.add(data, id_of(location), None)
        is_scaled = int(self._client.info()["version"]["number"].partition(".")[0]) < 3
        head = Head(FORMAT, manifest, 1 if is_scaled else _BM25_FACTOR, contents)
        self.bulk.add(data, HEAD, to_builtins(head))
        self.bulk.flush()
        for part, own in self._keys.items():
            self._delete(index_name(self.name, part), list(self._old_keys.get(part, set()) - own))
        self._seal()
        self._swap(data)

    def _index(self, part: str) -> str:
        """Return the name of one of its indexes, which is made when it is first needed."""
        if (name := index_name(self.name, part)) in self._indexes:
            return name
        self._indexes.append(name)
        indices, is_data = self._client.indices, part == DATA
        if self._replaced and (self._old_data if is_data else part in self._old_keys):
            source = index_name(self._replaced, part)
            indices.clone(index=source, target=name, body={"settings": _WRITABLE}, **_PATIENT)
        else:
            mapping = layout.DATA_MAPPING if is_data else layout.SEARCH_MAPPING
            indices.create(
                index=name, body={"mappings": mapping, "settings": _WRITABLE}, **_PATIENT
            )
        return name

    def _delete(self, index: str, keys: list[int]) -> None:
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            body = {"query": {"terms": {"key": keys[start : start + _KEYS_AT_ONCE]}}}
            reply = self._client.delete_by_query(index=index, body=body, **_PATIENT)
            if reply["failures"] or reply["timed_out"]:
                raise Incomplete(reply["failures"])

    def _seal(self) -> None:
        """Make it searchable and read-only, as a clone's source must be."""
        names, indices = ",".join(self._indexes), self._client.indices
        indices.refresh(index=names, **_PATIENT)
        indices.put_settings(index=names, body={"index.blocks.write": True}, **_PATIENT)
        health = {"wait_for_status": "yellow", "wait_for_no_initializing_shards": True}
        self._client.cluster.health(index=names, timeout=f"{WRITE_SECONDS}s", **health, **_PATIENT)

    def _swap(self, data: str) -> None:
        """An alias has one index for writes, so this fails if another build has come between."""
        alias = self._cluster.alias
        actions: list[Json] = [{"add": {"index": data, "alias": alias, "is_write_index": True}}]
        if self._replaced:
            actions.insert(
                0, {"remove": {"index": index_name(self._replaced, DATA), "alias": alias}}
            )
        self._client.indices.update_aliases(body={"actions": actions}, **_PATIENT)


def _reusable(last: ClusterBuild | None, sources: Sequence[SourceFacts]) -> Contents:
    """Return what the next build can keep of the last, by cloning its indexes."""
    if not last or last.manifest.writer != code_version():
        return Contents()
    had = msgpack.decode(b"".join(last.parts(last.head.contents)), type=Contents)
    had.data += last.head.contents
    # A deleted page's words still count for a while, so they must not be secret ones.
    parts = {source.name: layout.part_of(source) for source in sources}
    for stored in last.manifest.sources:
        part = layout.part_of(stored.facts)
        if parts.get(stored.facts.name, part) != part:
            had.keys.pop(part, None)
    return had
