"""Run git on one clone, without showing a token or asking for a password."""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..formats.markdown.plain import one_line
from ..progress import Progress
from .hosts import require_public, resolve
from .remote import Remote

_TIMEOUT_SECONDS = 600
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
_PUBLIC_VARIABLES = ("PATH", "GIT_EXEC_PATH", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE")
# Git and Python must read the same host from it.
_PUBLIC_URL = re.compile(
    r"https://(?P<host>[\w-]+(?:\.[\w-]+)*|\[[\w:]+\])(?::(?P<port>[1-9]\d*))?/", re.ASCII
)
_PINNING_VERSION = [2, 37]


class Git:
    """Runs git with the operator's settings. Its methods raise `SetupError`."""

    def __init__(self, remote: Remote, tree: Path, progress: Progress) -> None:
        self._remote, self._tree, self._progress = remote, tree, progress
        self._target = remote
        """Where git connects, once the operator's `insteadOf` rules have been applied."""
        self._user_is_name = False

    def call_remote(self, *arguments: str) -> str:
        """Run a command that connects to the remote, which it knows as `origin`."""
        remote = self._remote
        if not (remote.user or remote.password):
            # A rule of the operator's can add a token, which must be kept apart too.
            self._target = remote.at(self.run("ls-remote", "--get-url", remote.url))
        self._user_is_name = False
        try:
            return self.run(*arguments)
        except SetupError as error:
            is_lone_user = self._target.user and not self._target.password
            if not (is_lone_user and "Authentication failed" in str(error)):
                raise
        # It was no token, so it may be a name whose password the operator's helpers have.
        self._user_is_name = True
        return self.run(*arguments)

    def run(self, *arguments: str) -> str:
        try:
            with subprocess.Popen(
                ["git", *arguments],
                cwd=self._tree,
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
                return os.fsdecode(output).strip()
            lines = errors.decode(errors="replace").splitlines()
            said = " ".join(line for line in lines if not _PROGRESS_LINE.search(line))
            cause = one_line(self._target.redact(said), 400)
        raise SetupError(f"Cannot fetch {self._remote}: {cause}")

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

    def _variables(self) -> dict[str, str]:
        return {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}

    def _config(self) -> dict[str, str]:
        return _CONFIG

    def _environment(self) -> dict[str, str]:
        """Return git's variables. They hold its settings, so that none is stored or listed."""
        found, target = self._variables(), self._target
        # Git rewrites a URL once, so going by an alias keeps any other rule off it.
        config = [*self._config().items(), ("remote.origin.url", _ALIAS)]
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
            "GIT_DIR": str(self._tree / ".git"),
            "GIT_WORK_TREE": str(self._tree),
            "LANGUAGE": "en",  # Its messages are matched.
        }


class PublicGit(Git):
    """Runs git with nothing of the operator's, and connects only to a public https address."""

    _pinned = ""

    def call_remote(self, *arguments: str) -> str:
        remote = self._remote
        if not (url := _PUBLIC_URL.match(remote.url)):
            raise SetupError(f"Cannot fetch {remote}: it must have the form https://HOST/PATH")
        # An older git would ignore the pinned address, and look the host up again.
        if [*map(int, re.findall(r"\d+", self.run("version")))] < _PINNING_VERSION:
            raise SetupError(f"Cannot fetch {remote}: it needs git 2.37 or newer")
        host, port = url["host"].strip("[]").lower(), url["port"] or "443"
        try:
            require_public(host, addresses := resolve(host))
        except SetupError as error:
            raise SetupError(f"Cannot fetch {remote}: {error}") from None
        listed = ",".join(f"[{address}]" if ":" in address else address for address in addresses)
        self._pinned = "" if host in addresses else f"{host}:{port}:{listed}"
        return super().call_remote(*arguments)

    def _variables(self) -> dict[str, str]:
        kept = {name: os.environ[name] for name in _PUBLIC_VARIABLES if name in os.environ}
        # Without a home, there is no `.gitconfig` and no `.netrc`.
        return kept | {
            "HOME": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "https",
        }

    def _config(self) -> dict[str, str]:
        return _CONFIG | {"http.followRedirects": "false", "http.curloptResolve": self._pinned}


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
