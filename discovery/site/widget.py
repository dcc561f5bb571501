"""The files that put the search dialog on a page of another site."""

import re

from ..resources import Resource, resource
from ..view import SiteView
from .files import static_file, static_path

STYLES = "widget-styles.css"
_PARTS = (
    *("theme.css", "prose.css", "code.css", "figures.css", "panels.css"),
    *("search.css", "feedback.css", "widget.css"),
)
_REM = re.compile(r"(\d*\.?\d+)rem\b")


def loader(view: SiteView) -> Resource:
    """Return the script that a site includes. It is told which version of the rest to fetch."""
    text = _text("widget.js").replace("STATIC", static_path().rpartition("/")[2])
    return resource(text, "text/javascript", headers={"cache-control": "public, max-age=300"})


def styles(view: SiteView) -> Resource:
    """Return the site's own styles, changed so that they depend on nothing outside the widget."""
    text = "".join(map(_text, _PARTS)).replace(":root", ".widget")
    # A rem is the other site's font size, which some set to 10 or 20 pixels.
    return resource(_REM.sub(lambda size: f"{float(size[1]) * 16:g}px", text), "text/css")


def _text(name: str) -> str:
    file = static_file(f"{static_path()}/{name}")
    assert file, f"{name} is missing from the package"
    return file.body.decode()
