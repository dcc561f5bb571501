"""Route each request to a protocol or to the pages, and see that it gets an answer."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from fanlight.capabilities import Context, Failure, Forbidden, InternalError, TimedOut
from fanlight.capabilities.calls.events import Tracker
from fanlight.capabilities.features.manifest import HEALTH_PATH
from fanlight.discovery.routes import SEARCH
from fanlight.protocols.http import Endpoint, Exchange

from ..observability.logs import log_request, logs_requests
from ..observability.traces import continue_trace
from ..runtime import Runtime
from .addresses import Proxies
from .admission import Admission
from .challenges import challenge
from .health import health_response
from .incoming import Incoming, Watchdog
from .origins import Origins, preflight
from .outgoing import Outgoing
from .pages import Pages
from .paths import route_path

logger = logging.getLogger("fanlight.http")

_STOPPED = "The gateway stopped during this request. It may or may not have taken effect."


class Edge:
    """The ASGI app of an open gateway. `endpoints` holds each protocol's, by its surface."""

    def __init__(self, runtime: Runtime, endpoints: Mapping[str, Endpoint], pages: Pages) -> None:
        self._runtime, self._settings = runtime, runtime.settings
        self._endpoints, self._pages = endpoints, pages
        self._proxies = Proxies(self._settings.trusted_proxies)
        self._origins = Origins(self._settings)
        self._watchdog = Watchdog()
        self._admission = Admission(runtime, self._pages)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, tracker = time.perf_counter(), Tracker()
        headers = _headers_of(scope)
        path = route_path(scope).rstrip("/") or "/"
        surface, endpoint = self._route(scope["method"], path)
        context = Context(self._proxies.caller(scope, headers), surface, listeners=(tracker,))
        context.approval_token = headers.get("approval-token")
        context.input_token = headers.get("input-token")
        context.call_path = self._runtime.dispatcher.call_inner
        exchange = Exchange(scope, path, headers, context)
        outgoing = Outgoing(send, context, tracker)
        if self._settings.oauth_issuer:
            outgoing.challenge = partial(challenge, self._runtime, exchange)
        try:
            with Incoming(receive, outgoing, self._watchdog) as incoming:
                try:
                    with continue_trace(headers):
                        await self._serve(endpoint, exchange, incoming, outgoing)
                except ClientDisconnect:
                    pass
                except Exception as error:
                    await self._refuse(error, endpoint, exchange, incoming, outgoing)
        except asyncio.CancelledError:
            if not outgoing.status:
                await endpoint.refuse(TimedOut(_STOPPED), exchange)(scope, receive, outgoing)
            raise
        finally:
            # 499 is the usual name for a client that left before any answer.
            status, seconds = outgoing.status or 499, time.perf_counter() - started
            self._runtime.metrics.count_request(surface, status)
            if logs_requests() and path != HEALTH_PATH:
                logged = endpoint.logged_path(path[:200])
                log_request(scope["method"], logged, status, seconds, context, tracker.ended)

    def _route(self, method: str, path: str) -> tuple[str, Endpoint]:
        if protocol := self._runtime.manifest.protocol_at(path):
            endpoint = self._endpoints[protocol.surface]
            if not (endpoint.yields_to_page(method, path) and self._pages.site.has_page(path)):
                return protocol.surface, endpoint
        return "site", self._pages

    async def _serve(
        self, endpoint: Endpoint, exchange: Exchange, incoming: Incoming, outgoing: Outgoing
    ) -> None:
        scope, is_protocol = exchange.scope, endpoint is not self._pages
        if exchange.path == HEALTH_PATH:
            # Probes carry no key, use any Host, and must never be throttled.
            self._runtime.dispatcher.stalls.recent_callers.arrive(exchange.context.caller.id)
            if "authorization" in exchange.headers:
                with suppress(Failure):  # A key only adds details.
                    await self._admission.admit(endpoint, exchange, incoming, outgoing)
            await health_response(self._runtime, exchange.context)(scope, incoming, outgoing)
            return

        self._check_origin(exchange, outgoing, is_protocol)
        # A browser sends no key with a preflight.
        if scope["method"] == "OPTIONS" and (is_protocol or self._settings.private):
            await preflight(exchange.headers)(scope, incoming, outgoing)
            return
        if not self._pages.is_signing_out(exchange):  # No limit or outage may stand in its way.
            await self._admission.admit(endpoint, exchange, incoming, outgoing)
        app = await endpoint.respond(exchange)
        await app(scope, incoming, outgoing)

    async def _refuse(
        self,
        error: Exception,
        endpoint: Endpoint,
        exchange: Exchange,
        incoming: Incoming,
        outgoing: Outgoing,
    ) -> None:
        if not isinstance(error, Failure):
            request_id = exchange.context.request_id
            logger.error("The request failed.", exc_info=error, extra={"request_id": request_id})
            error = InternalError(request_id=request_id)
        if outgoing.status:
            return
        if isinstance(error, Forbidden):
            outgoing.tracker.denial = error
        response = endpoint.refuse(error, exchange)
        outgoing.headers[b"cache-control"] = b"no-store"
        if not incoming.is_cut_short(exchange.headers):
            await response(exchange.scope, incoming, outgoing)
            return
        outgoing.headers[b"connection"] = b"close"
        head = {"status": response.status_code, "headers": response.raw_headers}
        await outgoing({"type": "http.response.start", **head})
        await outgoing({"type": "http.response.body", "body": response.body, "more_body": True})
        await incoming.discard(self._settings.upload_seconds)
        await outgoing({"type": "http.response.body"})

    def _check_origin(self, exchange: Exchange, outgoing: Outgoing, is_protocol: bool) -> None:
        scope, headers = exchange.scope, exchange.headers
        host, is_card = headers.get("host", ""), self._runtime.manifest.is_card
        # With a public URL, pages hold nothing of the caller's Host and are public anyway.
        if is_protocol or not self._settings.public_url:
            self._origins.check_host(scope, host)
        scheme = self._proxies.scheme(scope, headers)
        exchange.context.base_url = self._origins.base_url(scope, host, scheme)
        if is_protocol:
            outgoing.headers[b"vary"] = b"Authorization, Origin"
            if "origin" in headers:
                outgoing.headers |= self._origins.check_origin(headers, exchange.path)
        elif self._settings.private:
            # Preflights and 401s never reach the site, which allows every origin.
            outgoing.headers[b"access-control-allow-origin"] = b"*"
        elif "origin" in headers and exchange.path == SEARCH:
            # A widget reads its refusal, to tell the site's owner which setting is missing.
            outgoing.headers[b"access-control-allow-origin"] = b"*"
            self._origins.check_origin(headers, SEARCH)
        elif "origin" in headers and scope["method"] == "GET" and not is_card(exchange.path):
            self._origins.check_reader(headers)


def _headers_of(scope: Scope) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers
