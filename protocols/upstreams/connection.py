"""An upstream's tool, and the connection that lists and calls it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from fanlight.capabilities import Caller
from fanlight.capabilities.calls.progress import ProgressCallback
from fanlight.capabilities.schemas import Schema, decode_json, encode_json

from .config.documents import Malformed
from .config.policy import DESTRUCTIVE, WRITES
from .downstream import Downstream


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A tool as its upstream describes it."""

    name: str
    title: str = ""
    icons: tuple[dict[str, Any], ...] = ()
    meta: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    inputs: Schema = field(default_factory=dict)
    outputs: Schema = field(default_factory=dict)
    keeps_to_outputs: bool = False
    """The upstream checks its results against `outputs`, so clients may too."""
    read_only: bool = False
    idempotent: bool = False
    destructive: bool = True
    open_world: bool = True
    is_deprecated: bool = False
    is_http: bool = False
    """Its results come with a status and headers."""
    target: Any = field(default=None, repr=False)
    """What its connection needs in order to call it."""

    @property
    def kinds(self) -> tuple[str, ...]:
        if self.read_only:
            return ()
        return (WRITES, DESTRUCTIVE) if self.destructive else (WRITES,)


class Omission(NamedTuple):
    reason: str
    is_partial: bool
    """Whether what it concerns is still served."""


@dataclass
class Listing:
    """All that an upstream offers, and what of it cannot be served."""

    tools: list[Tool] = field(default_factory=list)
    extras: list[Tool] = field(default_factory=list)
    """An MCP server's resources and prompts, each as the call that gets it."""
    omissions: dict[Omission, list[str]] = field(default_factory=dict)
    instructions: str = ""
    has_session: bool = False
    """Whether it came from an MCP session or process, in which the server may keep state."""
    personal: dict[str, list[Tool]] | None = None
    """By caller, where the server lists only to those who sign in. `tools` has one of each name."""

    def leave_out(self, name: str, reason: str) -> None:
        self.omissions.setdefault(Omission(reason, is_partial=False), []).append(name)

    def leave_part_out(self, name: str, reason: str) -> None:
        self.omissions.setdefault(Omission(reason, is_partial=True), []).append(name)

    @contextmanager
    def skipping_malformed(self, name: str) -> Iterator[None]:
        """Leave a tool out if the block finds its description malformed, and serve the others."""
        try:
            yield
        except Malformed as error:
            self.leave_out(name, str(error))
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            # An OpenAPI document can be misshapen in more ways than are worth naming.
            self.leave_out(name, "the description is malformed")


@dataclass(frozen=True)
class ToolResult:
    data: Any
    blocks: list[dict[str, Any]] | None = None
    """The same answer as MCP content, when it came as that."""
    meta: dict[str, Any] | None = None
    response: dict[str, Any] | None = None
    """The status and headers of an HTTP reply."""
    is_bare: bool = False
    """Whether those are all that was asked for."""


@dataclass(slots=True, eq=False)
class UpstreamCall:
    """One call of an upstream's tool, with the caller who makes it."""

    tool: Tool
    arguments: dict[str, Any]
    caller: Caller
    on_progress: ProgressCallback
    downstream: Downstream


class Connection(Protocol):
    """Lists and calls the tools of one upstream."""

    @property
    def is_open(self) -> bool: ...

    async def list_tools(self) -> Listing: ...

    async def call(self, call: UpstreamCall) -> ToolResult:
        """Call a tool. Raise `UpstreamFault`, or `InvalidInput` for an unsendable value."""

    async def wait_for_change(self) -> None:
        """Return when the tools are worth listing again. Raise when the connection has ended."""


def as_text(value: Any) -> str:
    """Write an argument for a place that takes only text: a URL, a header or a command."""
    return value if isinstance(value, str) else encode_json(value).decode()


def as_data(text: str, *, scalars: bool = False) -> Any:
    """Parse text if it is JSON. Without `scalars`, `007` and `1.10` stay as they are."""
    if scalars or text.lstrip().startswith(("{", "[")):
        try:
            return decode_json(text)
        except ValueError:
            pass
    return text
