"""A docs folder on disk: which of its files may be served, and their text."""

import errno
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

from fanlight.capabilities.errors import SetupError

from ..formats import configs, suffix_of
from ..formats.markdown.syntax import is_markdown
from ..settings import DocsSettings
from ..text.decoding import Unreadable
from .ignores import GitIgnores
from .listing import Stamp
from .site_packages import SitePackages

GITBOOK_FILES = re.compile(r"(?<![^/])\.gitbook(?:/(?:assets|includes)(?:/|$)|$)")
"""The only dot folders that are read. They hold no pages."""
LFS_POINTER = "it is a Git LFS pointer, whose content was not fetched (git lfs pull)"

_LFS_START, _LFS_BYTES = b"version https://git-lfs.github.com/spec/v1", 1024
_READ_BY = ("drafts", "exclude", "formats", "max_file_bytes")
# Most of a notebook or a PDF is pictures, and one OpenAPI document holds many pages.
_SIZE_FACTORS = {".ipynb": 10, ".pdf": 10, ".json": 4, ".yaml": 4, ".yml": 4}
_ASIDE = frozenset({"test", "tests", "example", "examples", "fixtures", "templates", "benchmarks"})
_MAX_DEPTH, _MAX_FOLDERS = 4, 5000


class Folder:
    """A docs folder, as its path leads now. Nothing private, excluded or ignored is read.

    Paths start at the folder and have forward slashes. With a project, they may climb out of it.
    """

    def __init__(
        self,
        root: Path,
        settings: DocsSettings,
        *,
        label: str,
        project: Path | None = None,
        exclude: Sequence[str] = (),
    ) -> None:
        """Open a folder of docs, or the one around a single file. `label` names it in messages."""
        self.only = None
        """The name of the single file, if no other is a page."""
        if os.path.isfile(root):  # noqa: PTH113 (never raises)
            file = Path(os.path.realpath(root))
            root, self.only = file.parent, file.name
        self.root, self.label = Path(os.path.realpath(root)), label
        self.written = root
        """Its path as it was given, which may be a link."""
        self.settings, self._exclude = settings, exclude
        self.max_file_bytes = settings.max_file_bytes
        self._project = Project(Path(os.path.realpath(project))) if project else None
        self._installed = SitePackages(self._project.root) if self._project else None
        self.is_excluded = _matcher((*settings.exclude, *exclude))
        self._ignores = GitIgnores(self.root)
        if self._project and not self.root.is_relative_to(self._project.root):
            raise SetupError(f"The docs folder {label} does not lie in the project {project}.")

    def __reduce__(self) -> tuple[Callable[[], "Folder"], tuple[()]]:
        """Pickle it for another process, which gets none of the gateway's other settings."""
        own = {name: getattr(self.settings, name) for name in _READ_BY}
        project = self._project and self._project.root
        options: dict[str, Any] = {
            "label": self.label,
            "project": project,
            "exclude": self._exclude,
        }
        root = self.root / (self.only or "")
        return partial(Folder, root, DocsSettings.model_construct(**own), **options), ()

    @cached_property
    def project(self) -> str | None:
        return self._path_of(self._project.root) if self._project else None

    @property
    def place_in_project(self) -> str:
        return self.root.relative_to(self._project.root).as_posix() if self._project else "."

    def locate(self, path: str) -> Path | None:
        """Return the real file behind a path, if it may be served whole."""
        real = self._readable(path)
        return real if real and real.is_relative_to(self.root) else None

    def allowed(self, path: str, *, if_ignored: bool = False) -> Path | None:
        """Return the real file, unless it or the way to it is private, excluded or outside.

        What git ignores is refused too, except with `if_ignored`.
        """
        if "\0" in path or (self._project is None and path.startswith("../")):
            return None
        written = os.path.normpath(f"{self.root}/{path}")
        if_ignored |= path == self.only
        real = os.path.realpath(written)
        # A link called `notes.txt` must not hand out a draft as a plain file.
        if is_markdown(real) and not is_markdown(path) and not os.path.isdir(real):  # noqa: PTH112
            return None
        is_allowed = all(self._allows(file, if_ignored=if_ignored) for file in {written, real})
        return Path(real) if is_allowed else None

    def is_ignored(self, path: str) -> bool:
        """Return whether git ignores a file, or a folder if the path ends in a slash."""
        return self._ignores.matches(path) and not self._ignores.is_tracked(path)

    def is_in_bounds(self, file: str) -> bool:
        """Return whether settings may be read there: with a project, only within it."""
        return not self._project or Path(os.path.realpath(file)).is_relative_to(self._project.root)

    def real_path(self, path: str) -> str:
        """Return the path from the folder that a file has once links are followed."""
        return self._path_of(Path(os.path.realpath(self.root / path)))

    def config(self, path: str) -> Path | None:
        """Return a settings file beside the folder. A link could lead anywhere, so is refused."""
        file = Path(os.path.normpath(self.root / path))
        is_there = file.is_file() and not file.is_symlink()
        return file if is_there and self.is_in_bounds(str(file)) else None

    def stamp(self, path: str) -> Stamp | None:
        try:
            real = self._readable(path) or self._installed_source(path)
            return Stamp.of(real) if real else None
        except OSError:
            return None

    def read(self, path: str, seen: Stamp, *, is_config: bool = False) -> bytes:
        """Return the bytes of the very file that was seen.

        `Unreadable` is the file's own fault, and lasts until it changes. An `OSError` may pass.
        """
        is_beside = is_config and path in configs.BESIDE
        # Git's rules were applied when it was seen, which lets in a page that the navigation lists.
        real = self.config(path) if is_beside else self.allowed(path, if_ignored=True)
        if (real := real or self._installed_source(path)) is None:
            raise Unreadable("it is not a file in the folder")
        with real.open("rb") as file:
            status, limit = os.fstat(file.fileno()), self.max_file_bytes
            if status.st_ino != seen.inode:
                raise OSError(errno.ESTALE, "Another file has taken its place")
            limit *= _SIZE_FACTORS.get(suffix_of(path), 1)
            if (size := status.st_size) > limit:
                raise Unreadable(f"its {size:,} bytes exceed the {limit:,} limit")
            data = file.read(size)
        if size < _LFS_BYTES and data.startswith(_LFS_START):
            raise Unreadable(LFS_POINTER)
        return data

    def find(self, name: str) -> list[str]:
        """Return the folders of the project, or else the docs, that hold an entry of this name."""
        installed = self._installed.holding(name) if self._installed else ()
        return [self._path_of(folder) for folder in (*self._holders.get(name, ()), *installed)]

    def entries(self, folder: str) -> list[str]:
        with suppress(OSError):
            real = self.allowed(folder or ".")
            return sorted(entry.name for entry in real.iterdir()) if real else []
        return []

    def lies_outside(self, path: str) -> bool:
        return path.startswith("../") and os.path.isfile(self.root / path)  # noqa: PTH113

    @cached_property
    def _holders(self) -> dict[str, list[Path]]:
        project = self._project or Project(self.root)
        return index_folders(project.root, project)

    def _path_of(self, file: Path) -> str:
        return os.path.relpath(file, self.root).replace(os.sep, "/")

    def _readable(self, path: str) -> Path | None:
        real = self.allowed(path)
        return real if real and os.path.isfile(real) else None  # noqa: PTH113 (never raises)

    def _installed_source(self, path: str) -> Path | None:
        return self._installed.source(self.root / path) if self._installed else None

    def _allows(self, file: str, *, if_ignored: bool) -> bool:
        inside = str(self.root).rstrip(os.sep) + os.sep
        if not (file + os.sep).startswith(inside):
            return self._project is not None and self._project.allows(file)
        path = file[len(inside) :].replace(os.sep, "/")
        if is_private_path(path) or self.is_excluded(path):
            return False
        return if_ignored or not path or not self.is_ignored(path + "/" * os.path.isdir(file))  # noqa: PTH112


