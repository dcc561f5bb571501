"""A page's text for serving: with links that work, or in one portable form for HTML.

`portable_text` gives CommonMark with the extensions in `PORTABLE_OPTIONS`. Whatever the dialect:

- Every heading ends in ` {#anchor}`. Other link targets are `<a id="anchor"></a>`.
- A fence's info string is its language, and any marked lines: `js;highlight=1,3-4;added=6`.
  A title precedes it as `<p class="code-title">`.
- TeX is `<span class="formula">` or `<span class="formula display">`.
- An admonition is `<div class="admonition KIND">`, which opens with `<p class="admonition-title">`.
  One that folds is `<details class="admonition KIND">` with a `<summary>`, and may be `open`.
  KIND is `note`, `tip`, `important`, `warning` or `caution`.
- `<div class="tabs">` holds `<div class="tab">`s, each opening with `<p class="tab-title">`.
  `cards` and `card`, `steps` and `step`, and `files`, `folder` and `file` work alike. A card's
  title may hold a link.
- A link whose address is not known leads to `NOWHERE`.
- A label such as "New in 1.2" is `<span class="badge">`.
- Other components and shortcodes give up their tags and keep their text.

The author's own HTML passes through, so the rendered result must be sanitised.
"""

import logging
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from operator import attrgetter
from urllib.parse import quote

from ..formats.markdown.headings import slugify
from ..formats.markdown.links import Link
from ..formats.markdown.portable import make_portable
from ..formats.markdown.structure import Destination, read_structure
from ..formats.markdown.syntax import Edit, Span, apply_edits, wikilink_label
from ..problems import Attempt, Problem
from .assets import asset_route
from .catalog import Catalog
from .links import anchors_of, published_anchor, split_target
from .page import Page, per_page

log = logging.getLogger("fanlight.content")

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".bmp")


def linked_text(catalog: Catalog, page: Page, base_url: str, *, markdown: bool = False) -> str:
    """Return the text with its links as full URLs: with `markdown`, to the pages' `.md` forms."""

    def address_of(target: Page) -> str:
        return base_url + (target.markdown_path if markdown else target.url_path)

    with Attempt() as attempt:
        edits = _link_edits(catalog, page, page.document.links, base_url, address_of)
        return apply_edits(page.text, edits)
    warn_unrendered(page, attempt)
    return page.text


def quoted_links(catalog: Catalog, page: Page, span: Span, base_url: str) -> list[Edit]:
    """Return the edits that make the links in a span work away from the page."""

    def address_of(target: Page) -> str:
        return target.published_url or base_url + target.url_path

    def edits_in(start: int, end: int) -> list[Edit]:
        whole = _links_in(page, start, end)
        return [*_link_edits(catalog, page, whole, base_url, address_of, address_of(page))]

    with Attempt() as attempt:
        edits = edits_in(*span)
        references = _references(page)
        first, last = (bisect_left(references, at, key=lambda r: r.whole[0]) for at in span)
        for reference in references[first:last]:
            start, end = reference.whole
            if end <= span[1]:
                url = next((new for *_, new in edits_in(*reference.span)), reference.url)
                label = page.text.rfind("][", start, end) + 1 or end
                # The parser leaves the brackets of `[words][]` out of the link.
                end += 2 * page.text.startswith("[]", end, span[1])
                edits.append((label, end, f"({url})"))
        return edits
    warn_unrendered(page, attempt)
    return []


def without_addresses(page: Page, span: Span) -> list[Edit]:
    """Return the edits that leave the links in a span only their words."""
    return [_edit(page, link, "", "") for link in _links_in(page, *span)]


def portable_text(catalog: Catalog, page: Page, base_url: str) -> str:
    with Attempt() as attempt:
        return _portable(catalog, page, base_url)
    warn_unrendered(page, attempt)
    return page.text


def rendering_problem(catalog: Catalog, page: Page) -> Problem | None:
    with Attempt() as attempt:
        _portable(catalog, page, "")
    return _problem(page, attempt) if attempt.error else None


def warn_unrendered(page: Page, attempt: Attempt) -> None:
    _warn(_problem(page, attempt))


def _portable(catalog: Catalog, page: Page, base_url: str) -> str:
    links = page.document.links
    edits = list(_link_edits(catalog, page, links, base_url, lambda p: base_url + p.html_path))
    return make_portable(page.text, edits, mdx=page.document.mdx)


def _problem(page: Page, attempt: Attempt) -> Problem:
    message = f"served as written: it cannot be rendered ({attempt.error})"
    return Problem(page.source_path, None, message)


@lru_cache(maxsize=1000)
def _warn(problem: Problem) -> None:
    """Log a problem only once, so that callers cannot fill the log by asking again."""
    log.warning("%s", problem)


def _links_in(page: Page, start: int, end: int) -> Iterator[Link]:
    links = page.document.links
    first, last = (bisect_left(links, at, key=attrgetter("start")) for at in (start, end))
    return (link for link in links[first:last] if link.end <= end)


def _link_edits(
    catalog: Catalog,
    page: Page,
    links: Iterable[Link],
    base_url: str,
    address_of: Callable[[Page], str],
    here: str = "",
) -> Iterator[Edit]:
    """Yield an edit that gives each link its full address. `here` is the page's own, in a quote."""
    for link in links:
        target = catalog.resolver.resolve(page, link)
        path, fragment = split_target(link)
        if isinstance(target, Page):
            found = anchors_of(target).find(fragment)
            if found is None:
                found = slugify(fragment) if link.form == "wiki" else fragment
            elif here:
                found = published_anchor(target, found)
            yield _edit(page, link, address_of(target) if path else here, found)
        elif target:
            yield _edit(page, link, base_url + quote(asset_route(target)), fragment)
        elif link.form == "ref":
            # A shortcode in a link's place would keep the link from being one.
            yield _edit(page, link, quote(path), fragment)


@per_page
def _references(page: Page) -> list[Destination]:
    """Return the links whose address is defined elsewhere in the page."""
    if "]:" not in page.text:
        return []
    found = read_structure(page.text, mdx=page.document.mdx).destinations
    return [d for d in found if not d.whole[0] <= d.span[0] < d.whole[1]]


def _edit(page: Page, link: Link, address: str, fragment: str) -> Edit:
    url = address + (f"#{quote(fragment, safe='/:=,~')}" if fragment or not address else "")
    if link.form == "wiki":
        mark = "!" if link.embed and address.lower().endswith(_IMAGES) else ""
        url = f"{mark}[{wikilink_label(page.text[link.start : link.end])}]({url})"
    return link.start, link.end, url
