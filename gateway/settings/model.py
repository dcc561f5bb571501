"""`Settings`: the server's own, joined with those of every built-in feature."""

import re
from functools import cache
from ipaddress import ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr

from fanlight.capabilities.features.settings import (
    COMMA_SEPARATED,
    MIB,
    Mark,
    RateText,
    web_url,
)

from ..access.settings import SHORTEST_KEY, AccessSettings
from ..builtins import builtin_features


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _key(key: SecretStr) -> SecretStr:
    # An empty key would let in whoever sends a bare `Authorization: Bearer`.
    if not (text := key.get_secret_value().strip()):
        raise ValueError("a key cannot be empty")
    if len(text) < SHORTEST_KEY:
        raise ValueError(
            f"a key of under {SHORTEST_KEY} characters can be guessed. "
            "Make one with: openssl rand -hex 32"
        )
    return SecretStr(text)


def _network(text: str) -> str:
    return str(ip_network(text, strict=False))


def _origin(text: str) -> str:
    return text if text == "*" else web_url(text).lower()


def _redis_url(url: SecretStr) -> SecretStr:
    if not re.match(r"(rediss?(\+sentinel)?|unix)://", url.get_secret_value()):
        raise ValueError(
            "it must start with redis://, rediss:// or unix://, "
            "or with redis+sentinel:// or rediss+sentinel://"
        )
    return url


_HTTP = Mark.HTTP_ONLY
_AnyCase = BeforeValidator(_lower)
_Key = Annotated[SecretStr, AfterValidator(_key)]
_Network = Annotated[str, AfterValidator(_network)]
_Origin = Annotated[str, AfterValidator(_origin)]


class ServerSettings(AccessSettings):
    """The settings that the gateway itself reads: of its edge, its stores and its process."""

    app: Annotated[str | None, Mark.SOURCE] = None
    """A Gateway to serve, as module:attribute."""

    host: Annotated[str, _HTTP] = "127.0.0.1"
    """The address to listen on."""
    port: Annotated[int, Field(ge=0, le=65535), _HTTP] = 8000
    """The port to listen on; 0 picks a free one."""
    redis_url: Annotated[SecretStr, AfterValidator(_redis_url)] | None = None
    """A Redis through which replicas share limits, tasks and approvals."""
    trusted_proxies: Annotated[tuple[_Network, ...], COMMA_SEPARATED, _HTTP] = ()
    """Addresses or CIDR ranges whose X-Forwarded-For is believed."""
    allowed_origins: Annotated[tuple[_Origin, ...], COMMA_SEPARATED, _HTTP] = ()
    """Other sites whose pages may call the protocols, or * for all."""

    api_keys: Annotated[tuple[_Key, ...], COMMA_SEPARATED, Mark.NO_FLAG] = ()
    """Bearer keys, whose holders may use private capabilities."""
    secret: Annotated[Annotated[SecretStr, Field(min_length=16)] | None, Mark.NO_FLAG] = None
    """The key that signs approval tokens."""
    public_metrics: Annotated[bool, _HTTP] = False
    """Serve /-/metrics without a key."""

    no_rate_limits: bool = False
    """Lift the rate limits, and nothing else."""
    request_limit: RateText = "120/minute"
    """Requests to REST, MCP, A2A and RPC together, for each caller."""
    page_limit: RateText = "3000/minute"
    """Requests for pages and cards, for each caller."""

    max_body_bytes: Annotated[PositiveInt, _HTTP] = MIB
    """The size of a request's body."""
    max_json_depth: Annotated[int, Field(ge=8, le=128), _HTTP] = 64
    """Levels of JSON in a request."""
    max_batch: PositiveInt = 20
    """Calls in a batch."""
    upload_seconds: Annotated[PositiveFloat, _HTTP] = 5
    """How long a body may stall. The whole upload gets six times this."""
    handler_seconds: PositiveFloat = 30
    """How long a handler may run, unless it sets its own timeout."""
    task_seconds: PositiveFloat = 900
    """How long a task is kept, and how long a capability with task=True may run."""
    drain_seconds: Annotated[PositiveInt, _HTTP] = 35
    """How long running requests get to finish after SIGTERM."""

    audit_log: Path | None = None
    """A file that gets a JSON line for each call, and one more as a write starts."""
    audit_inputs: bool = False
    """Put each call's input in its audit record."""
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _AnyCase] = "info"
    """At info, each request gets a line."""
    log_format: Annotated[Literal["auto", "json", "text"], _AnyCase] = "auto"
    """auto is text on a terminal and JSON elsewhere."""


_DECLARED = dict.fromkeys(feature.settings for feature in builtin_features())
# A class that another one extends is inherited through that one.
_ALL: list[type] = [*_DECLARED, ServerSettings]
_BASES = [kind for kind in _DECLARED if sum(issubclass(other, kind) for other in _ALL) == 1]


class Settings(*reversed(_BASES), ServerSettings, extra="allow"):  # type: ignore[misc]
    """A gateway's settings. Whatever is left unset comes from the environment or fanlight.toml.

    It takes plugins' settings too, so an unknown name is refused only when a gateway is made.
    """

    if TYPE_CHECKING:
        # A field takes more than its own type: text for a path or a secret, a list for a tuple.
        def __init__(self, **settings: object) -> None: ...
        def __getattr__(self, name: str) -> Any: ...


@cache
def marked(mark: Mark) -> tuple[str, ...]:
    """Return the names of the settings that have a mark."""
    return tuple(name for name, field in Settings.model_fields.items() if mark in field.metadata)
