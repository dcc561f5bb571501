"""The pages that the mail links to. Mail scanners open every link, so only a POST acts."""

from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route

from .mail import CONFIRM, UNSUBSCRIBE, MailIdentity
from .signups import Signups
from .templating import templates

# Strict, because the URL holds a token and the page shows text that anyone can send.
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",
    "x-robots-tag": "noindex",
}


def confirm(request: Request) -> HTMLResponse:
    signups: Signups = request.state.services[Signups]
    token = request.query_params.get("token", "")
    if request.method == "POST":
        if signups.confirm(token):
            return _page(request, "confirmed.html")
    elif signup := signups.unconfirmed(token):
        return _page(request, "confirm.html", token=token, signup=signup)
    status = signups.status("confirm", token)
    if status and status.is_confirmed:
        # A person has only clicked twice or reloaded. A program is told that the link is spent.
        is_browser = "text/html" in request.headers.get("accept", "")
        return _page(request, "confirmed.html", status=200 if is_browser else 410)
    if status and status.has_left:
        return _page(request, "left.html", status=410)
    is_listed = bool(status and status.is_listed)
    return _page(request, "confirm_gone.html", status=410, is_listed=is_listed)


def unsubscribe(request: Request) -> HTMLResponse:
    signups: Signups = request.state.services[Signups]
    token = request.query_params.get("token", "")
    if request.method == "POST":
        if signups.unsubscribe(token):
            return _page(request, "unsubscribed.html")
    elif status := signups.status("unsubscribe", token):
        return _page(request, "left.html" if status.has_left else "unsubscribe.html", token=token)
    return _page(request, "unsubscribe_gone.html", status=410)


def _page(request: Request, template: str, status: int = 200, **values: object) -> HTMLResponse:
    title = request.state.services[MailIdentity].title
    html = templates.get_template(template).render(title=title, **values)
    return HTMLResponse(html, status, _HEADERS)


ROUTES = (
    Route(CONFIRM, confirm, methods=["GET", "POST"]),
    Route(UNSUBSCRIBE, unsubscribe, methods=["GET", "POST"]),
)
