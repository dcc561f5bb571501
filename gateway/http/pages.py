"""Everything that is not a protocol: health, metrics, plugins' routes and the site."""

from collections.abc import Mapping, Sequence
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Receive, Scope, Send

from fanlight.capabilities import Failure, Unauthorized
from fanlight.capabilities.dispatch import Dispatcher
from fanlight.capabilities.registry import Registry
from fanlight.content.library import Library
from fanlight.discovery.site import Site
from fanlight.protocols.http import Endpoint, Exchange, failure_response, json_response

from ..settings import Settings
from ..stores.backend import Backend
from ..telemetry import Telemetry
from .paths import METRICS, route_path


class Pages(Endpoint):
    surface = "site"

    def __init__(
        self, site: Site, routes: Sequence[BaseRoute], services: Mapping[Any, Any], backend: Backend
    ) -> None:
        self._site = site
        self._routes = routes
        self._services = services
        self._backend = backend

    @staticmethod
    def claims(path: str) -> bool:
        return True

    def adopts(self, path: str) -> bool:
        """Whether a page lives at a path under /api/ that no capability has taken."""
        library = self._services.get(Library)
        is_free = path.removeprefix("/api/") not in self._services[Registry]
        return is_free and library is not None and library.snapshot.by_route(path) is not None

    async def respond(self, exchange: Exchange) -> ASGIApp:
        if exchange.path == METRICS:
            return self._metrics(exchange)
        if route := self._plugin_route(exchange):
            return route
        path = route_path(exchange.scope) or "/"
        return await self._site.respond(Request(exchange.scope), path, exchange.context)

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        return failure_response(failure)

    def health(self) -> Response:
        """Degraded is still 200: the replica serves, and a balancer should keep it."""
        settings, library = self._services[Settings], self._services.get(Library)
        problems = [self._backend.problem(), library and library.stale]
        report: dict[str, object] = {}
        if self._backend.redis_is_up:
            report["redis"] = "up" if self._backend.redis_is_up() else "down"
        if settings.upstreams:
            from fanlight.protocols.upstreams.service import Upstreams

            # Anyone can ask, so this gives a count and no names.
            report["upstreamsDown"] = down = len(self._services[Upstreams].down)
            problems.append("An upstream is down." if down else None)
        if library and not settings.private:
            report["pages"] = len(library.snapshot.pages)
        if self._services[Dispatcher].threads.is_exhausted:
            problems.append("Slow handlers hold all the threads that they may use.")
        if reasons := list(filter(None, problems)):
            report["reasons"] = reasons
        response = json_response({"status": "degraded" if reasons else "ok", **report})
        response.headers["cache-control"] = "no-store"
        return response

    def _metrics(self, exchange: Exchange) -> Response:
        if not (self._services[Settings].public_metrics or exchange.context.caller.authenticated):
            raise Unauthorized("Metrics need a key from FANLIGHT_API_KEYS, or --public-metrics.")
        return Response(
            self._services[Telemetry].exposition(),
            media_type=CONTENT_TYPE_PLAIN_0_0_4,
            headers={"cache-control": "no-store"},
        )

    def _plugin_route(self, exchange: Exchange) -> ASGIApp | None:
        matches = [(route, *route.matches(exchange.scope)) for route in self._routes]
        # A full match beats one on the path alone, which answers 405.
        best = max(matches, key=lambda match: match[1].value, default=None)
        if best is None or best[1] is Match.NONE:
            return None
        route, _, found = best
        state = {"services": self._services, "context": exchange.context}

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            inner = {**scope, **found, "state": {**scope.get("state", {}), **state}}
            await ExceptionMiddleware(route.handle)(inner, receive, send)

        return app
