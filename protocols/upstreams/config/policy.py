"""Fanlight's own options for an upstream: the `fanlight` key of a manual or a server."""

import re
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    model_validator,
)
from pydantic.alias_generators import to_camel

from fanlight.capabilities.definition.contracts import PRIVATE, checked_scope
from fanlight.capabilities.definition.rates import Rate

from .templates import Model, Text, Url

DEFAULT_MAX_BYTES = 4 * 1024 * 1024
WRITES, DESTRUCTIVE = "@writes", "@destructive"

_RULES = {"allow", "deny", "public", "scopes", "approval", "approvers", "limit"}
_NAMES = {"prefix", "rename", "describe"}


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_patterns(value: Any) -> Any:
    return ["*"] * value if isinstance(value, bool) else _as_list(value)


def _pattern(text: str) -> str:
    if re.fullmatch(r"(?i)@(?:writ|destr|read)[\w-]*", text) and text not in (WRITES, DESTRUCTIVE):
        raise ValueError(f"the kinds of tool are {WRITES} and {DESTRUCTIVE}")
    return text


def _rate(text: str) -> str:
    Rate.parse(text)
    return text


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


_Pattern: TypeAlias = Annotated[str, AfterValidator(_pattern)]
_Patterns: TypeAlias = Annotated[tuple[_Pattern, ...], BeforeValidator(_as_patterns)]
_Scopes: TypeAlias = Annotated[
    tuple[Annotated[str, AfterValidator(checked_scope)], ...], BeforeValidator(_as_list)
]
_Rates: TypeAlias = Annotated[
    tuple[Annotated[str, AfterValidator(_rate)], ...], BeforeValidator(_as_list)
]
_Seconds: TypeAlias = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Prefix: TypeAlias = Annotated[
    str, _matching(r"(?a)(?:[A-Za-z][\w-]{0,39})?", "write up to 40 letters, digits or _, or none")
]
_OldName: TypeAlias = Annotated[str, _matching(r"[^*]+", "name one tool, with no wildcard")]
_NewName: TypeAlias = Annotated[
    str, _matching(r"(?a)[A-Za-z][\w-]{0,63}", "write up to 64 letters, digits or _")
]
_Header: TypeAlias = Annotated[
    str, _matching(r"(?a)[\w!#$%&'*+.^`|~-]+", "no header has this name")
]
_Line: TypeAlias = Annotated[
    Text, AfterValidator(str.strip), _matching(r"[^\0-\x1f\x7f]*", "a header takes one line")
]


class _Options(Model):
    # A misspelt `deny` must not pass in silence.
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, validate_by_name=True)


class OAuthOptions(_Options):
    """What `signIn` cannot find out for itself."""

    client_id: str | None = None
    client_secret: str | None = None
    issuer: Url | None = None
    authorization_url: Url | None = None
    token_url: Url | None = None
    scopes: _Scopes = ()
    resource: str | None = None
    audience: str | None = None


class Policy(_Options):
    """The `fanlight` key of a manual or a server."""

    allow: _Patterns = ("*",)
    deny: _Patterns = ()
    public: _Patterns = ()
    scopes: dict[_Pattern, _Scopes] = Field(default_factory=dict)
    approval: _Patterns = ()
    approvers: Annotated[_Scopes, Field(min_length=1)] = ()
    limit: dict[_Pattern, _Rates] = Field(default_factory=dict)
    prefix: _Prefix | None = None
    rename: dict[_OldName, _NewName] = Field(default_factory=dict)
    describe: dict[_Pattern, str] = Field(default_factory=dict)
    headers: dict[_Header, _Line] = Field(default_factory=dict)
    sign_in: Literal["connect", "exchange"] | None = None
    oauth: OAuthOptions = OAuthOptions()
    timeout: _Seconds = 30
    start_timeout: _Seconds = 10
    max_bytes: PositiveInt = DEFAULT_MAX_BYTES
    protocol: Literal["2025-11-25", "2026-07-28"] | None = None
    isolation: Literal["caller", "shared"] = "caller"
    max_sessions: PositiveInt | None = None
    idle_timeout: _Seconds = 900

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({*self.rename.values()}) < len(self.rename):
            raise ValueError("`rename` gives two tools the same name")
        return self

    @property
    def connect_timeout(self) -> float:
        """Return the seconds that opening a connection or a session may take."""
        return max(self.timeout, self.start_timeout)

    @property
    def restrictions(self) -> set[str]:
        """Return the patterns that take access away."""
        return {*self.deny, *self.scopes, *self.approval, *self.limit}

    @property
    def patterns(self) -> set[str]:
        return {*self.allow, *self.public, *self.restrictions, *self.rename, *self.describe}

    @property
    def for_connecting(self) -> dict[str, Any]:
        """Return the options that cannot change without a new connection."""
        return self.model_dump(exclude=_RULES | _NAMES)

    @property
    def scope_sets(self) -> tuple[tuple[str, ...], ...]:
        """Return the sets of scopes of which a caller needs one to use any tool at all."""
        return ((),) if self.public else ((PRIVATE,), *self.scopes.values())

    def over(self, outer: "Policy") -> "Policy":
        """Lay a server's options over its manual's. Restrictions and tables add up."""
        own = {name: getattr(self, name) for name in self.model_fields_set}
        own |= {n: getattr(outer, n) + getattr(self, n) for n in ("deny", "approval", "approvers")}
        for name in ("rename", "describe", "headers"):
            own[name] = getattr(outer, name) | getattr(self, name)
        for name in ("scopes", "limit"):
            common, more = getattr(outer, name), getattr(self, name)
            own[name] = common | {p: common.get(p, ()) + values for p, values in more.items()}
        return outer.model_copy(update=own)
