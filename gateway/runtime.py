"""Open the services and the call path that a definition describes."""

from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel

from fanlight.capabilities import DefinitionError
from fanlight.capabilities.calls.approvals import Approvals
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.mailbox import Mailbox
from fanlight.capabilities.calls.ports import LastingStore, Limiter
from fanlight.capabilities.calls.queue import ApprovalQueue
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.calls.streams import Streams
from fanlight.capabilities.calls.suspensions import Suspensions
from fanlight.capabilities.calls.tokens import Tokens
from fanlight.capabilities.definition.rates import Rate
from fanlight.capabilities.definition.services import (
    SlowService,
    open_services,
)
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.declarations import OneShot
from fanlight.capabilities.features.identity import Identity, OwnClient
from fanlight.capabilities.features.manifest import Manifest
from fanlight.capabilities.features.plugins import Plugin
from fanlight.capabilities.features.setup_files import Follower
from fanlight.capabilities.tasks.service import Tasks
from fanlight.capabilities.tasks.store import TaskStore
from fanlight.protocols.upstreams.config.secrets import Secrets

from .access.auth import Auth
from .access.grants import Grants
from .access.scopes import IssuerScopes
from .definition import SETTINGS_CLASSES, Definition
from .observability.audit import Audit, AuditFile
from .observability.audit_inputs import secrets_in
from .observability.metrics import Metrics
from .observability.traces import Traces
from .settings.loading import FILE, load_plugin_settings, reload_grants
from .settings.model import Settings
from .stores.backend import Backend, open_backend


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """An open gateway, apart from HTTP."""

    settings: Settings
    manifest: Manifest
    auth: Auth
    audit: Audit | None
    backend: Backend
    dispatcher: Dispatcher
    metrics: Metrics
    parts: Plugin
    settings_file: Follower

    @property
    def services(self) -> Mapping[Any, Any]:
        return self.dispatcher.services

    async def load(self) -> None:
        """Load the slow services, such as the docs."""
        for service in self.services.values():
            if isinstance(service, SlowService):
                await service.load()


async def open_runtime(
    definition: Definition, stack: AsyncExitStack, *, one_shot: bool = False, early: bool = False
) -> Runtime:
    """Open the stores and the services. Closing `stack` closes them.

    With `early`, it is for the caller to `load` the runtime.
    """
    settings, manifest = definition.settings, definition.manifest
    registry, parts = definition.assemble()
    _check_replacements(registry)
    plugin_settings = {
        model: load_plugin_settings(model, definition.chosen)
        for model in definition.settings_models
        if model not in parts.services
    }
    auth = Auth(settings, settings.api_keys, definition.authenticator, manifest.resources)
    audit, metrics = _open_audit(definition, parts, plugin_settings.values(), stack), Metrics()
    own = [c for p in definition.plugins for c in p.capabilities]
    backend = await open_backend(settings, stack, own)
    secret = settings.secret.get_secret_value() if settings.secret else None
    tokens = Tokens(
        backend.approvals, backend.single_use, lifetime=settings.approval_seconds, secret=secret
    )
    services: dict[Any, Any] = {**dict.fromkeys(SETTINGS_CLASSES, settings), **plugin_settings}
    services |= {
        Manifest: manifest,
        OneShot: one_shot,
        Registry: registry,
        Limiter: backend.limiter,
    }
    services[LastingStore] = backend.approvals
    services[IssuerScopes] = IssuerScopes(settings, registry, auth.grants)
    services[Identity] = _identity(settings, manifest, auth)
    own_secret = settings.oauth_client_secret and settings.oauth_client_secret.get_secret_value()
    services[OwnClient] = OwnClient(
        settings.oauth_issuer, settings.oauth_client_id, own_secret or None
    )
    queue = ApprovalQueue(backend.approvals, backend.single_use, settings.approver_seconds)
    services[Mailbox] = mailbox = Mailbox(backend.tasks if settings.redis_url else None)
    suspensions = Suspensions(backend.tasks, mailbox, settings.approval_seconds)
    services[Dispatcher] = dispatcher = Dispatcher(
        registry=registry,
        services=services,
        approvals=Approvals(
            definition.approver, backend.approvals, backend.single_use, tokens, queue
        ),
        suspensions=suspensions,
        listeners=(metrics, Traces(), *filter(None, [audit])),
        hooks=parts.hooks,
        limiter=None if settings.no_rate_limits else backend.limiter,
        timeout=settings.handler_seconds,
        task_timeout=max(settings.task_seconds, settings.handler_seconds),
    )
    services[Streams] = streams = Streams()
    task_store = TaskStore(backend.tasks, settings.task_seconds, backend.approvals)
    services[Tasks] = tasks = Tasks(dispatcher, task_store, streams)
    await open_services(parts.services, services, stack)
    stack.push_async_callback(suspensions.drain, settings.handler_seconds)
    stack.push_async_callback(tasks.runner.drain)  # While the services are still open.
    settings_file = Follower(str(FILE), partial(_reload_grants, definition, auth.grants, registry))
    if auth.is_configured and not one_shot:
        await stack.enter_async_context(settings_file.following())
        if settings_file.problem:  # A replaced worker knows only the start's grants.
            auth.grants.table = {}
    for feature in manifest.features:
        if feature.gauges:
            metrics.add_gauges(partial(feature.gauges, services))
    runtime = Runtime(
        settings=settings,
        manifest=manifest,
        auth=auth,
        audit=audit,
        backend=backend,
        dispatcher=dispatcher,
        metrics=metrics,
        parts=parts,
        settings_file=settings_file,
    )
    if not early:
        await runtime.load()
    return runtime


