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


class ReadAs(NamedTuple):
    """How to read a file whose suffix alone does not make it a page."""

    format: str
    is_guess: bool = False
    """Whether it may well be something else, as most JSON files are, and then is no fault."""
    operations: tuple[str, ...] = ()
    """Of an OpenAPI document, the only ones that are published, such as `GET /users`."""


def _call(module: str, function: str, content: str | bytes, reading: Reading) -> Any:
    """Call a format's function. Its library may not be installed."""
    try:
        return getattr(import_module(module, __name__), function)(content, reading)
    except ImportError:
        raise NoPage(f"this format {NEEDS_EXTRA}") from None


def _text_format(name: str, module: str, read: str, publish: str | None = None) -> Format:
    def read_bytes(data: bytes, reading: Reading) -> Any:
        return _call(module, read, reading.files.decode(reading.path, data), reading)

    return Format(name, read_bytes, partial(_call, module, publish) if publish else None)


FORMATS = {
    **dict.fromkeys(
        MARKDOWN_SUFFIXES, _text_format("md", ".dialects", "read_markdown", "published_markdown")
    ),
    ".rst": _text_format("rst", ".sphinx.pages", "read_rst", "published_rst"),
    ".ipynb": _text_format("ipynb", ".notebook", "read_notebook", "published_notebook"),
    **dict.fromkeys((".html", ".htm"), _text_format("html", ".html", "read_html")),
    **dict.fromkeys(
        (".adoc", ".asciidoc"),
        _text_format("adoc", ".asciidoc.page", "read_adoc", "published_adoc"),
    ),
}
"""The formats by their suffixes, in lower case."""

OPTIONAL_FORMATS = {
    ".pdf": Format("pdf", partial(_call, ".pdf.page", "read_pdf")),
    **dict.fromkeys(
        (".json", ".yaml", ".yml"),
        Format("openapi", partial(_call, ".openapi.pages", "read_openapi")),
    ),
}
"""Such a file is a download, unless something asks for its pages."""

SPHINX_SUFFIXES = (".txt", ".rest")
"""Those that `source_suffix` can make pages of."""

UNREAD_SUFFIXES = (".mdoc", ".org", ".qmd", ".rmd", ".tex", ".txt", ".doc", ".docx", ".odt")
"""Of documents that no reader takes."""


def format_of(path: str) -> Format | None:
    """Return a file's format, or None if it cannot be a page, as an image cannot."""
    return FORMATS.get(suffix_of(path))


def optional_format_of(path: str) -> Format | None:
    return OPTIONAL_FORMATS.get(suffix_of(path))


def format_named(name: str) -> Format:
    return next(f for f in (*FORMATS.values(), *OPTIONAL_FORMATS.values()) if f.name == name)


def suffix_of(path: str) -> str:
    """Return a file's suffix in lower case."""
    stem, dot, suffix = path.rpartition(".")
    return dot + suffix.lower() if stem and not stem.endswith("/") else ""


def without_suffix(path: str) -> str:
    """Return a path without the suffix of a page's file."""
    stem, dot, suffix = path.rpartition(".")
    suffix = dot + suffix.lower()
    return stem if suffix in FORMATS or suffix in SPHINX_SUFFIXES else path
