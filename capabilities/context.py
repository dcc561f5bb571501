"""Who is calling, and through what."""

import os
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from .failures import RateLimited
from .rates import Quota

Surface: TypeAlias = Literal["rest", "mcp", "a2a", "rpc", "cli", "python", "program", "site"]


@dataclass(frozen=True, slots=True)
class Caller:
    """Limits are counted against `id`. An authenticated caller can use private capabilities."""

    id: str
    authenticated: bool = False


# Whoever runs a local command or the Python API already holds the operator's credentials.
OPERATOR = Caller("operator", authenticated=True)


@dataclass(slots=True)
class Ledger:
    """What the call path decided during one request, for the transport to act on."""

    quotas: list[Quota] = field(default_factory=list)
    refusals: list[RateLimited] = field(default_factory=list)
    must_finish: bool = False
    """A handler has started that a disconnect must not leave half done."""


@dataclass(slots=True)
class Context:
    """One request's facts. A handler gets it with `context: Context = inject()`."""

    caller: Caller
    surface: Surface
    base_url: str = ""
    """The gateway's address with any prefix and no trailing slash; empty without a server."""
    request_id: str = field(default_factory=lambda: os.urandom(8).hex())
    approval_token: str | None = field(default=None, repr=False)
    ledger: Ledger = field(default_factory=Ledger, repr=False)

    def for_program(self) -> "Context":
        """The context of a call from inside a program: the same caller, and no approval."""
        return Context(self.caller, "program", self.base_url, self.request_id)
