"""A published site as a source."""

import hashlib
import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fanlight.capabilities.errors import SetupError

from ...formats.markdown.plain import one_line
from ...problems import NEEDS_EXTRA
from ...progress import Progress
from ...settings import DocsSettings, SourceSettings
from ..folder import Folder
from ..hosts import PrivateHost, is_public, resolve
from ..source import Source
from .mirror import Mirror
from .scope import MOST_REDIRECTS, address, host_of, origin_of
from .state import State

if TYPE_CHECKING:
    from .client import Client

log = logging.getLogger("fanlight.content")

_BRIEF_SECONDS, _REST_FACTOR = 10, 10
"""For each second that a crawl takes beyond the first figure, the site is left alone the second."""
_GIT_ANSWER = "application/x-git-upload-pack-advertisement"


class WebSource(Source):
    """Serves the pages at and below an address, from a copy in the cache."""

    is_remote = True

    def __init__(self, own: SourceSettings, settings: DocsSettings, progress: Progress) -> None:
        super().__init__(own, settings, progress)
        start = address(str(own.location).removeprefix("web:").partition("?")[0])
        if start is None:  # It is not quoted, since it may hold a password.
            raise SetupError("A site has the form web:https://HOST/PATH, with no user or password.")
        self._start = start
        self._urls: dict[str, str] = {}
        self._known_until, self._was_public, self._logged = time.time(), False, ""

    @classmethod
    def accepts(cls, location: Path | str) -> bool:
        return isinstance(location, str) and location.startswith("web:")

    @property
    def revision(self) -> str | None:
        return self._mirror.revision

    @property
    def identity(self) -> object:
        return self._start, self.public_only, self.settings.max_site_pages

    def published_url(self, path: str) -> str | None:
        return self._urls.get(path)

    @contextmanager
    def open(self) -> Iterator[Folder]:
        mirror, label = self._mirror, f"of {self._start}"
        with mirror.held():
            if mirror.revision is None:
                raise SetupError(f"The copy {label} is gone, until the next crawl.")
            self._urls = mirror.published_urls()
            settings = self.settings.model_copy(update={"formats": ("md", "html")})
            tree = mirror.tree
            yield Folder(tree, settings, label=label, project=tree, exclude=self.own.exclude)

    def fetch(self) -> None:
        if self.own.project or self.own.folder:
            raise SetupError("A site takes no project or folder. Put the path in its address.")
        mirror = self._mirror
        try:
            with mirror.crawling():
                state = mirror.state()
                # Another worker's crawl since this one last looked serves for both.
                is_early = state.ended > self._known_until or time.time() < state.not_before
                if not (is_early and (mirror.revision or state.failure)):
                    self._crawl(state)
                    mirror.save(state)
                self._known_until = time.time()
        except OSError as error:
            raise SetupError(f"Cannot keep the copy of {self._start}: {error}") from None
        if state.left_out and state.left_out != self._logged:
            log.warning("The crawl of %s leaves out %s", self._start, state.left_out)
        self._logged = state.left_out
        if state.failure:
            raise SetupError(f"Cannot crawl {self._start}: {state.failure}")

    def answers_as_git(self, repository: str) -> bool:
        """Return whether an address on this host leads to a repository, or asks for a login."""
        url = address(f"{repository.rstrip('/')}/info/refs?service=git-upload-pack")
        with closing(self._client(State())) as client:
            for _ in range(MOST_REDIRECTS):
                try:
                    reply = client.get(url or "")
                except PrivateHost:
                    return False  # The crawl will say so, if it is led there too.
                url = address(reply.headers.get("location", ""), url or "")
                if not (url and "location" in reply.headers):
                    return reply.status == 401 or reply.media_type == _GIT_ANSWER
        return False

    @property
    def _mirror(self) -> Mirror:
        key = ascii((self.identity, self.settings.max_file_bytes)).encode()
        home = self.settings.cache_root / "web" / hashlib.sha256(key).hexdigest()[:24]
        return Mirror(home, self.progress)

    def _client(self, state: State) -> "Client":
        """Make a client that may reach the operator's own address, if that was never public."""
        from .client import Client

        host = host_of(self._start)
        must_be_public = self.public_only or self._was_public or state.was_public
        addresses = [] if must_be_public else resolve(host)
        self._was_public = state.was_public = must_be_public or any(map(is_public, addresses))
        own = () if self._was_public else (origin_of(self._start), f"https://{host}")
        return Client(self.progress, dict.fromkeys(own, addresses))

    def _crawl(self, state: State) -> None:
        """Crawl, and note the outcome in the state."""
        try:
            from .refresh import refresh
        except ImportError:
            raise SetupError(f"Crawling {self._start} {NEEDS_EXTRA}") from None
        started, state.failure, state.not_before = time.time(), "", 0
        try:
            with closing(self._client(state)) as client:
                try:
                    refresh(self._start, self._mirror, state, client, self.settings, self.progress)
                finally:
                    state.not_before = client.not_before
        except SetupError as error:
            state.failure = one_line(str(error), 1000)
        state.ended = time.time()
        rest = (state.ended - started - _BRIEF_SECONDS) * _REST_FACTOR if self.revision else 0
        state.not_before = max(state.not_before, state.ended + rest)