async def _reload_grants(definition: Definition, grants: Grants, registry: Registry) -> None:
    table = reload_grants(definition.chosen, definition.plugin_fields, definition.settings_file)
    if table != grants.table:
        if not definition.settings_file.exists():
            raise SetupError("It is missing.")
        grants.table = table
        registry.update()  # So that cards are written anew, and listeners look again.


def _check_replacements(registry: Registry) -> None:
    """Check as the gateway opens, since a flag may turn on the feature that has the built-in."""
    for capability in registry:
        if capability.contract.replaces and capability.name not in registry.builtins:
            raise DefinitionError(
                f"{capability.name} has replaces=True, but this gateway has no built-in of that "
                f"name. It has: {', '.join(registry.builtins) or 'none'}."
            )


def _open_audit(
    definition: Definition,
    parts: Plugin,
    plugin_settings: Iterable[BaseModel],
    stack: AsyncExitStack,
) -> Audit | None:
    settings, auditors = definition.settings, [*filter(None, [definition.auditor])]
    if settings.audit_log:
        auditors.insert(0, stack.enter_context(closing(AuditFile(settings.audit_log))))
    if not auditors:
        return None
    secrets = [secrets_in(settings, *plugin_settings), parts.services.get(Secrets, Secrets())]
    audit = Audit(auditors, with_inputs=settings.audit_inputs, secrets=secrets)
    stack.push_async_callback(audit.drain)
    return audit


def _identity(settings: Settings, manifest: Manifest, auth: Auth) -> Identity:
    described = (feature.description(settings) for feature in manifest.features)
    usual = f"The tools of {settings.name}."
    return Identity(
        name=settings.name,
        description=settings.description or next(filter(None, described), usual),
        version=version("fanlight"),
        public_url=settings.public_url,
        accepts_keys=auth.is_configured,
        oauth_issuer=settings.oauth_issuer,
        signs_in_browsers=auth.has_keys or settings.oauth_client_id is not None,
        private=settings.private,
        request_limit=None if settings.no_rate_limits else Rate.parse(settings.request_limit),
        max_body_bytes=settings.max_body_bytes,
        max_batch=settings.max_batch,
    )
