"""The store of one source: tell whether it is up to date, and bring it up to date."""

import math
import os
import time
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..generators.inputs import Inputs
from ..generators.site import MARKERS
from ..pages.catalog_data import SourcePages
from ..pages.reader import Reader, ReadingRules
from ..progress import Progress
from ..search.retrievers.base import Retriever
from ..sources.folder import Folder
from ..sources.listing import Blocked, Listing
from ..sources.scanning import scan
from ..sources.source import Source
from .build import Build, Builder
from .directory import Directory
from .documents import DocumentWriter
from .records import BuildState, Summary
from .saving import PAGES, STATE, SUMMARY, save

DENIED_SECONDS, FAILING_SECONDS = 3, 30
"""How long a file that cannot be read holds back a new build, before it is left out."""

SETTLE_SECONDS, _SETTLE_TRIES = 0.05, 6


class Store:
    """Keeps the files that one source is built into. Its methods raise `SetupError`."""

    def __init__(
        self, source: Source, path: Path, retriever: Retriever, progress: Progress
    ) -> None:
        self.source, self.directory = source, Directory(path)
        self.summary: Summary | None = None
        self.folder: Folder | None = None
        """The docs folder, as it was last opened."""
        self._retriever, self._progress = retriever, progress
        self._listing: Listing | None = None
        """What `has_changed` found. Listing is most of the cost of an edit, so it is done once."""
        self._blocked_since: dict[str, float] = {}

    @property
    def is_due(self) -> bool:
        """Return whether a date has passed on which a page is published or expires."""
        return self.summary is not None and time.time() >= self.summary.freshness.rules.next_change

    def has_changed(self) -> bool:
        """Return whether the source differs from the store. It needs no lock."""
        if self.summary is None or self.directory.is_altered():
            return True
        if self.folder and self._has_revision(self.summary):
            return False
        with self.source.open() as folder:
            listing = self._scan(folder, self.summary)
            if self._matches(self.summary, folder, listing):
                return False
            self._listing = self._settled(listing, folder, self.summary)
        return True

    def reload(self) -> None:
        """Take in whatever another process has built. Call it under the directory's lock."""
        self.summary = self.directory.read(SUMMARY, Summary) if self.directory.verify() else None

    def update(self) -> None:
        """Build what has changed, if anything has. Call it under the lock, after `reload`."""
        listing, self._listing = self._listing, None
        is_start = self.folder is None
        if (summary := self.summary) and not (is_start and summary.freshness.has_crashes):
            with self.source.open() as folder:
                is_current = self._has_revision(summary)
                if not is_current:
                    if not (listing and listing.has_same_entries(folder.root)):
                        listing = self._scan(folder, summary)
                    is_current = self._matches(summary, folder, listing)
            if is_current:
                # What another process has left out holds back no later build of this one.
                self._blocked_since = {path: -math.inf for path, _ in summary.freshness.blocked}
                self.folder = folder
                return
        last = self._last_build(is_start)
        indexed = {page.key for page in last.pages.pages if page.is_listed} if last else set()
        with DocumentWriter(self.directory.path) as documents:
            builder = Builder(self.source, last, documents, self._progress)
            build, folder, revision = builder.build(listing)
            self._wait_for(build.blocked, is_start)
            self.summary = None
            self.summary = save(
                build, revision, indexed, self.directory, documents, self._retriever, self._progress
            )
        self.folder = folder

    def pages(self) -> SourcePages:
        return self.directory.read(PAGES, SourcePages)

    def _last_build(self, is_start: bool) -> Build | None:
        if (summary := self.summary) is None:
            return None
        state = self.directory.read(STATE, BuildState)
        for file in state.files.values():
            if is_start and file.has_crashed:
                file.inputs = {}  # It is read again.
        rules = summary.freshness.rules
        return Build(state, self.pages(), summary.sections, rules, summary.layout, Listing())

    def _has_revision(self, summary: Summary) -> bool:
        revision, built = self.source.revision, summary.freshness
        is_settled = summary.is_complete and not built.blocked and not self.is_due
        return revision is not None and revision == built.revision and is_settled

    def _matches(self, summary: Summary, folder: Folder, listing: Listing) -> bool:
        built, reader = summary.freshness, Reader(folder, listing, ReadingRules({}))

        def is_still_blocked(path: str) -> bool:
            stamp = reader.stamp(path)
            return stamp is not None and reader.digest(path, stamp) is None

        return (
            self.source.revision == built.revision
            and listing.digest() == built.listing
            and all(reader.stamp(path) == stamp for path, stamp in built.included.items())
            and all(is_still_blocked(path) for path, _ in built.blocked)
            and Inputs(folder).still_gives(built.rules)
        )

    def _scan(self, folder: Folder, summary: Summary) -> Listing:
        return scan(folder, MARKERS, summary.freshness.listed_ignored)

    def _settled(self, listing: Listing, folder: Folder, summary: Summary) -> Listing:
        """Let a save or a checkout finish, so that half of one is not published."""
        since = max(stamp.changed_ns for stamp in listing.pages.values()) if listing.pages else 0
        since -= int(SETTLE_SECONDS * 1e9)
        newest = [path for path, stamp in listing.pages.items() if stamp.changed_ns > since]
        time.sleep(SETTLE_SECONDS)
        is_one_save = len(newest) == 1 and folder.stamp(newest[0]) == listing.pages[newest[0]]
        if is_one_save and listing.has_same_entries(folder.root):
            return listing
        for _ in range(_SETTLE_TRIES):
            before, listing = listing, self._scan(folder, summary)
            if listing == before:
                break
            time.sleep(SETTLE_SECONDS)
        return listing

    def _wait_for(self, blocked: list[Blocked], is_start: bool) -> None:
        """Refuse to replace a good build while a failure to read may still pass."""
        now = time.monotonic()
        # At the start there is no better one to serve meanwhile.
        first_seen = -math.inf if is_start else now
        since = {file.path: self._blocked_since.get(file.path, first_seen) for file in blocked}
        self._blocked_since = since
        for file in blocked:
            if now - since[file.path] < (DENIED_SECONDS if file.is_denied else FAILING_SECONDS):
                raise SetupError(f"Cannot read {file.path}: {os.strerror(file.errno)}.")
