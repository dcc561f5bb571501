"""A gateway's definition, and the open services and call path that are made from it."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from fanlight.capabilities import Context
from fanlight.capabilities.approvals import Approvals, Approver
from fanlight.capabilities.dispatch import Dispatcher
from fanlight.capabilities.identity import Identity
from fanlight.capabilities.rates import Rate
from fanlight.capabilities.registry import Registry
from fanlight.capabilities.services import check_factories, open_services, require
from fanlight.capabilities.tokens import Tokens
from fanlight.content.library import Library
from fanlight.content.options import ContentError

from .builtins import builtin_plugins
from .errors import SetupError
from .http.auth import Auth, Authenticator
from .plugins import Plugin
from .settings import Settings
from .stores.backend import Backend, open_backend
from .telemetry import Telemetry

_GIVEN = (Settings, Registry, Dispatcher, Telemetry)


@dataclass(frozen=True, kw_only=True)
class Definition:
    settings: Settings
    plugins: Sequence[Plugin]
    approver: Approver | None
    authenticator: Authenticator | None

    def assemble(self, *, one_shot: bool = False) -> Plugin:
        """Merge everything into one plugin, and refuse what cannot work together."""
        plugins = [*self.plugins, *builtin_plugins(self.settings, one_shot=one_shot)]
        capabilities = list(Registry(c for plugin in plugins for c in plugin.capabilities))
        services: dict[Any, Any] = {}
        for plugin in plugins:
            # The first wins, so that an operator can replace a plugin's service.
            services |= {
                kind: made for kind, made in plugin.services.items() if kind not in services
            }
        check_factories(services, _GIVEN)
        for capability in capabilities:
            require(capability.name, capability.needs, {*services, *_GIVEN, Context})
        routes = [route for plugin in plugins for route in plugin.routes]
        return Plugin(capabilities=capabilities, services=services, routes=routes)


@dataclass(frozen=True, kw_only=True)
class Runtime:
    settings: Settings
    identity: Identity
    auth: Auth
    backend: Backend
    dispatcher: Dispatcher
    telemetry: Telemetry
    parts: Plugin

    @property
    def services(self) -> Mapping[Any, Any]:
        return self.dispatcher.services

    @property
    def library(self) -> Library | None:
        return self.services.get(Library)


async def open_runtime(
    definition: Definition, stack: AsyncExitStack, *, one_shot: bool = False
) -> Runtime:
    settings, parts = definition.settings, definition.assemble(one_shot=one_shot)
    auth = Auth(settings.api_keys, definition.authenticator)
    if settings.code_mode_only and settings.no_code_mode:
        raise SetupError("--code-mode-only and --no-code-mode rule each other out. Drop one.")

    backend = await open_backend(settings, stack)
    secret = settings.secret.get_secret_value() if settings.secret else None
    tokens = Tokens(backend.approvals, lifetime=settings.approval_seconds, secret=secret)
    registry, telemetry = Registry(parts.capabilities), Telemetry()
    services: dict[Any, Any] = {Settings: settings, Registry: registry, Telemetry: telemetry}
    services[Dispatcher] = dispatcher = Dispatcher(
        registry=registry,
        services=services,
        approvals=Approvals(definition.approver, tokens),
        observer=telemetry,
        limiter=None if settings.no_rate_limits else backend.limiter,
        timeout=settings.handler_seconds,
        unmetered={"execute"},
    )
    try:
        await open_services(parts.services, services, stack)
    except ContentError as error:
        raise SetupError(str(error)) from None
    return Runtime(
        settings=settings,
        identity=_identity(settings, accepts_keys=auth.is_configured),
        auth=auth,
        backend=backend,
        dispatcher=dispatcher,
        telemetry=telemetry,
        parts=parts,
    )


def _identity(settings: Settings, *, accepts_keys: bool) -> Identity:
    subject = "" if settings.name == "docs" else f" {settings.name}"
    described = (
        f"Search, read and ask about the{subject} documentation."
        if settings.docs
        else f"The tools of {settings.name}."
    )
    return Identity(
        name=settings.name,
        description=settings.description or described,
        version=version("fanlight"),
        public_url=settings.public_url,
        accepts_keys=accepts_keys,
        private=settings.private,
        code_mode_only=settings.code_mode_only,
        request_limit=None if settings.no_rate_limits else Rate.parse(settings.request_limit),
        max_body_bytes=settings.max_body_bytes,
        max_batch=settings.max_batch,
    )
