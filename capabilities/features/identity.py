"""How a gateway introduces itself, on every protocol and in every card."""

import re
from dataclasses import dataclass, field

from ..definition.rates import Rate


@dataclass(frozen=True, slots=True, kw_only=True)
class Identity:
    """A gateway's name, and the terms on which it can be called."""

    name: str
    description: str
    version: str
    public_url: str | None = None
    """The configured address. Without one, a context's `base_url` echoes the caller's Host."""
    accepts_keys: bool = False
    """Or any other credential."""
    oauth_issuer: str | None = None
    private: bool = False
    signs_in_browsers: bool = False
    request_limit: Rate | None = None
    """None when rate limits are off."""
    max_body_bytes: int
    max_batch: int

    @property
    def oauth_discovery_url(self) -> str | None:
        issuer = self.oauth_issuer
        return issuer and f"{issuer.rstrip('/')}/.well-known/openid-configuration"

    @property
    def slug(self) -> str:
        return slug(self.name)


@dataclass(frozen=True, slots=True)
class OwnClient:
    """The gateway's own OAuth client, at the issuer whose tokens it accepts."""

    issuer: str | None = None
    id: str | None = None
    secret: str | None = field(default=None, repr=False)


def slug(name: str) -> str:
    """Return a name in the few characters that cards and skills allow."""
    return "-".join(re.findall("[a-z0-9]+", name.lower()))[:48].strip("-") or "gateway"
