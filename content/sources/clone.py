"""A shallow clone of a git repository, kept in the cache and shared by all workers."""

import hashlib
import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..progress import Progress
from .git_command import Git, PublicGit
from .remote import Remote

log = logging.getLogger("fanlight.content")

_FETCHED = "refs/fanlight/fetched"
_FETCH = (
    *("fetch", "--quiet", "--progress", "--no-tags"),
    *("--no-recurse-submodules", "--no-write-fetch-head"),
)
_HISTORY = ("+refs/heads/*:refs/history/heads/*", "+refs/tags/*:refs/history/tags/*")
_SHORT_ID = re.compile(r"[0-9a-fA-F]{4,}")
_SHA256_DIGITS = 64


class Clone:
    """Keeps a git clone, whose files change only within `fetch`, and not while they are `held`."""

    def __init__(
        self, remote: Remote, cache_root: Path, progress: Progress, *, public_only: bool = False
    ) -> None:
        self.remote, self._progress = remote, progress
        # Without the credentials, so that a new token still finds the last good files.
        name = hashlib.sha256(str(remote).encode()).hexdigest()[:24]
        # What the operator's keys have fetched must not be found by asking for the same address.
        self._home = cache_root / ("public-git" if public_only else "git") / name
        self.tree = self._home / "tree"
        self._git_folder = self.tree / ".git"
        self._command = (PublicGit if public_only else Git)(remote, self.tree, progress)
        self._git = self._command.run

    @property
    def commit(self) -> str | None:
        """Return the commit that is checked out, if all of its files are there."""
        with suppress(OSError):
            return (self._home / "commit").read_text("latin-1") if self.tree.is_dir() else None
        return None

    @property
    def folder(self) -> str | None:
        """Return the folder that the address names, now that its ref is known."""
        return self.remote.folder_after(self._known_ref or self.remote.ref)

    @property
    def _known_ref(self) -> str | None:
        """Return the whole name or id that the address's ref has turned out to mean."""
        with suppress(OSError, ValueError):
            return (self._home / "ref").read_text("utf-8")
        return None

    def probe(self) -> None:
        """Raise `SetupError` unless a repository answers at this very address."""
        with self._locked("fetch"):
            self.tree.mkdir(exist_ok=True)
            self._command.call_remote(
                "-c", "http.followRedirects=false", "ls-remote", "--heads", "origin"
            )

    def held(self) -> AbstractContextManager[None]:
        return self._locked("files")

    def fetch(self) -> None:
        """Bring the files up to date, or raise `SetupError` and leave the last good ones."""
        try:
            with self._locked("fetch"):
                self._discard_damage()
                self._update()
        except OSError as error:
            raise SetupError(f"Cannot keep the clone of {self.remote}: {error}") from None

    def _update(self) -> None:
        # Until a fetch has succeeded, the next one checks the objects and the ref first.
        is_sound = (self._home / "git.stamp").exists() and self._git_folder.exists()
        _remove(self._home / "git.stamp")
        try:
            self._download(self._known_ref if is_sound else None)
        except SetupError:
            # The last commit may still be there, for files that a crash or damage took.
            with suppress(SetupError):
                self._check_out()
            raise
        self._check_out()
        (self._home / "git.stamp").write_bytes(_stamp(self._git_folder))

    def _discard_damage(self) -> None:
        """Delete the files or the repository, if something other than `fetch` has changed them."""
        self.tree.mkdir(exist_ok=True)
        # Not `git status`: it calls some files modified as soon as they are checked out.
        if not self._has_stamp(self.tree, "files.stamp"):
            if self.commit:
                log.info("The files of %s have changed in the cache; restoring them.", self.remote)
            with self.held():
                files = set(self.tree.iterdir()) - {self._git_folder}
                for path in (self._home / "commit", self._git_folder / "index", *files):
                    _remove(path)
        if self._git_folder.exists() and not self._has_stamp(self._git_folder, "git.stamp"):
            # Only a process that was killed can have left these.
            for stale in self._git_folder.rglob("*.lock"):
                stale.unlink()
            try:
                self._git("fsck", "--no-dangling")
            except SetupError:
                log.warning("The clone of %s is damaged; fetching it again.", self.remote)
                _remove(self._git_folder)

    def _has_stamp(self, folder: Path, name: str) -> bool:
        file = self._home / name
        return file.exists() and file.read_bytes() == _stamp(folder)

    def _download(self, ref: str | None) -> None:
        ref = ref or self._prepare()
        self._command.call_remote(*_FETCH, "--depth=1", "origin", f"+{ref}:{_FETCHED}")
        (self._home / "ref").write_text(ref, "utf-8")

    def _prepare(self) -> str:
        """Make a repository with the remote's kind of ids, and return the ref to fetch into it."""
        listing = self._command.call_remote("ls-remote", "--heads", "--tags", "origin")
        names = {line.partition("\t")[2] for line in listing.split("\n")}
        digits = len(listing.partition("\t")[0])
        init = ["init", "--quiet", "--template="]
        init.append(f"--object-format={'sha256' if digits == _SHA256_DIGITS else 'sha1'}")
        self._git(*init)
        if name := self.remote.ref_among(names):
            return name
        ref = self.remote.ref
        if len(ref) < digits and _SHORT_ID.fullmatch(ref):
            # A host sends a commit only by its whole id, which the history gives.
            self._command.call_remote(*_FETCH, "--filter=tree:0", "origin", *_HISTORY)
            try:
                return self._git("rev-parse", "--verify", f"{ref}^{{commit}}")
            except SetupError:
                cause = "no branch or tag has that name, and no single commit's id starts so"
                raise SetupError(f"Cannot fetch {self.remote}: {cause}") from None
            finally:
                _remove(self._git_folder)
                self._git(*init)
        return ref

    def _check_out(self) -> None:
        fetched = self._git("rev-parse", "--verify", f"{_FETCHED}^{{commit}}")
        if fetched != self.commit or not (self._git_folder / "index").exists():
            with self.held():
                _remove(self._home / "commit")
                self._git("checkout", "--quiet", "--force", "--detach", fetched)
                self._git("clean", "--quiet", "-ffdx")
                (self._home / "files.stamp").write_bytes(_stamp(self.tree))
                (self._home / "commit").write_text(fetched)

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        try:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            held = self._progress.lock(self._home / f"{name}.lock")
        except OSError as error:
            raise SetupError(f"A git source needs a cache_dir to write to: {error}") from None
        with held:
            yield


def _stamp(folder: Path) -> bytes:
    """Return a digest that changes when anything in the folder, outside its `.git`, is written."""
    digest = hashlib.sha256()
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(set(folders) - {".git"})
        for name in [*folders, *sorted(files)]:
            status = Path(parent, name).lstat()
            facts = parent, name, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            digest.update(ascii(facts).encode())
    return digest.digest()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()
