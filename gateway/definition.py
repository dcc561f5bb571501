"""A gateway's definition: its settings, features and plugins, checked but not yet open."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from fanlight.capabilities import Capability, Context, DefinitionError
from fanlight.capabilities.calls.approvals import Approver
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.ports import LastingStore, Limiter
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.calls.streams import Streams
from fanlight.capabilities.definition.services import check_factories, require
from fanlight.capabilities.definition.signatures import name_of
from fanlight.capabilities.features.declarations import Feature, OneShot
from fanlight.capabilities.features.identity import Identity, OwnClient
from fanlight.capabilities.features.manifest import Manifest
from fanlight.capabilities.features.plugins import Plugin
from fanlight.capabilities.features.settings import CommonSettings
from fanlight.capabilities.tasks.service import Tasks

from .access.auth import Authenticator
from .builtins import builtin_features
from .observability.audit import Auditor
from .settings.loading import FILE, load_settings, plugin_fields
from .settings.model import Settings

# A feature injects the settings by its own class for them.
SETTINGS_CLASSES = [kind for kind in Settings.__mro__ if issubclass(kind, CommonSettings)]
_GIVEN = (
    *(*SETTINGS_CLASSES, Identity, Manifest, OneShot, Registry, Dispatcher),
    *(Streams, Tasks, Limiter, LastingStore, OwnClient),
)


@dataclass(frozen=True, kw_only=True)
class Definition:
    """Holds all that a gateway is made from. Nothing in it is open."""

    chosen: Mapping[str, Any]
    """The settings that code or flags gave."""
    plugins: Sequence[Plugin] = ()
    features: Sequence[Feature] = ()
    """Any that are not built in."""
    approver: Approver | None = None
    authenticator: Authenticator | None = None
    auditor: Auditor | None = None
    settings_file: Path = field(default_factory=FILE.absolute)

    @cached_property
    def settings_models(self) -> list[type[BaseModel]]:
        return list(dict.fromkeys(plugin.settings for plugin in self.plugins if plugin.settings))

    @cached_property
    def plugin_fields(self) -> dict[str, FieldInfo]:
        return plugin_fields(self.settings_models)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.chosen, others=self.plugin_fields)

    @cached_property
    def manifest(self) -> Manifest:
        features = [*builtin_features(), *self.features]
        return Manifest([feature for feature in features if feature.is_on(self.settings)])

    def assemble(self) -> tuple[Registry, Plugin]:
        """Register the capabilities, merge all else, and refuse what cannot work together."""
        builtins = [feature.plugin(self.settings) for feature in self.manifest.features]
        own = [capability for plugin in self.plugins for capability in plugin.capabilities]
        taken = {c.name for c in own if isinstance(c, Capability) and not c.contract.replaces}
        taken &= {name for feature in self.manifest.features for name in feature.spare_names}
        registry = Registry(
            own, (c for p in builtins for c in p.capabilities if c.name not in taken)
        )
        merged, given = _merged([*self.plugins, *builtins]), {*_GIVEN, *self.settings_models}
        check_factories(merged.services, given)
        commands = {"serve", "check", *(name for f in builtin_features() for name in f.commands)}
        for capability in registry.of_every_kind():
            if capability.name in commands and capability.name in registry:
                raise DefinitionError(
                    f"{capability.name!r} is reserved for the `fanlight {capability.name}` "
                    "command. Rename the function, or pass name=."
                )
            for each in capability, *capability.contract.completers.values():
                require(each.name, each.needs, {*merged.services, *given, Context})
        for hook in merged.hooks:
            _check_hook(hook)
        return registry, merged


def _merged(plugins: Sequence[Plugin]) -> Plugin:
    services: dict[Any, Any] = {}
    for plugin in plugins:
        # The first wins, so that an operator can replace a plugin's service.
        services |= {kind: made for kind, made in plugin.services.items() if kind not in services}
    return Plugin(
        services=services,
        routes=[route for plugin in plugins for route in plugin.routes],
        hooks=[hook for plugin in plugins for hook in plugin.hooks],
    )


def _check_hook(hook: Any) -> None:
    try:
        inspect.signature(hook).bind("call", "proceed")
    except TypeError:
        raise DefinitionError(
            f"{name_of(hook)} is no hook. Write it as `async def hook(call, proceed)`."
        ) from None
