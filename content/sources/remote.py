"""Parse the address of a git repository, and keep its credentials out of every message."""

import base64
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Self
from urllib.parse import unquote

from fanlight.capabilities.errors import SetupError

_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_HTTP_URL = re.compile(
    r"(?P<scheme>https?://)(?:(?P<user>[^/:?]*)(?::(?P<password>[^/?]*))?@)?"
    r"(?P<host>(?:[^/:?@]+|\[[^/@]+\])(?::\d+)?)(?P<path>(?:/@?[^/?@]*)*)"
)
# A repository may itself be called `tree`, so its owner and name are taken first.
_WEB_PAGE = re.compile(
    r"(?P<url>https?://[^/]+(?:/(?!-/)[^/?]+){1,2}(?:/[^/?]+)*?)(?:/-)?/tree"
    r"/(?P<ref>[^/?]+)/?(?P<folder>[^?]*)(?:\?.*)?"
)
_BROWSER_ENDING = re.compile(r"\?(?:tab=[\w-]+(?:#[\w-]*)?$|ref_type=\w+(?=#|$))")
_REF_TYPE = re.compile(r"[?&]ref_type=(heads|tags)\b")
# What git allows in a name, less a start that would make it an option or a forced update.
_REF = re.compile(r"(?![-+])[^\x00-\x20\x7f\ud800-\udfff~^:?*\[\\]+")


@dataclass(frozen=True, slots=True)
class Remote:
    """A repository's address. The user and password of an HTTP URL are kept apart from `url`."""

    url: str
    ref: str
    folder: str | None
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    is_pasted: bool = False
    """Whether it came from a browser, where the start of `folder` may belong to the ref."""
    ref_type: str | None = None
    """`heads` or `tags`, if the address says which."""

    @classmethod
    def parse(cls, location: str) -> Self:
        """Read `URL`, `URL#ref`, `URL#ref:folder`, or a folder's address on GitHub or GitLab."""
        url, _, fragment = _BROWSER_ENDING.sub("", location).partition("#")
        ref, _, folder = fragment.partition(":")
        page = _WEB_PAGE.fullmatch(url) if fragment in ("", "readme") else None
        if page:
            url, ref, folder = page["url"], unquote(page["ref"]), unquote(page["folder"])
        if ref and not _REF.fullmatch(ref):
            raise SetupError("What follows # in a git URL must be a branch, a tag or a commit.")
        ref_type = found[1] if (found := _REF_TYPE.search(location)) else None
        return cls("", ref or "HEAD", folder or None, is_pasted=bool(page), ref_type=ref_type).at(
            url
        )

    def ref_among(self, names: Collection[str]) -> str | None:
        """Return the branch or tag that is meant, given the whole names of the repository's."""
        parts = [self.ref, *(self.folder.split("/") if self.is_pasted and self.folder else ())]
        kinds = [self.ref_type] if self.ref_type else ["tags", "heads"]
        for ref in reversed([*accumulate(parts, "{}/{}".format)]):
            for name in (ref, *(f"refs/{kind}/{ref}" for kind in kinds)):
                if name in names and ref != "HEAD":
                    return name
        return None

    def folder_after(self, name: str) -> str | None:
        """Return the folder, without the part of it that belongs to this branch or tag."""
        path = f"{self.ref}/{self.folder or ''}/"
        for ref in (name, name.split("/", 2)[-1]) if self.is_pasted else ():
            if path.startswith(f"{ref}/"):
                return path.removeprefix(ref).strip("/") or None
        return self.folder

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
                "Percent-encode any /, ?, # or @ in the token, and any @ in the path. "
                "For a site, write web: before its address."
            )
        user, password = (unquote(parts[name] or "") for name in ("user", "password"))
        public = parts["scheme"] + parts["host"] + parts["path"]
        return replace(self, url=public, user=user, password=password)

    def __str__(self) -> str:
        url, query = _LOGIN.sub("", self.url), f"?ref_type={self.ref_type}" if self.ref_type else ""
        if self.is_pasted:
            return f"{url}/tree/{self.ref}/{self.folder or ''}{query}"
        return url + query + ("" if self.ref == "HEAD" else f"#{self.ref}")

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
