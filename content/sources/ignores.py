"""Which files of a folder git ignores."""

import os
import posixpath
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from .listing import Stamp

_GIT_SECONDS = 30
_ANY_PAGE = "\x01.md"


class _RuleFile(NamedTuple):
    verdict: Callable[[str], bool | None]
    """True if it ignores a path, False if it lets it in again, and None if it has no word."""
    has_exceptions: bool
    """Whether it lets in anything but dot files."""


class _Rules(NamedTuple):
    file: _RuleFile
    above: str
    """The way from the file's folder down to the root, if it lies above that."""
    start: int
    """Where a path from the root leaves the file's folder."""


class GitIgnores:
    """Applies every file of rules that git would. It serves for one look at the files.

    Paths start at the root, and a folder's ends in a slash.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._rules_in = cache(self._find_rules)

    def matches(self, path: str) -> bool:
        rules = self._rules_in(posixpath.dirname(path.rstrip("/")))
        if rules is None:
            return True
        for file, above, start in rules:
            if (verdict := file.verdict(above + path[start:])) is not None:
                return verdict
        return False

    def is_tracked(self, path: str) -> bool:
        """Return whether a file was added to the repository. No rule applies to such a file."""
        return path in self._tracked

    @cached_property
    def repository(self) -> Path | None:
        folders = (self._root, *self._root.parents)
        return next((folder for folder in folders if os.path.lexists(folder / ".git")), None)

    @cached_property
    def _tracked(self) -> frozenset[str]:
        with suppress(OSError):
            if self.repository:
                return _tracked(self._root, Stamp.of(_own_files(self.repository).index_file))
        return frozenset()

    def _find_rules(self, folder: str) -> list[_Rules] | None:
        """Return the rules that apply in a folder, the nearest first, or None if it is ignored."""
        if folder and self.matches(f"{folder}/"):
            return None
        outer = self._rules_in(posixpath.dirname(folder)) if folder else list(self._outer_rules())
        own = _rule_file(self._root / folder / ".gitignore")
        rules = [_Rules(own, "", len(folder) + bool(folder))] if own else []
        if not folder:
            # A root that is ignored whole, as a built site is, was named to be served.
            return [rule for rule in (*rules, *(outer or ())) if not _ignores_root(rule)]
        return rules + (outer or [])

    def _outer_rules(self) -> Iterator[_Rules]:
        if not (top := self.repository):
            return
        folders = [folder for folder in self._root.parents if folder.is_relative_to(top)]
        files = [(folder, folder / ".gitignore") for folder in folders]
        for folder, file in (*files, *((top, file) for file in _own_files(top).rule_files)):
            if found := _rule_file(file):
                yield _Rules(
                    found, "".join(f"{p}/" for p in self._root.relative_to(folder).parts), 0
                )


def _ignores_root(rules: _Rules) -> bool:
    """Return whether rules ignore the root, as `site/` does, or all in it, as `site/*` does."""
    file, above, _ = rules
    if above and file.verdict(above):
        return True
    return not file.has_exceptions and all(
        file.verdict(above + name) for name in ("\x01", _ANY_PAGE)
    )


def _rule_file(file: Path) -> _RuleFile | None:
    try:
        return _read_rules(file, Stamp.of(file))
    # A navigation may name a page that no file could be called.
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None


@lru_cache(maxsize=256)
def _read_rules(file: Path, stamp: Stamp) -> _RuleFile:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    # Git itself compares bytes, and skips a pattern that it cannot read.
    lines = file.read_text("utf-8-sig", "surrogateescape").splitlines()
    for line in lines:
        with suppress(ValueError):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    spec = GitIgnoreSpec(patterns)
    exceptions = (posixpath.basename(line[1:].rstrip("/ ")) for line in lines if line[:1] == "!")
    # The folder is looked at again and again, and matching is slow.
    verdict = lru_cache(maxsize=200_000)(lambda path: spec.check_file(path).include)
    return _RuleFile(verdict, any(not name.startswith(".") for name in exceptions))


class _OwnFiles(NamedTuple):
    index_file: Path
    rule_files: tuple[Path, Path]
    """The repository's own rules, and the user's."""


@lru_cache(maxsize=64)
def _own_files(repository: Path) -> _OwnFiles:
    asked = ("--git-path", "index", "--git-path", "info/exclude")
    index, exclude = _git(repository, "rev-parse", *asked).splitlines() or (
        ".git/index",
        ".git/info/exclude",
    )
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))  # noqa: PTH111
    users = _git(repository, "config", "--path", "core.excludesFile").strip()
    rules = repository / exclude, repository / (users or settings / "git" / "ignore")
    return _OwnFiles(repository / index, rules)


@lru_cache(maxsize=16)
def _tracked(root: Path, index: Stamp) -> frozenset[str]:
    """Return the files below a folder that git tracks, and the folders that hold them."""
    files = _git(root, "ls-files", "-z").split("\0")
    folders = {posixpath.dirname(file) for file in files}
    parents = (accumulate(f"{part}/" for part in folder.split("/")) for folder in folders)
    return frozenset(files).union(*parents)


def _git(folder: Path, *arguments: str) -> str:
    """Return what git prints, or nothing if it fails or is not installed."""
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(done.stdout)
