"""A shallow clone of a git repository, kept in the cache and shared by all workers."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from fanlight.capabilities.errors import SetupError

from ..formats.markdown.plain import one_line
from ..locks import lock
from ..progress import Progress

_TIMEOUT_SECONDS = 600
_FETCHED = "refs/fanlight/fetched"
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|\?[^\s'\"]*")
_WEB_PAGE = re.compile(r"(https://[^/]+/.+?)/(?:-/)?tree/([^/]+)/?(.*)")
_REF = re.compile(r"\w[\w./@+-]*")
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
# These would point git at the repository whose hook started Fanlight.
_REPOSITORY_VARIABLES = ("GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX")


@dataclass(frozen=True, slots=True)
class Remote:
    url: str = field(repr=False)
    ref: str
    folder: str | None

    @classmethod
    def parse(cls, location: str) -> Self:
        """`URL`, `URL#ref` or `URL#ref:folder`, or the address of a folder on GitHub or GitLab."""
        url, _, fragment = location.partition("#")
        ref, _, folder = fragment.partition(":")
        if not fragment and (page := _WEB_PAGE.fullmatch(url)):
            url, ref, folder = page[1], unquote(page[2]), unquote(page[3])
        if ref and not _REF.fullmatch(ref):
            raise SetupError("What follows # in a git URL must be a branch, a tag or a commit.")
        return cls(url, ref or "HEAD", folder or None)

    def __str__(self) -> str:
        return self.redact(self.url) + ("" if self.ref == "HEAD" else f"#{self.ref}")

    def redact(self, text: str) -> str:
        written = (found.strip("@?") for found in _CREDENTIALS.findall(self.url))
        secrets = {part for found in written for part in re.split("[:=&]", found) if len(part) > 7}
        text = _CREDENTIALS.sub("", text)
        # A server can repeat a token in its own message.
        public = _CREDENTIALS.sub("", self.url)
        for secret in (*secrets, *map(unquote, secrets)):
            if secret not in public:
                text = text.replace(secret, "***")
        return text


class Clone:
    """Its files change only within `fetch`, and never while they are `held`."""

    def __init__(self, remote: Remote, cache_root: Path, progress: Progress) -> None:
        self.remote, self._progress = remote, progress
        # Without the credentials, so that a new token still finds the last good files.
        self._home = cache_root / "git" / hashlib.sha256(str(remote).encode()).hexdigest()[:24]
        self.tree = self._home / "tree"

    @property
    def commit(self) -> str | None:
        """Of the files, if they are all there."""
        with suppress(OSError):
            return (self._home / "commit").read_text() if self.tree.is_dir() else None
        return None

    def held(self) -> AbstractContextManager[None]:
        return self._locked("files")

    def fetch(self) -> None:
        """Bring the files up to date. If that fails they stay as they are, with a `SetupError`."""
        with self._locked("fetch"):
            try:
                self._download()
            except SetupError:
                if self._is_sound():
                    raise
                shutil.rmtree(self.tree / ".git", ignore_errors=True)
                self._download()
            finally:
                self._check_out()

    def _download(self) -> None:
        self.tree.mkdir(exist_ok=True)
        # Only a process that was killed can have left these.
        for stale in (self.tree / ".git").rglob("*.lock"):
            stale.unlink()
        if not (self.tree / ".git").exists():
            self._git("init", "--quiet", "--template=")
        self._git(
            *(
                "fetch",
                "--quiet",
                "--progress",
                "--depth=1",
                "--no-tags",
                "--no-recurse-submodules",
            ),
            *("--no-write-fetch-head", "origin", f"+{self.remote.ref}:{_FETCHED}"),
        )

    def _check_out(self) -> None:
        """Also after a failed fetch, to finish a checkout that a crash cut short."""
        try:
            fetched = self._git("rev-parse", "--verify", f"{_FETCHED}^{{commit}}")
        except SetupError:
            return
        if fetched != self.commit:
            with self.held():
                (self._home / "commit").unlink(missing_ok=True)
                self._git("checkout", "--quiet", "--force", "--detach", fetched)
                self._git("clean", "--quiet", "-ffdx")
                (self._home / "commit").write_text(fetched)

    def _is_sound(self) -> bool:
        with suppress(SetupError):
            self._git("fsck", "--connectivity-only", "--no-dangling")
            return True
        return False

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        try:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            held = lock(self._home / f"{name}.lock", self._progress)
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
            cause = one_line(self.remote.redact(said), 400)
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
        """The URL goes in here, so that it is stored nowhere. The operator's own settings stay."""
        found = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        config = {**_CONFIG, "remote.origin.url": self.remote.url}
        first = int(found.get("GIT_CONFIG_COUNT") or 0)
        for n, (key, value) in enumerate(config.items(), first):
            found |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
        return found | {
            "GIT_CONFIG_COUNT": str(first + len(config)),
            "GIT_DIR": str(self.tree / ".git"),
            "GIT_WORK_TREE": str(self.tree),
            "GIT_TERMINAL_PROMPT": "0",
        }


def _end(pid: int) -> None:
    """With its children, where /proc names them. In a group of its own, ssh could ask nothing."""
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if b"\nPPid:\t%d\n" % pid in status.read_bytes():
                children.append(int(status.parent.name))
    with suppress(OSError):
        os.kill(pid, signal.SIGTERM)
    for child in children:
        _end(child)
