"""`Gateway`: one registry of capabilities, as an ASGI app or with no server at all."""

import asyncio
import copy
import os
import traceback
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from starlette.types import Receive, Scope, Send

from fanlight.capabilities import Caller, Context
from fanlight.capabilities.calls.approvals import Approver
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.calls.hooks import Hook
from fanlight.capabilities.calls.streams import Streams
from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.features.declarations import Feature
from fanlight.capabilities.features.plugins import Plugin
from fanlight.capabilities.schemas import decoded
from fanlight.protocols.upstreams.lazy import LazyUpstreams

from .access.auth import Authenticator
from .definition import Definition
from .draining import on_stop_signal
from .hosting import install
from .http.compose import open_edge
from .http.edge import Edge
from .observability.audit import Auditor
from .runtime import Runtime, open_runtime
from .settings.model import Settings

if TYPE_CHECKING:
    from starlette.applications import Starlette


class _Open(NamedTuple):
    stack: AsyncExitStack
    runtime: Runtime
    edge: Edge


class Gateway:
    """Serves capabilities, and optionally a folder of Markdown, on every protocol.

    Args:
        name: The site's name. It starts every page id.
        capabilities: Functions decorated with `@capability`, in the order that listings show.
        content: A folder of docs, or a git URL.
        services: For each type that a handler injects, its factory or the object itself.
        plugins: Capabilities that bring their own services, routes, hooks and settings.
        hooks: Each is an `async def hook(call, proceed)` that wraps every call.
        approver: Decides on calls that need approval. Without one, they are denied.
        authenticator: Turns a request into a `Caller`, or None for an anonymous one.
        auditor: Gets the record of each call, as a dict. It may be async.
        settings: What is set here beats the environment and fanlight.toml.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        capabilities: Iterable[AnyCapability] = (),
        content: str | os.PathLike[str] | None = None,
        services: Mapping[Any, Any] | None = None,
        plugins: Iterable[Plugin | Feature] = (),
        hooks: Iterable[Hook] = (),
        approver: Approver | None = None,
        authenticator: Authenticator | None = None,
        auditor: Auditor | None = None,
        settings: Settings | None = None,
    ) -> None:
        chosen = (
            {key: getattr(settings, key) for key in settings.model_fields_set} if settings else {}
        )
        given = {"name": name, "docs": content}
        own = Plugin(capabilities=list(capabilities), services=services or {}, hooks=list(hooks))
        added = [own, *plugins]
        self.definition = Definition(
            chosen=chosen | {key: value for key, value in given.items() if value is not None},
            plugins=[plugin for plugin in added if isinstance(plugin, Plugin)],
            features=[feature for feature in added if isinstance(feature, Feature)],
            approver=approver,
            authenticator=authenticator,
            auditor=auditor,
        )
        """What it is made from. Internal, like `runtime`, `with_settings` and `opened_early`."""
        self.definition.assemble()  # A mistake fails here, where it was made.
        self._open: _Open | None = None
        self._entries = 0
        self._changing = asyncio.Lock()

    @property
    def settings(self) -> Settings:
        """Return the settings in force, from all of their sources."""
        return self.definition.settings

    @property
    def runtime(self) -> Runtime:
        """Return the open services and the call path."""
        return self._opened().runtime

    def with_settings(self, flags: Mapping[str, Any]) -> Self:
        """Return a copy of this gateway, with the command line's settings on top of its own."""
        other = copy.copy(self)
        other.definition = replace(self.definition, chosen={**self.definition.chosen, **flags})
        return other

    def install(self, app: "Starlette", prefix: str = "") -> None:
        """Serve inside a Starlette or FastAPI app: under `prefix`, with the cards at its root."""
        install(self, self._hosted, self.definition.manifest, app, prefix)

    async def call(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        caller: Caller = OPERATOR,
        approval_token: str | None = None,
        input_token: str | None = None,
    ) -> Any:
        """Call a capability in process. It returns JSON data, or raises a `Failure`."""
        caller = caller if caller is OPERATOR else self.runtime.auth.grants.added_to(caller)
        context = Context(
            caller, "python", self.settings.public_url or "", approval_token=approval_token
        )
        context.input_token = input_token
        return decoded(await self.runtime.dispatcher.call(name, arguments or {}, context))

    async def add_upstream(self, name: str, entry: Mapping[str, Any]) -> None:
        """Serve an `mcpServers` entry or a UTCP manual in this process, or replace one.

        It returns once the tools are listed, or `startTimeout` has passed. For a mistake it raises
        `SetupError`, and changes nothing.
        """
        await (await self.runtime.services[LazyUpstreams].opened()).add(name, entry)

    async def remove_upstream(self, name: str) -> None:
        """Stop serving an upstream in this process. Calls that are under way finish."""
        await (await self.runtime.services[LazyUpstreams].opened()).remove(name)

    async def __aenter__(self) -> Self:
        """Open the services. Entries that overlap share them, and the last to leave closes them."""
        await self._enter(early=False)
        return self

    @asynccontextmanager
    async def opened_early(self) -> AsyncIterator[None]:
        """Open the gateway as `async with` does, but leave it to the caller to `load` it."""
        await self._enter(early=True)
        try:
            yield
        finally:
            await self.__aexit__()

    async def _enter(self, *, early: bool) -> None:
        if not self._entries and not self._changing.locked():
            self._changing = asyncio.Lock()  # The last one may belong to another event loop.
        self._entries += 1
        try:
            async with self._changing:
                self._open = self._open or await _open(self.definition, early)
        except BaseException:
            await self.__aexit__()
            raise

    async def __aexit__(self, *exc_info: object) -> None:
        self._entries -= 1
        if self._open and not self._entries:
            stack, self._open = self._open.stack, None
            async with self._changing:
                await stack.aclose()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._opened().edge(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self._lifespan(receive, send)
        else:
            await send({"type": "websocket.close"})

    def _opened(self) -> _Open:
        if self._open is None:
            raise RuntimeError(
                "The gateway is not running. Use `async with gateway:`, `with TestClient(app):`, "
                "or `gateway.install(app)` in place of mounting it."
            )
        return self._open

    @asynccontextmanager
    async def _hosted(self) -> AsyncIterator[None]:
        async with self:
            with on_stop_signal(self.runtime.services[Streams].drain):
                yield

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        phase = "startup"
        try:
            async with self._hosted():
                await send({"type": "lifespan.startup.complete"})
                phase = "shutdown"
                await receive()
        except Exception:
            await send({"type": f"lifespan.{phase}.failed", "message": traceback.format_exc()})
            raise
        await send({"type": "lifespan.shutdown.complete"})


async def _open(definition: Definition, early: bool) -> _Open:
    async with AsyncExitStack() as stack:
        runtime = await open_runtime(definition, stack, early=early)
        edge = await open_edge(runtime, stack)
        return _Open(stack.pop_all(), runtime, edge)
