"""A docs folder on disk: which of its files may be served, and their text."""

import errno
import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from fanlight.capabilities.errors import SetupError

from ..formats import configs, format_of
from ..formats.markdown.syntax import is_markdown
from ..problems import Problem
from ..settings import DocsSettings
from .decoding import Unreadable, decode
from .listing import SKILL_FILE, Blocked, Listing, Stamp
from .project import Project, index_folders, is_private

_BAD_ROOTS = {FileNotFoundError: "does not exist", NotADirectoryError: "is a file, not a folder"}
_GITBOOK_FILES = re.compile(r"(?<![^/])\.gitbook(?:/(?:assets|includes)(?:/|$)|$)")
"""The only dot folders that are read. They hold no pages."""
_READ_BY = ("exclude", "formats", "max_file_bytes")
_NOTEBOOK_FACTOR = 10
_MOST_MARKS = 1000
_LONG_RUN = re.compile(rf"(?<![^\w\x00-\u02ff])[^\w\x00-\u02ff]{{{_MOST_MARKS},}}")


class Folder:
    """A docs folder, as its path leads now. Nothing private or excluded can be read through it.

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
        """`label` names the folder in messages."""
        self.root, self.label = Path(os.path.realpath(root)), label
        self._settings, self._exclude = settings, exclude
        self.max_file_bytes = settings.max_file_bytes
        self._project = Project(Path(os.path.realpath(project))) if project else None
        self._is_excluded = _matcher((*settings.exclude, *exclude))
        if self._project and not self.root.is_relative_to(self._project.root):
            raise SetupError(f"The docs folder {label} does not lie in the project {project}.")

    def __reduce__(self) -> tuple[Callable[[], "Folder"], tuple[()]]:
        """For another process, which gets none of the gateway's other settings."""
        own = {name: getattr(self._settings, name) for name in _READ_BY}
        project = self._project and self._project.root
        options: dict[str, Any] = {
            "label": self.label,
            "project": project,
            "exclude": self._exclude,
        }
        return partial(Folder, self.root, DocsSettings.model_construct(**own), **options), ()

    @cached_property
    def project(self) -> str | None:
        return self._path_of(self._project.root) if self._project else None

    @property
    def place_in_project(self) -> str:
        return self.root.relative_to(self._project.root).as_posix() if self._project else "."

    def scan(self) -> Listing:
        """List the files that may be served, or raise `SetupError`."""
        listing = Listing()
        try:
            self._list(str(self.root), "", listing, follow_links=True)
        except OSError as error:
            reason = _BAD_ROOTS.get(type(error), f"cannot be read: {error.strerror}")
            raise SetupError(f"The docs folder {self.label} {reason}.") from error
        self._keep_to_formats(listing)
        if not listing.pages:
            chosen = ", ".join(self._settings.formats)
            lacks = ".md or .mdx files, and no .rst, .ipynb or .html ones"
            lacks = f"files of the formats {chosen}" if chosen else lacks
            raise SetupError(f"The docs folder {self.label} holds no {lacks}.")
        self._list_skills(listing)
        for path in configs.BESIDE:
            with suppress(OSError):
                if file := self._config(path):
                    listing.configs[path] = Stamp.of(file)
        return listing

    def has_entries_of(self, listing: Listing) -> bool:
        """Whether no file has come, gone or been replaced since. It looks only at folders."""
        with suppress(OSError):
            same = (Stamp.of(folder) == seen for folder, seen in listing.folders.items())
            return next(iter(listing.folders)) == self.root and all(same)
        return False

    def locate(self, path: str) -> Path | None:
        """The real file behind a path, if it may be served whole."""
        real = self._readable(path)
        return real if real and real.is_relative_to(self.root) else None

    def stamp(self, path: str) -> Stamp | None:
        try:
            return Stamp.of(real) if (real := self._readable(path)) else None
        except OSError:
            return None

    def read(self, path: str, seen: Stamp, *, is_config: bool = False) -> str:
        """The text of the very file that was seen.

        `Unreadable` is the file's own fault, and lasts until it changes. An `OSError` may pass.
        """
        is_beside = is_config and path in configs.BESIDE
        real = self._config(path) if is_beside else self._allowed(path)
        if real is None:
            raise Unreadable("it is not a file in the folder")
        with real.open("rb") as file:
            status, limit = os.fstat(file.fileno()), self.max_file_bytes
            if status.st_ino != seen.inode:
                raise OSError(errno.ESTALE, "Another file has taken its place")
            # Most of a large notebook is pictures, which are left out.
            limit *= _NOTEBOOK_FACTOR if path.lower().endswith(".ipynb") else 1
            if (size := status.st_size) > limit:
                raise Unreadable(f"its {size:,} bytes exceed the {limit:,} limit")
            return _composed(decode(file.read(size)))

    def find(self, name: str) -> list[str]:
        """The folders, in the project or else in the docs, that hold an entry of this name."""
        return [self._path_of(folder) for folder in self._holders.get(name, ())]

    def entries(self, folder: str) -> list[str]:
        with suppress(OSError):
            real = self._allowed(folder or ".")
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

    def _keep_to_formats(self, listing: Listing) -> None:
        # One path for each suffix is enough to tell the formats.
        samples = {path[path.rfind(".") :]: path for path in listing.pages}
        names = {end: kind.name for end, path in samples.items() if (kind := format_of(path))}
        wanted = set(self._settings.formats) or set(names.values()) - {"html"} or {"html"}
        if unwanted := tuple(end for end, name in names.items() if name not in wanted):
            for path in [path for path in listing.pages if path.endswith(unwanted)]:
                del listing.pages[path]
                listing.others.add(path)

    def _list_skills(self, listing: Listing) -> None:
        """Clients check a skill's files against their digests, so an edit to any must be seen."""
        marked = (path for path in listing.pages if path.rpartition("/")[2] == SKILL_FILE)
        listing.skills = {path.removesuffix(SKILL_FILE): {} for path in marked}
        for path in sorted({*listing.pages, *listing.others}) if listing.skills else ():
            folders = accumulate(f"{part}/" for part in path.split("/")[:-1])
            for folder in filter(listing.skills.__contains__, ("", *folders)):
                with suppress(OSError):
                    listing.skills[folder][path] = listing.pages.get(path) or Stamp.of(
                        self.root / path
                    )

    def _config(self, path: str) -> Path | None:
        """Settings beside the folder. A link could lead anywhere, so none is taken."""
        file = Path(os.path.normpath(self.root / path))
        is_ours = self._project is None or file.is_relative_to(self._project.root)
        return file if is_ours and file.is_file() and not file.is_symlink() else None

    def _list(self, directory: str, prefix: str, listing: Listing, *, follow_links: bool) -> None:
        listing.folders[Path(directory)] = Stamp.of(Path(directory))
        # The name alone tells, and far more quickly, except around GitBook's folders.
        is_plain = ".gitbook" not in prefix
        with os.scandir(directory) as scan:
            entries = [
                entry
                for entry in scan
                if (is_plain and not is_private(entry.name)) or not _is_private(prefix + entry.name)
            ]
        for entry in entries:
            path = prefix + entry.name
            try:
                self._add(entry, path, listing, follow_links=follow_links)
            except OSError as error:
                listing.blocked.append(Blocked.by(error, path))

    def _add(
        self, entry: os.DirEntry[str], path: str, listing: Listing, *, follow_links: bool
    ) -> None:
        problems = listing.problems
        if not entry.name.isprintable() and _has_unsafe_character(entry.name):
            problems.append(Problem(ascii(path), None, "skipped: its name is not clean UTF-8"))
        elif entry.is_symlink() and not self._may_follow(path):
            if format_of(path) and not self._is_excluded(path):
                problems.append(Problem(path, None, "skipped: it links to no servable file"))
        elif entry.is_file() and not self._is_excluded(path):
            if format_of(path) and not (".gitbook" in path and _GITBOOK_FILES.search(path)):
                listing.pages[path] = Stamp.of(entry)
            else:
                listing.others.add(path)
            if entry.name in configs.INSIDE:
                listing.configs[path] = Stamp.of(entry)
        elif entry.is_dir() and not self._is_excluded(path + "/"):
            # Links are followed one level deep, so that no set of them can make a loop.
            if not entry.is_symlink():
                self._list(entry.path, path + "/", listing, follow_links=follow_links)
            elif follow_links:
                self._list(os.path.realpath(entry), path + "/", listing, follow_links=False)

    def _may_follow(self, link: str) -> bool:
        target = self._allowed(link)
        if target is None or not os.path.exists(target):  # noqa: PTH110 (never raises)
            return False
        if not target.is_relative_to(self.root):
            # As with `index.md -> ../README.md`: a page that includes one file whole.
            return bool(format_of(link) and format_of(target.name)) and target.is_file()
        return not (self.root / link).parent.resolve().is_relative_to(target)

    def _readable(self, path: str) -> Path | None:
        real = self._allowed(path)
        return real if real and os.path.isfile(real) else None  # noqa: PTH113 (never raises)

    def _allowed(self, path: str) -> Path | None:
        """The real file, if neither it nor the way to it is private, excluded or outside."""
        if "\0" in path or (self._project is None and path.startswith("../")):
            return None
        written = os.path.normpath(f"{self.root}/{path}")
        real = os.path.realpath(written)
        # A link called `notes.txt` must not hand out a draft as a plain file.
        if is_markdown(real) and not is_markdown(path) and not os.path.isdir(real):  # noqa: PTH112
            return None
        return Path(real) if all(map(self._allows, {written, real})) else None

    def _allows(self, file: str) -> bool:
        inside = str(self.root).rstrip(os.sep) + os.sep
        if not (file + os.sep).startswith(inside):
            return self._project is not None and self._project.allows(file)
        path = file[len(inside) :].replace(os.sep, "/")
        return not _is_private(path) and not self._is_excluded(path)


def _composed(text: str) -> str:
    # Normalising sorts each run of combining marks, in quadratic time.
    for run in () if text.isascii() else _LONG_RUN.findall(text):
        if sum(map(bool, map(unicodedata.combining, run))) > _MOST_MARKS:
            raise Unreadable(f"it stacks over {_MOST_MARKS:,} combining marks")
    return unicodedata.normalize("NFC", text)


def _is_private(path: str) -> bool:
    return any(map(is_private, _GITBOOK_FILES.sub("", path).split("/")))


def _has_unsafe_character(name: str) -> bool:
    return any(unicodedata.category(character) in ("Cc", "Cs") for character in name)


def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise SetupError(f"An exclude pattern is not valid: {error}") from error
    return spec.match_file
