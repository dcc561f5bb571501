"""Build snapshots of a folder, doing again only the work that its changes call for."""

import logging
import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from .assembly import Assembly
from .documents import Source, are_one_version, read_sources
from .folder import Blocked, Folder, Listing, Problem
from .mishaps import Attempt
from .options import ContentError, ContentOptions
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .cache import Cache

log = logging.getLogger("fanlight.content")

CACHED_FROM_BYTES = 500_000
"""A smaller folder builds in memory about as fast as its cache would load."""
DENIED_SECONDS, FAILING_SECONDS = 3, 30
"""How long a file that cannot be read holds back a new snapshot, before it is left out."""

_READ_TRIES = 5
_WARNINGS_SHOWN = 20


class Builder:
    """Blocking, and for one thread at a time."""

    def __init__(self, options: ContentOptions) -> None:
        self.folder = Folder(options)
        self.is_incomplete = False
        """Whether the last snapshot lacks files that the system failed to read."""
        self._options = options
        self._listing: Listing | None = None
        """Of the last snapshot."""
        self._sources: dict[str, Source] = {}
        self._is_published = False
        """Whether the last snapshot was made from `_sources`."""
        self._blocked_since: dict[str, float] = {}
        self._problems: set[Problem] = set()
        self._cache_works = True

    def build(self, size: int) -> Snapshot:
        """`size` is that of the Markdown in the folder, as last seen."""
        self._is_published = False
        with self._cache(size) as cache:
            if cache and not self._sources:
                self._sources = cache.load_sources()
            assembly = self._read()
            listing = assembly.listing
            blocked = self._blocked(listing)
            self._wait_for(blocked)
            snapshot = self._assemble(assembly, cache)
        problems = [problem for source in self._sources.values() for problem in source.problems]
        self._warn(listing.problems + [file.problem for file in blocked] + problems)
        if not snapshot.pages and self._listing is None:
            root = self.folder.root
            raise ContentError(f"Every Markdown file in {root} is a draft or cannot be read.")
        self._listing, self._is_published = listing, True
        self.is_incomplete = not all(file.is_denied for file in blocked)
        return snapshot

    def is_current(self, listing: Listing) -> bool:
        """Whether the last snapshot still shows the folder as it is."""
        return (
            self._is_published
            and listing == self._listing
            and all(
                source.needs_no_reading(self.folder, listing)
                for source in self._sources.values()
                if source.needs or source.blocked
            )
        )

    def _read(self) -> Assembly:
        """Bring the sources up to date, all from one version of the folder."""
        for tries_left in reversed(range(_READ_TRIES)):
            folder = self.folder.pinned()
            listing = folder.scan()
            self._sources = read_sources(folder, listing, self._sources)
            if tries_left and not all(file.is_denied for file in self._blocked(listing)):
                continue
            later = folder.scan()
            if later.problems == listing.problems and are_one_version(self._sources, folder, later):
                return Assembly(self._options, folder, listing)
        raise ContentError(f"The docs folder {self.folder.root} keeps changing as it is read.")

    def _blocked(self, listing: Listing) -> list[Blocked]:
        files = (file for source in self._sources.values() for file in source.blocked)
        return [*listing.blocked, *files]

    def _wait_for(self, blocked: list[Blocked]) -> None:
        """Refuse to replace a good snapshot while a failure to read may still pass."""
        now = time.monotonic()
        # At the start there is no better snapshot to serve meanwhile.
        first_seen = now if self._listing else -math.inf
        since = {file.path: self._blocked_since.get(file.path, first_seen) for file in blocked}
        self._blocked_since = since
        for file in blocked:
            if now - since[file.path] < (DENIED_SECONDS if file.is_denied else FAILING_SECONDS):
                raise ContentError(f"Cannot read {file.path}: {os.strerror(file.errno)}.")

    def _assemble(self, assembly: Assembly, cache: "Cache | None") -> Snapshot:
        with Attempt():
            return self._snapshot(assembly, cache)
        self._sources = assembly.skip_odd(self._sources)
        if cache is None:
            return assembly.snapshot(self._sources)
        with Attempt() as afresh:
            cache.clear()
            return self._snapshot(assembly, cache)
        snapshot = assembly.snapshot(self._sources)
        self._give_up_cache(afresh.mishap)
        return snapshot

    def _snapshot(self, assembly: Assembly, cache: "Cache | None") -> Snapshot:
        if cache is None:
            return assembly.snapshot(self._sources)
        return assembly.snapshot(self._sources, partial(cache.index, sources=self._sources))

    @contextmanager
    def _cache(self, size: int) -> Iterator["Cache | None"]:
        """The cache, locked, if the folder is large enough to gain from one."""
        with ExitStack() as stack:
            cache = None
            if size >= CACHED_FROM_BYTES and self._cache_works:
                from .cache import Cache

                try:
                    cache = stack.enter_context(Cache(self._options).locked())
                except OSError as error:
                    self._give_up_cache(error)
            yield cache

    def _give_up_cache(self, cause: object) -> None:
        log.warning("Cannot use the cache, so the index is kept in memory: %s", cause)
        self._cache_works = False

    def _warn(self, problems: list[Problem]) -> None:
        new = [problem for problem in problems if problem not in self._problems]
        for problem in new[:_WARNINGS_SHOWN]:
            log.warning("%s", problem)
        if len(new) > _WARNINGS_SHOWN:
            log.warning("%d more warnings: `fanlight check` lists all.", len(new) - _WARNINGS_SHOWN)
        self._problems = set(problems)
