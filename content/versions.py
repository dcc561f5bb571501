"""Recognise copies of one page in several versions of the docs, and the logs of their changes."""

import re
from collections import defaultdict
from collections.abc import Sequence

from .pages import Page

_NUMBERED = re.compile(r"\d{4}-\d\d-\d\d|(?:v|version-)\d+(?:\.(?:\d+|x))*|\d+(?:\.(?:\d+|x))+")
_RELEASED = frozenset({"latest", "stable", "current"})
_UNRELEASED = frozenset({"draft", "next", "nightly", "dev", "canary", "unstable"})
_CHANGELOG = re.compile(r"/(?:change-?logs?|release[-_]notes)(?:/|$)", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")


class Versions:
    """Pages are copies if their titles agree and their routes differ only in a version folder."""

    def __init__(self, pages: Sequence[Page]) -> None:
        groups: dict[tuple[str, str], list[Page]] = defaultdict(list)
        for page in pages:
            route, version = _split(page)
            groups[route, page.title.casefold().replace(version.lstrip("v"), "")].append(page)
        self._copies: dict[Page, tuple[Page, ...]] = {}
        self._by_route: dict[str, Page] = {}
        for (route, _), group in groups.items():
            # A folder that is merely called `dev` or `next` is no version on its own.
            if any(_NUMBERED.fullmatch(version_of(page)) for page in group):
                copies = tuple(sorted(group, key=_recency, reverse=True))
                self._copies.update(dict.fromkeys(copies, copies))
                rival = self._by_route.get(route, copies[0])
                self._by_route[route] = max(rival, copies[0], key=_recency)
        self.outdated = _outdated(self._copies)
        """Pages that the newest version has dropped or moved."""
        self.changelogs = {page for page in pages if _CHANGELOG.search(page.route_path)}
        self.most_copies = min(8, max(map(len, self._copies.values()), default=1))
        """By how much a search must look deeper to find as many different pages."""

    def copies(self, page: Page) -> tuple[Page, ...]:
        """Every version of the page, newest first. A draft comes after all releases."""
        return self._copies.get(page) or (page,)

    def newest_at(self, route: str) -> Page | None:
        """The page for a route that names no version, or one such as `latest`."""
        parts = [part for part in route.split("/") if part not in _RELEASED]
        return self._by_route.get("/".join(parts) or "/")


def version_of(page: Page) -> str:
    return _split(page)[1]


def _outdated(copies: dict[Page, tuple[Page, ...]]) -> set[Page]:
    trees = {page: page.source_path.partition(f"{version_of(page)}/")[0] for page in copies}
    newest: dict[str, list[int]] = defaultdict(list)
    for page, tree in trees.items():
        newest[tree] = max(newest[tree], _recency(page)[1])
    return {
        page
        for page, (best, *others) in copies.items()
        if others and _recency(best) < (1, newest[trees[page]])
    }


def _split(page: Page) -> tuple[str, str]:
    """The route without its version folder, and that folder's name."""
    parts = page.route_path.split("/")
    for n, part in enumerate(page.source_path.split("/")[:-1], 1):
        if part in _RELEASED or part in _UNRELEASED or _NUMBERED.fullmatch(part):
            before = ["docs" if name == "versioned_docs" else name for name in parts[:n]]
            return "/".join(before + parts[n + 1 :]) or "/", part
    return page.route_path, ""


def _recency(page: Page) -> tuple[int, list[int]]:
    version = version_of(page)
    if not version or version in _RELEASED:
        return 2, []
    if version in _UNRELEASED:
        return 0, []
    return 1, [int(number) for number in _NUMBER.findall(version)]
