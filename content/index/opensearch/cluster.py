"""The connection to a cluster, and what its failures mean."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from opensearchpy import OpenSearch, exceptions

from fanlight.capabilities import Busy
from fanlight.capabilities.errors import SetupError

from ...settings import DocsSettings

AWAY = "The search cluster is slow or away."
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")
_FORM = "opensearch+https://HOST:PORT/NAME, with a name of small letters, digits, dots, _ and -"
_CONNECTIONS, _RETRY_SECONDS = 8, 2
_PASSING = (408, 429, 500, 502, 503, 504)
_REMEMBERED_SECONDS = 5

# It logs a traceback for each request that fails.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class Cluster:
    """The cluster at a location, and the alias that the location names."""

    def __init__(self, location: str, settings: DocsSettings) -> None:
        try:
            url = urlsplit(location.removeprefix("opensearch+"))
            is_secure = url.scheme == "https"
            port = url.port or (443 if is_secure else 9200)
        except ValueError:
            raise SetupError(f"Write the index's location as {_FORM}.") from None
        prefix, _, self.alias = url.path.rstrip("/").rpartition("/")
        if not (url.hostname and _NAME.fullmatch(self.alias)) or url.query or url.fragment:
            raise SetupError(f"Write the index's location as {_FORM}.")
        self.label = f"opensearch+{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        secret, ca_file = settings.index_password, settings.index_ca_file
        password = secret.get_secret_value() if secret else unquote(url.password or "")
        if password and not url.username:
            raise SetupError(
                "The index's password needs a user: opensearch+https://USER@HOST/NAME."
            )
        if ca_file and not ca_file.is_file():
            raise SetupError(f"index_ca_file: there is no file {ca_file}.")
        self.client = OpenSearch(
            [{"host": url.hostname, "port": port, "url_prefix": prefix, "use_ssl": is_secure}],
            http_auth=(unquote(url.username), password) if url.username else None,
            ca_certs=str(ca_file) if ca_file else None,
            timeout=settings.index_seconds,
            pool_maxsize=_CONNECTIONS,
            max_retries=1,  # For a kept connection that the other end has closed.
        )
        self.is_away = False
        """Whether the last check failed. Calls then fail at once, and hold no thread."""
        self._failed_at = -float("inf")

    @property
    def has_trouble(self) -> bool:
        return self.is_away or time.monotonic() - self._failed_at < _REMEMBERED_SECONDS

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Turn any failure of a caller's request into `Busy`, which tells them nothing more."""
        if self.is_away:
            raise _busy()
        try:
            yield
        except exceptions.OpenSearchException as error:
            if not self.has_trouble:
                logging.getLogger("fanlight.content").warning("%s %s", AWAY, _cause(error))
            self._failed_at = time.monotonic()
            raise _busy() from _cause(error)

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        """Raise `Busy` for a failure that may pass, and `SetupError` for any other."""
        try:
            yield
        except exceptions.SSLError as error:
            advice = "If its certificate is your own, set index_ca_file."
            raise SetupError(f"No TLS with {self.label}: {error.error}. {advice}") from None
        except exceptions.OpenSearchException as error:
            status = error.status_code if isinstance(error, exceptions.TransportError) else None
            if isinstance(error, exceptions.ConnectionError) or status in _PASSING:
                raise _busy() from _cause(error)
            advice = " Check the user, its rights and index_password." * (status in (401, 403))
            raise SetupError(f"{self.label} refuses: {_cause(error)}.{advice}") from None


class Incomplete(exceptions.OpenSearchException):
    """A reply has a good status, but lacks some of what was asked for."""


def _busy() -> Busy:
    return Busy(f"{AWAY} Try again in {_RETRY_SECONDS} s.", retry_after=_RETRY_SECONDS)


def _cause(error: exceptions.OpenSearchException) -> Exception:
    """Say what happened in one line."""
    text = str(error)
    if isinstance(error, exceptions.ConnectionTimeout):
        text = "it did not answer in time"
    elif isinstance(error, exceptions.ConnectionError):
        text = str(error.error).rpartition("): ")[2]
    elif isinstance(error, exceptions.TransportError) and not isinstance(error.info, dict):
        text = f"HTTP {error.status_code}"
    return Exception(" ".join(text.split())[:300])
