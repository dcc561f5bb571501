"""Admit a request: identify its caller, read and decode its body, and count it."""

from functools import partial

from fanlight.capabilities import Forbidden, TooLarge, Unauthorized
from fanlight.capabilities.calls.fair_queue import FairQueue
from fanlight.capabilities.calls.stalls import LARGE_BYTES
from fanlight.capabilities.definition.contracts import PRIVATE
from fanlight.capabilities.definition.rates import Rate, Window, refusal
from fanlight.protocols.http import Endpoint, Exchange

from ..access.auth import is_guessable
from ..runtime import Runtime
from .bodies import check_media_type, decode_body
from .incoming import Incoming
from .outgoing import Outgoing
from .pages import METRICS_PATH, Pages


class Admission:
    """Does once what every protocol needs, so that none can forget a limit or a count."""

    def __init__(self, runtime: Runtime, pages: Pages) -> None:
        self._settings, self._auth = runtime.settings, runtime.auth
        self._limiter, self._registry = runtime.dispatcher.limiter, runtime.dispatcher.registry
        self._pages, self._stalls, self._queue = pages, runtime.dispatcher.stalls, FairQueue()
        self._request_rate = Rate.parse(self._settings.request_limit)
        self._page_rate = Rate.parse(self._settings.page_limit)

    async def admit(
        self, endpoint: Endpoint, exchange: Exchange, incoming: Incoming, outgoing: Outgoing
    ) -> None:
        """Raise a `Failure` to refuse the request. It is counted whether it is valid or not."""
        settings, is_protocol = self._settings, endpoint is not self._pages
        counted = 0
        try:
            if self._auth.is_configured:
                await self._identify(endpoint, exchange, outgoing)
            await self._take_turn(exchange.context.caller.id, outgoing)
            if exchange.scope["method"] not in ("GET", "HEAD"):
                exchange.body = await incoming.read(
                    exchange.headers, settings.max_body_bytes, settings.upload_seconds
                )
                # A plugin's route has no contract to say whether it can be interrupted.
                outgoing.tracker.must_finish = not is_protocol
            incoming.expect_no_more()
            if len(exchange.body) > LARGE_BYTES:
                counted = 1  # Before decoding, so that a caller over the limit costs no CPU.
                await self._count(endpoint, exchange, outgoing, 1)
                if is_protocol:
                    await self._take_turn(exchange.context.caller.id, outgoing)
                    async with self._stalls.take(exchange.context.caller):
                        self._decode(exchange)
            elif is_protocol and exchange.body:
                self._decode(exchange)
            if endpoint.is_batch(exchange):
                outgoing.calls = self._batch_size(exchange)
        except Exception:
            if outgoing.take_turn is None:  # A flood of wrong keys takes turns too.
                await self._take_turn(exchange.context.caller.id, outgoing)
            if not counted:
                await self._count(endpoint, exchange, outgoing, 1)
            raise
        if self._limiter is not None and outgoing.calls > counted:
            await self._count(endpoint, exchange, outgoing, outgoing.calls - counted)

    async def _identify(self, endpoint: Endpoint, exchange: Exchange, outgoing: Outgoing) -> None:
        context, sign_in, is_page = exchange.context, self._pages.sign_in, endpoint is self._pages
        known = await self._auth.identify(exchange.scope, exchange.headers)
        if known and known.credential == "key" and is_guessable(exchange.headers):
            # It counts against its address as a wrong one does, so that guesses are limited.
            await self._count(endpoint, exchange, outgoing, 1)
        # A sign-in counts against its address, and not against whoever was signed in before.
        if sign_in and exchange.path not in sign_in.paths and not (known and known.authenticated):
            known = await sign_in.caller(exchange, is_page=is_page) or known
        context.caller = known or context.caller
        if self._settings.private and not self._is_let_in(exchange, is_page=is_page):
            raise Forbidden.without([PRIVATE]) if context.caller.authenticated else Unauthorized

    def _is_let_in(self, exchange: Exchange, *, is_page: bool) -> bool:
        """Return whether a private gateway has anything at this address for the caller."""
        caller, path = exchange.context.caller, exchange.path
        if caller.holds([PRIVATE]) or (is_page and self._pages.is_never_private(path)):
            return True
        # Metrics, and a capability that names scopes, need only their own.
        has_own = path == METRICS_PATH if is_page else self._registry.visible(exchange.context)
        return caller.authenticated and bool(has_own)

    async def _take_turn(self, caller: str, outgoing: Outgoing) -> None:
        """Start a caller's requests one at a time, while others are calling."""
        self._stalls.recent_callers.arrive(caller)
        if self._limiter is not None and self._stalls.recent_callers.besides(caller):
            outgoing.take_turn = partial(self._queue.wait, caller)
            await outgoing.take_turn()

    def _decode(self, exchange: Exchange) -> None:
        check_media_type(exchange.headers)
        exchange.malformed = True
        exchange.payload = decode_body(exchange.body, self._settings.max_json_depth)
        exchange.malformed = False

    def _batch_size(self, exchange: Exchange) -> int:
        most = self._settings.max_batch
        if len(exchange.payload) > most:
            raise TooLarge(f"A batch holds at most {most} calls. Send it in parts.")
        return max(len(exchange.payload), 1)

    async def _count(
        self, endpoint: Endpoint, exchange: Exchange, outgoing: Outgoing, cost: int
    ) -> None:
        if self._limiter is None:
            return
        caller = exchange.context.caller
        is_call = endpoint is not self._pages or self._pages.counts_as_call(exchange)
        policy, rate = ("api", self._request_rate) if is_call else ("pages", self._page_rate)
        verdict = await self._limiter.take(
            [Window(policy, caller.limits.get(policy, rate), caller.id)], cost
        )
        outgoing.tracker.quotas += verdict.quotas
        if not verdict.allowed:
            raise refusal(verdict, cost)
