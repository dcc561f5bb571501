"""Parse the address of a git repository, and keep its credentials out of every message."""

import base64
import re
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import unquote

from fanlight.capabilities.errors import SetupError

_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_HTTP_URL = re.compile(
    r"(?P<scheme>https?://)(?:(?P<user>[^/:?]*)(?::(?P<password>[^/?]*))?@)?"
    r"(?P<host>(?:[^/:?@]+|\[[^/@]+\])(?::\d+)?)(?P<path>(?:/@?[^/?@]*)*)"
)
_WEB_PAGE = re.compile(r"(https://[^/]+/.+?)/(?:-/)?tree/([^/?]+)/?([^?]*)(?:\?.*)?")
_REF = re.compile(r"\w[\w./@+-]*")


@dataclass(frozen=True, slots=True)
class Remote:
    """A repository's address. The user and password of an HTTP URL are kept apart from `url`."""

    url: str
    ref: str
    folder: str | None
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    @classmethod
    def parse(cls, location: str) -> Self:
        """Read `URL`, `URL#ref`, `URL#ref:folder`, or a folder's address on GitHub or GitLab."""
        url, _, fragment = location.partition("#")
        ref, _, folder = fragment.partition(":")
        if not fragment and (page := _WEB_PAGE.fullmatch(url)):
            url, ref, folder = page[1], unquote(page[2]), unquote(page[3])
        if ref and not _REF.fullmatch(ref):
            raise SetupError("What follows # in a git URL must be a branch, a tag or a commit.")
        return cls("", ref or "HEAD", folder or None).at(url)

    def at(self, url: str) -> Self:
        """Return a copy with this URL. A refusal does not quote it, since it may hold a token."""
        if not url.startswith(("http://", "https://")):
            if any(":" in login for login in _LOGIN.findall(url)):
                raise SetupError("A git URL can hold a password only with https:// or http://.")
            return replace(self, url=url)
        parts = _HTTP_URL.fullmatch(url)
        if parts is None or re.search(r"[\x00-\x1f]", unquote(url)):
            raise SetupError(
                "A git URL has the form https://USER:TOKEN@HOST/PATH, with no query or line break. "
                "Percent-encode any /, ?, # or @ in the token, and any @ in the path."
            )
        user, password = (unquote(parts[name] or "") for name in ("user", "password"))
        public = parts["scheme"] + parts["host"] + parts["path"]
        return replace(self, url=public, user=user, password=password)

    def __str__(self) -> str:
        return _LOGIN.sub("", self.url) + ("" if self.ref == "HEAD" else f"#{self.ref}")

    def redact(self, text: str) -> str:
        """Hide the credentials, which a server can repeat in its own message."""
        text = _LOGIN.sub("", text)
        header = base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
        # A short user is a name. A long one may be the token itself.
        long = [secret for secret in (header, self.user) if len(secret) > 7]
        for secret in sorted([*long, self.password], key=len, reverse=True):
            if secret not in self.url:
                text = text.replace(secret, "***")
        return text
