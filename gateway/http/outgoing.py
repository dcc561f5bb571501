"""Send a response, with the headers that every response carries."""

from collections.abc import Awaitable, Callable

from starlette.types import Message, Send

from fanlight.capabilities import Context, Failure
from fanlight.capabilities.calls.events import Tracker
from fanlight.capabilities.definition.rates import Quota


class Outgoing:
    """The `send` that a response goes through."""

    def __init__(self, send: Send, context: Context, tracker: Tracker) -> None:
        self.tracker = tracker
        self.take_turn: Callable[[], Awaitable[None]] | None = None
        """Waits while the caller's other requests run. None when there is nobody to hold up."""
        self._send = send
        self._context = context
        self.headers = {
            b"x-request-id": context.request_id.encode(),
            b"x-content-type-options": b"nosniff",
            b"vary": b"Authorization",
        }
        """These replace the response's own, except that Vary is joined."""
        self.challenge: Callable[[Failure | None], bytes] | None = None
        """Writes WWW-Authenticate, where there is OAuth."""
        self.calls = 1
        self.status = 0
        self.is_complete = False

    def __call__(self, message: Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            message = self._start(message)
            self.status = message["status"]
        elif not message.get("more_body"):
            self.is_complete = True
        elif self.take_turn:
            return self._send_after(self.take_turn(), message)
        return self._send(message)

    async def _send_after(self, turn: Awaitable[None], message: Message) -> None:
        await turn
        await self._send(message)

    def _start(self, message: Message) -> Message:
        ours, tracker, status = self.headers, self.tracker, message["status"]
        if tracker.quotas:
            ours[b"ratelimit-policy"], ours[b"ratelimit"] = _describe(tracker.quotas)
        if refusals := tracker.refusals:
            ours[b"retry-after"] = b"%d" % max(refusal.retry_after for refusal in refusals)
            # A batch in which some calls ran keeps its 200, or clients would drop their results.
            status = 429 if len(refusals) >= self.calls else status
        if self.challenge and (status == 401 or (status == 403 and tracker.denial)):
            ours[b"www-authenticate"] = self.challenge(tracker.denial)
        if self._context.caller.authenticated:
            ours[b"cache-control"] = b"private, no-store"

        headers = []
        for name, value in message.get("headers", ()):
            if name not in ours:
                headers.append((name, value))
            elif name == b"vary":
                ours[name] = value + b", " + ours[name]
        headers += ours.items()
        return {**message, "status": status, "headers": headers}


def _describe(quotas: list[Quota]) -> tuple[bytes, bytes]:
    """Write the RateLimit-Policy and RateLimit headers, with each policy as it was last seen."""
    policies, states = {}, {}
    for (name, rate, _), remaining, reset in quotas:
        policies[name] = f'"{name}";q={rate.count};w={rate.seconds}'
        states[name] = f'"{name}";r={remaining};t={reset}'
    return ", ".join(policies.values()).encode(), ", ".join(states.values()).encode()
