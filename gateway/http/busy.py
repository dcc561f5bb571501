"""`Busy` and `RateLimited`, as a page for a browser."""

from html import escape
from pathlib import Path
from string import Template

from starlette.responses import HTMLResponse, Response

from fanlight.capabilities import Busy, RateLimited

from .policies import policy_for

_PAGE = Template((Path(__file__).parent / "templates/busy.html").read_text("utf-8"))
# At an address with a fragment, a browser takes the Refresh header for a jump within the page.
_RELOAD = "if (location.hash) setTimeout(() => location.reload(), {} * 1000);"
_SIGN_OUT = '<form method="post" action="{}"><button>Sign out</button></form>'


def busy_page(busy: Busy | RateLimited, name: str, method: str, sign_out: str | None) -> Response:
    """Return the page. `sign_out` is where a browser that is signed in can post to do that."""
    headers = {"retry-after": str(busy.retry_after)}
    advice, script = "Then go back, and send the form again.", ""
    if method == "GET":
        advice, script = "This page reloads by itself.", _RELOAD.format(busy.retry_after)
        headers["refresh"] = headers["retry-after"]
    page = _PAGE.substitute(
        name=escape(name),
        message=escape(busy.message),
        advice=advice,
        sign_out=_SIGN_OUT.format(escape(sign_out)) if sign_out else "",
        script=script,
    )
    headers["content-security-policy"] = policy_for(script)
    return HTMLResponse(page, busy.http_status, headers)
