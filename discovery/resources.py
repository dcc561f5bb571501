"""A rendered response body, and the HTTP around it: negotiation, validators and caching."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import TypeVar

from starlette.datastructures import Headers

from fanlight.capabilities.shapes import encode_json

T = TypeVar("T")

HTML = "text/html"
MARKDOWN = "text/markdown"
PLAIN = "text/plain"
JSON = "application/json"

# Rendering holds the GIL, so more threads would only take turns away from the event loop.
_THREADS = ThreadPoolExecutor(2, thread_name_prefix="fanlight-site")


@dataclass(frozen=True, slots=True)
class Resource:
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


def redirect(location: str) -> Resource:
    return resource(f"Moved to {location}\n", PLAIN, status=301, headers={"location": location})


def etag_of(data: bytes) -> str:
    return f'"{hashlib.sha256(data).hexdigest()[:32]}"'


def negotiate(accept: str, *offers: str) -> str:
    """The offer that an Accept header rates highest, then names most exactly, then the first."""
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
    """Whether the caller already holds this version."""
    if (held := request.get("if-none-match")) is not None:
        tags = {tag.strip().removeprefix("W/") for tag in held.split(",")}
        return bool(tags & {"*", response["etag"]})
    try:
        since = parsedate_to_datetime(request["if-modified-since"])
        return parsedate_to_datetime(response["last-modified"]) <= since
    except (KeyError, TypeError, ValueError, OverflowError):
        return False


def off_loop(work: Callable[[], T]) -> "asyncio.Future[T]":
    return asyncio.get_running_loop().run_in_executor(_THREADS, work)


class ResourceCache:
    """Renders each resource once, off the event loop, and keeps the latest within a size."""

    def __init__(self, max_bytes: int = 32 * 1024 * 1024) -> None:
        self._room = max_bytes
        self._kept: OrderedDict[Hashable, Resource] = OrderedDict()
        self._rendering: dict[Hashable, asyncio.Future[Resource | None]] = {}

    async def get(self, key: Hashable, render: Callable[[], Resource | None]) -> Resource | None:
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if key not in self._rendering:
            self._rendering[key] = off_loop(render)
            self._rendering[key].add_done_callback(lambda _: self._keep(key))
        # One caller's disconnect must not cancel what the others are waiting for.
        return await asyncio.shield(self._rendering[key])

    def _keep(self, key: Hashable) -> None:
        done = self._rendering.pop(key)
        found = None if done.exception() else done.result()
        if found is None or found.status != 200:
            return
        self._kept[key] = found
        self._room -= _weight(found)
        while self._room < 0:
            self._room += _weight(self._kept.popitem(last=False)[1])


def _weight(kept: Resource) -> int:
    return len(kept.body) + 2048  # With its key and headers, so that tiny ones count too.
