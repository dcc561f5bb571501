"""Upstreams as a feature. Importing this needs none of the `upstreams` extra."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fanlight.capabilities.features.declarations import (
    Check,
    Feature,
    Gauge,
    Health,
    OwnPages,
    Report,
)
from fanlight.capabilities.features.plugins import Plugin
from fanlight.capabilities.features.settings import CommonSettings, Mark

from ..mcp.providers import RelaySlot
from .config.secrets import Secrets
from .lazy import ConnectionsEndpoint, LazyUpstreams, opener, require_extra
from .oauth.routes import CONNECTIONS_PATH

if TYPE_CHECKING:
    from .config.entries import Config


class UpstreamSettings(CommonSettings):
    """Which upstreams to serve."""

    upstreams: Annotated[Path | None, Mark.SOURCE] = None
    """A UTCP or mcpServers file whose tools to serve."""


def _config(path: Path, secrets: Secrets) -> "Config":
    require_extra(path)
    from .config.reader import load_config

    return load_config(path, secrets)


def _plugin(settings: UpstreamSettings) -> Plugin:
    path, secrets = settings.upstreams.expanduser() if settings.upstreams else None, Secrets()
    first = _config(path, secrets) if path else None
    opening = opener(path and path.absolute(), first, secrets)
    return Plugin(services={RelaySlot: RelaySlot, Secrets: secrets, LazyUpstreams: opening})


def _check(settings: UpstreamSettings, manifest: object) -> Report:
    assert settings.upstreams is not None
    config = _config(settings.upstreams.expanduser(), secrets := Secrets())
    from .service import check_upstreams

    return asyncio.run(check_upstreams(config, secrets))


def _health(services: Mapping[Any, Any]) -> Health:
    upstreams: LazyUpstreams = services[LazyUpstreams]
    return upstreams.running.health() if upstreams.running else Health({})


def _gauges(services: Mapping[Any, Any]) -> list[Gauge]:
    upstreams: LazyUpstreams = services[LazyUpstreams]
    return upstreams.running.gauges() if upstreams.running else []


FEATURE = Feature(
    settings=UpstreamSettings,
    plugin=_plugin,
    pages=OwnPages(CONNECTIONS_PATH, ConnectionsEndpoint),
    health=_health,
    gauges=_gauges,
    check=Check(("upstreams",), (), _check),
)
