"""Every setting. Each is also a flag, a `FANLIGHT_<NAME>` variable and a key in fanlight.toml."""

import re
from ipaddress import ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
)

from fanlight.capabilities.rates import Rate

from .interest.settings import InterestSettings

KIB, MIB = 1024, 1024 * 1024


def split_list(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]{0,63}", text):
        raise ValueError("start with a letter, and use up to 64 letters, digits, dots, _ and -")
    return text


def _key(key: SecretStr) -> SecretStr:
    # An empty key would let in whoever sends a bare `Authorization: Bearer`.
    if not (text := key.get_secret_value().strip()):
        raise ValueError("a key cannot be empty")
    return SecretStr(text)


def _rate(text: str) -> str:
    Rate.parse(text)
    return text


def _network(text: str) -> str:
    return str(ip_network(text, strict=False))


def _web_url(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("write a whole address, such as https://docs.example.com")
    if url.query or url.fragment or "@" in url.netloc or not text.isascii() or " " in text:
        raise ValueError("write it in ASCII, with no space, query, fragment or password")
    return text.rstrip("/")


def _origin(text: str) -> str:
    return text if text == "*" else _web_url(text).lower()


def _redis_url(url: SecretStr) -> SecretStr:
    if not re.match(r"(rediss?(\+sentinel)?|unix)://", url.get_secret_value()):
        raise ValueError(
            "it must start with redis://, rediss:// or unix://, "
            "or with redis+sentinel:// or rediss+sentinel://"
        )
    return url


_List = BeforeValidator(split_list)
_AnyCase = BeforeValidator(_lower)
_Rate = Annotated[str, AfterValidator(_rate)]


class Settings(BaseModel):
    """A gateway's settings. Whatever is left unset comes from the environment or fanlight.toml."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
    )

    if TYPE_CHECKING:
        # A field takes more than its own type: text for a path or a secret, a list for a tuple.
        def __init__(self, **settings: object) -> None: ...

    name: Annotated[str, AfterValidator(_name)] = "docs"
    """The site's name, which starts every page id."""
    description: str | None = None
    """One sentence about the gateway, for its cards."""
    docs: Path | None = None
    """The folder of Markdown to serve."""
    app: str | None = None
    """A Gateway to serve, as module:attribute."""
    upstreams: Path | None = None
    """A UTCP or mcpServers file whose tools to serve."""

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    """The port to listen on; 0 picks a free one."""
    public_url: Annotated[str, AfterValidator(_web_url)] | None = None
    """The address that callers use, when a proxy is in front."""
    redis_url: Annotated[SecretStr, AfterValidator(_redis_url)] | None = None
    """A Redis through which replicas share limits, tasks and approvals."""
    workers: PositiveInt = 1
    """Server processes. More than one needs Redis."""
    trusted_proxies: Annotated[tuple[Annotated[str, AfterValidator(_network)], ...], _List] = ()
    """Addresses or CIDR ranges whose X-Forwarded-For is believed."""
    allowed_origins: Annotated[tuple[Annotated[str, AfterValidator(_origin)], ...], _List] = ()
    """Other sites whose pages may call the protocols, or * for all."""

    api_keys: Annotated[tuple[Annotated[SecretStr, AfterValidator(_key)], ...], _List] = ()
    """Bearer keys, whose holders may use private capabilities."""
    secret: Annotated[SecretStr, Field(min_length=16)] | None = None
    """The key that signs approval tokens."""
    private: bool = False
    """Serve nothing without a key, pages included."""
    public_metrics: bool = False
    """Serve /-/metrics without a key."""

    exclude: Annotated[tuple[str, ...], _List] = ()
    """Globs of files in the docs folder to leave out."""
    semantic: bool = False
    """Add embeddings to search (extra: semantic)."""
    semantic_model: str | None = None
    """A Hugging Face name or a local folder, in place of the default embedding model."""
    no_watch: bool = False
    """Do not pick up edits to the docs folder."""
    cache_dir: Path | None = None
    """Where indexes and compiled code are cached."""

    no_rate_limits: bool = False
    """Lift the rate limits, and nothing else."""
    request_limit: _Rate = "120/minute"
    """Requests to REST, MCP, A2A and RPC together, for each caller."""
    page_limit: _Rate = "3000/minute"
    """Requests for pages and cards, for each caller."""
    execute_limit: _Rate = "6/minute"
    """Programs, for each caller."""
    execute_total_limit: _Rate = "300/minute"
    """Programs, for all callers together."""

    max_body_bytes: PositiveInt = MIB
    """The size of a request's body."""
    max_json_depth: Annotated[int, Field(ge=8, le=128)] = 64
    """Levels of JSON in a request."""
    max_query_chars: PositiveInt = 2000
    """The length of a search query or a question."""
    max_batch: PositiveInt = 20
    """Calls in a batch."""
    max_file_bytes: PositiveInt = 10 * MIB
    """The size of a source file; a larger one is skipped."""
    upload_seconds: PositiveFloat = 5
    """How long a body may stall. The whole upload gets six times this."""
    handler_seconds: PositiveFloat = 30
    """How long a handler may run, unless it sets its own timeout."""
    approval_seconds: PositiveFloat = 300
    """How long an approval token lasts."""
    task_seconds: PositiveFloat = 900
    """How long an A2A task is kept."""
    drain_seconds: PositiveInt = 35
    """How long running requests get to finish after SIGTERM."""

    no_code_mode: bool = False
    """Leave out execute and searchTools."""
    code_mode_only: bool = False
    """Make MCP list only searchTools and execute."""
    sandbox_workers: Annotated[int, Field(ge=2)] = 4
    """Programs that run at once, in each server process."""
    sandbox_queue: Annotated[int, Field(ge=0)] = 64
    """Programs that may wait for a worker."""
    program_code_bytes: PositiveInt = 64 * KIB
    """The size of a program."""
    program_wall_seconds: Annotated[float, Field(ge=0.01)] = 10
    """A program's time from start to end."""
    program_cpu_seconds: Annotated[float, Field(ge=0.01)] = 1
    """A program's computing time."""
    program_memory_bytes: Annotated[int, Field(ge=4 * MIB)] = 64 * MIB
    """A program's memory."""
    program_tool_calls: PositiveInt = 100
    """Tool calls in a program."""
    program_concurrent_calls: PositiveInt = 8
    """A program's tool calls that run at once."""
    program_result_bytes: Annotated[int, Field(ge=4)] = MIB
    """The size of a program's result."""
    program_log_bytes: PositiveInt = 64 * KIB
    """The size of a program's logs; the rest is cut."""

    interest: InterestSettings | None = None
    """A table of settings that turns on joinInterest."""

    log_level: Annotated[Literal["debug", "info", "warning", "error"], _AnyCase] = "info"
    """At info, each request gets a line."""
    log_format: Annotated[Literal["auto", "json", "text"], _AnyCase] = "auto"
    """auto is text on a terminal and JSON elsewhere."""


# A flag would show these to everyone who can list processes.
SECRET_SETTINGS = ("api_keys", "secret")
