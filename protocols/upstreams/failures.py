"""How a call to an upstream fails: what callers get, and what the transports raise."""

from typing import Annotated, Any

from pydantic import Field

from fanlight.capabilities import Failure


class UpstreamError(Failure, status=502):
    """The upstream refused or failed the call. `status` is its HTTP or exit status, if any."""

    upstream: str
    status: int | None = None
    retry_after: Annotated[
        int | None, Field(alias="retryAfter", exclude_if=lambda v: v is None)
    ] = None


class UpstreamTooLarge(Failure, status=502):
    """The upstream's answer is over the size limit. Ask for less at a time."""

    upstream: str


class UpstreamUnavailable(Failure, status=503):
    """The upstream cannot be reached. The gateway keeps trying, so call again later."""

    upstream: str


class UpstreamTimeout(Failure, status=504):
    """The upstream did not answer in time. The call may or may not have taken effect."""

    upstream: str


class UpstreamSessionLost(Failure, status=409):
    """Your session with the upstream is lost, so the call did not run. The next gets a new one."""

    upstream: str


class ConnectionRequired(Failure, status=428):
    """You must sign in to the upstream first. Open `connectUrl`, and then repeat the call."""

    upstream: str
    connect_url: Annotated[str | None, Field(alias="connectUrl")] = None


FAILURES = (UpstreamError, UpstreamTooLarge, UpstreamUnavailable, UpstreamTimeout)
PASSING_STATUSES = frozenset({408, 429, *range(500, 600)})
"""The HTTP errors that say nothing against the request or its session."""


class UpstreamFault(Exception):
    """An upstream failed. The text may quote it, so it is scrubbed before it goes anywhere."""


class Rejected(UpstreamFault):
    def __init__(self, text: str, status: int | None = None, wait: int | None = None) -> None:
        super().__init__(text)
        self.status, self.wait = status, wait
        self.rpc_code: int | None = None
        self.blocks: list[dict[str, Any]] = []
        """What a failed MCP tool gave besides text."""
        self.meta: dict[str, Any] | None = None

    @property
    def is_passing(self) -> bool:
        """Return whether the error is no fault of the connection, so a new one would not help."""
        return self.status is None or self.status in PASSING_STATUSES


class Oversized(UpstreamFault):
    def __init__(self) -> None:
        super().__init__("its answer is too large")


class Unreachable(UpstreamFault): ...


class NotDelivered(Unreachable):
    """The upstream never took the call, so it is safe to make again on a new connection."""


class SessionLost(UpstreamFault):
    """The call was not made, because the session that its caller had used has ended."""


def innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def reason_of(error: BaseException) -> str:
    error = innermost(error)
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    return str(error).strip() or type(error).__name__
