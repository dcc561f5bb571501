"""Find the docs folder of a repository, by where each site generator keeps its pages."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ..formats import format_of
from ..formats.configs import ANTORA, BOOK, MINTLIFY, MKDOCS, SPHINX, dig, read_config
from ..text.decoding import Unreadable, decode
from .folder import is_aside, is_private

_USUAL_NAMES = ("docs", "doc", "documentation", "website/docs", "content", "manual", "guide")
_MAX_DEPTH = 3
_MAX_CONFIG_BYTES = 1_000_000
_SOURCE_FOLDER = re.compile(r"""\bsrcDir: *["']([^"'\n]+)["']""")


def find_docs(root: Path) -> str:
    """Return a repository's docs folder: the fullest that its settings name, or else `.`."""
    files = list(_files(root))
    pages: Counter[str] = Counter()
    for path in files:
        is_page = (kind := format_of(path)) and kind.name != "html"
        if (is_page or path.endswith("/index.txt")) and "/." not in f"/{path}":
            pages.update(parent.as_posix() for parent in Path(path).parents)

    def text_of(path: str) -> str:
        file = root / path
        is_safe = not file.is_symlink() and file.stat().st_size < _MAX_CONFIG_BYTES
        return decode(file.read_bytes()) if is_safe else ""

    found: list[tuple[int, str]] = []
    for path in files:
        if (depth := path.count("/")) <= _MAX_DEPTH and not is_aside(path):
            with suppress(ValueError, OSError, Unreadable):
                here = posixpath.dirname(path)
                named = (posixpath.normpath(posixpath.join(here, n)) for n in _named(path, text_of))
                found += [(depth, folder) for folder in named if pages[folder]]
    if found:
        return min(found, key=lambda pair: (pair[0], -pages[pair[1]]))[1]
    return max((name for name in _USUAL_NAMES if pages[name]), key=pages.__getitem__, default=".")


def _named(path: str, text_of: Callable[[str], str]) -> list[str]:
    """Return the folders in which a settings file says that the pages may be."""
    folder, name = posixpath.split(path)

    def setting(*keys: str, default: str) -> list[str]:
        return [str(dig(read_config(path, text_of(path)), *keys) or default)]

    if name in MKDOCS:
        return setting("docs_dir", default="docs")
    if name in BOOK:
        return setting("book", "src", default="src")
    if name == ".gitbook.yaml":
        return setting("root", default=".")
    if name in (*SPHINX, *MINTLIFY, *ANTORA, "_toc.yml"):
        return ["."]
    if name.startswith("docusaurus.config."):
        return ["docs", "../docs"]
    if name.startswith("astro.config."):
        return ["src/content/docs"]
    if name.startswith(("hugo.", "_config.")) and folder.endswith(("docs", "site")):
        return ["content"] if name.startswith("hugo") else ["."]
    if posixpath.basename(folder) == ".vitepress" and name.startswith("config."):
        source = _SOURCE_FOLDER.search(text_of(path))
        return [posixpath.join("..", source[1] if source else ".")]
    return []


def _files(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(
            name for name in folders if name == ".vitepress" or not is_private(name)
        )
        start = Path(folder).relative_to(root)
        yield from ((start / name).as_posix() for name in sorted(names))
