"""The formats that pages are written in. Each is read into Markdown, which is all that follows."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from ..problems import NEEDS_EXTRA
from .markdown.syntax import MARKDOWN_SUFFIXES
from .reading import Markdown, NoPage, Reading


class Format(NamedTuple):
    """How one kind of file becomes a page."""

    name: str
    """The word for it in the `formats` setting."""
    read: Callable[[bytes, Reading], Markdown]
    publish: Callable[[str, Reading], str] | None = None
    """Gives a file's text for download, without what its page would withhold."""


def _text_format(name: str, module: str, read: str, publish: str | None = None) -> Format:
    """Describe a format whose functions take text. Its library may not be installed."""

    def call(function: str, text: str, reading: Reading) -> Any:
        try:
            return getattr(import_module(module, __name__), function)(text, reading)
        except ImportError:
            raise NoPage(f"this format {NEEDS_EXTRA}") from None

    def read_bytes(data: bytes, reading: Reading) -> Any:
        return call(read, reading.files.decode(reading.path, data), reading)

    return Format(name, read_bytes, partial(call, publish) if publish else None)


FORMATS = {
    **dict.fromkeys(
        MARKDOWN_SUFFIXES, _text_format("md", ".dialects", "read_markdown", "published_markdown")
    ),
    ".rst": _text_format("rst", ".sphinx.pages", "read_rst", "published_rst"),
    ".ipynb": _text_format("ipynb", ".notebook", "read_notebook", "published_notebook"),
    **dict.fromkeys((".html", ".htm"), _text_format("html", ".html", "read_html")),
}
"""The formats by their suffixes, in lower case."""

UNREAD_SUFFIXES = (
    *(".adoc", ".asciidoc", ".mdoc", ".org", ".qmd", ".rmd", ".tex", ".txt"),
    *(".doc", ".docx", ".odt", ".pdf"),
)
"""Of documents that no reader takes."""


def format_of(path: str) -> Format | None:
    """Return a file's format, or None if it cannot be a page, as an image cannot."""
    stem, dot, suffix = path.rpartition(".")
    return FORMATS.get(dot + suffix.lower()) if stem and not stem.endswith("/") else None


def without_suffix(path: str) -> str:
    """Return a path without the suffix of a page's file."""
    stem, dot, suffix = path.rpartition(".")
    return stem if dot and dot + suffix.lower() in FORMATS else path
