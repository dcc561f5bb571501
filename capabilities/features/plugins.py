"""A plugin: capabilities that bring their own services, routes, hooks and settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ..calls.hooks import Hook
from ..definition.contracts import AnyCapability

if TYPE_CHECKING:
    from starlette.routing import BaseRoute


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """Bundles what one extension adds to a gateway, for `Gateway(plugins=[...])`.

    A route's handler finds the open services in `request.state.services`, keyed by type, and
    the caller and base URL in `request.state.context`.
    """

    capabilities: Sequence[AnyCapability] = ()
    services: Mapping[Any, Any] = field(default_factory=dict)
    routes: "Sequence[BaseRoute]" = ()
    hooks: Sequence[Hook] = ()
    settings: type[BaseModel] | None = None
    """Each field becomes a flag, a variable and a key of fanlight.toml. Handlers inject it."""
