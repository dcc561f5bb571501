"""A gateway's own folder for copies of an index's files."""

import fcntl
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from fanlight.capabilities.errors import SetupError

from ..pages.records import OpenFile

_PREFIX = "fanlight-copies-"
_NEW_SECONDS = 60


class Scratch:
    """It lies in the cache if it can, since the system's temporary folder may be in memory."""

    def __init__(self, cache: Path) -> None:
        try:
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path = Path(mkdtemp(prefix=_PREFIX, dir=cache))
        except OSError:
            try:
                self.path = Path(mkdtemp(prefix=_PREFIX))
            except OSError as error:
                raise SetupError(f"An index needs a cache_dir to write to: {error}") from None
        self._lock = _lock(self.path)
        # Those of gateways that were killed. A new one may not have been locked yet.
        for other in self.path.parent.glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > _NEW_SECONDS and _lock(other):
                    shutil.rmtree(other)

    def close(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


def _lock(folder: Path) -> OpenFile | None:
    opened = OpenFile(os.open(folder, os.O_RDONLY))
    with suppress(OSError):
        fcntl.flock(opened.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return opened
    return None
