"""Make requests as the user's pip would: with its indexes, logins, certificates and proxy."""

import netrc
import os
import ssl
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx2
import msgspec

from ...progress import Progress
from .package import Lacking, Unavailable
from .programs import TIMEOUT_SECONDS, output_of

# `pip config` gives neither the defaults nor which setting wins. The prefix holds a `pip.conf`.
_ASK_PIP = """
import json, sys
from pip._internal.commands import create_command
command = create_command("download")
sys.prefix = sys.argv[1]
print(json.dumps(vars(command.parse_args([])[0]), default=str))
"""
_WAIT_SECONDS = 15


class PipOptions(msgspec.Struct):
    index_url: str
    extra_index_urls: list[str]
    find_links: list[str]
    no_index: bool
    trusted_hosts: list[str]
    cert: str | None
    client_cert: str | None
    proxy: str | None

    @property
    def indexes(self) -> list[str]:
        return [] if self.no_index else [self.index_url, *self.extra_index_urls]


class PipClient:
    """Its errors name no address, since even a path can hold a token."""

    def __init__(self, environment: Path | None, progress: Progress) -> None:
        # With -P, a `pip` in the current folder is not imported.
        command = [sys.executable, "-P", "-c", _ASK_PIP, str(environment or sys.prefix)]
        try:
            output = output_of("pip", command, None, progress)
            self.options = msgspec.json.decode(output, type=PipOptions)
        except msgspec.DecodeError:
            raise Unavailable("pip's settings cannot be read; try `pip config list`") from None
        self._progress = progress

    @contextmanager
    def get(self, url: str, accept: str = "*/*") -> Iterator[httpx2.Response]:
        """Give a response with its body unread. A redirect to another host drops the login."""
        try:
            address = httpx2.URL(url)
            with (
                httpx2.Client(verify=self._trust(address), proxy=self._proxy()) as client,
                client.stream(
                    "GET",
                    address.copy_with(username=None, password=None, fragment=None),
                    headers={"Accept": accept},
                    auth=self._login(address),
                    follow_redirects=True,
                    timeout=_WAIT_SECONDS,
                ) as response,
            ):
                if response.status_code in (401, 403):
                    raise Unavailable("pip's index refuses the credentials")
                if response.status_code not in (200, 404):
                    raise Unavailable(f"pip's index answers with status {response.status_code}")
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL, ssl.SSLError) as error:
            raise Unavailable(f"pip's index cannot be reached ({type(error).__name__})") from None

    def body(self, response: httpx2.Response, limit: int) -> Iterator[bytes]:
        deadline, size = time.monotonic() + TIMEOUT_SECONDS, 0
        for chunk in response.iter_bytes():
            self._progress.advance(0)
            size += len(chunk)
            if max(size, int(response.headers.get("content-length", 0))) > limit:
                raise Lacking(f"the download is over {limit >> 20:,} MiB")
            if time.monotonic() > deadline:
                raise Unavailable(f"the download took over {TIMEOUT_SECONDS} seconds")
            yield chunk

    def _login(self, address: httpx2.URL) -> tuple[str, str] | None:
        """Return the login for this very scheme, host and port, or else the host's in `.netrc`."""
        for index in (*self.options.indexes, *self.options.find_links):
            if (own := urlsplit(index)).username and _origin(httpx2.URL(index)) == _origin(address):
                return unquote(own.username), unquote(own.password or "")
        with suppress(OSError, KeyError, netrc.NetrcParseError):
            # Not its `default` entry, which would go to any host that an index links to.
            user, _, password = netrc.netrc(os.environ.get("NETRC")).hosts[address.host]
            return user, password
        return None

    def _trust(self, address: httpx2.URL) -> ssl.SSLContext | bool:
        if {address.host, address.netloc.decode()} & set(self.options.trusted_hosts):
            return False
        context = httpx2.create_ssl_context()
        if authority := self.options.cert or os.environ.get("REQUESTS_CA_BUNDLE"):
            context.load_verify_locations(authority)
        if self.options.client_cert:
            context.load_cert_chain(self.options.client_cert)
        return context

    def _proxy(self) -> str | None:
        proxy = self.options.proxy
        return f"http://{proxy}" if proxy and "://" not in proxy else proxy or None


def _origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port
