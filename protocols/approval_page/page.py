"""Show a waiting call to the person who made it, and take their answer."""

from functools import cache
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import parse_qs

from starlette.responses import HTMLResponse, Response

from fanlight.capabilities import Busy, Forbidden, TooLarge, Unauthorized
from fanlight.capabilities.calls.questions import Page, Questions, Status
from fanlight.capabilities.calls.shown import input_text, visible

from ..http import Exchange

_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'self'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
    "x-frame-options": "DENY",
    "x-robots-tag": "noindex",
}
_BACK = "Go back and tell the agent that you have answered."
_GONE = "This question has expired, or the address is wrong. Ask the agent how the call stands."
_OUTCOMES: dict[Status, tuple[str, str]] = {
    "confirmed": ("Confirmed", f"{_BACK} $capability has not run yet."),
    "used": (
        "Confirmed",
        "$capability waits no more: the agent has made the call, or the approval has lapsed.",
    ),
    "declined": ("Declined", f"$capability will not run. {_BACK}"),
    "closed": (
        "No longer waiting",
        "This was answered elsewhere, or has lapsed. Ask the agent whether $capability ran.",
    ),
}


class ApprovalPage:
    """Shows and answers an approval. A GET changes nothing, since chat apps preview links."""

    def __init__(self, questions: Questions, name: str) -> None:
        self._questions, self._name = questions, name

    async def respond(self, exchange: Exchange, key: str) -> Response:
        """Show the page or take its answer. Raise if the viewer must sign in as the caller."""
        if exchange.method not in ("GET", "HEAD", "POST"):
            refusal = self._note(405, "Not answered", "Answer with the page's buttons.")
            refusal.headers["allow"] = "GET, HEAD, POST"
            return refusal
        if exchange.method == "POST" and not exchange.is_same_origin:
            return self._note(403, "Not answered", "Answer on this page, not another site's.")
        try:
            return await self._respond(exchange, key)
        except (Busy, TooLarge) as failure:
            return self._note(503, "Try again", failure.message)

    async def _respond(self, exchange: Exchange, key: str) -> Response:
        if (page := await self._questions.page(key)) is None:
            return self._note(404, "Nothing to confirm", _GONE)
        viewer = exchange.context.caller
        if not page.admits(viewer):
            advice = "Sign in as the person whose agent made this call, to see and answer it."
            raise Forbidden(advice) if viewer.authenticated else Unauthorized(advice)
        if exchange.method == "POST":
            query = parse_qs(
                exchange.scope["query_string"].decode("latin-1"), keep_blank_values=True
            )
            await self._questions.answer(key, page, is_yes="decline" not in query)
        status = await self._questions.status(key, page)
        if status == "waiting":
            return self._question(page)
        title, text = _OUTCOMES[status]
        return self._note(200, title, Template(text).substitute(capability=page.capability))

    def _question(self, page: Page) -> Response:
        fields = {
            "prompt": page.prompt,
            "capability": page.capability,
            "input": input_text(page.input, indent=2),
            "caller": page.caller if page.authenticated else "An anonymous caller",
            "asker": "A paused program" if page.in_program else "An agent",
        }
        escaped = {name: escape(visible(text)) for name, text in fields.items()}
        return self._page(200, "Confirm this call", _template("question").substitute(escaped))

    def _note(self, status: int, title: str, text: str) -> Response:
        return self._page(status, title, f"<p>{escape(text)}</p>")

    def _page(self, status: int, title: str, body: str) -> Response:
        page = _template("layout").substitute(name=escape(self._name), title=title, body=body)
        return HTMLResponse(page, status, _HEADERS)


@cache
def _template(name: str) -> Template:
    return Template((Path(__file__).parent / f"templates/{name}.html").read_text("utf-8"))
