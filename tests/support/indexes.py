"""Serve a test's docs through an index in OpenSearch."""

import asyncio
import itertools
import uuid
from contextlib import contextmanager

import httpx
import pytest

from fanlight.content.index.building import build_index
from fanlight.content.index.following import Follower
from fanlight.content.index.opensearch import cluster, storage


@contextmanager
def location_in(url):
    """Yield a new location in a cluster, and delete all that is built there."""
    name = uuid.uuid4().hex
    try:
        yield f"opensearch+{url}/{name}"
    finally:
        httpx.delete(f"{url}/{name}*", timeout=60)


@contextmanager
def watched_requests():
    """Fail a request that would block the event loop, and do not wait for gateways to leave."""
    serving = cluster.Cluster.serving

    def guarded(self):
        assert asyncio._get_running_loop() is None, "a request to the cluster blocks the loop"
        return serving(self)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cluster.Cluster, "serving", guarded)
        patch.setattr(storage, "QUIET_SECONDS", 0)
        yield


@contextmanager
def through_cluster(url):
    """Have each gateway index its docs before it starts or refreshes, and then serve that."""

    numbers = itertools.count()

    class Indexing(Follower):
        def __init__(self, settings, is_reserved, kinds, retriever, progress, publish):
            self.given = settings
            served = {
                "docs": None,
                "sources": (),
                "index": f"{location}-{next(numbers)}",
                "index_seconds": 30,
            }
            super().__init__(settings.model_copy(update=served), is_reserved, progress, publish)

        def start(self, **options):
            build_index(self.given, self._settings.index)
            super().start(**options)

        def refresh(self):
            build_index(self.given, self._settings.index)
            return super().refresh()

    with location_in(url) as location, watched_requests(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("fanlight.content.docs.Updater", Indexing)
        yield
