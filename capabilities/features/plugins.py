"""A plugin: capabilities that bring their own services and routes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..definition.contracts import AnyCapability

if TYPE_CHECKING:
    from starlette.routing import BaseRoute


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """Bundles capabilities with their services and routes, for `Gateway(plugins=[...])`.

    A route's handler finds the open services in `request.state.services`, keyed by type, and
    the caller and base URL in `request.state.context`.
    """

    capabilities: Sequence[AnyCapability] = ()
    services: Mapping[Any, Any] = field(default_factory=dict)
    routes: "Sequence[BaseRoute]" = ()
