"""Show a waiting call to the person who made it, and take their answer."""

from string import Template
from urllib.parse import parse_qs

from starlette.responses import PlainTextResponse, Response

from fanlight.capabilities import Busy, Forbidden, TooLarge, Unauthorized
from fanlight.capabilities.calls.questions import Page, Questions, Status
from fanlight.capabilities.calls.shown import input_text

from ..http import Exchange
from .layout import Layout, filled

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
        self._questions, self._layout = questions, Layout(name)

    async def respond(self, exchange: Exchange, key: str) -> Response:
        """Show the page or take its answer. Raise if the viewer must sign in as the caller."""
        if refusal := self._layout.refusal_of(exchange):
            return refusal
        try:
            return await self._respond(exchange, key)
        except (Busy, TooLarge) as failure:
            return self._layout.note(503, "Try again", failure.message)

    async def _respond(self, exchange: Exchange, key: str) -> Response:
        page, viewer = await self._questions.page(key), exchange.context.caller
        if page and not page.admits(viewer):
            advice = "Sign in as the person whose agent made this call, to see and answer it."
            raise Forbidden(advice) if viewer.authenticated else Unauthorized(advice)
        if exchange.scope["query_string"] == b"status":  # The playground follows its question so.
            standing = await self._questions.status(key, page) if page else "expired"
            return PlainTextResponse(standing, headers={"cache-control": "no-store"})
        if page is None:
            return self._layout.note(404, "Nothing to confirm", _GONE)
        if exchange.method == "POST":
            query = parse_qs(
                exchange.scope["query_string"].decode("latin-1"), keep_blank_values=True
            )
            await self._questions.answer(key, page, is_yes="decline" not in query)
        status = await self._questions.status(key, page)
        if status == "waiting":
            return self._question(page)
        title, text = _OUTCOMES[status]
        return self._layout.note(200, title, Template(text).substitute(capability=page.capability))

    def _question(self, page: Page) -> Response:
        fields = {
            "prompt": page.prompt,
            "capability": page.capability,
            "input": input_text(page.input, indent=2),
            "caller": page.caller if page.authenticated else "An anonymous caller",
            "asker": "A paused program" if page.in_program else "An agent",
        }
        return self._layout.page(200, "Confirm this call", filled("question", fields))
