"""Keep one source read, doing again only the work that its changes call for."""

import math
import os
import time
from contextlib import suppress

from fanlight.capabilities.errors import SetupError

from ..formats.markdown.syntax import is_markdown
from ..pages.catalogue import Catalogue
from ..pages.files import Look, ParsedFile
from ..pages.parallel import read_files
from ..pages.volume import Linked, Volume
from ..progress import Progress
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

    def __init__(self, source: Source, progress: Progress) -> None:
        self.source = source
        self._progress = progress
        self.files: dict[str, ParsedFile] = {}
        """As last read, even if they made no volume."""
        self.volume: Volume | None = None
        self.work = 0
        """How much there is to read, as bytes of plain Markdown."""
        self._blocked_since: dict[str, float] = {}
        self._linked: Linked = {}
        self._saved: Listing | None = None
        """From `has_changed`, if one save is all that `read` has to take in."""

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
            edited = listing.edited_since(volume.listing) if volume else None
            if volume and edited == []:
                look = Look(folder, listing)
                if all(look.is_current(f) for f in volume.files.values() if f.needs or f.blocked):
                    return False
        # Let a save or a checkout finish, so that half of one is not published.
        time.sleep(_SETTLE_SECONDS)
        if edited is not None and _is_one_finished_save(folder, listing, edited):
            self._saved = listing
            return True
        for _ in range(_SETTLE_TRIES):
            before, listing = listing, self.scan()
            if listing == before:
                break
            time.sleep(_SETTLE_SECONDS)
        return True

    def read(self) -> Volume:
        """Bring the files up to date, all from one version of the source."""
        saved, self._saved = self._saved, None
        for tries_left in reversed(range(_READ_TRIES)):
            with self.source.opened() as folder:
                volume = self._read(folder, _listing(folder, saved))
                if tries_left and not all(file.is_denied for file in volume.blocked):
                    saved = None
                    continue
                later = Look(folder, _listing(folder, saved))
                is_whole = later.has_one_version_of(self.files)
            if is_whole and later.listing.problems == volume.listing.problems:
                self._wait_for(volume.blocked)
                self.volume = volume
                return volume
            saved = None
        raise SetupError(f"The docs folder {folder.label} keeps changing as it is read.")

    def _read(self, folder: Folder, listing: Listing) -> Volume:
        look = Look(folder, listing)
        files = self.files | read_files(look, look.unread(self.files), self._progress)
        if files.keys() != listing.pages.keys() or len(files) != len(self.files):
            files = {path: files[path] for path in sorted(listing.pages)}
        self.files, texts = files, _configs(folder, listing)
        last, source = self.volume, self.source
        catalogue = last.catalogue_for(files, texts) if last else Catalogue(files, texts)
        return Volume(source, folder, source.commit, listing, files, texts, catalogue, self._linked)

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


def _is_one_finished_save(folder: Folder, listing: Listing, edited: list[str]) -> bool:
    is_finished = (folder.stamp(path) == listing.pages[path] for path in edited)
    return len(edited) <= 1 and all(is_finished) and folder.has_entries_of(listing)


def _listing(folder: Folder, saved: Listing | None) -> Listing:
    """Most of an edit's cost would go on looking at every file again."""
    return saved if saved and folder.has_entries_of(saved) else folder.scan()


def _configs(folder: Folder, listing: Listing) -> dict[str, str]:
    texts = {}
    for path, stamp in sorted(listing.configs.items()):
        with suppress(Unreadable, OSError):
            texts[path] = folder.read(path, stamp, is_config=True)
    return texts
