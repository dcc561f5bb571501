"""`Busy`, as a page for a browser."""

from html import escape
from pathlib import Path
from string import Template

from starlette.responses import HTMLResponse, Response

from fanlight.capabilities import Busy

_PAGE = Template((Path(__file__).parent / "templates/busy.html").read_text("utf-8"))
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def busy_page(busy: Busy, name: str) -> Response:
    seconds = str(busy.retry_after)
    page = _PAGE.substitute(name=escape(name), message=escape(busy.message), seconds=seconds)
    headers = {"retry-after": seconds, "content-security-policy": _POLICY}
    return HTMLResponse(page, busy.http_status, headers)
