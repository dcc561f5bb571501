"""What the protocols that run over HTTP share.

The gateway admits each request first: it checks Host and Origin, answers CORS, identifies the
caller, reads and decodes the body within its limits, and counts the request. An endpoint gets
the result as an `Exchange`, and only translates.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Scope

from fanlight.capabilities import Context, Failure, Unauthorized
from fanlight.capabilities.definition.standard_failures import MethodNotAllowed
from fanlight.capabilities.schemas import encode_json


class OriginNotAllowed(Failure, status=403):
    """Pages from this origin may not call the gateway. Its operator can set --allowed-origins."""


class UploadStalled(Failure, status=408):
    """The request's body stopped arriving. Send it again."""


class UnsupportedMediaType(Failure, status=415):
    """Send the body as uncompressed JSON, with `Content-Type: application/json`."""


class HostNotAllowed(Failure, status=421):
    """The gateway does not answer to this Host. Behind a proxy, start it with --public-url."""


TRANSPORT_FAILURES: tuple[type[Failure], ...] = (
    OriginNotAllowed,
    UploadStalled,
    UnsupportedMediaType,
    HostNotAllowed,
)


@dataclass(slots=True)
class Exchange:
    """A request that the edge has admitted."""

    scope: Scope
    path: str
    """The path inside the gateway, without any prefix or trailing slash."""
    headers: dict[str, str]
    """Keyed by lower-case name."""
    context: Context
    body: bytes = b""
    payload: Any = None
    """The decoded body. None when there is no body, or it is malformed."""
    malformed: bool = False

    @property
    def method(self) -> str:
        method: str = self.scope["method"]
        return method

    @property
    def is_same_origin(self) -> bool:
        return is_same_origin(self.headers, self.context.base_url)


class Endpoint(ABC):
    """Translates one protocol's requests into calls. A `WireProtocol` says where it answers."""

    @abstractmethod
    async def respond(self, exchange: Exchange) -> ASGIApp:
        """Answer with a response, or any ASGI app: its `receive` gives the body again.

        A `Failure` raised here goes to `refuse`. The task is cancelled if the client disconnects.
        """

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        """Put a refusal of the whole request in this protocol's own error form."""
        return failure_response(failure)

    def is_batch(self, exchange: Exchange) -> bool:
        """Return whether the payload is a list of calls, each of which counts against the limit."""
        return False

    def yields_to_page(self, method: str, path: str) -> bool:
        """Return whether a page at this path, if there is one, should get the request."""
        return False

    def logged_path(self, path: str) -> str:
        """Return the path without any secret that it holds."""
        return path


def is_same_origin(headers: Mapping[str, str], base_url: str) -> bool:
    """Return whether no other site's page sent a request. SameSite lets in other subdomains."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] in ("same-origin", "none")
    own = (headers.get("host"), urlsplit(base_url).netloc)
    return "origin" not in headers or headers["origin"].partition("://")[2] in own


class _JsonResponse(Response):
    """A response whose headers are known, and so need not be worked out."""

    media_type, background = "application/json", None

    def __init__(self, body: bytes, status: int) -> None:
        self.status_code, self.body = status, body
        length = b"%d" % len(body)
        self.raw_headers = [(b"content-length", length), (b"content-type", b"application/json")]


def json_response(data: object, status: int = 200) -> Response:
    return _JsonResponse(encode_json(data), status)


def failure_response(failure: Failure, body: object = None) -> Response:
    """Return a response with a failure's status and headers, around `body` or the failure."""
    response = json_response(failure.to_json() if body is None else body, failure.http_status)
    if isinstance(seconds := getattr(failure, "retry_after", None), int):
        response.headers["retry-after"] = str(seconds)
    elif isinstance(failure, Unauthorized):
        response.headers["www-authenticate"] = "Bearer"
    elif isinstance(failure, MethodNotAllowed):
        response.headers["allow"] = ", ".join(failure.allow)
    return response
