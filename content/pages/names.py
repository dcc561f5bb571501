"""Look pages up by everything that they can be called."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from ..formats import without_suffix
from ..formats.markdown.headings import skeleton
from ..text.terms import prepare, unfolded
from .page import INDEX_NAMES, Page
from .tables import Key, PageTable

_NUMBER_PREFIX = re.compile(r"(?<=/)\d+[-_. ]+(?=[^\W\d])")
_MOST_SEGMENTS = 32
_AUTHORITY = re.compile(r"https?://[^/]*", re.IGNORECASE)
_SCHEME = re.compile(r"[^/:]+://")
_LEADING_DOTS = re.compile(r"^(?:\.{1,2}/)+")


def name_entries(pages: Sequence[Page]) -> Iterator[tuple[Key, Page]]:
    """Yield each name that `Names` looks up, with its page. Where two share one, the first wins."""
    aliases = list(_aliases(pages))
    for page in pages:
        route, last = page.route_path, posixpath.basename(page.route_path)
        yield ("route", route), page
        yield ("file", _composed(page.source_path)), page
        yield ("loose", loosely(route)), page
        yield ("last", last.casefold()), page
        for words in set(map(_letters, (page.title, last, *page.aliases, *page.slugs))) - {""}:
            yield ("words", words), page
    for alias, page in aliases:
        yield ("alias", alias), page
        yield ("loose", loosely(alias)), page
    firsts = {posixpath.dirname(page.route_path): page for page in pages[::-1] if page.is_listed}
    yield from ((("first", loosely(folder)), page) for folder, page in reversed(firsts.items()))


def _aliases(pages: Sequence[Page]) -> Iterator[tuple[str, Page]]:
    """Yield the aliases as routes: first from each page's folder, and then from the root."""
    for page in pages:
        for alias in (*page.aliases, *page.slugs):
            beside = posixpath.join(posixpath.dirname(page.path), alias)
            yield _route_of(page.mount + beside).casefold(), page
    for page in pages:
        paths = list(page.aliases)
        if page.address and not page.address.startswith("../"):
            paths.append(page.address)
        if page.path.startswith("docs/"):  # Docusaurus's slugs start below `/docs`.
            paths += [f"docs/{slug}" for slug in page.slugs]
        yield from ((_route_of(page.mount + path).casefold(), page) for path in paths)


class Names:
    """Finds a page by its route, its file, its title or an alias."""

    def __init__(self, table: PageTable) -> None:
        self._all, self._first = table.all, table.first

    def by_route(self, route: str) -> Page | None:
        return self._first("route", route)

    def by_file(self, source_path: str) -> Page | None:
        return self._first("file", source_path)

    def at(self, path: str) -> Page | None:
        """Find a path from the root as a file, a route or an alias, in that order."""
        if page := self.by_file(path[1:]) or self.by_route(path):
            return page
        route = _route_of(path)
        page = self.by_route(route) or self._first("alias", route.casefold())
        return page or self._first("loose", loosely(route))

    def first_in(self, folder: str) -> Page | None:
        return self._first("first", loosely(folder))

    def ending_in(self, segment: str) -> list[Page]:
        return self._all("last", segment)

    def called(self, name: str) -> list[Page]:
        """Return the pages whose route ends in this name, or else whose title or alias it is."""
        written = _route_of("/" + name)
        route = written.casefold()
        ending = self.ending_in(posixpath.basename(route))
        if exact := [page for page in ending if page.route_path.casefold().endswith(route)]:
            return [page for page in exact if page.route_path.endswith(written)] or exact
        return self._all("words", _letters(without_suffix(name))) if route != "/" else []

    def find(self, name: str) -> list[Page]:
        """Return the pages that an id, route, URL, source path, alias or slug may mean."""
        bare = re.split("[#?]", name.strip())[0].replace("\\", "/")
        spellings = [name, name.strip(), bare, unquote(bare)]
        if _AUTHORITY.match(name):
            spellings.reverse()  # A URL is always encoded, so `a%20b` in it is never `a%20b.md`.
        for spelling in dict.fromkeys(map(_composed, spellings)):
            if spelling and (pages := self._find(spelling)):
                # A choice between pages must not name those that are unlisted.
                return [page for page in pages if page.is_listed] or pages[:1]
        return []

    def _find(self, name: str) -> list[Page]:
        if authority := _AUTHORITY.match(name):
            # The docs may be published under a prefix, which is no part of the route.
            parts = name[authority.end() :].strip("/").split("/")[-_MOST_SEGMENTS:]
            tails = ("/" + "/".join(parts[n:]) for n in range(len(parts)))
            return next(([page] for page in map(self._at_address, tails) if page), [])
        if scheme := _SCHEME.match(name):
            page = self._at_address("/" + name[scheme.end() :])
            return [page] if page and page.id.casefold().startswith(scheme[0].casefold()) else []
        if name.startswith("/"):
            return [page] if (page := self._at_address(name)) else []
        name = _LEADING_DOTS.sub("", name)
        if page := self.by_file(name) or self.by_route(_route_of(name)):
            return [page]
        return self.called(name) or ([page] if (page := self.at("/" + name)) else [])

    def _at_address(self, path: str) -> Page | None:
        # As an address, `/guide.md` is the page at `/guide`, whichever file that came from.
        return self.by_route(path) or self.by_route(without_suffix(path)) or self.at(path)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _letters(name: str) -> str:
    """Keep only a name's letters and digits, in such a way that C, C++ and C# stay apart."""
    return skeleton(prepare(unfolded(name)))


def _route_of(path: str) -> str:
    route = without_suffix(posixpath.normpath("/" + path.lstrip("/")))
    folder, name = posixpath.split(route)
    return folder if name.lower() in INDEX_NAMES else route


def loosely(route: str) -> str:
    """Spell a route as generators do: in lower case, with hyphens, and without a prefix `01-`."""
    return _NUMBER_PREFIX.sub("", route.casefold()).replace(" ", "-")
