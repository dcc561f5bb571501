"""The catalog joins the pages of all sources: their order, their names and their links."""

import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain

from msgspec import Raw, Struct
from msgspec.structs import replace

from ..problems import Problem
from ..progress import Progress
from .graph import Graph, GraphData, decode_links, follow_links
from .links import Resolver, file_entries, glossary_entries
from .names import Names, name_entries
from .page import Page, PageContext, route_order
from .routes import separate_routes
from .tables import Pages, PageTable, Table, encode_each, encode_table, page_reader, peek
from .translations import translation_groups
from .versions import Versions, version_entries, version_groups


class SourcePages(Struct):
    """What the catalog needs of one source."""

    mount: str
    place: str
    """Where its docs folder lies in its project."""
    pages: list[Page]
    files: list[str]
    """The published files that are no pages."""
    root_links: set[str]


class CatalogData(Struct):
    """The catalog as it is stored. A page's number is its place in route order."""

    listed: list[int]
    prompts: list[int]
    names: list[Raw]
    files: list[Raw]
    places: dict[str, str]
    bases: dict[str, list[str]]
    languages: list[str]
    most_versions: int
    most_translations: int
    graph: GraphData
    pages: list[Raw] = []
    keys: list[int] = []
    clashes: list[Problem] = []


class Catalog:
    """Finds the pages of one moment, and knows how they relate."""

    def __init__(
        self, data: CatalogData, contexts: Mapping[str, PageContext], site_name: str = ""
    ) -> None:
        self.site_name = site_name
        self.page = page = page_reader(data.pages, contexts)
        self.all_pages = Pages(page, range(len(data.pages)))
        self.pages = Pages(page, data.listed)
        """The listed pages in route order, which puts a folder's page just before its own."""
        self.languages = data.languages
        """The languages of the listed pages, the commonest first."""
        self._contexts = contexts
        self._data, self._table = data, PageTable(data.names, page)
        self.numbers = {key: number for number, key in enumerate(data.keys)}
        """The pages' numbers, by their keys in the index."""
        self.names, self.versions = Names(self._table), Versions(self._table, data.most_versions)
        self.most_translations = data.most_translations
        self.graph = Graph(data.graph, page)
        self.resolver = Resolver(
            self.names, self.versions, self._table, Table(data.files), data.places, data.bases
        )

    def by_key(self, key: int) -> Page:
        return self.page(self.numbers[key])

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

    @cached_property
    def routes(self) -> list[str]:
        """Return the routes of the listed pages."""
        return [peek(self._data.pages[number]).route_path for number in self._data.listed]

    @cached_property
    def texts(self) -> list[memoryview]:
        """Return each page's text in UTF-8, by its number, as it lies in the mapped store."""
        pages = map(peek, self._data.pages)
        return [self._contexts[page.mount].load_text(page.location) for page in pages]

    @cached_property
    def last_segments(self) -> list[str]:
        """Return the last segments of those routes, for correcting a wrong one."""
        return sorted({route.rpartition("/")[2].casefold() for route in self.routes})

    def _starting(self, start: str) -> Pages:
        def position(text: str) -> int:
            return bisect_left(self.pages, text, key=lambda p: route_order(p.route_path + "/"))

        first = route_order(start)
        return self.pages[position(first) : position(first + "\U0010ffff")]


def build_catalog(
    sources: Sequence[SourcePages],
    contexts: Mapping[str, PageContext],
    last: CatalogData | None,
    progress: Progress,
) -> CatalogData:
    """Build a catalog. Give the `last` one only if nothing but the pages' text has changed since.

    Then only the edited pages' links are followed, in a fifth of the time for a large site.
    """
    pages = [page for source in sources for page in source.pages]
    clashes = separate_routes(pages)
    pages.sort(key=lambda page: route_order(page.route_path))
    encoded, keys = encode_each(pages), [page.key for page in pages]
    data = replace(last or _name_pages(pages, sources), pages=encoded, keys=keys, clashes=clashes)
    catalog = Catalog(data, contexts)
    for source in () if last else sources:
        bases = catalog.resolver.infer_bases(source.pages, source.mount, source.root_links)
        data.bases[source.mount] = bases
    # Links lead anywhere, so every page is held rather than decoded for each link to it.
    held, outgoing = catalog.all_pages if last else list(catalog.all_pages), []
    with progress.stage("linking", len(pages)):
        for number, page in enumerate(encoded):
            if last and last.pages[number] == page:
                outgoing.append(decode_links(last.graph.outgoing[number]))
            else:
                outgoing.append(follow_links(held[number], catalog.resolver))
                progress.reach(number, len(pages))
    return replace(data, graph=GraphData.of(outgoing))


def _name_pages(pages: list[Page], sources: Iterable[SourcePages]) -> CatalogData:
    """Work out all that depends on the pages' places alone."""
    numbers = {page: number for number, page in enumerate(pages)}
    # A search may give another copy of the page that it found, so none may be unlisted.
    listed = [page for page in pages if page.is_listed]
    versions, translations = version_groups(listed), translation_groups(listed)
    entries = chain(
        name_entries(pages),
        glossary_entries(pages),
        version_entries(versions),
        ((("translations", page.neutral_path), page) for page in chain(*translations)),
    )
    languages = Counter(page.language for page in listed if page.language)
    return CatalogData(
        listed=[numbers[page] for page in listed],
        prompts=[numbers[page] for page in pages if page.kind != "page"],
        names=encode_table((key, numbers[page]) for key, page in entries),
        files=encode_table(file_entries(s.mount + path for s in sources for path in s.files)),
        places={source.mount: source.place for source in sources},
        bases={},
        languages=[language for language, _ in languages.most_common()],
        most_versions=max(map(len, versions), default=1),
        most_translations=max(map(len, translations), default=1),
        graph=GraphData.of([]),
    )
