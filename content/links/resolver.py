"""Follow a link as the page's own site generator would."""

import posixpath
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

from ..formats import reader_for
from ..formats.markdown.headings import skeleton
from ..formats.markdown.links import Link
from ..index.terms import STEMS, unfolded
from ..pages.page import Page, per_page
from .names import Names
from .versions import Versions

_STATIC_FOLDERS = ("/public", "/static", "/assets")
_MAX_BASE_DEPTH = 3


class Resolver:
    """Finds the page or file that a link leads to."""

    def __init__(
        self, pages: Sequence[Page], names: Names, versions: Versions, files: Collection[str]
    ) -> None:
        self._names, self._versions = names, versions
        self._files = {"/" + unicodedata.normalize("NFC", file): file for file in files}
        self._files_by_name: dict[str, list[str]] = defaultdict(list)
        for route in sorted(self._files):
            self._files_by_name[posixpath.basename(route).casefold()].append(route)
        terms = (page for page in pages if "/glossary/" in page.route_path)
        self._glossary = {_stems(posixpath.basename(page.route_path)): page for page in terms}
        self._bases = self._infer_bases(pages)

    def resolve(self, page: Page, link: Link) -> Page | str | None:
        """The page, or the path of the other file, that a link leads to."""
        path = split_target(link)[0]
        if not path:
            return page
        if link.form == "term":
            return self._called(page, path) or self._glossary.get(_stems(posixpath.basename(path)))
        by_name = link.form in ("wiki", "ref")
        # Text that was included may have been written for either of its two places.
        files = dict.fromkeys((page.source_path, page.document.origin(link.start).file))
        for look_up in (self._at,) if by_name else (self._at, self._near):
            for file in files:
                for candidate in self._candidates(file, path, by_name=by_name):
                    if found := look_up(candidate):
                        return found
        return self._called(page, path) if by_name else None

    def _near(self, path: str) -> Page | None:
        """For an address that is no page's own: a version of it, or a folder's first page."""
        return self._versions.at(path) or self._names.first_in(path)

    def _at(self, path: str) -> Page | str | None:
        return self._files.get(path) or self._names.at(path)

    def _candidates(self, file: str, path: str, *, by_name: bool) -> Iterator[str]:
        folder = posixpath.dirname(file)
        if not path.startswith("/"):
            # A generator that gives `a/b.md` the address `/a/b/` resolves from one level deeper.
            is_address = not by_name and not reader_for(path)
            starts = [folder, posixpath.splitext(file)[0]] if is_address else [folder]
            for start in starts if path.startswith(".") else [*starts, ""]:
                joined = posixpath.normpath(posixpath.join(start, path))
                if joined != ".." and not joined.startswith("../"):
                    yield "/" if joined == "." else "/" + joined
            return
        path = posixpath.normpath(path)
        paths = [path]
        paths += [path[len(base) :] or "/" for base in self._bases if _is_under(path, base)]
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

        routes = self._files_by_name.get(posixpath.basename(name).casefold(), [])
        ending = "/" + name.casefold().lstrip("/")
        if files := [self._files[route] for route in routes if route.casefold().endswith(ending)]:
            return max(files, key=nearness)
        pages = self._names.called(name)
        return max(pages, key=lambda found: nearness(found.source_path), default=None)

    def _infer_bases(self, pages: Sequence[Page]) -> list[str]:
        """Find prefixes such as `/docs`: no folder's name, and most links work without them."""
        written = {
            link.target: link
            for page in pages
            for link in page.document.links
            if link.target.startswith("/") and not link.embed
        }
        paths = {posixpath.normpath(split_target(link)[0]) for link in written.values()}
        folders = {page.route_path.split("/")[1] for page in pages if "/" in page.source_path}
        tried: Counter[str] = Counter()
        worked: Counter[str] = Counter()
        for path in paths:
            parts = path.split("/")
            if parts[1] not in folders and not self._at(path):
                for depth in range(2, min(len(parts), _MAX_BASE_DEPTH + 2)):
                    base = "/".join(parts[:depth])
                    tried[base] += 1
                    worked[base] += self._at(path[len(base) :]) is not None
        return sorted(base for base in tried if worked[base] and 3 * worked[base] >= tried[base])


def split_target(link: Link) -> tuple[str, str]:
    """A link's decoded path and fragment."""
    path, _, fragment = link.target.partition("#")
    if link.form == "wiki":
        return path.strip(), fragment.rpartition("#")[2].strip()
    path = unquote(path.partition("?")[0]).replace("\\", "/")
    return unicodedata.normalize("NFC", path), unquote(fragment)


class Anchors:
    """A page's anchors, matched as loosely as generators differ in making them."""

    def __init__(self, page: Page) -> None:
        outline = page.outline
        exact = [heading.anchor for heading in outline] + list(page.document.anchors)
        self._exact = set(exact)
        self._loose = {skeleton(page.title): "", "top": ""}
        self._loose |= {skeleton(heading.text): heading.anchor for heading in reversed(outline)}
        self._loose |= {skeleton(anchor): anchor for anchor in reversed(exact)}

    def find(self, fragment: str) -> str | None:
        """The anchor that a fragment means; empty for the top of the page."""
        if not fragment or fragment in self._exact:
            return fragment
        if fragment.startswith((":~:", "fn:", "fn-", "fnref")):
            return fragment  # A browser's text fragment, or a footnote.
        return self._loose.get(skeleton(unfolded(fragment)))


anchors_of = per_page(Anchors)


def _stems(words: str) -> str:
    return "".join(STEMS.analyze(words))


def _is_under(path: str, base: str) -> bool:
    return path == base or path.startswith(base + "/")
