"""A shallow clone of a git repository, kept in the cache and shared by all workers."""

import hashlib
import logging
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..formats.markdown.plain import one_line
from ..progress import Progress
from .remote import Remote

log = logging.getLogger("fanlight.content")

_TIMEOUT_SECONDS = 600
_FETCHED = "refs/fanlight/fetched"
_ALIAS = "fanlight:origin"
_COUNT = re.compile(rb"\d+% \((\d+)/(\d+)\)")
_PROGRESS_LINE = re.compile(r"\d+% \(\d+/\d+\)|^remote: \w+ (?:objects: \d+|\d+ \(delta)")
_LOOK_SECONDS = 0.1
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.logAllRefUpdates": "false",
    "gc.autoDetach": "false",
    "gc.pruneExpire": "now",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "30",
}
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}
# printf is built into the shell, so the token is in no process's arguments.
_HELPER = """!f() { test "$1" != get || printf '%s\\n' "$FANLIGHT_GIT_LOGIN"; }; f"""
# These would point git at the repository whose hook started Fanlight.
_REPOSITORY_VARIABLES = ("GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX")


class Clone:
    """Keeps a git clone, whose files change only within `fetch`, and not while they are `held`."""

    def __init__(self, remote: Remote, cache_root: Path, progress: Progress) -> None:
        self.remote, self._progress = remote, progress
        self._target = remote
        """Where git connects, once the operator's `insteadOf` rules have been applied."""
        self._user_is_name = False
        # Without the credentials, so that a new token still finds the last good files.
        self._home = cache_root / "git" / hashlib.sha256(str(remote).encode()).hexdigest()[:24]
        self.tree = self._home / "tree"
        self._git_folder = self.tree / ".git"

    @property
    def commit(self) -> str | None:
        """Return the commit that is checked out, if all of its files are there."""
        with suppress(OSError):
            return (self._home / "commit").read_text("latin-1") if self.tree.is_dir() else None
        return None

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
        # Until a fetch has succeeded, the next one checks the objects first.
        _remove(self._home / "git.stamp")
        try:
            self._download()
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

    def _download(self) -> None:
        if not self._git_folder.exists():
            self._git("init", "--quiet", "--template=")
        if not (self.remote.user or self.remote.password):
            # A rule of the operator's can add a token, which must be kept apart too.
            self._target = self.remote.at(self._git("ls-remote", "--get-url", self.remote.url))
        fetch = ["fetch", "--quiet", "--progress", "--depth=1", "--no-tags"]
        fetch += ["--no-recurse-submodules", "--no-write-fetch-head"]
        fetch += ["origin", f"+{self.remote.ref}:{_FETCHED}"]
        self._user_is_name = False
        try:
            self._git(*fetch)
        except SetupError as error:
            is_lone_user = self._target.user and not self._target.password
            if not (is_lone_user and "Authentication failed" in str(error)):
                raise
            # It was no token, so it may be a name whose password the operator's helpers have.
            self._user_is_name = True
            self._git(*fetch)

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

    def _git(self, *arguments: str) -> str:
        try:
            with subprocess.Popen(
                ["git", *arguments],
                cwd=self.tree,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            ) as git:
                output, errors = self._follow(git)
        except subprocess.TimeoutExpired:
            cause = f"git took over {_TIMEOUT_SECONDS} seconds"
        except OSError as error:
            cause = f"git cannot be run ({error.strerror}). Is it installed?"
        else:
            if not git.returncode:
                return output.decode().strip()
            lines = errors.decode(errors="replace").splitlines()
            said = " ".join(line for line in lines if not _PROGRESS_LINE.search(line))
            cause = one_line(self._target.redact(said), 400)
        raise SetupError(f"Cannot fetch {self.remote}: {cause}")

    def _follow(self, git: "subprocess.Popen[bytes]") -> tuple[bytes, bytes]:
        """Wait for its output, and pass on the counts that it prints meanwhile."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        try:
            self._progress.advance(0)
            while True:
                try:
                    return git.communicate(timeout=_LOOK_SECONDS)
                except subprocess.TimeoutExpired as running:
                    if time.monotonic() > deadline:
                        raise
                    counts = _COUNT.findall((running.stderr or b"")[-200:]) or [(0, 0)]
                    self._progress.reach(*map(int, counts[-1]))
        finally:
            if git.poll() is None:
                _end(git.pid)

    def _environment(self) -> dict[str, str]:
        """Return git's variables. They hold its settings, so that none is stored or listed."""
        found = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        target = self._target
        # Git rewrites a URL once, so going by an alias keeps any other rule off it.
        config = [*_CONFIG.items(), ("remote.origin.url", _ALIAS)]
        config.append((f"url.{target.url}.insteadOf", _ALIAS))
        # Only for this scheme, host and port, so that a redirect takes the token nowhere else.
        section = "credential." + "/".join(target.url.split("/")[:3])
        if self._user_is_name:
            config.append((f"{section}.username", target.user))
        elif target.user or target.password:
            # The empty value drops the operator's helpers, which would store the token.
            config += [(f"{section}.helper", ""), (f"{section}.helper", _HELPER)]
            found["FANLIGHT_GIT_LOGIN"] = f"username={target.user}\npassword={target.password}"
        first = int(found.get("GIT_CONFIG_COUNT") or 0)
        for n, (key, value) in enumerate(config, first):
            found |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
        return found | {
            **_NO_PROMPTS,
            "GIT_CONFIG_COUNT": str(first + len(config)),
            "GIT_DIR": str(self._git_folder),
            "GIT_WORK_TREE": str(self.tree),
            "LANGUAGE": "en",  # Its messages are matched.
        }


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


def _end(pid: int) -> None:
    """Stop a process and its children. It has no group of its own, so that ssh can prompt."""
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if b"\nPPid:\t%d\n" % pid in status.read_bytes():
                children.append(int(status.parent.name))
    with suppress(OSError):
        os.kill(pid, signal.SIGTERM)
    for child in children:
        _end(child)
