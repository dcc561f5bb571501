"""Build snapshots of the docs, doing again only the work that its changes call for."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from fanlight.capabilities.errors import SetupError

from ..attempts import Attempt
from ..pages.documents import ParsedFile, are_one_version, read_files
from ..settings import DocsSettings
from ..snapshot import Snapshot
from ..sources.source import Blocked, Listing, Problem, Source
from .assembly import Assembly

if TYPE_CHECKING:
    from .cache import Cache

log = logging.getLogger("fanlight.content")

CACHED_FROM_BYTES = 500_000
"""A smaller source builds in memory about as fast as its cache would load."""
DENIED_SECONDS, FAILING_SECONDS = 3, 30
"""How long a file that cannot be read holds back a new snapshot, before it is left out."""

_READ_TRIES = 5
_WARNINGS_SHOWN = 20


class Builder:
    """Builds snapshots of a source of docs. It blocks, and is not thread-safe."""

    def __init__(
        self, source: Source, settings: DocsSettings, is_reserved: Callable[[str], bool]
    ) -> None:
        self.source = source
        self._is_reserved = is_reserved
        self.is_incomplete = False
        """Whether the last snapshot lacks files that the system failed to read."""
        self._settings = settings
        self._listing: Listing | None = None
        """Of the last snapshot."""
        self._files: dict[str, ParsedFile] = {}
        self._is_published = False
        """Whether the last snapshot was made from `_files`."""
        self._blocked_since: dict[str, float] = {}
        self._problems: set[Problem] = set()
        self._cache_works = True

    def build(self, size: int) -> Snapshot:
        """`size` is that of the Markdown in the source, as last seen."""
        self._is_published = False
        with self._cache(size) as cache:
            if cache and not self._files:
                self._files = cache.load_files()
            assembly = self._read()
            listing = assembly.listing
            blocked = self._blocked(listing)
            self._wait_for(blocked)
            snapshot = self._assemble(assembly, cache)
        problems = [problem for file in self._files.values() for problem in file.problems]
        self._warn(listing.problems + [file.problem for file in blocked] + problems)
        if not snapshot.pages and self._listing is None:
            root = self.source.root
            raise SetupError(f"Every Markdown file in {root} is a draft or cannot be read.")
        self._listing, self._is_published = listing, True
        self.is_incomplete = not all(file.is_denied for file in blocked)
        return snapshot

    def is_current(self, listing: Listing) -> bool:
        """Whether the last snapshot still shows the source as it is."""
        return (
            self._is_published
            and listing == self._listing
            and all(
                file.is_current(self.source, listing)
                for file in self._files.values()
                if file.needs or file.blocked
            )
        )

    def _read(self) -> Assembly:
        """Bring the files up to date, all from one version of the source."""
        for tries_left in reversed(range(_READ_TRIES)):
            source = self.source.pinned()
            listing = source.scan()
            self._files = read_files(source, listing, self._files, self._settings.max_file_bytes)
            if tries_left and not all(file.is_denied for file in self._blocked(listing)):
                continue
            later = source.scan()
            if later.problems == listing.problems and are_one_version(self._files, source, later):
                return Assembly(self._settings.name, self._is_reserved, source, listing)
        raise SetupError(f"The docs folder {self.source.root} keeps changing as it is read.")

    def _blocked(self, listing: Listing) -> list[Blocked]:
        files = (file for parsed in self._files.values() for file in parsed.blocked)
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
                raise SetupError(f"Cannot read {file.path}: {os.strerror(file.errno)}.")

    def _assemble(self, assembly: Assembly, cache: "Cache | None") -> Snapshot:
        with Attempt():
            return self._snapshot(assembly, cache)
        self._files = assembly.skip_odd(self._files)
        if cache is None:
            return assembly.snapshot(self._files)
        with Attempt() as afresh:
            cache.clear()
            return self._snapshot(assembly, cache)
        snapshot = assembly.snapshot(self._files)
        self._give_up_cache(afresh.error)
        return snapshot

    def _snapshot(self, assembly: Assembly, cache: "Cache | None") -> Snapshot:
        if cache is None:
            return assembly.snapshot(self._files)
        return assembly.snapshot(self._files, partial(cache.index, files=self._files))

    @contextmanager
    def _cache(self, size: int) -> Iterator["Cache | None"]:
        """The cache, locked, if the source is large enough to gain from one."""
        with ExitStack() as stack:
            cache = None
            if size >= CACHED_FROM_BYTES and self._cache_works:
                from .cache import Cache

                try:
                    cache = stack.enter_context(Cache(self.source.root, self._settings).locked())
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
