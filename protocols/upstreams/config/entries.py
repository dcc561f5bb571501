"""What an upstreams file says, once it has been read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, PositiveInt
from pydantic.alias_generators import to_camel

from fanlight.capabilities.definition.contracts import checked_scope

from .postprocessing import Processor
from .secrets import Secrets
from .templates import Model, Server, Template
from .variables import Scope

DEFAULT_MAX_BYTES = 4 * 1024 * 1024


def _as_patterns(value: Any) -> Any:
    if isinstance(value, bool):
        return ["*"] if value else []
    return [value] if isinstance(value, str) else value


Patterns: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_as_patterns)]
_Scopes: TypeAlias = Annotated[
    tuple[Annotated[str, AfterValidator(checked_scope)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
Seconds: TypeAlias = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Policy(Model):
    """The `fanlight` key of a manual or a server."""

    # A misspelt `deny` must not pass in silence.
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, validate_by_name=True)

    allow: Patterns = ("*",)
    deny: Patterns = ()
    public: Patterns = ()
    scopes: dict[str, _Scopes] = Field(default_factory=dict)
    approval: Patterns = ()
    timeout: Seconds = 30
    start_timeout: Seconds = 10
    max_bytes: PositiveInt = DEFAULT_MAX_BYTES
    isolation: Literal["caller", "shared"] = "caller"
    max_sessions: PositiveInt | None = None
    idle_timeout: Seconds = 900

    @property
    def connect_timeout(self) -> float:
        """Return the seconds that opening a connection or a session may take."""
        return max(self.timeout, self.start_timeout)

    @property
    def restrictions(self) -> set[str]:
        """Return the patterns that take access away."""
        return {*self.deny, *self.scopes, *self.approval}

    @property
    def patterns(self) -> set[str]:
        return {*self.allow, *self.public, *self.restrictions}


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One thing to connect to: a manual, or one MCP server of a manual."""

    manual: str
    server: str = ""
    has_siblings: bool = False
    """Its manual has other servers, so the server's name is part of each tool's."""
    target: Template | Server
    policy: Policy
    scope: Scope
    folder: Path
    """Where relative paths start, and where commands run."""

    @property
    def name(self) -> str:
        return f"{self.manual}.{self.server}" if self.has_siblings else self.manual

    @property
    def template(self) -> Template:
        """Return how to get its manual. An MCP server has none."""
        assert isinstance(self.target, Template)
        return self.target

    def path(self, relative: str) -> Path:
        return self.folder / Path(relative).expanduser()


@dataclass(frozen=True, kw_only=True)
class Config:
    """An upstreams file, read and checked."""

    entries: tuple[Entry, ...]
    secrets: Secrets
    processors: tuple[Processor, ...] = ()
    warnings: tuple[str, ...] = ()
