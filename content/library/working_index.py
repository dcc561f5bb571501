"""A process's own copy of a large index, which takes edits at the cost of what they change."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from ..index.holdings import Holdings
from ..index.search_index import SearchIndex
from ..index.writing import IndexFiles
from ..pages.page import Page
from ..progress import Progress

_PREFIX = "fanlight-index-"
_MOST_RECENT = 16


class WorkingIndex:
    """It lies outside the cache, which anyone may alter at any time."""

    def __init__(self, holdings: Holdings, copy_to: Callable[[Path], None]) -> None:
        _remove_abandoned()
        directory = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self.close = weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True)
        self._owned = FileLock(directory / "owner", thread_local=False).acquire()
        copy_to(directory)
        self._files = IndexFiles(directory)
        self.holdings = holdings
        """Without the recent pages."""
        self._recent: set[int] = set()

    def index(self, pages: Sequence[Page], progress: Progress) -> SearchIndex:
        """Each write makes a segment, and tantivy merges all, however large, once it has eight.

        So the recently edited pages are written again each time, in a segment that replaces theirs.
        """
        by_key = {page.key: page for page in pages}
        held = self.holdings.keys
        added, removed = by_key.keys() - held, held - by_key.keys()
        in_order = [page for key, page in by_key.items() if key in added]
        self._files.write(in_order, removed | self._recent, progress)
        self._recent = added if len(added) < _MOST_RECENT else set()
        self.holdings = self.holdings.after(by_key.keys() - self._recent)
        return SearchIndex(pages, *self._files.searchers(has_ghosts=True))


def _remove_abandoned() -> None:
    """Those of processes that were killed."""
    for owner in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/owner"):
        # The index's files are there only once its maker has the lock.
        with suppress(OSError):
            if (owner.parent / "pages").exists():
                with FileLock(owner, blocking=False):
                    shutil.rmtree(owner.parent)
