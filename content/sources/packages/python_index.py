"""Find and download a release in the indexes that pip is set to use.

`pip download` would run the build script of a source archive, so the index is read here.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from fanlight.capabilities.features.settings import MIB

from ...progress import Progress
from .package import MAX_BYTES, Lacking, Unavailable
from .pip_client import PipClient

_MAX_PAGE_BYTES = 50 * MIB
_ACCEPT = "application/vnd.pypi.simple.v1+html, text/html; q=0.9"
_HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")


class Download(NamedTuple):
    """One file of a release."""

    url: str
    version: Version
    is_yanked: bool

    @property
    def name(self) -> str:
        return _name_in(self.url)

    @property
    def is_wheel(self) -> bool:
        return self.name.endswith(".whl")


class PythonIndex:
    def __init__(self, environment: Path | None, progress: Progress) -> None:
        self._client = PipClient(environment, progress)

    def release(self, name: str, wanted: str) -> list[Download]:
        """Return the files of a version such as `2.1.0` or `2.*`, or of the newest release."""
        files = list(self._files(canonicalize_name(name)))
        if not files:
            raise Lacking("pip's index has no such package")
        is_exact = bool(wanted) and "*" not in wanted
        versions = {file.version for file in files if is_exact or not file.is_yanked}
        fitting = SpecifierSet(f"=={wanted}" if wanted else "").filter(versions)
        if (version := max(fitting, default=None)) is None:
            newest = ", ".join(map(str, sorted({file.version for file in files})[-3:]))
            raise Lacking(f"pip's index has no such version; its newest are {newest}")
        return [file for file in files if file.version == version]

    def download(self, file: Download, folder: Path) -> Path:
        """Save a file in a folder, and check it against the hash that the index gives."""
        if file.url.startswith("file:"):
            saved = _path_of(file.url)
        else:
            saved = folder / f"archive{Path(file.name).suffix}"
            with self._client.get(file.url) as response, saved.open("wb") as opened:
                if response.status_code == 404:
                    raise Unavailable(f"pip's index lists {file.name}, but does not have it")
                opened.writelines(self._client.body(response, MAX_BYTES))
        kind, _, expected = urlsplit(file.url).fragment.partition("=")
        if kind in _HASHES:
            with saved.open("rb") as written:
                if hashlib.file_digest(written, kind).hexdigest() != expected.lower():
                    raise Unavailable(f"{file.name} does not match the hash that pip's index gives")
        return saved

    def _files(self, name: str) -> Iterator[Download]:
        options = self._client.options
        pages = [f"{index.rstrip('/')}/{name}/" for index in options.indexes]
        # If one cannot be reached, a stranger's package of that name in another must not win.
        for url, is_yanked in (link for p in (*pages, *options.find_links) for link in self._on(p)):
            with suppress(ValueError):
                file = _name_in(url)
                parse = parse_wheel_filename if file.endswith(".whl") else parse_sdist_filename
                own, version, *_ = parse(file)
                yield from [Download(url, version, is_yanked)] if own == name else ()

    def _on(self, page: str) -> Iterable[tuple[str, bool]]:
        """Return the links on a page or in a folder, and whether each is yanked."""
        if not page.startswith(("http://", "https://")):
            folder = _path_of(page) if page.startswith("file:") else Path(page).absolute()
            if (index := folder / "index.html").is_file():
                return _links(index.read_bytes(), index.as_uri())
            return [(file.as_uri(), False) for file in folder.glob("*")]
        with self._client.get(page, _ACCEPT) as response:
            if response.status_code == 404:
                return []
            body = b"".join(self._client.body(response, _MAX_PAGE_BYTES))
        return [link for link in _links(body, str(response.url)) if link[0].startswith("http")]


def _links(page: bytes, address: str) -> Iterator[tuple[str, bool]]:
    from selectolax.lexbor import LexborHTMLParser

    for anchor in LexborHTMLParser(page).css("a[href]"):
        yield urljoin(address, anchor.attributes["href"]), "data-yanked" in anchor.attributes


def _name_in(url: str) -> str:
    return unquote(urlsplit(url).path).rpartition("/")[2]


def _path_of(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path))
