"""Find the pages that their author keeps out of navigation. They are served all the same."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from fanlight.content.formats.markdown.front_keys import Cascade, Listed
from fanlight.content.pages.page import Page
from fanlight.content.snapshot import Snapshot

_NAMED_AS_A_PART = re.compile(r"(?:^|/)(?:_(?!index\.)|(?:snippets|partials|includes|reusables)/)")
_TRANSLATED_INDEX = re.compile(r"/_?index\.[\w-]+$")


def unlisted_pages(snapshot: Snapshot) -> dict[Page, Listed]:
    cascading = {_folder(page): page for page in snapshot.pages if page.document.front.cascade}
    hidden = {v.mount + path for v in snapshot.volumes for path in v.contents.hidden}
    found: dict[Page, Listed] = {}
    for page in snapshot.pages:
        listed = page.document.front.listed or next(_inherited(page, cascading), None)
        if listed is None and (
            page.source_path in hidden or _is_part(page, snapshot) or _is_error_page(page)
        ):
            listed = "never"
        if listed and listed != "always":
            found[page] = listed
    return found


def _folder(index: Page) -> str:
    return _TRANSLATED_INDEX.sub("", index.route_path) or "/"


def _inherited(page: Page, cascading: dict[str, Page]) -> Iterator[Listed]:
    """The nearest folder's word comes first."""
    route = page.route_path if cascading else ""
    while route:
        if (index := cascading.get(route)) and index.mount == page.mount:
            yield from (rule.listed for rule in index.document.front.cascade if _fits(rule, page))
        route = "" if route == "/" else route.rpartition("/")[0] or "/"


def _fits(rule: Cascade, page: Page) -> bool:
    route = page.route_path.removeprefix(f"/{page.mount}".rstrip("/")).lower() or "/"
    is_section = PurePosixPath(page.document.path).stem == "_index"
    kind = "home" if route == "/" else "section" if is_section else "page"
    return _matches(kind, rule.kind) and _matches(route, rule.path)


def _matches(text: str, pattern: str) -> bool:
    """A glob, or several as in `{/a,/a/**}`."""
    start, _, rest = pattern.lower().partition("{")
    choices, _, end = rest.partition("}")
    return not pattern or any(
        fnmatchcase(text, glob) and ("**" in glob or glob.count("/") == text.count("/"))
        for glob in (start + choice + end for choice in choices.split(","))
    )


def _is_part(page: Page, snapshot: Snapshot) -> bool:
    """One sign is too little: a whole page can be included in another, or be about snippets."""
    document = page.document
    signs = (
        page in snapshot.graph.partials,
        bool(_NAMED_AS_A_PART.search(document.path)),
        not (document.front.title or document.opens_with_title),
    )
    return page.position is None and sum(signs) > 1


def _is_error_page(page: Page) -> bool:
    """At the top of its source or language. Deeper down, `404` is a page about that status."""
    return page.neutral_path.removeprefix(page.mount) == "404" and page.position is None
