"""Make the pages of one source: give each document a route, a title and a place in the order."""

import posixpath
import re
import unicodedata
from collections.abc import Mapping, Sequence

from ..formats import optional_format_of
from ..formats.markdown.front_keys import is_false
from ..formats.markdown.syntax import is_markdown
from ..generators.site import Site
from ..problems import Attempt, Problem
from ..sources.source import Source
from .documents import Metadata
from .locales import locales
from .navigation import Navigation
from .page import INDEX_NAMES, Page, route_order
from .reader import ParsedFile


def make_pages(
    files: Mapping[str, ParsedFile],
    source: Source,
    site: Site,
    navigation: Navigation,
    home: str | None,
) -> tuple[list[Page], list[Problem]]:
    """Return the pages in route order, and a warning for each file that wanted another route.

    `home` is a file that takes the source's own route, whatever its name.
    """
    mount, site_url = source.mount, source.own.site_url
    found = {mount + path: file.served for path, file in files.items() if file.served}

    def claim(path: str) -> tuple[str, int]:
        if whole := files[path].whole:
            return claim(whole)[0].rstrip("/") + path.removeprefix(whole), len(INDEX_NAMES)
        return _claim(mount + ("index" if path == home else site.route(path)))

    claims = {source_path: claim(document.path) for source_path, document in found.items()}
    routes, clashes = _routes(claims)
    # `/a.md` may be the route of `a.md.md`, and `/index.md` the form of a folder called `index`.
    used = {"/index.md" if f"{r}/".startswith("/index/") else r for r in routes.values()}
    positions = {path: position for position, path in enumerate(navigation.titles)}
    languages, pages = locales(found, mount), []
    for source_path, document in found.items():
        path, front, route = document.path, document.front, routes[source_path]
        listed_as, chapter = navigation.titles.get(path, ""), navigation.chapters.get(path)
        title = _own_title(document) or listed_as
        title = title or _file_title(claims[source_path][0], source.settings.name)
        address, published_url, file = "", source.published_url(path), files[path].whole or path
        with Attempt():  # Odd front matter may give no address, which must stop no other page.
            if not optional_format_of(file):
                address = site.alias(path)
                published_url = site.published_url(site_url, path) if site_url else published_url
        listed = site.listed(file)
        # Sphinx's word for a page that is meant to be in no table of contents.
        is_orphan = not is_false(front.fields.get("orphan", "false")) and not chapter
        if is_orphan and listed == "always" and not site.is_home(path):
            listed = "searched"
        page = Page(
            route_path=route,
            mount=mount,
            path=path,
            kind=document.kind,
            title=title,
            label=listed_as or front.label or title,
            has_title=bool(front.title or document.opens_with_title),
            language=languages[source_path].language,
            neutral_path=languages[source_path].neutral_path,
            aliases=front.aliases,
            slugs=front.slugs,
            address=address,
            published_url=published_url,
            has_markdown_path=f"{'/index' if route == '/' else route}.md" not in used,
            listed=listed,
            is_in_navigation=navigation.lists(path),
            position=positions.get(path),
            order=front.order,
            chapter=chapter and mount + chapter,
            anchor_rule=site.anchor_rule(file) if site_url and published_url else "github",
        )
        pages.append(page)
    return sorted(pages, key=lambda page: route_order(page.route_path)), clashes


def separate_routes(pages: Sequence[Page]) -> list[Problem]:
    """Move a page such as `api.md` aside if the home page of the source `api` has its route."""
    owners = {page.route_path: page.source_path for page in sorted(pages, key=lambda p: p.mount)}
    moved = [page for page in pages if owners[page.route_path] != page.source_path]
    clashes = [_move(page.source_path, page.route_path, owners) for page in moved]
    for page in moved:
        page.route_path = next(r for r in reversed(owners) if owners[r] == page.source_path)
    return clashes


def _move(path: str, wanted: str, owners: dict[str, str]) -> Problem:
    """Give a file a spare route, since the one that it wanted is taken."""
    route = _spare_route(path, _claim(path)[1], owners)
    owners[route] = path
    message = f"{owners[wanted]} takes the route {wanted}, so this is served at {route}"
    return Problem(path, None, message)


def _routes(wishes: Mapping[str, tuple[str, int]]) -> tuple[dict[str, str], list[Problem]]:
    """Give each file a route of its own, and name the files that wanted another."""
    owners: dict[str, str] = {}
    clashes = []
    # Markdown is served first, so that no file of another format can move a page of it.
    for is_first in (True, False):
        claims = [(*wish, path) for path, wish in wishes.items() if is_markdown(path) == is_first]
        claims.sort(key=lambda claim: claim[1:])
        for wanted, _, path in claims:
            owners.setdefault(wanted, path)
        for wanted, _, path in claims:
            if owners[wanted] != path:
                clashes.append(_move(path, wanted, owners))
    return {path: route for route, path in owners.items()}, clashes


def _stem(path: str) -> str:
    return "/" + unicodedata.normalize("NFC", posixpath.splitext(path)[0])


def _claim(path: str) -> tuple[str, int]:
    """Return the route that a file wants, and its rank among the files that want it."""
    stem = _stem(path)
    folder, name = posixpath.split(stem)
    if name.lower() in INDEX_NAMES:
        return folder, INDEX_NAMES.index(name.lower())
    return stem, len(INDEX_NAMES)


def _spare_route(path: str, rank: int, taken: dict[str, str]) -> str:
    # Never `/guide.md`, which is the Markdown form of the page at `/guide`.
    route = base = _stem(path)
    suffix = posixpath.splitext(path)[1][1:].lower()
    if suffix and (not 0 < rank < len(INDEX_NAMES) or route in taken):
        route = base = f"{base}-{suffix}"
    number = 1
    while route in taken:
        number += 1
        route = f"{base}-{number}"
    return route


def _own_title(document: Metadata) -> str:
    front = document.front
    return front.title or document.heading or (front.name if document.kind != "page" else "")


def _file_title(route: str, site: str) -> str:
    name = posixpath.basename(route) or site
    if " " in name:
        return name  # In a vault such as Obsidian's, a note's file name is already its title.
    words = re.sub(r"(?<=[^\W\d])[-_]|[-_](?=[^\W\d])", " ", name).strip()
    return words[:1].upper() + words[1:]
