"""Read a Jupyter notebook: its text, its code, and the start of each output that is text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import msgspec

from .configs import dig
from .markdown.blocks import open_fence
from .markdown.front_keys import FrontMatter
from .markdown.front_matter import split_front_matter
from .markdown.writing import blocks, fenced
from .marks import Place
from .reading import Malformed, Markdown, Reading
from .sphinx.context import Context
from .sphinx.pages import leave_out_excluded, open_page

Lines: TypeAlias = str | list[str]

_OUTPUT_LINES, _OUTPUT_CHARS = 30, 2000
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f]")
_BASE64 = re.compile(
    r"(?<=;base64,)[\w+/=]++|(?<![\w+/])(?:[A-Za-z0-9+/]{60,}+(?:\\?n|\n)?){3,}+=*|(?<![\w+/])[A-Za-z0-9+/]{200,}+=*"
)
_EMBEDDED_PICTURE = re.compile(
    r"!\[(?P<words>[^\[\]]*+)\]\((?:attachment|data):[^()]*+\)"
    r"""|<img\b(?=[^<>]*?\ssrc=["']?(?:attachment|data):)[^<>]*+>"""
)
_SOURCE_KEY = re.compile(r'^ {1,8}"source": ?(\[$)?', re.MULTILINE)
_SHOWN_AS_PICTURE = ("image/", "video/", "audio/", "application/")


class _Output(msgspec.Struct):
    text: Lines = ""
    data: dict[str, msgspec.Raw] = {}
    ename: str = ""
    evalue: str = ""


class _Cell(msgspec.Struct):
    cell_type: str
    source: Lines = ""
    metadata: dict[str, Any] = {}
    outputs: list[_Output] = []


class _Notebook(msgspec.Struct):
    nbformat: int = 4
    cells: list[_Cell] | None = None
    metadata: dict[str, Any] = {}


def read_notebook(source: str, reading: Reading) -> Markdown:
    context = open_page(reading)
    leave_out_excluded(context)
    try:
        notebook = msgspec.json.decode(source, type=_Notebook)
    except (msgspec.DecodeError, msgspec.ValidationError) as error:
        raise Malformed(f"it is no valid notebook ({error})") from None
    if (cells := notebook.cells) is None:
        upgrade = "; `jupyter nbconvert --to notebook` upgrades it" * (notebook.nbformat < 4)
        raise Malformed(f"it is no notebook of format 4{upgrade}")
    about = notebook.metadata
    language = dig(about, "language_info", "name") or dig(about, "kernelspec", "language") or ""
    lines = _source_lines(source, len(cells))
    # Quarto and nbdev keep front matter in the first cell.
    front, start = (
        split_front_matter(_text(cells[0].source) + "\n") if cells else (FrontMatter(), 0)
    )
    if start:
        cells[0].source = _text(cells[0].source)[start:]
    parts: list[str] = []
    for cell, line in zip(cells, lines, strict=True):
        at = replace(context, place=Place(reading.path, line), level=1)
        parts += _cell(cell, str(language), at)
    text = reading.at(context.place) + blocks(parts) + "\n"
    return Markdown(text, front if start else FrontMatter())


def _source_lines(source: str, count: int) -> list[int]:
    """Where each cell's text starts, in a file that is laid out as Jupyter saves it."""
    keys = list(_SOURCE_KEY.finditer(source))
    if len(keys) != count:
        return [1] * count
    gaps = (source.count("\n", a, b) for a, b in pairwise([0, *(key.end() for key in keys)]))
    return [above + 1 + bool(key[1]) for above, key in zip(accumulate(gaps), keys, strict=True)]


def _cell(cell: _Cell, language: str, context: Context) -> Iterator[str]:
    listed = cell.metadata.get("tags")
    tags = {str(tag).replace("_", "-") for tag in listed} if isinstance(listed, list) else set()
    if "remove-cell" in tags or cell.metadata.get("nbsphinx") == "hidden":
        return
    text = _EMBEDDED_PICTURE.sub(r"\g<words>", _text(cell.source))
    text = _BASE64.sub("…", text).strip("\n").rstrip()
    if cell.cell_type == "markdown":
        # A block that a cell leaves open ends with the cell.
        yield context.convert(f"{text}\n{open_fence(text)}".rstrip())
    elif "restructuredtext" in str(
        cell.metadata.get("raw_mimetype") or cell.metadata.get("format")
    ):
        yield context.convert(text, syntax=context.page.rst)
    elif text and "remove-input" not in tags:
        yield fenced(text, language if cell.cell_type == "code" else "")
    shown = (
        "\n".join(filter(None, map(_output, cell.outputs))) if "remove-output" not in tags else ""
    )
    if shown.strip():
        yield fenced(_shortened(_BASE64.sub("…", shown)), "text", "Output")


def _output(output: _Output) -> str:
    if output.ename:
        return _text(f"{output.ename}: {output.evalue}")
    # Beside a picture or a widget, the text is only a stand-in such as `<Figure size 640x480>`.
    if "text/plain" in output.data and not any(
        k.startswith(_SHOWN_AS_PICTURE) for k in output.data
    ):
        key = "text/markdown" if "text/markdown" in output.data else "text/plain"
        text = _text(msgspec.json.decode(output.data[key], type=Lines))
        return "" if text.startswith("<IPython.") else text
    # A progress bar writes its line again and again.
    lines = "".join(output.text).replace("\r\n", "\n").split("\n")
    return _text("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)).rstrip("\n")


def _shortened(output: str) -> str:
    start = "\n".join(output[:_OUTPUT_CHARS].split("\n")[:_OUTPUT_LINES])
    return (
        output if start == output else f"{start}\n… ({len(output) - len(start):,} more characters)"
    )


def _text(lines: Lines) -> str:
    return _ESCAPES.sub("", re.sub(r"\r\n?", "\n", "".join(lines)))
