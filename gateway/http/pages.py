"""Everything that is not a protocol: metrics, approvals, plugins' routes and the site."""

from collections.abc import Mapping

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from fanlight.capabilities import Busy, Failure, Forbidden, RateLimited, Unauthorized
from fanlight.capabilities.calls.questions import PAGE_PATH
from fanlight.capabilities.features.manifest import OWN_PREFIX, SIGN_OUT_PATH
from fanlight.discovery.routes import CALLER
from fanlight.discovery.site.responder import Site
from fanlight.protocols.approvals.page import ApprovalPage
from fanlight.protocols.http import Endpoint, Exchange, json_response

from ..runtime import Runtime
from .busy import busy_page
from .health import METRICS_SCOPE, may_read_metrics
from .paths import route_path
from .sign_in import SignIn

METRICS_PATH = f"{OWN_PREFIX}metrics"


class Pages(Endpoint):
    """Answers whatever no protocol claims."""

    def __init__(self, runtime: Runtime, own: Mapping[str, Endpoint]) -> None:
        """Take the features' `own` pages, by the path that they are at or below."""
        self._own = own
        self.site = Site(runtime.dispatcher)
        has_credentials = runtime.auth.has_keys or runtime.settings.oauth_issuer
        self.sign_in = SignIn(runtime) if has_credentials else None
        self._runtime = runtime
        self._approval = ApprovalPage(runtime.dispatcher.approvals.questions, runtime.settings.name)

    def is_never_private(self, path: str) -> bool:
        if document := self._runtime.manifest.document_at(path):
            return document.is_never_private
        # Only a caller who was let in can have an approval's address to pass on.
        return self._is_signing_in(path) or path.startswith(PAGE_PATH) or bool(self._own_at(path))

    def is_signing_out(self, exchange: Exchange) -> bool:
        return bool(self.sign_in) and (exchange.method, exchange.path) == ("POST", SIGN_OUT_PATH)

    def logged_path(self, path: str) -> str:
        return f"{PAGE_PATH}{{id}}" if path.startswith(PAGE_PATH) else path

    def counts_as_call(self, exchange: Exchange) -> bool:
        """Return whether a page's request counts against the limit of calls, as sign-ins do."""
        path, query = exchange.path, exchange.scope.get("query_string", b"")
        return (
            self.site.makes_call(path, query)
            or self._is_signing_in(path)
            or bool(self._own_at(path))
        )

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        is_browser = "text/html" in exchange.headers.get("accept", "")
        if self.sign_in and is_browser and isinstance(failure, Unauthorized | Forbidden):
            return self.sign_in.ask(exchange, failure)
        if is_browser and isinstance(failure, Busy | RateLimited):
            sign_out = self.sign_in.way_out(exchange) if self.sign_in else None
            return busy_page(failure, self._runtime.settings.name, exchange.method, sign_out)
        return super().refuse(failure, exchange)

    async def respond(self, exchange: Exchange) -> ASGIApp:
        if exchange.path == METRICS_PATH:
            return self._metrics(exchange)
        if exchange.path == CALLER and exchange.context.caller.authenticated:
            return json_response(exchange.context.caller.id)
        if exchange.path.startswith(PAGE_PATH):
            return await self._approval.respond(exchange, exchange.path.removeprefix(PAGE_PATH))
        if self.sign_in and self._is_signing_in(exchange.path):
            return await self.sign_in.respond(exchange)
        if own := self._own_at(exchange.path):
            return await own.respond(exchange)
        # A stranger gets this far at a few addresses of a private site, which a plugin may match.
        is_closed = self._runtime.settings.private and self.is_never_private(exchange.path)
        if not is_closed and (route := self._plugin_route(exchange)):
            return route
        path = route_path(exchange.scope) or "/"
        return await self.site.respond(Request(exchange.scope), path, exchange.context)

    def _own_at(self, path: str) -> Endpoint | None:
        return self._own.get("/".join(path.split("/", 3)[:3]))

    def _is_signing_in(self, path: str) -> bool:
        return self.sign_in is not None and path in self.sign_in.paths

    def _metrics(self, exchange: Exchange) -> Response:
        caller = exchange.context.caller
        if not (self._runtime.settings.public_metrics or may_read_metrics(caller)):
            if caller.authenticated:
                raise Forbidden.without([METRICS_SCOPE])
            raise Unauthorized(
                "Metrics need a key from FANLIGHT_API_KEYS, a key or token with the `metrics` "
                "scope, or --public-metrics."
            )
        return Response(
            self._runtime.metrics.exposition(),
            media_type=CONTENT_TYPE_PLAIN_0_0_4,
            headers={"cache-control": "no-store"},
        )

    def _plugin_route(self, exchange: Exchange) -> ASGIApp | None:
        matches = [(route, *route.matches(exchange.scope)) for route in self._runtime.parts.routes]
        # A full match beats one on the path alone, which answers 405.
        best = max(matches, key=lambda match: match[1].value, default=None)
        if best is None or best[1] is Match.NONE:
            return None
        route, _, found = best
        state = {"services": self._runtime.services, "context": exchange.context}

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            inner = {**scope, **found, "state": {**scope.get("state", {}), **state}}
            await ExceptionMiddleware(route.handle)(inner, receive, send)

        return app
