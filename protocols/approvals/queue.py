"""The approvers' page: the calls that wait, each with its two buttons."""

from html import escape
from typing import Any
from urllib.parse import parse_qsl

from starlette.responses import Response

from fanlight.capabilities import Failure, Forbidden, Unauthorized, inject
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.shown import input_text, visible
from fanlight.capabilities.features.identity import Identity

from ..http import Endpoint, Exchange
from .capabilities import ANSWER_APPROVAL, LIST_APPROVALS
from .layout import Layout, filled

_TITLE = "Approvals"


class QueuePage(Endpoint):
    """Makes the same calls as an agent would, so the same scopes, limits and audit log hold."""

    def __init__(self, dispatcher: Dispatcher = inject(), identity: Identity = inject()) -> None:
        self._dispatcher, self._layout = dispatcher, Layout(identity.name)

    async def respond(self, exchange: Exchange) -> Response:
        if refusal := self._layout.refusal_of(exchange):
            return refusal
        registry, name = self._dispatcher.registry, LIST_APPROVALS
        if name not in registry:
            return self._layout.note(404, _TITLE, "No call on this gateway needs an approver.")
        status, said = await self._answer(exchange) if exchange.method == "POST" else (200, "")
        try:
            listed = await self._dispatcher.call(name, {}, exchange.context)
        except (Unauthorized, Forbidden):
            raise
        except Failure as failure:
            return self._layout.note(failure.http_status, _TITLE, f"{said} {failure.message}")
        parts = [f'<p role="status">{escape(visible(said))}</p>'] if said else []
        parts += map(_request, listed["approvals"])
        if listed["hasMore"] or not listed["approvals"]:
            rest = "More wait behind these." if listed["hasMore"] else "Nothing waits for you."
            parts.append(f"<p>{rest} Your own calls are not listed: another must answer them.</p>")
        return self._layout.page(status, _TITLE, "\n".join(parts))

    async def _answer(self, exchange: Exchange) -> tuple[int, str]:
        form = dict(parse_qsl(exchange.body[:1000].decode(errors="replace")))
        allow = {"true": True, "false": False}.get(form.get("allow", ""))
        try:
            arguments = {"id": form.get("id"), "allow": allow}
            answered = await self._dispatcher.call(ANSWER_APPROVAL, arguments, exchange.context)
        except Failure as failure:
            return failure.http_status, failure.message
        call = f"{answered['capability']} for {answered['caller']}"
        return (
            200,
            f"Approved: {call}. It runs when they repeat it." if allow else f"Declined: {call}.",
        )


def _request(call: dict[str, Any]) -> str:
    caller = f"{call['email']} ({call['caller']})" if call["email"] else call["caller"]
    fields = {name: call[name] for name in ("id", "capability", "prompt")} | {
        "caller": caller + ", in a program" * call["inProgram"],
        "asked": call["askedAt"].replace("T", " ").replace("Z", " UTC"),
        "input": input_text(call["input"], indent=2),
    }
    return filled("request", fields)
