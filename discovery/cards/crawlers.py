"""`robots.txt` and the sitemap."""

from collections.abc import Iterable
from datetime import UTC, datetime
from html import escape

from .. import routes
from ..view import SiteView

# The sitemap protocol's limits for one file, less room for its first and last lines.
MAX_URLS = 50_000
MAX_BYTES = 50 * 1024 * 1024 - 1024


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
    parts = _parts(view)
    if match := routes.SITEMAP_PART.fullmatch(view.path):
        number = int(match["part"])
        return _xml("urlset", parts[number - 1]) if number <= len(parts) else None
    if len(parts) == 1:
        return _xml("urlset", parts[0])
    urls = (view.url(f"/sitemap-{n + 1}.xml") for n in range(len(parts)))
    return _xml("sitemapindex", (f"<sitemap><loc>{escape(url)}</loc></sitemap>\n" for url in urls))


def _parts(view: SiteView) -> list[list[str]]:
    pages = view.snapshot.pages if view.snapshot else ()
    # A sitemap may not be empty.
    dates = {page.url_path: page.modified for page in pages} or {"/": 0}
    parts: list[list[str]] = [[]]
    size = 0
    for path, modified in dates.items():
        entry = f"<url><loc>{escape(view.url(path))}</loc>{_last_modified(modified)}</url>\n"
        size += len(entry)
        if len(parts[-1]) == MAX_URLS or size > MAX_BYTES:
            parts.append([])
            size = len(entry)
        parts[-1].append(entry)
    return parts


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