def is_lfs_pointer(file: Path) -> bool:
    with suppress(OSError):
        return file.stat().st_size < _LFS_BYTES and file.read_bytes().startswith(_LFS_START)
    return False


def is_private_path(path: str) -> bool:
    return any(map(is_private, GITBOOK_FILES.sub("", path).split("/")))


def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise SetupError(f"An exclude pattern is not valid: {error}") from error
    return spec.match_file


def is_private(name: str) -> bool:
    return name.startswith(".") or name.lower() == "node_modules"


def is_aside(path: str) -> bool:
    """Return whether a path leads into tests or examples, which imitate the real thing."""
    return any(part.strip("_").lower() in _ASIDE for part in path.split("/"))


class Project:
    """Says which files around the docs may be read. It caches, so it serves for one scan."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._inside = str(root).rstrip(os.sep) + os.sep
        self._ignores = GitIgnores(root)

    def allows(self, file: str, *, is_folder: bool = False) -> bool:
        """Return whether a file is in the project, and is not private, a draft or ignored."""
        if not (file + os.sep).startswith(self._inside):
            return False
        path = file[len(self._inside) :].replace(os.sep, "/")
        if any(is_private(name) or name.lower() == "_drafts" for name in path.split("/")):
            return False
        return not path or not self._ignores.matches(path + "/" * is_folder)


def index_folders(top: Path, project: Project) -> dict[str, list[Path]]:
    """Map each name to the folders that hold it, likeliest first. Packages are not entered."""
    holders: dict[str, list[Path]] = defaultdict(list)
    found = list(islice(_walk(top, project), _MAX_FOLDERS))
    found.sort(key=lambda pair: is_aside(pair[0].relative_to(top).as_posix()))
    for folder, names in found:
        for name in names:
            holders[name].append(folder)
    return holders


def _walk(top: Path, project: Project) -> Iterator[tuple[Path, list[str]]]:
    level = [top]
    for _ in range(_MAX_DEPTH + 1):
        below = []
        for folder in level:
            with suppress(OSError), os.scandir(folder) as scan:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
                if folder == top or entries.keys().isdisjoint(("__init__.py", "pyvenv.cfg")):
                    yield folder, list(entries)
                    inner = (folder / name for name in sorted(entries) if entries[name])
                    below += [path for path in inner if project.allows(str(path), is_folder=True)]
        level = below
