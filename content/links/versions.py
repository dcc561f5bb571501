"""Recognise copies of one page in several versions of the docs, and the logs of their changes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from typing import Self

from ..pages.edits import Swaps
from ..pages.page import Page, per_page
from .names import loosely

_NUMBERED = re.compile(r"\d{4}-\d\d-\d\d|(?:v|version-)\d+(?:\.(?:\d+|x))*|\d+(?:\.(?:\d+|x))+")
_RELEASED = frozenset({"latest", "stable", "current"})
_UNRELEASED = frozenset({"draft", "next", "nightly", "dev", "canary", "unstable"})
_CHANGELOG = re.compile(r"/(?:change-?logs?|changes|release[-_]notes)(?:/|$)", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_VERSION_IN_A_QUERY = re.compile(
    r"(?i)\b(?:v|version[ -]?|release )\d++(?:\.\d++)*+|(?<![\w.])\d++(?:\.(?:\d++|x))++"
)


class Versions:
    """Pages are copies if their titles agree and their routes differ only in a version folder."""

    def __init__(self, pages: Sequence[Page]) -> None:
        groups: dict[tuple[str, str], list[Page]] = defaultdict(list)
        for page in pages:
            route, version = _split(page)
            groups[route, page.title.casefold().replace(version.lstrip("v"), "")].append(page)
        self._copies: dict[Page, tuple[Page, ...]] = {}
        self._by_route: dict[str, list[Page]] = defaultdict(list)
        for (route, _), group in groups.items():
            # A folder that is merely called `dev` or `next` is no version on its own.
            if any(is_numbered(version_of(page)) for page in group):
                copies = tuple(sorted(group, key=_recency, reverse=True))
                self._copies.update(dict.fromkeys(copies, copies))
                self._by_route[loosely(route)] += copies
        self._newest = _newest(self._copies)
        self.outdated = {page for page in self._copies if self.newer_than(self.copies(page)[0])}
        """Pages that the newest version has dropped or moved."""
        self.changelogs = {page for page in pages if _CHANGELOG.search(page.route_path)}
        self.most_copies = min(8, max(map(len, self._copies.values()), default=1))
        """By how much a search must look deeper to find as many different pages."""

    def after(self, swaps: Swaps) -> Self:
        versions = copy(self)
        versions._copies = swaps.in_copies(self._copies)
        versions._by_route = swaps.in_lists(self._by_route)
        versions._newest = swaps.in_values(self._newest)
        versions.outdated = set(swaps.among(self.outdated))
        versions.changelogs = set(swaps.among(self.changelogs))
        return versions

    def copies(self, page: Page) -> tuple[Page, ...]:
        """Every version of the page, newest first. A draft comes after all releases."""
        return self._copies.get(page) or (page,)

    def among(self, pages: Sequence[Page]) -> list[str]:
        """The names of these pages' versions, newest first."""
        versioned = {version_of(page): page for page in pages if page in self._copies}
        return sorted(filter(None, versioned), key=lambda v: _recency(versioned[v]), reverse=True)

    def newer_than(self, page: Page) -> str | None:
        """The newest version of the docs that a page belongs to, if the page is of an older one."""
        newest = self._newest.get(_tree(page)) if version_of(page) else None
        is_older = newest and _recency(page)[0] == 1 and _recency(page) < _recency(newest)
        return version_of(newest) or "the current one" if newest and is_older else None

    def at(self, address: str) -> Page | None:
        """The copy that a site publishes at `/docs/a`, `/docs/latest/a` or `/docs/1.0/a`."""
        parts = address.split("/")
        version = next(filter(is_version, parts), "")
        route = "/".join(part for part in parts if part != version or not part) or "/"
        copies = self._by_route.get(loosely(route), [])
        if version and version not in _RELEASED:
            # Docusaurus keeps `1.0` in `version-1.0`, and `next` in no version's folder.
            folders = (version, f"version-{version}", "" if version == "next" else version)
            copies = [page for page in copies if version_of(page) in folders]
        return max(copies, key=_recency, default=None)


@per_page
def version_of(page: Page) -> str:
    return _split(page)[1]


def is_named(page: Page, query: str) -> bool:
    """Whether a query names a page's version, as `v1.2`, `1.2` and "version 1" name `v1.2`."""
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
    """The folder that holds the page's version."""
    return page.source_path.partition(f"{version_of(page)}/")[0]


def _newest(copies: dict[Page, tuple[Page, ...]]) -> dict[str, Page]:
    """A page of the newest release, for each folder whose versions have pages in common."""
    trees = {_tree(page) for page, group in copies.items() if len(group) > 1 and version_of(page)}
    newest: dict[str, Page] = {}
    for page, (best, *_) in copies.items():
        if _tree(page) in trees:
            newest[_tree(page)] = max(newest.get(_tree(page), best), best, key=_recency)
    return newest


def is_version(name: str) -> bool:
    return name in _RELEASED or name in _UNRELEASED or is_numbered(name)


def is_numbered(name: str) -> bool:
    return bool(_NUMBERED.fullmatch(name))


def _split(page: Page) -> tuple[str, str]:
    """The route without its version folder, and that folder's name."""
    parts = page.route_path.split("/")
    for n, part in enumerate(page.source_path.split("/")[:-1], 1):
        if is_version(part):
            before = ["docs" if name == "versioned_docs" else name for name in parts[:n]]
            return "/".join(before + parts[n + 1 :]) or "/", part
    return page.route_path, ""


def _recency(page: Page) -> tuple[int, list[int]]:
    return recency(version_of(page))


def recency(version: str) -> tuple[int, list[int]]:
    """Greater for a newer release, and least for what is not released yet."""
    if not version or version in _RELEASED:
        return 2, []
    if version in _UNRELEASED:
        return 0, []
    return 1, [int(number) for number in _NUMBER.findall(version)]
