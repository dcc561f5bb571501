"""Download the addresses of one crawl, each once, and only if it has changed since the last."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from ...formats.markdown.syntax import is_markdown
from .client import Client, Unavailable
from .scope import address
from .state import Kind, Resource

LIST_BYTES = 50 * 2**20
"""The size of a list of pages, as the sitemap protocol has it."""

_REDIRECTS = (301, 302, 303, 307, 308)
_UNTYPED = ("", "text/plain", "application/octet-stream")


class Downloads:
    """Keeps the bodies in a folder, by their digests."""

    def __init__(
        self, client: Client, folder: Path, earlier: Mapping[str, Resource], page_bytes: int
    ) -> None:
        self.resources: dict[str, Resource] = {}
        self.failures: dict[str, str] = {}
        """Why each address could not be had. Its earlier body, if it has one, stands in."""
        self.size = 0
        self._client, self._folder = client, folder
        self._earlier, self._page_bytes = earlier, page_bytes

    def get(self, url: str, *, is_list: bool = False) -> Resource | None:
        """Return what an address gives, or gave the last time that it answered."""
        if url not in self.resources and url not in self.failures:
            earlier = self._earlier.get(url)
            if earlier and earlier.digest and self._digest_on_disk(earlier) != earlier.digest:
                earlier = None
            try:
                earlier = self._request(url, earlier, is_list)
            except Unavailable as error:
                self.failures[url] = str(error)
            if earlier:
                self.resources[url] = earlier
                self.size += earlier.size
        return self.resources.get(url)

    @property
    def stale(self) -> list[str]:
        """List the addresses for which an earlier body stands in."""
        return [
            url for url in self.failures if url in self.resources and self.resources[url].digest
        ]

    def body(self, resource: Resource) -> bytes:
        return (self._folder / resource.digest).read_bytes()

    def _digest_on_disk(self, resource: Resource) -> str | None:
        try:
            return hashlib.sha256(self.body(resource)).hexdigest()
        except FileNotFoundError:
            return None

    def _request(self, url: str, earlier: Resource | None, is_list: bool) -> Resource:
        def limit(media_type: str) -> int:
            return LIST_BYTES if is_list else self._page_bytes * (_kind(url, media_type) != "other")

        reply = self._client.get(url, earlier.conditions if earlier else {}, limit)
        headers = reply.headers
        if reply.status == 304 and earlier:
            robots = tuple(headers.get_list("x-robots-tag")) or earlier.robots
            return msgspec.structs.replace(earlier, robots=robots)
        if reply.status in _REDIRECTS:
            return Resource(reply.status, location=address(headers.get("location", ""), url))
        if not 200 <= reply.status < 300:
            return Resource(reply.status)
        digest = hashlib.sha256(reply.body).hexdigest() if reply.body else ""
        if reply.body:
            (self._folder / digest).write_bytes(reply.body)
        validators = {"if-none-match": "etag", "if-modified-since": "last-modified"}
        conditions = {name: headers.get(given, "") for name, given in validators.items()}
        return Resource(
            reply.status,
            _kind(url, reply.media_type),
            digest,
            limit(reply.media_type) if reply.is_too_large else len(reply.body or b""),
            reply.is_too_large,
            charset=reply.charset,
            robots=tuple(headers.get_list("x-robots-tag")),
            conditions={name: text for name, text in conditions.items() if text and text.isascii()},
        )


def _kind(url: str, media_type: str) -> Kind:
    names_markdown = is_markdown(urlsplit(url).path)
    if media_type in ("text/html", "application/xhtml+xml"):
        return "other" if names_markdown else "html"  # It is not the copy that was asked for.
    is_declared = media_type in ("text/markdown", "text/x-markdown", "text/mdx")
    return "markdown" if is_declared or (names_markdown and media_type in _UNTYPED) else "other"
