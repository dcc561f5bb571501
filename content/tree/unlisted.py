"""Find the pages to leave out of the site's navigation: unlisted ones, fragments, and `404`."""

import re

from ..generators.base import Listed
from ..pages.catalog import Catalog
from ..pages.page import Page

_NAMED_AS_A_PART = re.compile(r"(?:^|/)(?:_(?!index\.)|(?:snippets|partials|includes|reusables)/)")


def unlisted_pages(catalog: Catalog) -> dict[Page, Listed]:
    found: dict[Page, Listed] = {}
    for page in catalog.all_pages:
        if page.listed != "always":
            found[page] = page.listed
        elif _is_part(page, catalog) or _is_error_page(page):
            found[page] = "never"
    return found


def _is_part(page: Page, catalog: Catalog) -> bool:
    """Return whether a page is only a snippet for other pages. That takes two signs of three."""
    signs = (
        catalog.graph.is_partial(page),
        bool(_NAMED_AS_A_PART.search(page.path)),
        not page.has_title,
    )
    return page.position is None and sum(signs) > 1


def _is_error_page(page: Page) -> bool:
    """Return whether it is a site's own 404 page. Deeper down, `404` is about that status."""
    return page.neutral_path.removeprefix(page.mount) == "404" and page.position is None
