"""The plain pages on which a person answers for a call or a connection."""

from collections.abc import Mapping
from functools import cache
from html import escape
from pathlib import Path
from string import Template

from starlette.responses import HTMLResponse, Response

from fanlight.capabilities.calls.shown import visible

from ..http import Exchange

_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'self'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
    "x-frame-options": "DENY",
    "x-robots-tag": "noindex",
}


class Layout:
    """Writes the pages of the gateway of this name."""

    def __init__(self, name: str) -> None:
        self._name = name

    def page(self, status: int, title: str, body: str) -> Response:
        fields = {"name": escape(self._name), "title": escape(title), "body": body}
        return HTMLResponse(_template("layout").substitute(fields), status, _HEADERS)

    def note(self, status: int, title: str, text: str) -> Response:
        return self.page(status, title, f"<p>{escape(visible(text))}</p>")

    def refusal_of(self, exchange: Exchange) -> Response | None:
        """Refuse a request that no button of the page itself can have sent."""
        if exchange.method not in ("GET", "HEAD", "POST"):
            refusal = self.note(405, "Not answered", "Answer with the page's buttons.")
            refusal.headers["allow"] = "GET, HEAD, POST"
            return refusal
        if exchange.method == "POST" and not exchange.is_same_origin:
            return self.note(403, "Not answered", "Answer on this page, not another site's.")
        return None


def filled(template: str, fields: Mapping[str, str]) -> str:
    return _template(template).substitute({n: escape(visible(text)) for n, text in fields.items()})


@cache
def _template(name: str) -> Template:
    return Template((Path(__file__).parent / f"templates/{name}.html").read_text("utf-8"))
