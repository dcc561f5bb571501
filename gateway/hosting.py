"""Put a gateway inside someone else's Starlette or FastAPI app."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Any

from starlette.routing import BaseRoute, Match, NoMatchFound
from starlette.types import ASGIApp, Receive, Scope, Send

from fanlight.capabilities.features.manifest import WELL_KNOWN, Manifest

from .http.paths import route_path

if TYPE_CHECKING:
    from starlette.applications import Starlette


def install(
    gateway: ASGIApp,
    opened: Callable[[], AbstractAsyncContextManager[object]],
    manifest: Manifest,
    app: "Starlette",
    prefix: str,
) -> None:
    """Route the app's requests to the gateway, which is `opened` for the app's lifespan."""
    router, host_lifespan = app.router, app.router.lifespan_context

    @asynccontextmanager
    async def lifespan(host: Any) -> AsyncIterator[Any]:
        # The host starts first, since the gateway's services may rest on the host's.
        async with host_lifespan(host) as state, opened():
            yield state

    router.lifespan_context = lifespan
    if prefix := prefix.strip("/"):
        router.routes.insert(0, _Prefixed(gateway, manifest, f"/{prefix}"))
    else:
        router.default = gateway  # The host's routes win, those added later too.


class _Prefixed(BaseRoute):
    """Mounts the gateway without redirects, and answers for the cards at the root as well."""

    def __init__(self, gateway: ASGIApp, manifest: Manifest, prefix: str) -> None:
        self._manifest = manifest
        self._gateway = gateway
        self._prefix = prefix

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        path = route_path(scope)
        is_card = path.startswith(WELL_KNOWN) and self._manifest.is_card(path.removesuffix("/"))
        is_ours = scope["type"] == "http" and (self._is_inside(path) or is_card)
        return (Match.FULL if is_ours else Match.NONE), {}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, root = route_path(scope), scope.get("root_path", "") + self._prefix
        inner = path.removeprefix(self._prefix) if self._is_inside(path) else path
        await self._gateway({**scope, "root_path": root, "path": root + inner}, receive, send)

    def url_path_for(self, name: str, /, **path_params: Any) -> Any:
        raise NoMatchFound(name, path_params)

    def _is_inside(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self._prefix}/")
