"""Recognise copies of one page in several versions of the docs, and the logs of their changes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from .names import loosely
from .page import Page
from .tables import Key, PageTable

_NUMBERED = re.compile(r"\d{4}-\d\d-\d\d|(?:v|version-)\d+(?:\.(?:\d+|x))*|\d+(?:\.(?:\d+|x))+")
_RELEASED = frozenset({"latest", "stable", "current"})
_UNRELEASED = frozenset({"draft", "next", "nightly", "dev", "canary", "unstable"})
_CHANGELOG = re.compile(r"/(?:change-?logs?|changes|release[-_]notes)(?:/|$)", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_VERSION_IN_A_QUERY = re.compile(
    r"(?i)\b(?:v|version[ -]?|release )\d++(?:\.\d++)*+|(?<![\w.])\d++(?:\.(?:\d++|x))++"
)


def version_groups(pages: Iterable[Page]) -> list[list[Page]]:
    """Group the copies of each page, newest first. A draft comes after all releases.

    Pages are copies if their titles agree and their routes differ only in a version folder.
    """
    groups: dict[tuple[str, str], list[Page]] = defaultdict(list)
    for page in pages:
        route, version = _split(page)
        groups[route, page.title.casefold().replace(version.lstrip("v"), "")].append(page)
    # A folder that is merely called `dev` or `next` is no version on its own.
    numbered = (g for g in groups.values() if any(is_numbered(version_of(page)) for page in g))
    return [sorted(group, key=_recency, reverse=True) for group in numbered]


def version_entries(groups: list[list[Page]]) -> Iterator[tuple[Key, Page]]:
    """Yield each name that `Versions` looks up, with its pages."""
    trees = {_tree(page) for group in groups if group[1:] for page in group if version_of(page)}
    newest: dict[str, Page] = {}
    for group in groups:
        for page in group:
            yield ("version", loosely(_split(page)[0])), page
            yield from ((("versions", page.route_path), copy) for copy in group)
            if (tree := _tree(page)) in trees:
                newest[tree] = max(newest.get(tree, group[0]), group[0], key=_recency)
    yield from ((("newest", tree), page) for tree, page in newest.items())


class Versions:
    """Finds the other versions of a page."""

    def __init__(self, table: PageTable, most_copies: int) -> None:
        self._table, self.most_copies = table, most_copies

    def copies(self, page: Page) -> list[Page]:
        """Return every version of the page, newest first."""
        found = self._table.all("versions", page.route_path) if self.most_copies > 1 else []
        return found or [page]

    def is_outdated(self, page: Page) -> bool:
        """Return whether the newest version has dropped or moved the page."""
        best = self.most_copies > 1 and self._table.first("versions", page.route_path)
        return bool(best and self.newer_than(best))

    def newer_than(self, page: Page) -> str | None:
        """Return the newest version of a page's docs, if the page belongs to an older one."""
        newest = self._table.first("newest", _tree(page)) if version_of(page) else None
        is_older = newest and _recency(page)[0] == 1 and _recency(page) < _recency(newest)
        return version_of(newest) or "the current one" if newest and is_older else None

    def at(self, address: str) -> Page | None:
        """Return the copy that a site publishes at `/docs/a`, `/docs/latest/a` or `/docs/1.0/a`."""
        parts = address.split("/")
        version = next(filter(is_version, parts), "")
        route = "/".join(part for part in parts if part != version or not part) or "/"
        copies = self._table.all("version", loosely(route))
        if version and version not in _RELEASED:
            # Docusaurus keeps `1.0` in `version-1.0`, and `next` in no version's folder.
            folders = (version, f"version-{version}", "" if version == "next" else version)
            copies = [page for page in copies if version_of(page) in folders]
        return max(copies, key=_recency, default=None)


def version_of(page: Page) -> str:
    return _split(page)[1]


def is_changelog(page: Page) -> bool:
    return _CHANGELOG.search(page.route_path) is not None


def is_named(page: Page, query: str) -> bool:
    """Return whether a query names a page's version, as `1.2` and "version 1" name `v1.2`."""
    version = version_of(page)
    numbers = _NUMBER.findall(version)
    for word in _VERSION_IN_A_QUERY.findall(query) if numbers else ():
        asked = _NUMBER.findall(word)
        if _trimmed(asked) == _trimmed(numbers) or asked == numbers[: len(asked)]:
            return True
    return bool(version) and version in (word.strip("?!,.()") for word in query.split())


def _trimmed(numbers: list[str]) -> str:
    return re.sub(r"(?:\.0)+$", "", ".".join(numbers))


def _tree(page: Page) -> str:
    """Return the folder that holds the page's version."""
    return page.source_path.partition(f"{version_of(page)}/")[0]


def is_version(name: str) -> bool:
    return name in _RELEASED or name in _UNRELEASED or is_numbered(name)


def is_numbered(name: str) -> bool:
    return bool(_NUMBERED.fullmatch(name))


def _split(page: Page) -> tuple[str, str]:
    """Return the route without its version folder, and that folder's name."""
    parts = page.route_path.split("/")
    for n, part in enumerate(page.source_path.split("/")[:-1], 1):
        if is_version(part):
            before = ["docs" if name == "versioned_docs" else name for name in parts[:n]]
            return "/".join(before + parts[n + 1 :]) or "/", part
    return page.route_path, ""


def _recency(page: Page) -> tuple[int, list[int]]:
    return recency(version_of(page))


def recency(version: str) -> tuple[int, list[int]]:
    """Return a sort key that is greater for a newer release, and least for an unreleased one."""
    if not version or version in _RELEASED:
        return 2, []
    if version in _UNRELEASED:
        return 0, []
    return 1, [int(number) for number in _NUMBER.findall(version)]
