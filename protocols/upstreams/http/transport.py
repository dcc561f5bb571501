"""HTTP for upstreams: redirects that keep credentials at home, and bounded reads."""

import codecs
import math
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ssl import SSLContext
from typing import Any

import httpx2

from fanlight.content.text.decoding import Unreadable, decoded

from ..failures import Oversized, Rejected, Unreachable, reason_of

_MOST_REDIRECTS = 5
_ERROR_BYTES = 64 * 1024


@dataclass(frozen=True)
class HttpReply:
    response: httpx2.Response
    body: bytes

    @property
    def media_type(self) -> str:
        return self.response.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def text(self) -> str:
        """Return the body in its declared encoding, or UTF-8, or else the one that fits it."""
        declared = codecs.lookup(self.response.encoding or "utf-8").name
        try:
            # What is labelled Latin-1 is Windows-1252 in practice, and browsers read it so.
            text = self.body.decode("cp1252" if declared == "iso8859-1" else declared)
        except (UnicodeError, LookupError):
            text = _guessed_text(self.body)
        return text.lstrip("\ufeff")


def new_client(**options: Any) -> httpx2.AsyncClient:
    """Make an HTTP client with no cookies and no timeout: each call has its own deadline."""
    # One caller's session cookie must not ride along on the next caller's request.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    # Many servers drop an idle connection at 5 s, and a call that meets that moment would fail.
    # Calls are bounded by their slots. A bound here would make one caller queue behind another.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=3)
    return httpx2.AsyncClient(
        verify=tls_context(), timeout=None, cookies=no_cookies, limits=limits, **options
    )


@cache
def tls_context() -> SSLContext:
    return httpx2.create_ssl_context()


@asynccontextmanager
async def send(
    client: httpx2.AsyncClient, request: httpx2.Request, auth: httpx2.Auth | None
) -> AsyncIterator[httpx2.Response]:
    """Send a request, and give a successful response unread. Raise `UpstreamFault` otherwise."""
    sent: list[tuple[str, httpx2.URL]] = []
    try:
        while len(sent) <= _MOST_REDIRECTS and (request.method, request.url) not in sent:
            sent.append((request.method, request.url))
            async with aclosing(await client.send(request, auth=auth, stream=True)) as response:
                if response.is_success:
                    yield response
                    return
                following = response.next_request
                if following is None or not is_same_site(request.url, following.url):
                    raise await _refusal(response)
            if response.status_code == 301 and following.method != request.method:
                # As a GET it would do nothing, and yet look like a success.
                raise Rejected(f"HTTP 301, it has moved to {following.url.path}", 301)
            request = following
    except httpx2.LocalProtocolError:
        raise Rejected("a header in its configuration is not valid HTTP") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Unreachable(reason_of(error)) from None
    raise Rejected("it redirects in a loop", response.status_code)


async def read_reply(response: httpx2.Response, limit: int) -> HttpReply:
    if len((reply := await _start_of(response, limit)).body) > limit:
        raise Oversized
    return reply


def retry_after(response: httpx2.Response) -> int | None:
    """Return the seconds that Retry-After asks for, whether it gives those or a date."""
    if not (text := response.headers.get("retry-after")):
        return None
    with suppress(ValueError, OverflowError):
        return max(math.ceil(float(text)), 0)
    date = parsedate_tz(text)
    with suppress(ValueError, OverflowError):
        return max(math.ceil(mktime_tz(date) - time.time()), 0) if date else None
    return None


def _guessed_text(body: bytes) -> str:
    text = body.decode(errors="replace")
    # A guess would garble all of a UTF-8 text for the sake of a few stray bytes.
    if 2 * text.count("\ufffd") > len(text) - len(text.encode("ascii", "ignore")):
        with suppress(Unreadable):
            return decoded(body, newline="").text
    return text


async def _start_of(response: httpx2.Response, limit: int) -> HttpReply:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            break
    return HttpReply(response, bytes(body))


async def _refusal(response: httpx2.Response) -> Rejected:
    status = response.status_code
    if response.next_request:
        return Rejected(f"HTTP {status}, a redirect to another site, which is not followed", status)
    said = (await _start_of(response, _ERROR_BYTES)).text.strip() or response.reason_phrase
    return Rejected(f"HTTP {status} {said}", status, retry_after(response))


def is_same_site(old: httpx2.URL, new: httpx2.URL) -> bool:
    is_upgrade = (new.scheme, new.port, old.port) == ("https", None, None)
    return old.host == new.host and (is_upgrade or (old.scheme, old.port) == (new.scheme, new.port))
