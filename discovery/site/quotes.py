"""An answer's quotes as HTML."""

from collections.abc import Mapping
from typing import Any

from fanlight.content.formats.markdown.portable import make_portable
from fanlight.content.search.quotes import standalone

from ..view import SiteView
from .markup import to_html


def quote_html(view: SiteView, source: Mapping[str, Any]) -> str:
    """Render one of an answer's quotes as its page would show it, sanitised."""
    text, page = source["quote"], view.snapshot and view.snapshot.by_route(source["routePath"])
    if page and view.snapshot:
        anchor = source["section"]["anchor"]
        section = next((heading.start for heading in page.outline if heading.anchor == anchor), 0)
        # It is not there if the page has been edited since the call.
        if (start := page.text.find(text, section)) >= 0:
            text = standalone(view.snapshot, page, (start, start + len(text)), view.prefix)
    return fragment_html(make_portable(text, (), mdx=bool(page and page.document.mdx)))


def fragment_html(markdown: str) -> str:
    """Render Markdown without ids, since the page behind the dialog may have the same ones."""
    return to_html(markdown, has_ids=False)
