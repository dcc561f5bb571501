"""Keep a large folder's parsed pages and index between runs, shared by all workers.

A generation is a directory that never changes once it has its name. The next one starts as hard
links to the last one's index files, takes only the difference, and is renamed into place whole.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import msgspec
from filelock import FileLock

from .documents import Source
from .options import ContentOptions, cache_root
from .pages import Page
from .search.index import SearchIndex, key_of

_UNUSED_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True, slots=True)
class _Manifest:
    keys: set[int]
    files: dict[str, tuple[int, int]]
    """The size and modification time of each, to notice one that was altered or removed."""


class Cache:
    """Its methods raise `OSError` or `ValueError` if the cache is unwritable or damaged."""

    def __init__(self, options: ContentOptions) -> None:
        root = Path(options.root).expanduser().absolute()
        identity = (_code_version(), str(root), options.exclude, options.max_file_bytes)
        name = hashlib.sha256(ascii(identity).encode()).hexdigest()[:24]
        self._home = cache_root(options.cache_dir) / "folders" / name
        self._current = self._home / "current"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """While one worker builds, the others wait here and then find its work."""
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._home / "lock"):
            os.utime(self._home)
            yield

    def load_sources(self) -> dict[str, Source]:
        if self._manifest() is None:
            return {}
        return msgspec.msgpack.decode(
            (self._current / "sources").read_bytes(), type=dict[str, Source]
        )

    def index(
        self, pages: Sequence[Page], sources: dict[str, Source], *, unchanged: bool
    ) -> SearchIndex:
        """Open the index of these pages, after publishing a new generation if one is needed."""
        manifest, keys = self._manifest(), set(map(key_of, pages))
        if not (manifest and manifest.keys == keys and unchanged):
            draft, retired = self._home / "draft", self._home / "retired"
            for leftover in (draft, retired):
                shutil.rmtree(leftover, ignore_errors=True)
            if manifest:
                skip = shutil.ignore_patterns("*.lock", "sources", "manifest")
                shutil.copytree(self._current, draft, ignore=skip, copy_function=_link)
            draft.mkdir(exist_ok=True)
            SearchIndex(pages, draft, manifest.keys if manifest else ())
            (draft / "sources").write_bytes(msgspec.msgpack.encode(sources))
            (draft / "manifest").write_bytes(msgspec.msgpack.encode(_Manifest(keys, _files(draft))))
            if self._current.exists():
                self._current.rename(retired)
            draft.rename(self._current)
            # Open indexes keep their files mapped, so other workers do not miss them.
            shutil.rmtree(retired, ignore_errors=True)
            self._remove_unused()
        return SearchIndex(pages, self._current, keys)

    def clear(self) -> None:
        shutil.rmtree(self._current, ignore_errors=True)

    def _manifest(self) -> _Manifest | None:
        try:
            data = (self._current / "manifest").read_bytes()
            manifest = msgspec.msgpack.decode(data, type=_Manifest)
        except (OSError, ValueError):
            return None
        return manifest if manifest.files.items() <= _files(self._current).items() else None

    def _remove_unused(self) -> None:
        for home in self._home.parent.iterdir():
            with suppress(OSError):
                if time.time() - home.stat().st_mtime > _UNUSED_SECONDS:
                    shutil.rmtree(home)


def _files(directory: Path) -> dict[str, tuple[int, int]]:
    files = (file for file in directory.rglob("*") if file.is_file() and file.suffix != ".lock")
    found = {file.relative_to(directory).as_posix(): file.stat() for file in files}
    return {name: (status.st_size, status.st_mtime_ns) for name, status in found.items()}


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


@cache
def _code_version() -> str:
    """The format's version is a digest of the code that writes it, so it cannot be forgotten."""
    digest = hashlib.sha256(f"{version('tantivy')} {version('pyromark')}".encode())
    for file in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()
