"""The failures that any call can have, whether or not its contract declares them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import field
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError
from typing_extensions import TypedDict

from ..schemas.checks import MOST_ISSUES
from ..spelling import closest
from .failure import Failure


class Issue(TypedDict):
    """One fault in the input. `path` is dotted, such as `items.0.price`, or empty."""

    path: str
    message: str


class InvalidInput(Failure, status=400):
    """The input does not fit the capability's schema. Correct it and call again."""

    issues: list[Issue]

    @classmethod
    def of(cls, issues: Iterable[tuple[str, str]]) -> Self:
        """Build one from `(path, message)` pairs, with a message that names the first few."""
        first = islice(issues, MOST_ISSUES)
        found = [Issue(path=path[:200], message=text[:500]) for path, text in first]
        named = (f"{i['path']}: {i['message'].rstrip('.')}".removeprefix(": ") for i in found[:3])
        return cls(f"Invalid input. {'; '.join(named)}.", issues=found)


class Unauthorized(Failure, status=401):
    """This needs a valid key. Send it as `Authorization: Bearer <key>`."""


class Forbidden(Failure, status=403):
    """Your key or token lacks a scope that this needs."""

    scopes: list[str] = field(default_factory=list)

    @classmethod
    def without(cls, scopes: Sequence[str]) -> Self:
        message = f"Your key or token lacks a scope. This needs: {', '.join(scopes)}."
        return cls(message, scopes=list(scopes))


class ApprovalDenied(Failure, status=403):
    """This call needs approval, and was not approved."""


class UnknownCapability(Failure, status=404):
    """No capability has that name."""

    suggestions: list[str]

    @classmethod
    def among(cls, name: str, known: Iterable[str]) -> Self:
        name = name[:128]
        close = list(closest(name, known, 3))
        advice = f"Did you mean {close[0]!r}?" if close else "Use a name from the listing."
        return cls(f"No capability is named {name!r}. {advice}", suggestions=close)


class MethodNotAllowed(Failure, status=405):
    """This route does not take that HTTP method."""

    allow: list[str]


class TooLarge(Failure, status=413):
    """The request is over a size limit. Send less at a time."""


class _Waiting(Failure):
    """A call waits for approval. It may be one that a program or a handler made."""

    capability: str | None = None
    input: Any = None

    def to_json(self) -> dict[str, Any]:
        # Pydantic's copy of the input would round its numbers.
        return super().to_json() | {"input": self.input}


class ApprovalRequired(_Waiting, status=428):
    """This call needs confirming. Repeat it unchanged, with the approval token."""

    approval_token: Annotated[str, Field(alias="approvalToken")]
    prompt: str
    approval_url: Annotated[str | None, Field(alias="approvalUrl")] = None


class ApprovalPending(_Waiting, status=428):
    """Someone else must approve this call. Repeat it unchanged once they have."""

    approval_id: Annotated[str, Field(alias="approvalId")]
    prompt: str = ""
    approval_url: Annotated[str | None, Field(alias="approvalUrl")] = None
    is_new: Annotated[bool, Field(alias="isNew")] = False


class InputRequired(Failure, status=428):
    """This call has stopped to ask something, and goes on when it is answered."""

    input_token: Annotated[str, Field(alias="inputToken")]
    prompt: str
    form: dict[str, Any] | None
    """The JSON Schema of the answer."""
    url: str | None
    """A page for the user to open, in place of a form."""
    requests: dict[str, Any]
    """All that it asks, as MCP's requests. The fields above show the first."""

    @classmethod
    def of(cls, token: str, requests: dict[str, Any]) -> Self:
        params = next(iter(requests.values())).get("params") or {}
        prompt, form = params.get("message", ""), params.get("requestedSchema")
        message = (
            f"{prompt} To answer, call again with `inputToken` in the Input-Token header, and the "
            "answer as the input. To decline, put `no:` in front of the token."
        )
        fields = {"prompt": prompt, "form": form, "url": params.get("url"), "requests": requests}
        return cls(message, input_token=token, **fields)


class NoSuchQuestion(Failure, status=410):
    """No call waits for that answer: it was answered, its time ran out, or the gateway restarted.
    What it did before it asked has taken effect. A new call starts from its beginning.
    """


class CannotAsk(Failure, status=400):
    """This call must ask its caller something, and the client cannot answer."""

    required: dict[str, Any]
    """The MCP client capabilities that it lacks."""


class RateLimited(Failure, status=429):
    """Too many requests. Wait `retryAfter` seconds, then try again."""

    retry_after: Annotated[int, Field(alias="retryAfter")]


class InternalError(Failure, status=500):
    """The gateway failed. Give its operator this request id."""

    request_id: Annotated[str, Field(alias="requestId")]


class Busy(Failure, status=503):
    """The gateway cannot take this call now. Wait `retryAfter` seconds, then try again."""

    retry_after: Annotated[int, Field(alias="retryAfter")]


class TimedOut(Failure, status=504):
    """The capability did not finish in time. It may or may not have taken effect."""


STANDARD_FAILURES: tuple[type[Failure], ...] = (
    InvalidInput,
    Unauthorized,
    Forbidden,
    ApprovalDenied,
    UnknownCapability,
    TooLarge,
    ApprovalRequired,
    ApprovalPending,
    InputRequired,
    NoSuchQuestion,
    CannotAsk,
    RateLimited,
    InternalError,
    Busy,
    TimedOut,
)


class _Unlisted(Failure):
    """The gateway sent a failure that this side's contract does not declare."""

    body: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return self.body


def failure_from_json(data: dict[str, Any], raises: Sequence[type[Failure]] = ()) -> Failure:
    """Rebuild a failure that came over a wire, as its own class where that is known."""
    for kind in (*raises, *STANDARD_FAILURES, *_descendants(raises)):
        if kind.__name__ == data.get("_tag"):
            with suppress(ValidationError):
                return kind.from_json(data)
    return _Unlisted(f"{data.get('_tag')}: {data.get('message')}", body=data)


def _descendants(kinds: Iterable[type[Failure]]) -> Iterator[type[Failure]]:
    """Yield all subclasses of these failures, since declaring one lets them through too."""
    for kind in kinds:
        yield from kind.__subclasses__()
        yield from _descendants(kind.__subclasses__())
