"""How an upstream learns who is calling: by headers, and by a token of that caller's own."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from fanlight.capabilities import Caller, Failure
from fanlight.capabilities.schemas import encode_json

from .config.placeholders import filled
from .config.redaction import Redactor
from .connection import ToolResult
from .failures import UpstreamFault


class Token(NamedTuple):
    value: str
    sign_in_id: str = ""
    """It outlasts refreshes, and changes when the person signs in again, perhaps as another."""


class TokenSource(Protocol):
    """Gets callers' tokens for one upstream. Its methods raise `Failure` or `UpstreamFault`."""

    async def token(self, sender: "Sender", refused: Token | None = None) -> Token:
        """Return a current token, which is not the one that the upstream has `refused`."""

    async def refusal(self, sender: "Sender", scope: str = "") -> Failure:
        """Explain that the upstream takes no token of this caller's, or wants one with `scope`."""


@dataclass(repr=False)
class Sender:
    """One caller, as one upstream sees it."""

    caller: Caller
    base_url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    source: TokenSource | None = None
    token: Token | None = None
    address: str = ""
    """The token goes to no other origin than this one's."""
    refusal: Exception | None = None
    """Why its token was of no use. An MCP transport passes on no more than the status."""
    client: Collection[str] | None = None
    """What the caller's client can be asked for. None stands for any client."""
    _sent: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, caller: Caller, headers: dict[str, str], base_url: str = "") -> "Sender":
        own = {name: filled(text, caller, is_header=True) for name, text in headers.items()}
        return cls(caller, base_url, own)

    @property
    def identity(self) -> object:
        """Return what a session is opened with, and cannot change within one."""
        return self.headers, self.token and self.token.sign_in_id

    async def sign_in(self, source: TokenSource, address: str) -> None:
        self.source, self.address, self.token = source, address, await source.token(self)

    def take_token_of(self, later: "Sender") -> None:
        self.caller, self.token, self.refusal = later.caller, later.token, None

    async def renew(self) -> bool:
        """Replace the token that the upstream has refused, and return whether that worked."""
        assert self.source
        assert self.token
        self._sent.add(self.token.value)
        try:
            self.token = await self.source.token(self, self.token)
        except (Failure, UpstreamFault) as error:
            self.refusal = error
        return self.refusal is None

    async def give_up(self, scope: str = "") -> None:
        assert self.source
        try:
            self.refusal = await self.source.refusal(self, scope)
        except Failure as error:
            self.refusal = error

    def scrub(self, data: Any) -> Any:
        """Return JSON data without the caller's tokens, in case the upstream echoes one."""
        if self.token is None:
            return data
        tokens, encoded = {self.token.value, *self._sent}, encode_json(data)
        is_echoed = any(encode_json(token)[1:-1] in encoded for token in tokens)
        return Redactor(tokens, (), ()).data(data) if is_echoed else data

    def scrub_result(self, result: ToolResult) -> ToolResult:
        fields = "data", "blocks", "meta", "response"
        return replace(result, **self.scrub({name: getattr(result, name) for name in fields}))

    @contextmanager
    def sending(self) -> Iterator[None]:
        """Send this task's requests as this caller. The MCP SDK posts in the sender's context."""
        reset = _current.set(self)
        try:
            yield
        finally:
            _current.reset(reset)


_current: ContextVar[Sender | None] = ContextVar("sender", default=None)


def current_sender() -> Sender | None:
    return _current.get()
