"""Which addresses belong to a site, and the file that each of its pages is kept in."""

import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self
from urllib.parse import unquote, urljoin, urlsplit

from ..folder import is_private

MOST_REDIRECTS = 10

_PAGE_SUFFIX = re.compile(r"(?:\.html?)?\.(?:md|mdx|markdown)$|\.html?$", re.IGNORECASE)
_FILE = re.compile(r"\.(?:html?|md|mdx|markdown|txt|xml|php|aspx?)$", re.IGNORECASE)
_INDEX = re.compile(r"(?:^|/)(?:index)?$")
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f/\\]")
_MAX_URL_CHARS, _MAX_PATH_BYTES, _MAX_NAME_BYTES, _MAX_DEPTH = 2000, 700, 240, 20


def address(link: str, base: str = "") -> str | None:
    """Return a link's whole address in one spelling, with no fragment, if it is a web address."""
    try:
        whole = urljoin(base, link.strip().partition("#")[0])
        return _normal(whole) if len(whole) <= _MAX_URL_CHARS else None
    except ValueError:
        return None


@lru_cache(maxsize=20_000)  # Each page repeats the site's menus.
def _normal(whole: str) -> str | None:
    import httpx2  # A gateway that has no site starts without it.

    try:
        url = httpx2.URL(whole)
    except httpx2.InvalidURL:
        return None
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        return None
    is_valid = url.port is None or 0 < url.port < 2**16
    return f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode()}" if is_valid else None


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def original_of(url: str) -> str:
    """Return the address of the page that a Markdown copy most likely stands for."""
    return re.sub(r"(?<=/)index$", "", posixpath.splitext(url)[0]).removesuffix(".md")


@dataclass(frozen=True)
class Scope:
    """A folder of one site. The addresses that its methods take come from `address`."""

    origin: str
    folder: str
    """Its path, which starts and ends with a slash."""

    @classmethod
    def of(cls, url: str) -> Self:
        path = urlsplit(url).path
        folder = posixpath.dirname(path) if _FILE.search(path) else path
        return cls(origin_of(url), folder.rstrip("/") + "/")

    def __str__(self) -> str:
        return self.origin + self.folder

    def link(self, link: str, base: str) -> str | None:
        """Return the address that a link names. Queries, and `http:` for this site, are dropped."""
        url = address(link.partition("?")[0], base)
        if url and origin_of(url).replace("http:", "https:", 1) == self.origin:
            return url.replace("http://", "https://", 1) if url.startswith("http:") else url
        return url

    def stem(self, url: str) -> str | None:
        """Return the path within the folder that all forms of a page share, if it lies there.

        `a`, `a/`, `a.html`, `a/index.html` and `a.md` all give `a`, and the home page gives "".
        """
        if origin_of(url) != self.origin:
            return None
        path = _PAGE_SUFFIX.sub("", urlsplit(url).path)
        names = [unquote(name) for name in _INDEX.sub("", path).split("/") if name]
        top = [unquote(name) for name in self.folder.split("/") if name]
        inner = names[len(top) :]
        if names[: len(top)] != top or len(inner) > _MAX_DEPTH or not all(map(_is_safe, inner)):
            return None
        # A folder must not take the name of a page's file, as that of `/agents.md/` would.
        stem = "/".join(_PAGE_SUFFIX.sub(lambda end: end[0].replace(".", "-"), n) for n in inner)
        return stem if len(stem.encode()) <= _MAX_PATH_BYTES else None


def file_of(url: str, stem: str, *, markdown: bool) -> str:
    """Return the file for a page: the one that a generator would have written for its address."""
    path = urlsplit(url).path
    bare = _PAGE_SUFFIX.sub("", path)
    is_index = not stem or bare == path or _INDEX.search(bare)
    name = posixpath.join(stem, "index") if is_index else stem
    if markdown:
        return name + (".mdx" if path.endswith(".mdx") else ".md")
    return f"{name}.html"


def _is_safe(name: str) -> bool:
    return not (is_private(name) or _UNSAFE.search(name) or len(name.encode()) > _MAX_NAME_BYTES)
