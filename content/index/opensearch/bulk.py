"""Write many documents, no faster than the cluster takes them."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from msgspec import json
from opensearchpy import helpers

from .cluster import Cluster, Incomplete
from .layout import Json

WRITE_SECONDS = 300
BATCH_BYTES = 2 << 20
FIRST_PAUSE = 1

_AT_ONCE = 2
_TRIES, _LONGEST_PAUSE = 12, 30


class Bulk:
    """Sends batches from other threads, and makes its user wait while two are under way."""

    def __init__(self, cluster: Cluster) -> None:
        self._client, self._threads = cluster.client, ThreadPoolExecutor(_AT_ONCE)
        self._sent: deque[Future[None]] = deque()
        self._batch: list[tuple[Json, str | None]] = []
        self._size = 0

    def add(self, index: str, id: str, document: Json | None) -> None:
        """Write a document, or with None delete it."""
        text = None if document is None else json.encode(document).decode()
        self._batch.append(({"index" if text else "delete": {"_index": index, "_id": id}}, text))
        self._size += 100 + len(text or "")
        if self._size >= BATCH_BYTES:
            self._send()

    def flush(self) -> None:
        self._send()
        self._wait(0)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _send(self) -> None:
        self._wait(_AT_ONCE - 1)
        self._sent.append(self._threads.submit(self._write, self._batch))
        self._batch, self._size = [], 0

    def _wait(self, left: int) -> None:
        while len(self._sent) > left:
            self._sent.popleft().result()

    def _write(self, batch: list[tuple[Json, str | None]]) -> None:
        """The client sends again, ever later, whatever the cluster refuses with a 429."""
        failures = helpers.streaming_bulk(
            self._client,
            batch,
            chunk_size=len(batch) + 1,
            expand_action_callback=lambda pair: pair,
            raise_on_error=False,
            yield_ok=False,
            max_retries=_TRIES,
            initial_backoff=FIRST_PAUSE,
            max_backoff=_LONGEST_PAUSE,
            request_timeout=WRITE_SECONDS,
        )
        for _, failure in failures:
            [item] = failure.values()
            if item.get("result") != "not_found":
                raise Incomplete(item.get("error"))
