"""What an upstreams file says, once it has been read."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from .placeholders import names_caller
from .policy import Policy
from .postprocessing import Processor
from .templates import Server, Template
from .variables import Scope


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
    processors: tuple[Processor, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.manual}.{self.server}" if self.has_siblings else self.manual

    @property
    def template(self) -> Template:
        """Return how to get its manual. An MCP server has none."""
        assert isinstance(self.target, Template)
        return self.target

    @property
    def address(self) -> str:
        """Return where its calls go, as far as the file says, without a query or a login."""
        given = getattr(self.target, "base_url", None) or getattr(self.target, "url", None) or ""
        url = urlsplit(given)
        return url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="").geturl()

    @property
    def has_own_processes(self) -> bool:
        """Return whether a server's command names the caller, so that no two can share it."""
        return isinstance(self.target, Server) and names_caller([self.target.args, self.target.env])

    def connects_like(self, other: "Entry") -> bool:
        """Return whether one connection would do for both, so that only their rules differ."""
        mine, theirs = (
            (each.target, each.folder, each.policy.for_connecting, each.scope.own_values())
            for each in (self, other)
        )
        return mine == theirs

    def serves_like(self, other: "Entry") -> bool:
        return (self.policy, self.processors) == (other.policy, other.processors)

    def path(self, relative: str) -> Path:
        return self.folder / Path(relative).expanduser()


@dataclass(frozen=True, kw_only=True)
class Config:
    """An upstreams file, read and checked."""

    entries: tuple[Entry, ...] = ()
    warnings: tuple[str, ...] = ()
