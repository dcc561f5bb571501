"""The pages that a crawl has found, one for each address in all its forms."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, urljoin

from .documents import Document, MarkdownDocument
from .scope import MOST_REDIRECTS, Scope, file_of
from .state import Resource

_IN_LINK = "/:?#@!$&*+,;=%~[]"
"""What may stay as it is in a link, in Markdown and in HTML."""


class Page(NamedTuple):
    url: str
    stem: str
    resource: Resource


class Pages:
    """Holds the pages by their files. A Markdown copy takes the place of its HTML page."""

    def __init__(self, scope: Scope) -> None:
        self.files: dict[str, Page] = {}
        self.redirects: dict[str, str] = {}
        self._scope = scope
        self._copies: dict[str, str] = {}
        self._originals: dict[str, str] = {}
        self._withheld: set[str] = set()

    def covers(self, url: str, stem: str, *, markdown: bool) -> bool:
        """Return whether an address is only another form of a page that is already there."""
        if stem in self._copies and not markdown:
            self._originals.setdefault(stem, url)
        return stem in self._copies or file_of(url, stem, markdown=markdown) in self.files

    def add(self, page: Page) -> None:
        url, stem, resource = page
        is_copy = resource.kind == "markdown"
        file, twins = file_of(url, stem, markdown=is_copy), self._html_at(stem)
        if is_copy and stem not in self._withheld:
            for twin in twins:
                self._originals.setdefault(stem, self.files.pop(twin).url)
            self._copies[stem], self.files[file] = file, page
        elif not is_copy:
            # Many hosts give their home page in place of one that is missing.
            others = (self.files[other] for other in (*twins, *self._html_at("")))
            if all(other.resource.digest != resource.digest for other in others):
                self.files[file] = page

    def withhold(self, stem: str) -> None:
        """Refuse the Markdown copy of a page that asks not to be indexed."""
        self._withheld.add(stem)

    def end_of(self, url: str) -> str | None:
        """Return where the known redirects lead from an address, unless they never end."""
        for _ in range(MOST_REDIRECTS):
            if url not in self.redirects:
                return url
            url = self.redirects[url]
        return None

    def published_urls(self) -> Mapping[str, str]:
        """Return each file's address. That of a copy is its HTML page's, if that was seen."""
        return {file: self._originals.get(p.stem, p.url) for file, p in self.files.items()}

    def relinked(self, file: str, document: Document) -> str:
        """Return a page's text, with links to the other pages' files and else to the site."""
        folder, known = posixpath.dirname(f"/{file}"), dict[str, str]()

        def relink(link: str) -> str:
            path, mark, fragment = link.strip().partition("#")
            if not path or not self._scope.link(path, document.base):
                return link
            if path not in known:
                target = next(filter(None, self._targets(path, document)), None)
                own = target and quote(posixpath.relpath(f"/{target}", folder))
                known[path] = own or urljoin(document.base, path)
            return quote(known[path] + mark + fragment, _IN_LINK)

        return document.relinked(relink)

    def _targets(self, link: str, document: Document) -> Iterator[str | None]:
        yield self._file_at(self._scope.link(link, document.base))
        if isinstance(document, MarkdownDocument) and link.startswith("/"):
            # A copy is often the page's source, whose links lack the site's own prefix.
            yield self._file_at(self._scope.link(f".{link}", str(self._scope)))

    def _file_at(self, url: str | None) -> str | None:
        url = url and self.end_of(url)
        if not url or (stem := self._scope.stem(url)) is None:
            return None
        files = self._copies.get(stem), file_of(url, stem, markdown=False), *self._html_at(stem)
        return next((file for file in files if file in self.files), None)

    def _html_at(self, stem: str) -> list[str]:
        files = f"{stem}.html", posixpath.join(stem, "index.html")
        return [file for file in files if file in self.files]
