"""Where a document from another machine may send calls, and so credentials."""

import ipaddress
import re
import socket
from urllib.parse import urlsplit

from ..config.documents import Malformed
from ..config.entries import Entry
from ..config.templates import OAuth2
from .requests import Operation

# An argument may choose a tenant, as in {tenant}.example.com, but not the site.
_FIXED_SITE = re.compile(r"[^{}]*|[^@:]*\}[\w-]*(\.[\w-]+){2,}(:\d+)?")


def admit(operation: Operation, entry: Entry, manual_url: str) -> None:
    """Check the addresses of an operation from a manual, and note the secrets that it holds."""
    base, given = entry.template.base_url, entry.template.auth_tools
    is_operators = base and operation.url.startswith(base.rstrip("/") + "/")
    check_address(operation.url, "" if is_operators else manual_url)
    for auth in operation.auth:
        if isinstance(auth, OAuth2) and auth.token_url != getattr(given, "token_url", None):
            check_address(auth.token_url, manual_url)
        entry.scope.secrets.collect(auth.model_dump())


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
