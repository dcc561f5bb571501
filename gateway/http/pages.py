"""Everything that is not a protocol: metrics, plugins' routes and the site."""

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from fanlight.capabilities import Unauthorized
from fanlight.capabilities.features.manifest import OWN_PREFIX
from fanlight.discovery.site.responder import Site
from fanlight.protocols.http import Endpoint, Exchange

from ..runtime import Runtime
from .paths import route_path

METRICS_PATH = f"{OWN_PREFIX}metrics"


class Pages(Endpoint):
    """Answers whatever no protocol claims."""

    def __init__(self, runtime: Runtime) -> None:
        self.site = Site(runtime.dispatcher)
        self._runtime = runtime

    async def respond(self, exchange: Exchange) -> ASGIApp:
        if exchange.path == METRICS_PATH:
            return self._metrics(exchange)
        if route := self._plugin_route(exchange):
            return route
        path = route_path(exchange.scope) or "/"
        return await self.site.respond(Request(exchange.scope), path, exchange.context)

    def _metrics(self, exchange: Exchange) -> Response:
        if not (self._runtime.settings.public_metrics or exchange.context.caller.authenticated):
            raise Unauthorized("Metrics need a key from FANLIGHT_API_KEYS, or --public-metrics.")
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
