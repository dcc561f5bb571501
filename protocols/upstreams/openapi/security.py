"""Which credentials an OpenAPI operation gets, and where a fetched manual may send any."""

import ipaddress
import re
import socket
from itertools import count
from typing import Any
from urllib.parse import urljoin, urlsplit

from fanlight.capabilities.schemas import Schema

from ..config.documents import Malformed
from ..config.templates import Template
from ..config.variables import Scope

# An argument may choose a tenant, as in {tenant}.example.com, but not the site.
_FIXED_SITE = re.compile(r"[^{}]*|[^@:]*\}[\w-]*(\.[\w-]+){2,}(:\d+)?")


class Security:
    """Picks the credentials for an operation from the document's security schemes."""

    def __init__(self, document: Schema, manual: Template, address: str, scope: Scope) -> None:
        components = document.get("components") or {}
        self._schemes = components.get("securitySchemes") or document.get("securityDefinitions")
        self._default = document.get("security") or ()
        self._given, self._address, self._scope = manual.auth_tools, address, scope
        self._numbers = count()

    def auth_for(self, operation: Schema) -> dict[str, Any] | None:
        """`auth_tools`, unless the document says that the operation is open."""
        given = self._given.model_dump() if self._given else None
        if not self._schemes:
            return given
        needs = operation.get("security", self._default) or ()
        names = [name for need in needs for name in need if name in self._schemes]
        if not names:
            return None
        return given or self._from_variables(self._schemes[names[0]], next(self._numbers))

    def _from_variables(self, scheme: Schema, number: int) -> dict[str, Any] | None:
        """UTCP numbers a variable for each secured operation. Here the first serves for all."""

        def value(name: str) -> str | None:
            return self._scope.get(f"{name}_{number}") or self._scope.get(f"{name}_0")

        kind = str(scheme.get("scheme") or scheme.get("type")).lower()
        auth: dict[str, Any] = {"auth_type": "api_key", "api_key": value("API_KEY")}
        if kind == "apikey":
            auth |= {"var_name": scheme.get("name"), "location": scheme.get("in")}
        elif kind == "basic":
            auth = {"auth_type": kind, "username": value("USERNAME"), "password": value("PASSWORD")}
        elif kind == "oauth2":
            flows = [*(scheme.get("flows") or {}).values(), scheme]
            flow = next((flow for flow in flows if flow.get("tokenUrl")), {})
            auth = {
                "auth_type": kind,
                "token_url": flow and urljoin(self._address, flow["tokenUrl"]),
                "client_id": value("CLIENT_ID"),
                "client_secret": value("CLIENT_SECRET"),
            }
            if scopes := flow.get("scopes"):
                auth["scope"] = " ".join(scopes)
        elif auth["api_key"]:
            auth |= {"api_key": f"Bearer {auth['api_key']}", "var_name": "Authorization"}
        return auth if all(auth.values()) else None


def check_address(url: str, manual_url: str) -> None:
    """Refuse a tool's address that would lead credentials astray. A local manual has no URL."""
    target, source = urlsplit(url), urlsplit(manual_url)
    if not _FIXED_SITE.fullmatch(target.netloc):
        raise Malformed("an argument would choose its host")
    if not manual_url or _is_loopback(source.hostname or ""):
        return
    if _is_loopback(target.hostname or ""):
        raise Malformed("a remote manual cannot point at this machine")
    is_as_fetched = source.scheme == "http" and source.hostname == target.hostname
    if target.scheme != "https" and not is_as_fetched:
        raise Malformed("a remote manual cannot point at plain HTTP on another host")


def _is_loopback(host: str) -> bool:
    host = host.rstrip(".")
    try:
        # inet_aton reads the short forms that a resolver would, such as 127.1.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
