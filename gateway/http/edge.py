"""Admit each request, then hand it to a protocol or to the pages."""

import asyncio
import logging
import time
from collections.abc import Sequence
from functools import partial

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from fanlight.capabilities import Context, Failure, InternalError, TimedOut, TooLarge, Unauthorized
from fanlight.capabilities.ports import Limiter
from fanlight.capabilities.rates import Rate, Window, refusal
from fanlight.capabilities.turns import Company, Turns
from fanlight.discovery import routes
from fanlight.protocols.http import Endpoint, Exchange

from ..logs import log_request
from ..settings import Settings
from ..telemetry import Telemetry
from .addresses import Proxies
from .auth import Auth
from .bodies import check_media_type, decode_body
from .incoming import Incoming, Patrol
from .origins import Origins, preflight
from .pages import Pages
from .paths import HEALTH, route_path
from .replies import Reply

logger = logging.getLogger("fanlight.http")

_COSTLY_BODY_BYTES = 16 * 1024
# Decoding cannot be interrupted, so this keeps a stranger's stalls under 1% of the time.
_STRANGERS_REST = 400
_STOPPED = "The gateway stopped during this request. It may or may not have taken effect."


class Edge:
    """The ASGI app of a running gateway."""

    def __init__(
        self,
        settings: Settings,
        protocols: Sequence[Endpoint],
        pages: Pages,
        auth: Auth,
        limiter: Limiter | None,
        telemetry: Telemetry,
    ) -> None:
        self._settings = settings
        self._protocols = protocols
        self._pages = pages
        self._auth = auth
        self._limiter = limiter
        self._telemetry = telemetry
        self._proxies = Proxies(settings.trusted_proxies)
        self._origins = Origins(settings)
        self._patrol = Patrol()
        self._company, self._turns = Company(), Turns()
        self._decoding = Turns(rest=1), Turns(_STRANGERS_REST)
        self._request_rate = Rate.parse(settings.request_limit)
        self._page_rate = Rate.parse(settings.page_limit)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        headers = _headers_of(scope)
        path = route_path(scope).rstrip("/") or "/"
        endpoint = self._endpoint_for(scope["method"], path)
        context = Context(self._proxies.caller(scope, headers), endpoint.surface)
        context.approval_token = headers.get("approval-token")
        exchange = Exchange(scope, path, headers, context)
        self._company.arrive(address := context.caller.id)
        is_shared = self._limiter is not None and self._company.besides(address)
        reply = Reply(send, context, partial(self._turns.wait, address) if is_shared else None)
        try:
            with Incoming(receive, reply, context.ledger, self._patrol) as incoming:
                try:
                    with self._telemetry.continue_trace(headers):
                        await self._serve(endpoint, exchange, incoming, reply)
                except ClientDisconnect:
                    pass
                except Exception as error:
                    await self._refuse(error, endpoint, exchange, incoming, reply)
        except asyncio.CancelledError:
            if not reply.status:
                await endpoint.refuse(TimedOut(_STOPPED), exchange)(scope, receive, reply)
            raise
        finally:
            # 499 is the usual name for a client that left before any answer.
            status, seconds = reply.status or 499, time.perf_counter() - started
            self._telemetry.count_request(context.surface, status)
            if path != HEALTH:
                log_request(scope["method"], path, status, seconds, context)

    def _endpoint_for(self, method: str, path: str) -> Endpoint:
        for endpoint in self._protocols:
            if endpoint.claims(path):
                if endpoint.surface == "rest" and method != "POST" and self._pages.adopts(path):
                    break
                return endpoint
        return self._pages

    async def _serve(
        self, endpoint: Endpoint, exchange: Exchange, incoming: Incoming, reply: Reply
    ) -> None:
        scope, is_protocol = exchange.scope, endpoint is not self._pages
        if exchange.path == HEALTH:
            # Probes carry no key, use any Host, and must never be throttled.
            await self._pages.health()(scope, incoming, reply)
            return

        self._check_origin(exchange, reply, is_protocol)
        # A browser sends no key with a preflight.
        if scope["method"] == "OPTIONS" and (is_protocol or self._settings.private):
            await preflight(exchange.headers)(scope, incoming, reply)
            return
        if reply.take_turn:
            await reply.take_turn()
        await self._admit(endpoint, exchange, incoming, reply)
        app = await endpoint.respond(exchange)
        await app(scope, incoming, reply)

    async def _admit(
        self, endpoint: Endpoint, exchange: Exchange, incoming: Incoming, reply: Reply
    ) -> None:
        """Identify the caller, read the body, and count the request, valid or not."""
        settings, context = self._settings, exchange.context
        is_protocol = endpoint is not self._pages
        address = context.caller.id
        is_call = is_protocol or _is_search(exchange)
        counted = 0
        try:
            if self._auth.is_configured:
                await self._identify(exchange)
            if exchange.scope["method"] not in ("GET", "HEAD"):
                exchange.body = await incoming.read(
                    exchange.headers, settings.max_body_bytes, settings.upload_seconds
                )
                # A plugin's route has no contract to say whether it can be interrupted.
                context.ledger.must_finish = not is_protocol
            incoming.expect_no_more()
            if len(exchange.body) > _COSTLY_BODY_BYTES:
                counted = 1  # Before decoding, so that a caller over the limit costs no CPU.
                await self._count(context, is_call, 1)
            if is_protocol and exchange.body:
                if counted:
                    is_trusted = context.caller.authenticated or self._limiter is None
                    async with self._decoding[not is_trusted].take(address, self._company):
                        self._decode(exchange)
                else:
                    self._decode(exchange)
                if endpoint.is_batch(exchange):
                    reply.calls = self._batch_size(exchange)
        except Exception:
            if not counted:
                await self._count(context, is_call, 1)
            raise
        if self._limiter is not None and reply.calls > counted:
            await self._count(context, is_call, reply.calls - counted)

    async def _refuse(
        self,
        error: Exception,
        endpoint: Endpoint,
        exchange: Exchange,
        incoming: Incoming,
        reply: Reply,
    ) -> None:
        if not isinstance(error, Failure):
            request_id = exchange.context.request_id
            logger.error("The request failed.", exc_info=error, extra={"request_id": request_id})
            error = InternalError(request_id=request_id)
        if reply.status:
            return
        response = endpoint.refuse(error, exchange)
        reply.headers[b"cache-control"] = b"no-store"
        if not incoming.is_cut_short(exchange.headers):
            await response(exchange.scope, incoming, reply)
            return
        reply.headers[b"connection"] = b"close"
        head = {"status": response.status_code, "headers": response.raw_headers}
        await reply({"type": "http.response.start", **head})
        await reply({"type": "http.response.body", "body": response.body, "more_body": True})
        await incoming.discard(self._settings.upload_seconds)
        await reply({"type": "http.response.body"})

    def _check_origin(self, exchange: Exchange, reply: Reply, is_protocol: bool) -> None:
        scope, headers = exchange.scope, exchange.headers
        host = headers.get("host", "")
        # With a public URL, pages hold nothing of the caller's Host and are public anyway.
        if is_protocol or not self._settings.public_url:
            self._origins.check_host(scope, host)
        scheme = self._proxies.scheme(scope, headers)
        exchange.context.base_url = self._origins.base_url(scope, host, scheme)
        if is_protocol:
            reply.headers[b"vary"] = b"Authorization, Origin"
            if "origin" in headers:
                reply.headers |= self._origins.check_origin(headers)
        elif self._settings.private:
            # Preflights and 401s never reach the site, which allows every origin.
            reply.headers[b"access-control-allow-origin"] = b"*"
        elif "origin" in headers and scope["method"] == "GET" and not _is_card(exchange.path):
            self._origins.check_reader(headers)

    async def _identify(self, exchange: Exchange) -> None:
        context = exchange.context
        known = await self._auth.identify(exchange.scope, exchange.headers)
        context.caller = known or context.caller
        if self._settings.private and not context.caller.authenticated:
            raise Unauthorized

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

    async def _count(self, context: Context, is_call: bool, cost: int) -> None:
        if self._limiter is None:
            return
        policy, rate = ("api", self._request_rate) if is_call else ("pages", self._page_rate)
        verdict = await self._limiter.take([Window(policy, rate, context.caller.id)], cost)
        context.ledger.quotas += verdict.quotas
        if not verdict.allowed:
            raise refusal(verdict, cost)


def _is_search(exchange: Exchange) -> bool:
    """The search page calls `search` when it has a query, so it counts as that call."""
    return exchange.path == routes.SEARCH and bool(exchange.scope.get("query_string"))


def _is_card(path: str) -> bool:
    return path == routes.MCP_CARD or routes.is_card(path)


def _headers_of(scope: Scope) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers
