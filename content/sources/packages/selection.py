"""Choose which of a package's files are its docs, and copy them."""

import re
import shutil
from pathlib import Path

from ...formats import format_of
from ...formats.configs import BESIDE
from ..folder import is_aside, is_private_path
from ..ignores import GitIgnores
from ..layouts import find_docs
from .package import Files, files_in, require_within_limits

_DOCS_FOLDER = re.compile(r"(?<![^/])(?:docs?|documentation|guides?|manual|skills|website)/")
_NOT_FOR_USERS = re.compile(
    r"(?<![^/])(?:(?:licen[cs]es?|copying|notice|third[-_]?party\w*)(?:[-_.][^/]*)?$"
    r"|(?:licenses|_?vendor(?:ed)?)/|claude\.md$|agents\.md$)",
    re.IGNORECASE,
)
_README = re.compile(r"readme\.\w+", re.IGNORECASE)


def shipped_docs(files: Files, readme: bytes) -> Files:
    """Return the pages that a package holds, with the files that they may need."""

    def is_wanted(path: str) -> bool:
        is_in_docs = bool(_DOCS_FOLDER.search(path))
        if _is_page(path):
            is_for_users = not (_NOT_FOR_USERS.search(path) or _README.fullmatch(path))
            return is_for_users and (is_in_docs or not is_aside(path))
        is_shown = path.endswith((".png", ".svg", ".gif", ".jpg")) and path.encode() in readme
        return is_in_docs or is_shown or f"../{path}" in BESIDE

    return {path: file for path, file in files.items() if is_wanted(path)}


def not_ignored(files: Files) -> Files:
    """Leave out what git ignores in a folder that someone edits, such as their notes."""
    roots = {path: file.parents[path.count("/")] for path, file in files.items()}
    rules = {root: GitIgnores(root) for root in set(roots.values())}
    return {path: file for path, file in files.items() if not rules[roots[path]].matches(path)}


def project_docs(root: Path) -> Files:
    """Return a project's docs folder with all that its pages may include, or nothing."""
    if (docs := find_docs(root)) == ".":
        return {}

    def is_wanted(path: str) -> bool:
        if not format_of(path):
            return not path.endswith(".gitignore")  # It would hide what is added later.
        is_beside = "/" not in path and not re.fullmatch(
            r"(?i)readme\..+|claude.md|agents.md", path
        )
        return path.startswith(f"{docs}/") or is_beside

    return {path: file for path, file in files_in(root).items() if is_wanted(path)}


def count_pages(files: Files) -> int:
    return sum(map(_is_page, files))


def copy_files(files: Files, target: Path, max_file_bytes: int) -> None:
    """Copy files into a folder. One that no page could include is left out."""
    sizes = {path: file.stat().st_size for path, file in files.items()}
    sizes = {path: n for path, n in sizes.items() if n <= max_file_bytes or _is_page(path)}
    require_within_limits(len(sizes), sum(sizes.values()))
    for path in sizes:
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(files[path], target / path)


def _is_page(path: str) -> bool:
    kind = format_of(path)
    return kind is not None and kind.name != "html" and not is_private_path(path)
