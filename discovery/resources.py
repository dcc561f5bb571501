"""A rendered response body, and the HTTP around it: negotiation, validators and caching."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TypeVar

from cachetools import LRUCache
from starlette.datastructures import Headers
from starlette.responses import Response

from fanlight.capabilities import Caller
from fanlight.capabilities.calls.threads import Threads
from fanlight.capabilities.schemas import encode_json

R = TypeVar("R", bound="Resource | None")

HTML = "text/html"
MARKDOWN = "text/markdown"
PLAIN = "text/plain"
JSON = "application/json"
CACHE_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Resource:
    """A rendered response, ready to be cached."""

    body: bytes
    media_type: str
    etag: str
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


def resource(
    body: str | bytes,
    media_type: str,
    *,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> Resource:
    data = body.encode(errors="replace") if isinstance(body, str) else body
    return Resource(data, media_type, etag_of(data), status, headers or {})


def json_resource(data: object, media_type: str = JSON, *, status: int = 200) -> Resource:
    return resource(encode_json(data), media_type, status=status)


def response_of(found: Resource, vary: str = "") -> Response:
    response = Response(found.body, found.status, found.headers, found.media_type)
    if found.status == 200:
        response.headers["etag"] = found.etag
    if vary:
        response.headers["vary"] = vary
    return response


def redirect(location: str) -> Resource:
    return resource(f"Moved to {location}\n", PLAIN, status=301, headers={"location": location})


def etag_of(data: bytes) -> str:
    return f'"{hashlib.sha256(data).hexdigest()[:32]}"'


def negotiate(accept: str, *offers: str) -> str:
    """Choose the offer that an Accept header rates highest, then names most exactly."""
    rated: dict[str, float] = {}
    for entry in accept.lower().split(","):
        kind, *parameters = (part.strip() for part in entry.split(";"))
        weight = next((p[2:] for p in parameters if p.startswith("q=")), "1")
        try:
            rated[kind] = float(weight)
        except ValueError:
            rated[kind] = 1

    def rank(offer: str) -> tuple[float, int]:
        for exactness, kind in ((2, offer), (1, offer.partition("/")[0] + "/*"), (0, "*/*")):
            if kind in rated:
                return (rated[kind], exactness) if rated[kind] > 0 else (-1, 0)
        return 0, 0

    return max(offers, key=rank)


def is_fresh(request: Headers, response: Mapping[str, str]) -> bool:
    """Return whether the caller already holds this version."""
    if (held := request.get("if-none-match")) is not None:
        tags = {tag.strip().removeprefix("W/") for tag in held.split(",")}
        return bool(tags & {"*", response["etag"]})
    try:
        since = parsedate_to_datetime(request["if-modified-since"])
        return parsedate_to_datetime(response["last-modified"]) <= since
    except (KeyError, TypeError, ValueError, OverflowError):
        return False


class ResourceCache:
    """Renders each resource once, off the event loop, and keeps the latest within a size."""

    def __init__(self, threads: Threads, max_bytes: int = CACHE_BYTES) -> None:
        self._threads = threads
        self._kept: LRUCache[Hashable, Resource] = LRUCache(max_bytes, _weight)
        self._lock = threading.Lock()

    async def get(self, key: Hashable, render: Callable[[], R], caller: Caller) -> Resource | R:
        return self._find(key) or await self._threads.run(partial(self._fill, key, render), caller)

    def _find(self, key: Hashable) -> Resource | None:
        with self._lock:
            return self._kept.get(key)

    def _fill(self, key: Hashable, render: Callable[[], R]) -> Resource | R:
        # Another request may have rendered it while this one waited for a thread.
        found = self._find(key) or render()
        if found is not None and found.status == 200 and _weight(found) <= self._kept.maxsize:
            with self._lock:
                self._kept[key] = found
        return found


def _weight(kept: Resource) -> int:
    return len(kept.body) + 2048  # With its key and headers, so that tiny ones count too.
