"""A page: a document with its place in the site."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar
from urllib.parse import quote

import msgspec

from ..formats.markdown.headings import Heading
from ..generators.anchors import AnchorRule
from ..generators.base import Listed
from .documents import Document, Metadata

T = TypeVar("T")

INDEX_NAMES = ("index", "_index", "readme")
"""The files that take their folder's route, strongest claim first."""

Location: TypeAlias = tuple[int, int]
"""Says where a store has something: by its offset and length, or by its digest."""
Loaded: TypeAlias = tuple[Document, dict[object, Any]]
"""A document, with room for what is derived from it."""


class Documents(Protocol):
    """Gives the stored documents of some pages."""

    @property
    def is_remote(self) -> bool:
        """Return whether each of its methods may be a request, which may raise `Busy`."""

    def load(self, location: Location, /) -> Loaded:
        """Return one document. Those that were last read are kept."""

    def preload(self, locations: Sequence[Location]) -> None:
        """Fetch at once some that are about to be loaded."""

    def texts(self, locations: Sequence[Location]) -> list[memoryview]:
        """Return only their texts, in UTF-8."""


class PageContext:
    """What the pages of one source need from the gateway that serves them."""

    def __init__(
        self, site_name: str, is_reserved: Callable[[str], bool], documents: Documents
    ) -> None:
        self.site_name, self.is_reserved = site_name, is_reserved
        self.documents, self.load = documents, documents.load


class Page(msgspec.Struct, eq=False, weakref=True, array_like=True):
    """All that lists and results show of a document. Its text is read when it is asked for."""

    route_path: str
    mount: str
    """The name of its source and a slash, if that has a name."""
    path: str
    """The path of its file within its source."""
    kind: str
    """One of "page", "prompt" and "skill"."""
    title: str
    label: str
    """Its title in the navigation."""
    has_title: bool
    """Whether its author gave it one, in its front matter or as its first line."""
    language: str
    """A tag such as `en` or `pt-br`, or nothing if it is not known."""
    neutral_path: str
    """A path that its translations share."""
    aliases: tuple[str, ...]
    slugs: tuple[str, ...]
    address: str
    """The path that its site generator gives it. Links may use it."""
    published_url: str | None
    has_markdown_path: bool
    """Whether its route with `.md` added is no other page's."""
    listed: Listed
    is_in_navigation: bool
    position: int | None
    """Its place in the author's navigation."""
    order: float | None
    """The position among its siblings that its front matter asks for."""
    chapter: str | None
    """The source path of the page that the navigation lists it under."""

    # These change with its text, and `take_text` sets them.
    description: str = ""
    digest: str = ""
    key: int = 0
    """Its id in the search index, which changes with anything that is indexed."""
    chars: int = 0
    modified: float = 0
    """The time of its file's last change, in seconds since the epoch."""
    location: Location = (0, 0)

    # These are not stored. The catalog sets them as it hands the page out.
    number: int = -1
    given_context: PageContext | None = None
    known_url_path: str = ""

    # A field that an index may lack comes last.
    anchor_rule: AnchorRule = "github"
    """How its published site names its headings."""

    def take_text(self, document: Metadata, modified: float) -> None:
        self.description, self.chars = document.description, document.chars
        self.modified, self.location = modified, document.location
        if self.digest != document.digest:
            self.digest = document.digest
            identity = f"{self.route_path}\0{self.title}\0{self.language}\0{self.digest}"
            self.key = int.from_bytes(hashlib.sha256(identity.encode()).digest()[:7])

    @property
    def context(self) -> PageContext:
        assert self.given_context, "only a catalog's pages are served"
        return self.given_context

    @property
    def id(self) -> str:
        return f"{self.context.site_name}:/{self.route_path}"

    @property
    def source_path(self) -> str:
        return self.mount + self.path

    @property
    def url_path(self) -> str:
        """Return its percent-encoded address, which works even if the gateway has its route."""
        if not self.known_url_path:  # Each result of a search asks for it.
            is_free = not self.context.is_reserved(self.route_path)
            self.known_url_path = quote(self.route_path) if is_free else self._with_suffix(".md")
        return self.known_url_path

    @property
    def html_path(self) -> str:
        is_reserved = self.context.is_reserved(self.route_path)
        return self._with_suffix(".html") if is_reserved else quote(self.route_path)

    @property
    def markdown_path(self) -> str:
        path = self._with_suffix(".md")
        is_free = self.has_markdown_path and not self.context.is_reserved(path)
        return path if is_free else self.url_path

    @property
    def is_listed(self) -> bool:
        """Return whether search and the lists of pages have it. Any page works at its address."""
        return self.listed != "never"

    @property
    def document(self) -> Document:
        return self.context.load(self.location)[0]

    @property
    def text(self) -> str:
        """Return its text as written, with no front matter and with includes expanded."""
        return self.document.text

    @property
    def outline(self) -> tuple[Heading, ...]:
        return self.document.headings

    def _with_suffix(self, suffix: str) -> str:
        return quote("/index" if self.route_path == "/" else self.route_path) + suffix


def per_page(compute: Callable[[Page], T]) -> Callable[[Page], T]:
    """Keep a function's result for as long as its page's document stays in memory."""

    def kept(page: Page) -> T:
        derived: dict[object, T] = page.context.load(page.location)[1]
        if compute not in derived:
            derived[compute] = compute(page)
        return derived[compute]

    return kept


def route_order(route: str) -> str:
    """Return a sort key that puts a folder's page directly before all that lies in it."""
    return route.replace("/", "\0")
