"""Keep one source read, doing again only the work that its changes call for."""

import math
import os
import time
from contextlib import suppress

from fanlight.capabilities.errors import SetupError

from ..formats.markdown.syntax import is_markdown
from ..pages.files import Look, ParsedFile
from ..pages.volume import Linked, Volume
from ..progress import Progress
from ..settings import DocsSettings
from ..sources.decoding import Unreadable
from ..sources.folder import Folder
from ..sources.listing import Blocked, Listing
from ..sources.source import Source

DENIED_SECONDS, FAILING_SECONDS = 3, 30
"""How long a file that cannot be read holds back a new snapshot, before it is left out."""

_READ_TRIES = 5
_SLOW_FACTOR = 10
_SETTLE_SECONDS, _SETTLE_TRIES = 0.05, 6


class Shelf:
    """Holds the last good volume of a source. Its methods raise `SetupError`."""

    def __init__(self, source: Source, settings: DocsSettings, progress: Progress) -> None:
        self.source = source
        self._progress = progress
        self.files: dict[str, ParsedFile] = {}
        """As last read, even if they made no volume."""
        self.volume: Volume | None = None
        self.work = 0
        """How much there is to read, as bytes of plain Markdown."""
        self._max_bytes = settings.max_file_bytes
        self._blocked_since: dict[str, float] = {}
        self._linked: Linked = {}

    def scan(self) -> Listing:
        with self.source.opened() as folder:
            listing = folder.scan()
        # Other formats take longer to read, and a project can add far more text than the docs hold.
        is_slow = folder.project is not None or not all(map(is_markdown, listing.pages))
        self.work = listing.size * (_SLOW_FACTOR if is_slow else 1)
        return listing

    def has_changed(self) -> bool:
        volume = self.volume
        if volume and volume.commit and not volume.blocked:
            return volume.commit != self.source.commit
        with self.source.opened() as folder:
            listing = folder.scan()
            if volume and listing == volume.listing:
                look = Look(folder, listing)
                if all(look.is_current(f) for f in volume.files.values() if f.needs or f.blocked):
                    return False
        # Let a save or a checkout finish, so that half of one is not published.
        for _ in range(_SETTLE_TRIES):
            time.sleep(_SETTLE_SECONDS)
            before, listing = listing, self.scan()
            if listing == before:
                break
        return True

    def read(self) -> Volume:
        """Bring the files up to date, all from one version of the source."""
        for tries_left in reversed(range(_READ_TRIES)):
            with self.source.opened() as folder:
                listing = folder.scan()
                self.files = Look(folder, listing).read_all(
                    self.files, self._max_bytes, self._progress
                )
                texts = _configs(folder, listing)
                commit = self.source.commit
                volume = Volume(
                    self.source, folder, commit, listing, self.files, texts, self._linked
                )
                if tries_left and not all(file.is_denied for file in volume.blocked):
                    continue
                later = Look(folder, folder.scan())
                is_whole = later.has_one_version_of(self.files)
            if is_whole and later.listing.problems == listing.problems:
                self._wait_for(volume.blocked)
                self.volume = volume
                return volume
        raise SetupError(f"The docs folder {folder.label} keeps changing as it is read.")

    def _wait_for(self, blocked: list[Blocked]) -> None:
        """Refuse to replace a good volume while a failure to read may still pass."""
        now = time.monotonic()
        # At the start there is no better one to serve meanwhile.
        first_seen = now if self.volume else -math.inf
        since = {file.path: self._blocked_since.get(file.path, first_seen) for file in blocked}
        self._blocked_since = since
        for file in blocked:
            if now - since[file.path] < (DENIED_SECONDS if file.is_denied else FAILING_SECONDS):
                raise SetupError(f"Cannot read {file.path}: {os.strerror(file.errno)}.")


def _configs(folder: Folder, listing: Listing) -> dict[str, str]:
    texts = {}
    for path, stamp in sorted(listing.configs.items()):
        with suppress(Unreadable, OSError):
            texts[path] = folder.read(path, stamp, is_config=True)
    return texts
