"""The catalog joins the pages of all sources: their order, their names and their links."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain, groupby, islice

from msgspec import msgpack

from .catalog_data import CatalogData
from .graph import Graph
from .links import Resolver
from .names import Names
from .navigation import Section
from .page import Page, PageContext, route_order
from .records import Numbered, Records, numbers_in, one_of_each
from .tables import Pages, PageTable, Table
from .versions import Versions

_KEPT_PAGES = 4096
_IN_A_BLOCK, _KEPT_BLOCKS = 128, 512
_PRELOADED = 32
_NEAR_LISTS = 2

decode_page = msgpack.Decoder(Page).decode


class Catalog:
    """Finds the pages of one moment, and knows how they relate."""

    def __init__(
        self, data: CatalogData, contexts: Mapping[str, PageContext], site_name: str = ""
    ) -> None:
        """`contexts` has each source's, by its mount."""
        self.site_name, self.data, self.overview = site_name, data, data.overview
        records, overview = Records(data.pages), data.overview
        self.page = page = one_of_each(partial(_read_page, records, contexts), _KEPT_PAGES)
        self.all_pages = Numbered(page, range(len(records)))
        self.pages = Numbered(page, numbers_in(data.listed))
        """The listed pages in route order, which puts a folder's page just before its own."""
        self.languages = overview.languages
        """The languages of the listed pages, the commonest first."""
        self.is_remote = any(context.documents.is_remote for context in contexts.values())
        self._table, self._keys = PageTable(data.names, page), Table[int](data.keys)
        self.by_key: Callable[[int], Page] = lru_cache(_KEPT_PAGES)(
            partial(_by_key, self._keys, page)
        )
        """Returns the page that has a key in the search index."""
        self._texts = lru_cache(0 if self.is_remote else _KEPT_BLOCKS)(
            partial(_read_texts, records, contexts)
        )
        self.names, self.versions = (
            Names(self._table),
            Versions(self._table, overview.most_versions),
        )
        self.most_translations = overview.most_translations
        self.graph = Graph(data.graph, page)
        self.resolver = Resolver(
            self.names,
            self.versions,
            self._table,
            Table(data.files),
            overview.places,
            overview.bases,
        )

    def number_of(self, key: int) -> int:
        return _number_of(self._keys, key)

    def preload(self, pages: Iterable[Page]) -> None:
        """Fetch the documents of pages that are about to be read, if each would be a request."""
        if self.is_remote and (some := list(pages)):
            some[0].context.documents.preload([page.location for page in some])

    def preloading(self, pages: Iterable[Page]) -> Iterator[Page]:
        """Yield pages, and do that for a few at a time."""
        pages = iter(pages)
        while some := list(islice(pages, _PRELOADED if self.is_remote else 1)):
            self.preload(some)
            yield from some

    def by_route(self, route: str) -> Page | None:
        route = unicodedata.normalize("NFC", route)
        return self.names.by_route("/" if route == "/index" else route)

    def by_alias(self, path: str) -> Page | None:
        """Return the page that an alias, a source path or another case stands for."""
        return self.names.at("/" + unicodedata.normalize("NFC", path).lstrip("/"))

    def translations(self, page: Page) -> list[Page]:
        """Return a page in every language, the original first."""
        is_possible = self.most_translations > 1 and page.is_listed
        return (is_possible and self._table.all("translations", page.neutral_path)) or [page]

    def scope(self, prefix: str) -> str:
        """Turn a caller's prefix into the text that a route and a slash must start with."""
        path = unicodedata.normalize("NFC", prefix.strip()).removeprefix(f"{self.site_name}://")
        start = "/" + path.lstrip("/")
        # `/guide` means that folder if there is one, and so leaves out `/guidelines`.
        return start + "/" if not start.endswith("/") and self._starting(start + "/") else start

    def under(self, prefix: str) -> Pages:
        return self._starting(self.scope(prefix))

    def routes(self) -> Iterator[str]:
        """Yield the routes of the listed pages."""
        return chain.from_iterable(map(msgpack.decode, Records(self.data.routes)))

    def segments_near(self, segment: str) -> list[str]:
        """Return the last segments of those routes: of thousands, the ones that sort near one."""
        lists = Records(self.data.segments)
        at = bisect_right(range(len(lists)), segment, key=lambda n: msgpack.decode(lists[n])[0])
        near = range(len(lists))[max(0, at - 1 - _NEAR_LISTS) : at + _NEAR_LISTS]
        return [name for n in near for name in msgpack.decode(lists[n])]

    def sections(self) -> dict[str, Section]:
        """Return what the author's navigation says of folders, by route."""
        return msgpack.decode(self.data.sections.tobytes(), type=dict[str, Section])

    def texts(self, numbers: Iterable[int]) -> Iterator[tuple[int, memoryview]]:
        """Yield each of these pages' numbers with its text, in UTF-8."""
        start, block = 0, list[memoryview]()
        for number in numbers:
            if not 0 <= number - start < len(block):
                block = self._texts(start := number - number % _IN_A_BLOCK)
            yield number, block[number - start]

    def _starting(self, start: str) -> Pages:
        def position(text: str) -> int:
            return bisect_left(self.pages, text, key=lambda p: route_order(p.route_path + "/"))

        first = route_order(start)
        return self.pages[position(first) : position(first + "\U0010ffff")]


def _read_page(records: Records, contexts: Mapping[str, PageContext], number: int) -> Page:
    page = decode_page(records[number])
    page.number, page.given_context = number, contexts[page.mount]
    return page


def _number_of(keys: Table[int], key: int) -> int:
    return keys.get("key", str(key))[-1]


def _by_key(keys: Table[int], page: Callable[[int], Page], key: int) -> Page:
    return page(_number_of(keys, key))


def _read_texts(
    records: Records, contexts: Mapping[str, PageContext], start: int
) -> list[memoryview]:
    pages = (decode_page(records[n]) for n in range(len(records))[start : start + _IN_A_BLOCK])
    texts = []
    for mount, own in groupby(pages, lambda page: page.mount):
        texts += contexts[mount].documents.texts([page.location for page in own])
    return texts
