"""The settings of keys and of OAuth."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveInt, SecretStr

from fanlight.capabilities.definition.contracts import checked_scope
from fanlight.capabilities.features.settings import COMMA_SEPARATED, CommonSettings, Mark, web_url

from .grants import GrantsTable

SHORTEST_KEY = 16
"""A key of fewer characters could be guessed."""


def is_secure(url: str) -> bool:
    """Return whether nobody between here and there can change what it serves."""
    parts = urlsplit(url)
    try:
        is_local = parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        is_local = False
    return parts.scheme == "https" or (parts.scheme == "http" and is_local)


def _issuer(text: str) -> str:
    if not is_secure(web_url(text)):
        raise ValueError("an issuer needs https://, unless it is on loopback")
    return text  # A final slash is part of its name.


_HTTP = Mark.HTTP_ONLY
_Scope = Annotated[str, AfterValidator(checked_scope)]


class AccessSettings(CommonSettings):
    """Which credentials are accepted."""

    api_keys_file: Annotated[Path | None, _HTTP] = None
    """The named keys that `fanlight keys` keeps."""
    oauth_issuer: Annotated[Annotated[str, AfterValidator(_issuer)] | None, _HTTP] = None
    """An authorization server whose JWT access tokens are accepted."""
    oauth_audience: Annotated[tuple[str, ...], COMMA_SEPARATED, _HTTP] = ()
    """What a token's aud must hold, if not the gateway's address."""
    oauth_scopes: Annotated[tuple[_Scope, ...], COMMA_SEPARATED, _HTTP] = ()
    """The scopes that clients ask for, if not all that the capabilities need."""
    oauth_client_id: Annotated[str | None, _HTTP] = None
    """The gateway's own client at the issuer, through which browsers sign in."""
    oauth_client_secret: Annotated[SecretStr | None, Mark.NO_FLAG] = None
    """That client's secret, unless it is a public client."""
    grants: Annotated[GrantsTable, Mark.NO_FLAG] = Field({}, validate_default=True)
    """Scopes by claim, as in "groups:staff" = ["private"]."""
    session_seconds: Annotated[PositiveInt, _HTTP] = 8 * 3600
    """How long a browser stays signed in."""
