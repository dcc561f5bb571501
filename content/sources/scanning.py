"""List the files of a docs folder."""

import os
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..formats import configs, format_of, optional_format_of
from ..problems import Problem
from .folder import GITBOOK_FILES, Folder, is_private, is_private_path
from .listing import SKILL_FILE, Blocked, Listing, Stamp

_BAD_ROOTS = {FileNotFoundError: "does not exist", NotADirectoryError: "is a file, not a folder"}
_SUBMODULE_PATH = re.compile(rb"^\s*path\s*=\s*(.*?)\s*$", re.MULTILINE)


def scan(folder: Folder, markers: Collection[str], listed: Collection[str] = ()) -> Listing:
    """List the files that may be served, or raise `SetupError`.

    `markers` are names to take note of. The `listed` pages are taken even if git ignores them.
    """
    if folder.only:
        return _single_file(folder, folder.only)
    scanner = _Scanner(folder, markers)
    listing = scanner.listing
    try:
        scanner.walk(str(folder.root), "", follow_links=True)
    except OSError as error:
        reason = _BAD_ROOTS.get(type(error), f"cannot be read: {error.strerror}")
        raise SetupError(f"The docs folder {folder.label} {reason}.") from error
    for path in listed:
        with suppress(OSError):
            if (file := folder.allowed(path, if_ignored=True)) and file.is_file():
                listing.pages[path] = Stamp.of(file)
                listing.ignored.discard(path)
    _keep_to_formats(listing, folder.settings.formats)
    _list_skills(listing, folder.root)
    for path in configs.BESIDE:
        with suppress(OSError):
            if file := folder.config(path):
                listing.configs[path] = Stamp.of(file)
    return listing


def no_pages(folder: Folder, listing: Listing) -> SetupError:
    """Say what a folder with no pages lacks, and what may be why."""
    formats = folder.settings.formats
    kinds = ".md or .mdx files, and no .rst, .adoc, .ipynb or .html ones"
    kinds = f"files of the formats {', '.join(formats)}" if formats else kinds
    unread = {kind.name for kind in map(optional_format_of, listing.others) if kind}
    causes = [
        *listing.warnings,
        *(f"git ignores {path}" for path in sorted(listing.ignored)),
        *(f"for its {name} files, add --formats {name}" for name in sorted(unread - {*formats})),
    ]
    reasons = "".join(f"; {cause}" for cause in causes[:3])
    return SetupError(f"The docs folder {folder.label} holds no {kinds}{reasons}.")


def _single_file(folder: Folder, name: str) -> Listing:
    """List nothing that lies around the file, which may be a whole home folder."""
    if not (format_of(name) or optional_format_of(name)):
        raise SetupError(f"{folder.label} is no folder, and no file of a format that is read.")
    try:
        pages, folders = {name: Stamp.of(folder.root / name)}, {folder.root: Stamp.of(folder.root)}
    except OSError as error:
        raise SetupError(f"{folder.label} cannot be read: {error.strerror}.") from error
    return Listing(pages=pages, folders=folders)


class _Scanner:
    def __init__(self, folder: Folder, markers: Collection[str]) -> None:
        self.listing = Listing()
        self._folder, self._markers = folder, markers

    def walk(self, directory: str, prefix: str, *, follow_links: bool) -> None:
        listing = self.listing
        listing.folders[Path(directory)] = Stamp.of(Path(directory))
        with os.scandir(directory) as found:
            entries = list(found)
        if not entries and _is_submodule(Path(directory)):
            message = "it is a git submodule that is not checked out, so its pages are missing"
            listing.warnings.append(Problem(prefix, None, message))
        # The name alone tells, and far more quickly, except around GitBook's folders.
        is_plain = ".gitbook" not in prefix
        for entry in entries:
            path = prefix + entry.name
            if entry.name in self._markers:
                listing.markers.add(path)
            try:
                if (is_plain and not is_private(entry.name)) or not is_private_path(path):
                    self._add(entry, path, follow_links=follow_links)
            except OSError as error:
                listing.blocked.append(Blocked.by(error, path))

    def _add(self, entry: os.DirEntry[str], path: str, *, follow_links: bool) -> None:
        listing, folder = self.listing, self._folder
        is_link = entry.is_symlink()
        name = f"{path}/" if entry.is_dir() else path
        if folder.is_excluded(name):
            return
        if not entry.name.isprintable() and _has_unsafe_character(entry.name):
            listing.problems.append(
                Problem(ascii(path), None, "skipped: its name is not clean UTF-8")
            )
        elif folder.is_ignored(path if is_link else name):
            listing.ignored.add(name)
        elif is_link and not self._may_follow(path):
            found = listing.problems if format_of(path) else listing.warnings
            found.append(Problem(name, None, "skipped: it links to no servable file"))
        elif entry.is_file():
            if is_link or not follow_links:
                if not folder.allowed(path):
                    return
                listing.links[path] = folder.real_path(path)
            if format_of(path) and not (".gitbook" in path and GITBOOK_FILES.search(path)):
                listing.pages[path] = Stamp.of(entry)
            else:
                listing.others.add(path)
            if entry.name in configs.INSIDE:
                listing.configs[path] = Stamp.of(entry)
        # Links are followed one level deep, so that no set of them can make a loop.
        elif entry.is_dir() and not is_link:
            self.walk(entry.path, name, follow_links=follow_links)
        elif entry.is_dir() and follow_links:
            self.walk(os.path.realpath(entry), name, follow_links=False)

    def _may_follow(self, link: str) -> bool:
        root, target = self._folder.root, self._folder.allowed(link)
        if target is None or not os.path.exists(target):  # noqa: PTH110 (never raises)
            return False
        if not target.is_relative_to(root):
            # As with `index.md -> ../README.md`: a page that includes one file whole.
            return bool(format_of(link) and format_of(target.name)) and target.is_file()
        return not (root / link).parent.resolve().is_relative_to(target)


def _keep_to_formats(listing: Listing, formats: Collection[str]) -> None:
    # One path for each suffix is enough to tell the formats.
    samples = {path[path.rfind(".") :]: path for path in listing.pages}
    names = {end: kind.name for end, path in samples.items() if (kind := format_of(path))}
    wanted = set(formats) or set(names.values()) - {"html"} or {"html"}
    if unwanted := tuple(end for end, name in names.items() if name not in wanted):
        for path in [path for path in listing.pages if path.endswith(unwanted)]:
            del listing.pages[path]
            listing.others.add(path)


def _list_skills(listing: Listing, root: Path) -> None:
    """List all files of each skill, since clients check them against their digests."""
    marked = (path for path in listing.pages if path.rpartition("/")[2] == SKILL_FILE)
    listing.skills = {path.removesuffix(SKILL_FILE): {} for path in marked}
    for path in sorted({*listing.pages, *listing.others}) if listing.skills else ():
        folders = accumulate(f"{part}/" for part in path.split("/")[:-1])
        for folder in filter(listing.skills.__contains__, ("", *folders)):
            with suppress(OSError):
                listing.skills[folder][path] = listing.pages.get(path) or Stamp.of(root / path)


def _is_submodule(directory: Path) -> bool:
    for top in directory.parents:
        with suppress(OSError):
            paths = _SUBMODULE_PATH.findall((top / ".gitmodules").read_bytes())
            return any(top / os.fsdecode(path) == directory for path in paths)
    return False


def _has_unsafe_character(name: str) -> bool:
    return any(unicodedata.category(character) in ("Cc", "Cs") for character in name)
