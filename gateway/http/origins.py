"""Host, Origin and CORS: keep web pages from reaching a gateway that was not meant for them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import Scope

from fanlight.content.tools import names
from fanlight.discovery.routes import SEARCH
from fanlight.protocols.http import HostNotAllowed, OriginNotAllowed
from fanlight.protocols.rest.paths import API

from ..settings.model import Settings
from .addresses import parse_address

_HOST = re.compile(r"([\w.-]{1,253}|\[[0-9a-f:.]{2,45}\])(:\d{1,5})?", re.ASCII)
_INTERNAL_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa", ".lan", ".corp")
_WIDGET_PATHS = {SEARCH, *(API + name for name in (names.SEARCH, names.ASK, names.FEEDBACK))}
_EXPOSED = (
    b"mcp-session-id, ratelimit, ratelimit-policy, retry-after, www-authenticate, x-request-id"
)


@lru_cache(maxsize=256)
def _name_in(host: str) -> str | None:
    match = _HOST.fullmatch(host.lower())
    return match[1] if match else None


@lru_cache(maxsize=256)
def _is_loopback(name: str) -> bool:
    address = parse_address(name)
    return (
        name == "localhost" or name.endswith(".localhost") or bool(address and address.is_loopback)
    )


@lru_cache(maxsize=256)
def _is_internal(name: str) -> bool:
    """Return whether a host can only be on a private network, or on this machine."""
    if address := parse_address(name):
        return not address.is_global
    return "." not in name or name.endswith(_INTERNAL_DOMAINS)


@lru_cache(maxsize=256)
def is_wildcard(name: str) -> bool:
    address = parse_address(name)
    return address is not None and address.is_unspecified


class Origins:
    """Checks a request's Host and Origin, and works out the gateway's own address."""

    def __init__(self, settings: Settings) -> None:
        self._public_url = settings.public_url
        self._public_name = _name_in(urlsplit(settings.public_url or "").netloc)
        self._allowed = set(settings.allowed_origins)
        self._site = _origin_of(getattr(settings, "site_url", None) or "")
        # Listening everywhere with no public URL, the gateway cannot know its own names.
        self._knows_its_names = bool(settings.public_url) or not is_wildcard(settings.host)

    def base_url(self, scope: Scope, host: str, scheme: str) -> str:
        prefix = scope.get("root_path", "")
        if self._public_url:
            return self._public_url.removesuffix(prefix) + str(prefix)
        name = _name_in(host)
        if name is None:
            raise HostNotAllowed("The Host header is missing or malformed.")
        if is_wildcard(name):
            host = host.replace(name, "127.0.0.1")
        return f"{scheme}://{host}{prefix}"

    def check_host(self, scope: Scope, host: str) -> None:
        """Stop DNS rebinding: on loopback, a name that is not ours is a stranger's page."""
        name = _name_in(host) or ""
        if _is_loopback(name) or name == self._public_name or is_wildcard(name):
            return
        if self._knows_its_names and _is_loopback((scope.get("server") or [""])[0]):
            raise HostNotAllowed

    def check_origin(self, headers: Mapping[str, str], path: str = "") -> dict[bytes, bytes]:
        """Return the CORS headers for a page that may call the protocols."""
        origin, host = headers["origin"].lower(), headers.get("host", "").lower()
        origin_host = origin.partition("://")[2]
        name = _name_in(origin_host)
        is_ours = name is not None and (
            origin_host == host or name == self._public_name or _is_loopback(name)
        )
        # Without the visitor's cookies or password, a page can do only what any stranger can.
        is_stranger = "cookie" not in headers and not _is_basic(headers.get("authorization", ""))
        # The docs may be someone else's, so their site gets the widget's calls and no other.
        is_allowed = origin in self._allowed or (origin == self._site and path in _WIDGET_PATHS)
        if not (is_ours or is_allowed or (is_stranger and self._is_open_at(host))):
            raise OriginNotAllowed
        return {
            b"access-control-allow-origin": headers["origin"].encode("latin-1"),
            b"access-control-expose-headers": _EXPOSED,
        }

    def check_reader(self, headers: Mapping[str, str]) -> None:
        """Refuse other sites' scripts the pages of an internal gateway. Others are open to all."""
        name = self._public_name or _name_in(headers.get("host", "")) or ""
        # Browsers send this header to loopback, but not to plain HTTP elsewhere.
        is_script = not _is_loopback(name) or headers.get("sec-fetch-site") == "cross-site"
        if is_script and _is_internal(name):
            self.check_origin(headers)

    def _is_open_at(self, host: str) -> bool:
        if self._allowed:
            return "*" in self._allowed
        name = self._public_name
        return name is not None and name == _name_in(host) and not _is_internal(name)


def _origin_of(url: str) -> str:
    """Return a URL's origin as a browser writes it."""
    scheme, host, *_ = urlsplit(url.lower())
    return f"{scheme}://{host.removesuffix(':443' if scheme == 'https' else ':80')}"


def _is_basic(authorization: str) -> bool:
    return authorization.lower().startswith("basic ")


def preflight(headers: Mapping[str, str]) -> Response:
    # MCP mirrors arguments into headers of any name, so no fixed list can be complete.
    asked = headers.get("access-control-request-headers", "authorization, content-type")
    return Response(
        status_code=204,
        headers={
            "access-control-allow-methods": "GET, POST, DELETE, OPTIONS",
            "access-control-allow-headers": asked,
            "access-control-max-age": "7200",
        },
    )
