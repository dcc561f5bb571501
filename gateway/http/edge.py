"""Admit each request, then hand it to a protocol or to the pages."""

import logging
import time
from collections.abc import Sequence

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from fanlight.capabilities import Context, Failure, InternalError, TooLarge, Unauthorized
from fanlight.capabilities.ports import Limiter
from fanlight.capabilities.rates import Rate, Window, refusal
from fanlight.protocols.http import Endpoint, Exchange, UploadStalled

from ..logs import log_request
from ..settings import Settings
from ..telemetry import Telemetry
from .addresses import Proxies
from .auth import Auth
from .bodies import check_media_type, decode_body, read_body
from .origins import Origins, preflight
from .pages import Pages
from .paths import HEALTH, route_path
from .replies import Hangup, Reply

logger = logging.getLogger("fanlight.http")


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
        reply = Reply(send, context)
        try:
            with self._telemetry.continue_trace(headers):
                await self._serve(endpoint, exchange, receive, reply)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, Failure):
                logger.exception("The request failed.", extra={"request_id": context.request_id})
                error = InternalError(request_id=context.request_id)
            if not reply.status:
                await endpoint.refuse(error, exchange)(scope, receive, reply)
        # 499 is the usual name for a client that left before any answer.
        status, seconds = reply.status or 499, time.perf_counter() - started
        self._telemetry.count_request(context.surface, status)
        log_request(exchange.method, path, status, seconds, context)

    def _endpoint_for(self, method: str, path: str) -> Endpoint:
        for endpoint in self._protocols:
            if endpoint.claims(path):
                if endpoint.surface == "rest" and method != "POST" and self._pages.adopts(path):
                    break
                return endpoint
        return self._pages

    async def _serve(
        self, endpoint: Endpoint, exchange: Exchange, receive: Receive, reply: Reply
    ) -> None:
        scope, is_protocol = exchange.scope, endpoint is not self._pages
        if exchange.path == HEALTH:
            # Probes carry no key, use any Host, and must never be throttled.
            await self._pages.health()(scope, receive, reply)
            return

        self._check_origin(exchange, reply, is_protocol)
        if exchange.method == "OPTIONS" and is_protocol:
            await preflight(exchange.headers)(scope, receive, reply)
            return
        try:
            await self._identify(exchange)
            await self._read(exchange, receive, reply, is_protocol)
            if endpoint.is_batch(exchange):
                reply.calls = self._batch_size(exchange)
        except Failure:
            await self._count(exchange.context, is_protocol, 1)  # Invalid requests count too.
            raise
        await self._count(exchange.context, is_protocol, reply.calls)

        with Hangup(receive, exchange.body, reply, exchange.context) as replay:
            app = await endpoint.respond(exchange)
            await app(scope, replay, reply)

    def _check_origin(self, exchange: Exchange, reply: Reply, is_protocol: bool) -> None:
        scope, headers = exchange.scope, exchange.headers
        host = headers.get("host", "")
        # With a public URL, pages hold nothing of the caller's Host and are public anyway.
        if is_protocol or not self._settings.public_url:
            self._origins.check_host(scope, host)
        scheme = self._proxies.scheme(scope, headers)
        exchange.context.base_url = self._origins.base_url(scope, host, scheme)
        if is_protocol:
            reply.vary = b"Authorization, Origin"
            if "origin" in headers:
                reply.headers += self._origins.check_origin(headers["origin"], host)

    async def _identify(self, exchange: Exchange) -> None:
        context = exchange.context
        if self._auth.is_configured:
            known = await self._auth.identify(exchange.scope, exchange.headers)
            context.caller = known or context.caller
        if self._settings.private and not context.caller.authenticated:
            raise Unauthorized

    async def _read(
        self, exchange: Exchange, receive: Receive, reply: Reply, is_protocol: bool
    ) -> None:
        if exchange.method in ("GET", "HEAD"):
            return
        settings = self._settings
        try:
            exchange.body = await read_body(
                receive,
                exchange.headers,
                max_bytes=settings.max_body_bytes,
                stall_seconds=settings.upload_seconds,
            )
        except UploadStalled:
            reply.headers.append((b"connection", b"close"))
            raise
        if exchange.body and is_protocol:
            check_media_type(exchange.headers)
            exchange.malformed = True
            exchange.payload = decode_body(exchange.body, settings.max_json_depth)
            exchange.malformed = False

    def _batch_size(self, exchange: Exchange) -> int:
        most = self._settings.max_batch
        if len(exchange.payload) > most:
            raise TooLarge(f"A batch holds at most {most} calls. Send it in parts.")
        return max(len(exchange.payload), 1)

    async def _count(self, context: Context, is_protocol: bool, cost: int) -> None:
        if self._limiter is None:
            return
        policy, rate = ("api", self._request_rate) if is_protocol else ("pages", self._page_rate)
        verdict = await self._limiter.take([Window(policy, rate, context.caller.id)], cost)
        context.ledger.quotas += verdict.quotas
        if not verdict.allowed:
            raise refusal(verdict, cost)


def _headers_of(scope: Scope) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers
