"""Find a site's pages: by its `llms.txt`, then by its sitemap, and then by their links."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from fanlight.capabilities.errors import SetupError

from ...formats.markdown.syntax import is_markdown
from ...progress import Progress
from ...text.decoding import Unreadable, media_type_of
from .client import Client
from .documents import Document, HtmlDocument, MarkdownDocument
from .downloads import Downloads
from .lists import Lists, is_list
from .pages import Page, Pages
from .robots import Robots
from .scope import MOST_REDIRECTS, Scope, origin_of, original_of
from .state import Resource

SITE_BYTES = 500 * 2**20
_ADDRESSES_PER_PAGE = 10
_NOINDEX = "noindex"
# Sphinx keeps its sources, downloads and highlighted modules in these.
_NO_PAGES = re.compile(r"(?<![^/])_(?:downloads|images|modules|sources|static)/")
_MEDIA = ("image/", "audio/", "video/", "font/")


class Crawl:
    """One visit to a site, which never leaves its scope. It raises `SetupError`."""

    def __init__(
        self, start: str, client: Client, downloads: Downloads, progress: Progress, max_pages: int
    ) -> None:
        """Find the site that an address leads to."""
        self.left_out: dict[str, list[str]] = defaultdict(list)
        """The addresses that give no page, by the reason."""
        self._downloads, self._progress, self._max_pages = downloads, progress, max_pages
        self._waiting: deque[str] = deque()
        self._seen: set[str] = set()
        for _ in range(MOST_REDIRECTS):
            self._start, self.scope = start, Scope.of(start)
            self._robots = Robots(origin_of(start), downloads, client)
            if not (start := self._way_out(start)):
                break
        else:
            raise SetupError("it redirects in a loop")
        self.pages = Pages(self.scope)

    def run(self) -> None:
        scope = self.scope
        # The home page is read even if it has a copy, for the links in its menus.
        self._add([str(scope) if is_list(self._start) else self._start])
        lists = Lists(scope, self._robots, self._downloads, self._leave_out)
        self._add(lists.addresses(self._start))
        self._add([str(scope)])
        while self._waiting:
            url = self._waiting.popleft()
            stem, names_copy = scope.stem(url) or "", is_markdown(urlsplit(url).path)
            if self.pages.covers(url, stem, markdown=names_copy):
                continue
            if len(self.pages.files) >= self._max_pages:
                self._leave_out(url, f"max_site_pages is {self._max_pages:,}")
            elif self._downloads.size >= SITE_BYTES:
                self._leave_out(url, f"the site has over {SITE_BYTES // 2**20} MiB")
            else:
                self._visit(url, stem)
                if names_copy and not self.pages.covers(url, stem, markdown=True):
                    self._add([original_of(url)])
            self._progress.reach(len(self._seen) - len(self._waiting), len(self._seen))

    def texts(self) -> Iterator[tuple[str, str]]:
        """Yield each page's file with its text."""
        for file, (url, _, resource) in sorted(self.pages.files.items()):
            self._progress.advance(0)
            yield file, self.pages.relinked(file, self._open(url, resource))

    def has_withdrawn(self, url: str) -> bool:
        """Return whether the site itself says that a page is no longer to be had."""
        if not self._robots.allows(url) or url in self.left_out.get(_NOINDEX, ()):
            return True
        resource = self._downloads.get(url)
        return resource is not None and resource.status in (404, 410)

    def _way_out(self, url: str) -> str:
        """Follow the first address's redirects, and return the one that leaves its scope."""
        for _ in range(MOST_REDIRECTS):
            if not self._robots.allows(url):
                break
            resource = self._downloads.get(url, is_list=is_list(url))
            target = resource.location if resource else None
            if resource and resource.kind == "html" and resource.digest:
                with suppress(Unreadable):
                    target = self._open(url, resource).redirect
            if not target or self.scope.stem(target) is None:
                return target or ""
            url = target
        return ""

    def _add(self, urls: Iterable[str | None], *, first: bool = False) -> None:
        for url in urls:
            if not url or url in self._seen or not self._may_be_page(url):
                continue
            if len(self._seen) >= _ADDRESSES_PER_PAGE * self._max_pages:
                self._leave_out(url, f"max_site_pages is {self._max_pages:,}")
                return
            self._seen.add(url)
            (self._waiting.appendleft if first else self._waiting.append)(url)

    def _may_be_page(self, url: str) -> bool:
        if (stem := self.scope.stem(url)) is None or _NO_PAGES.search(stem) or is_list(url):
            return False
        return not media_type_of(urlsplit(url).path).startswith(_MEDIA)

    def _visit(self, url: str, stem: str) -> None:
        if not self._robots.allows(url):
            self._leave_out(url, "disallowed by robots.txt")
        elif not (resource := self._downloads.get(url)):
            self._leave_out(url, self._downloads.failures[url])
        elif resource.location:
            self._redirect(url, resource.location)
        elif resource.status >= 300:
            self._leave_out(url, f"HTTP {resource.status}")
        elif resource.is_too_large:
            self._leave_out(url, "larger than max_file_bytes")
        elif not resource.digest:
            self._leave_out(url, "no HTML or Markdown page")
        else:
            try:
                self._take(Page(url, stem, resource), self._open(url, resource))
            except Unreadable as error:
                self._leave_out(url, str(error))

    def _take(self, page: Page, document: Document) -> None:
        url, stem, resource = page
        if document.redirect and document.redirect != url:
            self._redirect(url, document.redirect)
            return
        if "nofollow" not in document.rules:
            self._add(self.scope.link(link, document.base) for link in document.links())
        if "noindex" in document.rules:
            self._leave_out(url, _NOINDEX)
            if resource.kind == "html":
                self.pages.withhold(stem)
            return
        copies = (self.scope.link(link, document.base) for link in document.copies)
        self._add((copy for copy in copies if copy and self.scope.stem(copy) == stem), first=True)
        self.pages.add(page)

    def _redirect(self, url: str, target: str) -> None:
        self.pages.redirects[url] = target
        if self.scope.stem(target) is None:
            self._leave_out(url, "a redirect out of the site")
        elif self.pages.end_of(url) is None:
            self._leave_out(url, "a loop of redirects")
        self._add([target], first=True)

    def _leave_out(self, url: str, reason: str) -> None:
        self.left_out[reason].append(url)

    def _open(self, url: str, resource: Resource) -> Document:
        kind = HtmlDocument if resource.kind == "html" else MarkdownDocument
        return kind(url, resource, self._downloads.body(resource))
