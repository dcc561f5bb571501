"""The lists that a site keeps of its pages: `llms.txt`, sitemaps, and Sphinx's inventory."""

import gzip
import io
import posixpath
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit
from xml.parsers import expat

from ...text.decoding import Unreadable
from .documents import MarkdownDocument
from .downloads import LIST_BYTES, Downloads
from .robots import Robots
from .scope import MOST_REDIRECTS, Scope, address, origin_of
from .state import Resource

_LLMS = re.compile(r"/llms[\w-]*\.txt$")
_MOST_LISTS, _LLMS_BYTES = 50, 10 * 2**20
_DOCUMENT = re.compile(rb" std:doc -?\d+ (\S+)")
_MAX_DEPTH = 20


def is_list(url: str) -> bool:
    return _LLMS.search(url) is not None or url.endswith((".xml", ".xml.gz"))


class Lists:
    """Reads the lists in a scope's folder, or else those of its whole site."""

    def __init__(
        self,
        scope: Scope,
        robots: Robots,
        downloads: Downloads,
        leave_out: Callable[[str, str], None],
    ) -> None:
        self._scope, self._robots, self._downloads = scope, robots, downloads
        self._leave_out = leave_out
        self._read: set[str] = set()

    def addresses(self, start: str) -> Iterator[str]:
        """Yield what they list, those with Markdown copies first. `start` may be one of them."""
        scope, named = self._scope, self._robots.sitemaps
        given = [start] if is_list(start) else []
        yield from self._first_of(
            self._llms,
            [*filter(_LLMS.search, given), f"{scope}llms.txt"],
            [f"{scope.origin}/llms.txt"],
        )
        inside = [url for url in (*given, *named) if url.startswith(str(scope))]
        yield from self._first_of(
            self._sitemap,
            [*inside, f"{scope}sitemap.xml"],
            [*named, f"{scope.origin}/sitemap.xml"],
        )
        # Sphinx writes no sitemap, and no link leads to its orphan pages.
        if found := self._get(f"{scope}objects.inv"):
            with suppress(ValueError):
                yield from self._links(_read_inventory(self._downloads.body(found[1])), found[0])

    def _first_of(self, read: Callable[[str], Iterator[str]], *groups: list[str]) -> Iterator[str]:
        for group in groups:
            has_any = False
            for url in (url for listing in group for url in read(listing)):
                has_any = True
                yield url
            if has_any:
                return

    def _llms(self, url: str) -> Iterator[str]:
        found = self._get(url)
        if not found or found[1].kind == "html":  # Many hosts answer any address with a page.
            return
        url, resource = found
        try:
            if resource.size > _LLMS_BYTES:
                raise Unreadable(f"a list of over {_LLMS_BYTES // 2**20} MiB")
            document = MarkdownDocument(url, resource, self._downloads.body(resource))
        except Unreadable as error:
            self._leave_out(url, str(error))
            return
        for link in self._links(document.links(), url):
            if origin_of(link) != self._scope.origin:
                self._leave_out(link, "in llms.txt, but on another site")
            is_inner = link.endswith("/llms.txt") and link.startswith(str(self._scope))
            yield from self._llms(link) if is_inner else [link]

    def _sitemap(self, url: str) -> Iterator[str]:
        if not (found := self._get(url)):
            return
        url, resource = found
        try:
            sitemap = _read_sitemap(self._downloads.body(resource), url)
        except ValueError as error:
            if resource.kind != "html":
                self._leave_out(url, f"a broken sitemap: {error}")
            return
        yield from self._links(sitemap.pages, url)
        for inner in sorted(sitemap.sitemaps, key=lambda u: not u.startswith(str(self._scope))):
            yield from self._sitemap(inner)

    def _links(self, links: Iterable[str], base: str) -> Iterator[str]:
        return filter(None, (self._scope.link(link, base) for link in links))

    def _get(self, url: str) -> tuple[str, Resource] | None:
        """Return a list that has not been read yet, with the address that it was found at."""
        for _ in range(MOST_REDIRECTS):
            if url in self._read or origin_of(url) != self._scope.origin:
                break
            if len(self._read) >= _MOST_LISTS or self._downloads.size > 2 * LIST_BYTES:
                self._leave_out(url, "too many sitemaps")
                break
            self._read.add(url)
            resource = self._downloads.get(url, is_list=True) if self._robots.allows(url) else None
            if resource and resource.is_too_large:
                self._leave_out(url, f"a list of over {LIST_BYTES // 2**20} MiB")
            if not (resource and resource.location):
                return (url, resource) if resource and resource.digest else None
            url = resource.location
        return None


class _Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def _read_sitemap(data: bytes, url: str) -> _Sitemap:
    """Return a sitemap's addresses, or raise `ValueError`."""
    found: dict[str, list[str]] = {"url": [], "sitemap": []}
    path: list[str] = []
    text: list[str] = []

    def start(name: str, attributes: object) -> None:
        path.append(name.rpartition(":")[2])
        text.clear()
        if len(path) > _MAX_DEPTH:
            raise ValueError("it is nested too deeply")

    def end(name: str) -> None:
        if path.pop() == "loc" and path and path[-1] in found:
            found[path[-1]] += filter(None, [address("".join(text), url)])

    def refuse(*declaration: object) -> None:
        raise ValueError("it declares entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = text.append, refuse
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LIST_BYTES)
        parser.Parse(data.lstrip(), True)
    except (expat.ExpatError, OSError, EOFError, LookupError, zlib.error) as error:
        raise ValueError(error) from None
    return _Sitemap(_moved(found["url"], url), _moved(found["sitemap"], url))


def _moved(urls: list[str], sitemap: str) -> list[str]:
    """Put the addresses beside their sitemap if all name another host, as those of a mirror do."""
    if not urls or urlsplit(sitemap).netloc in (urlsplit(url).netloc for url in urls):
        return urls
    paths = [urlsplit(url).path for url in urls]
    top = posixpath.commonpath([posixpath.dirname(path) for path in paths]).rstrip("/")
    return [posixpath.dirname(sitemap) + path.removeprefix(top) for path in paths]


def _read_inventory(data: bytes) -> list[str]:
    """Return the links to the pages in an `objects.inv`, or raise `ValueError`."""
    try:
        lines = zlib.decompressobj().decompress(data.split(b"\n", 4)[-1], LIST_BYTES)
    except zlib.error as error:
        raise ValueError(error) from None
    return [link.decode() for link in _DOCUMENT.findall(lines)]
