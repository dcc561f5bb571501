"""Follow a link as the page's own site generator would."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from ..formats.markdown.headings import skeleton
from ..formats.markdown.links import Link
from ..formats.markdown.plain import inline_text
from ..formats.markdown.syntax import is_markdown
from ..generators.anchors import anchors_by
from ..text.terms import STEMS, unfolded
from .assets import asset_route
from .locales import originals
from .names import Names
from .page import Page, per_page
from .tables import Key, PageTable, Table
from .versions import Versions

_STATIC_FOLDERS = ("/public", "/static", "/assets")
_MAX_BASE_DEPTH = 3
_KEPT_PATHS = 4096


def glossary_entries(pages: Sequence[Page]) -> Iterator[tuple[Key, Page]]:
    """Yield the pages of glossaries by their stems, since a link may name a term in any form."""
    for page in reversed(pages):
        if "/glossary/" in page.route_path:
            yield ("term", _stems(posixpath.basename(page.route_path))), page


def file_entries(files: Iterable[str]) -> Iterator[tuple[Key, str]]:
    """Yield the files that are no pages, by their routes and by their bare names."""
    for route, file in sorted((asset_route(file), file) for file in files):
        yield ("route", route), file
        yield ("name", posixpath.basename(route).casefold()), file


@dataclass(frozen=True)
class Resolver:
    """Finds the page or file that a link leads to."""

    names: Names
    versions: Versions
    glossary: PageTable
    files: Table[str]
    places: Mapping[str, str]
    """For each source's mount, where its docs folder lies in its project."""
    bases: Mapping[str, list[str]]
    """For each source's mount, the prefixes under which its site is published."""
    _known: dict[tuple[str, bool], Page | str | None] = field(default_factory=dict)
    """The paths that were last looked up. Neighbouring pages link to much the same ones."""

    def resolve(self, page: Page, link: Link) -> Page | str | None:
        """Return the page, or the path of the other file, that a link leads to."""
        path = split_target(link)[0]
        if not path:
            return page
        if link.form == "term":
            stems = _stems(posixpath.basename(path))
            return self._called(page, path) or self.glossary.first("term", stems)
        by_name = link.form in ("wiki", "ref")
        # Text that was included may have been written for either of its two places.
        files = dict.fromkeys((page.path, page.document.origin(link.start).file))
        for is_exact in (True,) if by_name else (True, False):
            for file in files:
                for candidate in self._candidates(page.mount, file, path, by_name=by_name):
                    if found := self._look_up(candidate, is_exact):
                        return found
        return self._called(page, path) if by_name else None

    def _look_up(self, path: str, is_exact: bool) -> Page | str | None:
        if (known := self._known.get((path, is_exact), "")) != "":
            return known
        if len(self._known) >= _KEPT_PATHS:
            self._known.clear()
        found = self._known[path, is_exact] = self._at(path) if is_exact else self._near(path)
        return found

    def _near(self, path: str) -> Page | str | None:
        """Return the page for an address that is nobody's: a copy, or a folder's first page."""
        # Sites show the original at the address of a translation that is still missing.
        found = self.versions.at(path) or self.names.first_in(path)
        return found or next(filter(None, map(self._at, originals(path))), None)

    def _at(self, path: str) -> Page | str | None:
        files = self.files.get("route", path)
        return files[0] if files else self.names.at(path)

    def _candidates(self, mount: str, file: str, path: str, *, by_name: bool) -> Iterator[str]:
        """Yield the routes that a link may mean: in its own source, and then in any other."""
        own = self._in_source(mount, file, path, by_name=by_name)
        yield from (posixpath.normpath(f"/{mount}{address[1:]}") for address in own)
        if mount:
            yield posixpath.normpath(posixpath.join("/", mount, posixpath.dirname(file), path))

    def _in_source(self, mount: str, file: str, path: str, *, by_name: bool) -> Iterator[str]:
        folder = posixpath.dirname(file)
        if not path.startswith("/"):
            # A generator that gives `a/b.md` the address `/a/b/` resolves from one level deeper.
            is_address = not by_name and not (
                is_markdown(path) or path.endswith((".rst", ".ipynb"))
            )
            starts = [folder, posixpath.splitext(file)[0]] if is_address else [folder]
            for start in starts if path.startswith(".") else [*starts, ""]:
                # A path can leave the docs for the project and come back, as in an included README.
                place = self.places[mount]
                joined = posixpath.normpath(posixpath.join(place, start, path))
                joined = joined if joined.startswith("..") else _relative(joined, place)
                if joined != ".." and not joined.startswith("../"):
                    yield "/" if joined == "." else "/" + joined
            return
        path = posixpath.normpath(path)
        paths = [path]
        paths += [path[len(base) :] or "/" for base in self.bases[mount] if _is_under(path, base)]
        for rooted in paths:
            yield rooted
            yield from (static + rooted for static in _STATIC_FOLDERS)
        # The site's root may be a folder within this one: a language, a version, or `docs`.
        while folder:
            yield from (f"/{folder}{rooted}".rstrip("/") for rooted in paths)
            folder = posixpath.dirname(folder)

    def _called(self, page: Page, name: str) -> Page | str | None:
        def nearness(path: str) -> tuple[int, int]:
            shared = posixpath.commonpath([f"docs/{path}", f"docs/{page.source_path}"])
            return shared.count("/"), -path.count("/")

        named = self.files.get("name", posixpath.basename(name).casefold())
        ending = "/" + name.casefold().lstrip("/")
        if files := [file for file in named if asset_route(file).casefold().endswith(ending)]:
            return max(files, key=nearness)
        pages = self.names.called(name)
        return max(pages, key=lambda found: nearness(found.source_path), default=None)

    def infer_bases(
        self, pages: Sequence[Page], mount: str, root_links: Iterable[str]
    ) -> list[str]:
        """Find prefixes such as `/docs`: no folder's name, and most links work without them."""
        paths = {posixpath.normpath(split_target(bare_link(target))[0]) for target in root_links}
        folders = {page.path.partition("/")[0] for page in pages if "/" in page.path}
        start = f"/{mount}".rstrip("/")
        tried: Counter[str] = Counter()
        worked: Counter[str] = Counter()
        for path in paths:
            parts = path.split("/")
            if parts[1] not in folders and not self._at(start + path):
                for depth in range(2, min(len(parts), _MAX_BASE_DEPTH + 2)):
                    base = "/".join(parts[:depth])
                    tried[base] += 1
                    worked[base] += self._at(start + path[len(base) :]) is not None
        return sorted(base for base in tried if worked[base] and 3 * worked[base] >= tried[base])


