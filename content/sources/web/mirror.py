"""The copy of a site in the cache, which all workers share."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from fanlight.capabilities.errors import SetupError

from ...progress import Progress
from .state import State

T = TypeVar("T")


class Mirror:
    """Keeps a site's pages in `tree`. They change only in `publish`, and not while `held`."""

    def __init__(self, home: Path, progress: Progress) -> None:
        self.tree, self.bodies = home / "tree", home / "bodies"
        self._home, self._progress = home, progress

    @property
    def revision(self) -> str | None:
        with suppress(OSError):
            return (self._home / "revision").read_text("latin-1") if self.tree.is_dir() else None
        return None

    def held(self) -> AbstractContextManager[None]:
        return self._locked("files")

    def crawling(self) -> AbstractContextManager[None]:
        return self._locked("crawl")

    def state(self) -> State:
        return self._read("state.json", State) or State()

    def published_urls(self) -> dict[str, str]:
        return self._read("published.json", dict[str, str]) or {}

    def save(self, state: State) -> None:
        """Keep the state, and only the bodies that it names."""
        self._write(self._home / "state.json", msgspec.json.encode(state))
        wanted = {resource.digest for resource in state.resources.values()}
        for file in self.bodies.iterdir():
            if file.name not in wanted:
                file.unlink()

    def publish(self, texts: Iterable[tuple[str, str]], urls: Mapping[str, str]) -> None:
        """Make the tree hold just these files. One that is unchanged is not touched."""
        listed = msgspec.json.encode(urls, order="sorted")
        digest = hashlib.sha256(listed)
        with self.held():
            # It keeps the rules of a repository or a generator around the cache off these pages.
            (self.tree / ".git").mkdir(parents=True, exist_ok=True)
            for name, text in texts:
                file, data = self.tree / name, text.encode()
                if not (file.is_file() and file.read_bytes() == data):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    self._write(file, data)
                digest.update(hashlib.sha256(data).digest())
            self._remove_all_but(urls)
            self._write(self._home / "published.json", listed)
            self._write(self._home / "revision", digest.hexdigest().encode())

    def _remove_all_but(self, names: Collection[str]) -> None:
        # By inode, since some disks take `A.html` and `a.html` for one file.
        kept = {(self.tree / name).stat().st_ino for name in names}
        for path in sorted(self.tree.rglob("*"), reverse=True):
            if not path.is_dir():
                if path.lstat().st_ino not in kept:
                    path.unlink()
            elif path.name != ".git" and not any(path.iterdir()):
                path.rmdir()

    def _read(self, name: str, kind: type[T]) -> T | None:
        with suppress(OSError, ValueError):
            return msgspec.json.decode((self._home / name).read_bytes(), type=kind)
        return None

    def _write(self, file: Path, data: bytes) -> None:
        (partial := self._home / "partial").write_bytes(data)
        partial.replace(file)

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        try:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.bodies.mkdir(exist_ok=True)
            held = self._progress.lock(self._home / f"{name}.lock")
        except OSError as error:
            raise SetupError(f"A site needs a cache_dir to write to: {error}") from None
        with held:
            yield
