"""An index in OpenSearch. An alias names its newest build."""

import logging
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec import json
from opensearchpy import exceptions

from fanlight.capabilities import Busy
from fanlight.capabilities.errors import SetupError

from ...progress import Progress
from ...settings import DocsSettings
from ...store.snapshot import SourceFacts
from ..manifest import check_format
from .bulk import WRITE_SECONDS
from .cluster import Cluster
from .layout import HEAD, Head, Json
from .reading import ClusterBuild
from .writing import ClusterDraft

log = logging.getLogger("fanlight.content")

QUIET_SECONDS, LONGEST_WAIT = 3.0, 120.0
"""How long no gateway must have used an old build before it is deleted, and the wait for that."""


class _NoIndex(SetupError):
    pass


class ClusterStorage:
    """Only `draft` needs the right to write."""

    def __init__(
        self, location: str, settings: DocsSettings, progress: Progress, scratch: Path | None
    ) -> None:
        self._cluster = cluster = Cluster(location, settings)
        self.label, self._client, self._alias = cluster.label, cluster.client, cluster.alias
        self._progress, self._scratch = progress, scratch
        self._own_index = re.compile(rf"({re.escape(self._alias)}-\d{{13}}[0-9a-f]{{4}})-[0-9a-z]+")

    def newest(self) -> str:
        return self._head(with_source=False)[0]

    def open(self) -> ClusterBuild:
        name, document = self._head(with_source=True)
        check_format(encoded := json.encode(document), self.label)
        self._cluster.is_away = False
        return ClusterBuild(self._cluster, name, json.decode(encoded, type=Head), self._scratch)

    @contextmanager
    def draft(self, sources: Sequence[SourceFacts]) -> Iterator[ClusterDraft]:
        replaced = None
        with suppress(_NoIndex):
            replaced = self.newest()
        try:
            if (last := self.open() if replaced else None) and (problem := last.check()):
                raise SetupError(problem)
            draft = ClusterDraft(self._cluster, sources, replaced, last)
        except (SetupError, Busy) as error:
            log.warning("All is indexed anew, since the last build cannot be read: %s", error)
            draft = ClusterDraft(self._cluster, sources, replaced, None)
        try:
            with self._cluster.setting_up(), closing(draft.bulk):
                yield draft
        except BaseException as error:
            if self._discard(draft) not in (replaced, draft.name, None):
                cause = "another build has ended meanwhile"
                raise SetupError(f"{self.label} was not replaced: {cause}.") from error
            raise
        try:
            self._delete_before(draft.name)
        except exceptions.OpenSearchException as error:
            log.warning(
                "The next build will delete the older ones, which this could not: %s", error
            )

    def close(self) -> None:
        self._client.close()

    def _head(self, *, with_source: bool) -> tuple[str, Json]:
        with self._cluster.setting_up():
            reply = self._client.get(index=self._alias, id=HEAD, _source=with_source, ignore=404)
        if not isinstance(reply, dict) or not reply.keys() & {"_index", "error"}:
            raise SetupError(f"{self.label} does not answer as OpenSearch does.")
        if "error" in reply:
            advice = "Build one with `fanlight index DOCS --to` and that location."
            raise _NoIndex(f"There is no index at {self.label}. {advice}")
        if not (reply["found"] and (own := self._own_index.fullmatch(reply["_index"]))):
            raise SetupError(
                f"{self.label} is an index that Fanlight did not build. Use another name."
            )
        return own[1], reply.get("_source", {})

    def _discard(self, draft: ClusterDraft) -> str | None:
        """Delete a build that has failed, unless it is served after all. Return the one that is."""
        newest = None
        with suppress(exceptions.OpenSearchException, SetupError, Busy):
            with suppress(_NoIndex):
                newest = self.newest()
            if newest != draft.name:
                self._delete(draft.name)
        return newest

    def _delete_before(self, newest: str) -> None:
        """Delete each older build once no gateway uses it, and what killed builds have left."""
        deadline = time.monotonic() + LONGEST_WAIT
        uses = self._uses_before(newest)
        with self._progress.stage("waiting for gateways to leave the last build"):
            while uses and time.monotonic() < deadline:
                time.sleep(QUIET_SECONDS)
                before, uses = uses, self._uses_before(newest)
                for name in [name for name, count in uses.items() if before.get(name) == count]:
                    self._delete(name)
                    del uses[name]
        if uses:
            log.warning("A gateway still serves %s. A later build will delete it.", ", ".join(uses))

    def _uses_before(self, newest: str) -> Counter[str]:
        stats = self._client.indices.stats(index=f"{self._alias}-*", metric="get,search")
        uses: Counter[str] = Counter()
        for index, own in stats["indices"].items():
            if (found := self._own_index.fullmatch(index)) and found[1] < newest:
                uses[found[1]] += (
                    own["total"]["get"]["total"] + own["total"]["search"]["query_total"]
                )
        return uses

    def _delete(self, build: str) -> None:
        names = ",".join(self._client.indices.get_settings(index=f"{build}-*", name="index.uuid"))
        if names:  # A cluster may refuse to delete by a pattern.
            self._client.indices.delete(index=names, request_timeout=WRITE_SECONDS)