def bare_link(target: str) -> Link:
    """Make a link that has no place in a page's text, as one in front matter has none."""
    return Link(target, 0, 0, "url")


def leads_elsewhere(target: str) -> bool:
    """Return whether a link leads to another site, by a scheme that runs nothing."""
    return target.lower().startswith(("http://", "https://", "mailto:"))


def split_target(link: Link) -> tuple[str, str]:
    """Return a link's decoded path and fragment."""
    path, _, fragment = link.target.partition("#")
    if link.form == "wiki":
        heading = fragment.rpartition("#")[2].strip()
        return path.strip(), inline_text(heading) if "](" in heading else heading
    path = unquote(path.partition("?")[0]).replace("\\", "/")
    return unicodedata.normalize("NFC", path), unquote(fragment)


class Anchors:
    """A page's anchors, matched as loosely as generators differ in making them."""

    def __init__(self, page: Page) -> None:
        outline = page.outline
        exact = [heading.anchor for heading in outline] + list(page.document.anchors)
        self._exact = {h.text: h.anchor for h in reversed(outline)} | {a: a for a in exact}
        self._loose = {skeleton(page.title): "", "top": ""}
        self._loose |= {skeleton(heading.text): heading.anchor for heading in reversed(outline)}
        self._loose |= {skeleton(anchor): anchor for anchor in reversed(exact)}
        self._named = {t.name: t.anchor for t in page.document.targets if t.kind == "label"}
        # Their letters alone do not tell C++ and C# from C.
        self._named |= {h.text.casefold(): h.anchor for h in reversed(outline)}

    def find(self, fragment: str) -> str | None:
        """Return the anchor that a fragment means; empty for the top of the page."""
        if not fragment or fragment in self._exact:
            return self._exact.get(fragment, "")
        if fragment.startswith((":~:", "fn:", "fn-", "fnref")):
            return fragment  # A browser's text fragment, or a footnote.
        # GitBook puts `id-` before an anchor that starts with a digit.
        letters = skeleton(unfolded(re.sub(r"^id-(?=\d)", "", fragment)))
        return self._named.get(fragment.casefold()) or self._loose.get(letters)


anchors_of = per_page(Anchors)


def published_anchor(page: Page, anchor: str) -> str:
    """Return what a page's published site calls one of its anchors, or nothing if not known."""
    return anchor if page.anchor_rule == "github" else _published_anchors(page).get(anchor, anchor)


@per_page
def _published_anchors(page: Page) -> dict[str, str]:
    # A heading that names its own anchor has that one everywhere.
    headings = [h for h in page.outline if h.anchor not in page.text[slice(*h.tail)]]
    theirs = anchors_by(page.anchor_rule, (heading.text for heading in headings))
    return dict(zip((heading.anchor for heading in headings), theirs, strict=True))


def _stems(words: str) -> str:
    return "".join(STEMS.analyze(words))


def _relative(path: str, start: str) -> str:
    return path if start == "." else posixpath.relpath(f"/{path}", f"/{start}")


def _is_under(path: str, base: str) -> bool:
    return path == base or path.startswith(base + "/")
