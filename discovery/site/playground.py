"""The playground's page."""

from ..guide.examples import Examples
from ..resources import Resource
from ..view import SiteView
from .forms import fields_of
from .html_pages import html_page
from .markup import to_html


def page(view: SiteView) -> Resource:
    return html_page(
        "playground.html", view, examples=Examples(view), fields_of=fields_of, to_html=to_html
    )
