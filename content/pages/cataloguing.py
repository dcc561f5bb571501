"""Build the catalog of some sources: number their pages, name them, and follow their links."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from msgspec import msgpack
from msgspec.structs import replace

from ..progress import Progress
from .assets import asset_route
from .catalog import Catalog
from .catalog_data import CatalogData, Contents, Overview, SourcePages
from .graph import GraphData, Links, decode_links, follow_links
from .links import file_entries, glossary_entries
from .names import name_entries
from .page import Page, PageContext, route_order
from .records import Buffer, Records, encode_numbers
from .routes import separate_routes
from .tables import Key, encode_each, encode_table
from .translations import translation_groups
from .versions import recency, version_entries, version_groups, version_of

_IN_A_LIST = 1000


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
    keys = encode_table((("key", str(page.key)), number) for number, page in enumerate(pages))
    data = replace(last or _name_pages(pages, sources), pages=encode_each(pages), keys=keys)
    catalog = Catalog(data, contexts)
    for source in () if last else sources:
        bases = catalog.resolver.infer_bases(source.pages, source.mount, source.root_links)
        data.overview.bases[source.mount] = bases
    outgoing = _unchanged_links(data, last) if last else {}
    # Links lead anywhere, so every page is held rather than decoded for each link to it.
    unread = [catalog.page(n) for n in range(len(pages)) if n not in outgoing]
    with progress.stage("linking", len(unread)):
        for page in catalog.preloading(unread):
            outgoing[page.number] = follow_links(page, catalog.resolver)
            progress.advance()
    links = [outgoing[number] for number in range(len(pages))]
    errors = {number: own.error for number, own in enumerate(links) if own.error}
    return replace(
        data,
        overview=replace(data.overview, clashes=clashes, link_errors=errors),
        graph=GraphData.of(links),
        used_files=encode_table(_used_file_entries(links)),
    )


def _unchanged_links(data: CatalogData, last: CatalogData) -> dict[int, Links]:
    outgoing, pairs = (
        Records(last.graph.outgoing),
        zip(Records(data.pages), Records(last.pages), strict=True),
    )
    return {n: decode_links(outgoing[n]) for n, (new, old) in enumerate(pairs) if new == old}


def _used_file_entries(links: Iterable[Links]) -> Iterator[tuple[Key, str]]:
    for file in sorted({file for own in links for file in own.files}):
        yield ("route", asset_route(file)), file
        yield ("stem", posixpath.splitext(asset_route(file))[0]), asset_route(file)


def _name_pages(pages: list[Page], sources: Sequence[SourcePages]) -> CatalogData:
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
    counts = Counter(page.language for page in listed if page.language)
    languages = [language for language, _ in counts.most_common()]
    by_mount, versioned = defaultdict(list), set(chain(*versions))
    for page in listed:
        by_mount[page.mount].append(page)
    overview = Overview(
        prompts=[numbers[page] for page in pages if page.kind != "page"],
        places={source.mount: source.place for source in sources},
        bases={},
        contents={s.mount: _contents(by_mount[s.mount], versioned, languages) for s in sources},
        languages=languages,
        most_versions=max(map(len, versions), default=1),
        most_translations=max(map(len, translations), default=1),
    )
    routes = [page.route_path for page in listed]
    sections = {
        asset_route(source.mount + path).rstrip("/"): section
        for source in sources
        for path, section in source.sections.items()
    }
    return CatalogData(
        overview,
        GraphData.of([]),
        listed=encode_numbers(numbers[page] for page in listed),
        names=encode_table((key, numbers[page]) for key, page in entries),
        files=encode_table(file_entries(s.mount + path for s in sources for path in s.files)),
        routes=_in_lists(routes),
        segments=_in_lists(sorted({route.rpartition("/")[2].casefold() for route in routes})),
        sections=memoryview(msgpack.encode(sections)),
    )


def _contents(pages: list[Page], versioned: set[Page], languages: list[str]) -> Contents:
    names = dict.fromkeys(filter(None, (version_of(page) for page in pages if page in versioned)))
    own = {page.language for page in pages}
    versions = sorted(names, key=recency, reverse=True)
    return Contents(len(pages), versions, [tag for tag in languages if tag in own])


def _in_lists(texts: list[str]) -> Buffer:
    return encode_each(texts[n : n + _IN_A_LIST] for n in range(0, len(texts), _IN_A_LIST))
