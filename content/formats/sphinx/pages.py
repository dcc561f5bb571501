"""Read a page, or a part of one, with the settings of its Sphinx project."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from ...problems import NEEDS_EXTRA
from ..configs import SPHINX, read_config
from ..markdown.front_keys import FrontMatter
from ..markdown.writing import fenced
from ..marks import Place
from ..reading import Markdown, Reading
from . import myst
from .conditions import without_hidden_blocks
from .context import Context, PageState
from .extensions import read_extensions

ORPHAN = FrontMatter(fields={"orphan": "true"})


def read_rst(text: str, reading: Reading) -> Markdown:
    from . import rst

    context = open_page(reading)
    page = context.page
    # Both hold definitions, which may stand anywhere. After the text, they shift no line.
    shared = [page.setting(name, "") for name in ("rst_prolog", "rst_epilog")]
    whole = "\n\n".join([text, *filter(None, shared)])
    text = reading.at(context.place) + rst.convert(whole, replace(context, syntax=_rst)) + "\n"
    return Markdown(text, ORPHAN if page.is_orphan else FrontMatter())


def published_rst(text: str, reading: Reading) -> str:
    return without_hidden_blocks(text)


def open_page(reading: Reading) -> Context:
    root, config = reading.nearest_config(SPHINX, _config) or ("", {})
    page = PageState(reading, _rst, myst.convert, root, config, read_extensions(reading))
    page.default_role = page.setting("default_role", "code")
    page.language = page.setting("highlight_language", "")
    return Context(page, myst.convert, Place(reading.path, 1))


def docstring_reader(reading: Reading) -> Callable[[str, Place, int, tuple[str, ...]], str]:
    """Return a converter for the docstrings in reStructuredText that a Markdown page draws on."""

    @cache
    def context() -> Context:
        opened = open_page(reading)
        opened.page.language = "python"
        return replace(opened, syntax=_rst, lacks_manual=True)

    return lambda text, place, level, scopes: context().convert(
        text, place=place, level=level, scopes=scopes
    )


def _config(path: str, text: str) -> tuple[str, dict[str, Any]]:
    return posixpath.dirname(path), read_config(path, text)


def _rst(text: str, context: Context) -> str:
    try:
        from . import rst
    except ImportError:
        context.omit(f"shown as plain text: reStructuredText {NEEDS_EXTRA}")
        return fenced(without_hidden_blocks(text), "rst")
    return rst.convert(text, context)
