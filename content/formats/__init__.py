"""The formats that pages are written in. Each is read into Markdown, which is all that follows."""

import posixpath
from collections.abc import Callable

from .markdown.syntax import MARKDOWN_SUFFIXES

READERS: dict[str, Callable[[str], str]] = dict.fromkeys(MARKDOWN_SUFFIXES, str)
"""For each suffix in lower case, the function from a file's text to Markdown."""


def reader_for(path: str) -> Callable[[str], str] | None:
    """None for a file that is not a page, such as an image."""
    return READERS.get(posixpath.splitext(path)[1].lower())


def without_suffix(path: str) -> str:
    """A path without the suffix of a page's file, or of its HTML."""
    stem, dot, suffix = path.rpartition(".")
    known = dot + suffix.lower()
    return stem if dot and (known in READERS or known in (".htm", ".html")) else path
