"""`robots.txt` and the sitemap."""

from collections.abc import Iterable
from datetime import UTC, datetime
from html import escape

from .. import routes
from ..view import SiteView

# The sitemap protocol allows five times as many, but only 50 MiB.
MAX_URLS = 10_000


def robots(view: SiteView) -> str:
    if view.identity.private:
        return "User-agent: *\nDisallow: /\n"
    return (
        f"# Agents: start at {view.url(routes.GUIDE)}\n"
        "User-agent: *\n"
        "Content-Signal: search=yes, ai-input=yes, ai-train=no\n"
        "Allow: /\n\n"
        f"Sitemap: {view.url(routes.SITEMAP)}\n"
    )


def sitemap(view: SiteView) -> str | None:
    """Write the sitemap. If one file cannot hold all pages, write an index or one of its parts."""
    pages = view.snapshot.pages if view.snapshot else ()
    starts = range(0, len(pages) or 1, MAX_URLS)
    match = routes.SITEMAP_PART.fullmatch(view.path)
    if starts[1:] and not match:
        urls = (escape(view.url(f"/sitemap-{n + 1}.xml")) for n in range(len(starts)))
        return _xml("sitemapindex", (f"<sitemap><loc>{url}</loc></sitemap>\n" for url in urls))
    if (number := int(match["part"]) if match else 1) > len(starts):
        return None
    # A sitemap may not be empty.
    dates = {p.url_path: p.modified for p in pages[starts[number - 1] :][:MAX_URLS]} or {"/": 0}
    entries = (
        f"<url><loc>{escape(view.url(path))}</loc>{_last_modified(modified)}</url>\n"
        for path, modified in dates.items()
    )
    return _xml("urlset", entries)


def _last_modified(seconds: float) -> str:
    if not seconds:
        return ""
    return f"<lastmod>{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}</lastmod>"


def _xml(root: str, entries: Iterable[str]) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
        f"{''.join(entries)}</{root}>\n"
    )
