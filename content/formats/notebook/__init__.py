"""Read a Jupyter notebook: its text, its code, its pictures, and the start of other outputs."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, compress, pairwise
from typing import Any

import msgspec

from ..configs import dig, read_config
from ..markdown.blocks import open_fence
from ..markdown.front_keys import FrontMatter
from ..markdown.front_matter import split_front_matter
from ..markdown.links import space_edits
from ..markdown.syntax import apply_edits
from ..markdown.writing import blocks, fenced
from ..marks import Place
from ..pictures import Picture, embedded, picture_in
from ..reading import Malformed, Markdown, Reading
from ..sphinx.conditions import without_hidden_blocks
from ..sphinx.context import Context
from ..sphinx.pages import ORPHAN, open_page
from ..withholding.cells import METADATA_KEYS, CellRules
from ..withholding.markdown import published_text
from .outputs import BASE64, Lines, Output, joined, output_blocks
from .terminal import screen_text

_MAX_VALUES = 2_000_000
_MAX_SETTING_CHARS = 100_000
_HEADER = re.compile(r"\s*+---\n((?s:.*?))\n---")
_SOURCE_KEY = re.compile(r'\n {1,8}"source": ?(\[$)?', re.MULTILINE)


class _Cell(msgspec.Struct):
    cell_type: str
    source: Lines = ""
    metadata: dict[str, msgspec.Raw] = {}
    outputs: list[Output] = []
    attachments: dict[str, dict[str, msgspec.Raw]] | None = None

    @property
    def text(self) -> str:
        return joined(self.source)

    @property
    def is_rst(self) -> bool:
        return "restructuredtext" in str(_settings(self.metadata, "raw_mimetype", "format"))


class _Notebook(msgspec.Struct):
    nbformat: int = 4
    cells: list[_Cell] | None = None
    metadata: dict[str, msgspec.Raw] = {}


def read_notebook(source: str, reading: Reading) -> Markdown:
    context = open_page(reading)
    cells, about = _load(source)
    removed = _removed(cells, about, reading)
    language = dig(about, "language_info", "name") or dig(about, "kernelspec", "language") or ""
    lines = _source_lines(source, len(cells))
    # Quarto and nbdev keep front matter in the first cell.
    front, start = (
        split_front_matter(_text(cells[0].source) + "\n") if cells else (FrontMatter(), 0)
    )
    if start:
        cells[0].source = _text(cells[0].source)[start:]
    for cell in cells:
        cell.source = _with_links(cell, reading.path)
        _reserve(len(cell.source), reading)
    parts: list[str] = []
    for cell, line, gone in zip(cells, lines, removed, strict=True):
        place = Place(reading.path, line)
        if "input" not in gone:
            parts.append(_input(cell, str(language), replace(context, place=place, level=1)))
        outputs = (output for output in cell.outputs if output.part not in gone)
        for block in output_blocks(outputs, reading.path, partial(reading.omit, place)):
            parts.append(block)
            _reserve(len(block), reading)
    text = reading.at(context.place) + blocks(parts) + "\n"
    is_orphan = about.get("orphan") or dig(about, "nbsphinx", "orphan")
    return Markdown(text, front if start else ORPHAN if is_orphan else FrontMatter())


def published_notebook(source: str, reading: Reading) -> str:
    """Return a notebook without its removed cells, inputs, outputs and comments."""
    cells, about = _load(source)
    whole = msgspec.json.decode(source, type=dict[str, msgspec.Raw])
    written = msgspec.json.decode(whole["cells"], type=list[dict[str, msgspec.Raw]])
    kept: list[dict[str, Any]] = []
    is_changed = False
    for cell, fields, gone in zip(cells, written, _removed(cells, about, reading), strict=True):
        changes: dict[str, Any] = {}
        shown = text = cell.text
        if "input" in gone:
            shown = ""
        elif cell.cell_type == "markdown":
            shown = published_text(text.replace("\0", ""), reading)
        elif cell.is_rst:
            shown = without_hidden_blocks(text)
        if shown != text:
            changes["source"] = shown.splitlines(keepends=True)
        stays = [output.part not in gone for output in cell.outputs]
        if not all(stays):
            outputs = msgspec.json.decode(fields["outputs"], type=list[msgspec.Raw])
            changes["outputs"] = list(compress(outputs, stays))
        if "input" not in gone or any(stays):
            kept.append(fields | changes)
        is_changed |= bool(changes) or "input" in gone
    return msgspec.json.encode({**whole, "cells": kept}).decode() if is_changed else source


def pictures_in(source: str) -> dict[str, Picture]:
    """Return a notebook's pictures by their names. Only those that its page shows are served."""
    found: list[Picture | None] = []
    for cell in _load(source)[0]:
        found += (picture_in(output.data) for output in cell.outputs)
        found += (picture for *_, picture in embedded(_text(cell.source), cell.attachments or {}))
    return {picture.name: picture for picture in found if picture}


def _load(source: str) -> tuple[list[_Cell], dict[str, Any]]:
    """Return the cells, and the notebook's own settings. All else is skipped, and costs little."""
    strings = (source.count('"') - source.count('\\"') + source.count('\\\\"')) // 2
    if strings + source.count("{") > _MAX_VALUES:
        raise Malformed(f"its JSON passes the limit of {_MAX_VALUES:,} strings and objects")
    try:
        notebook = msgspec.json.decode(source, type=_Notebook)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Malformed(f"it is no valid notebook ({error})") from None
    if notebook.cells is None:
        upgrade = "; `jupyter nbconvert --to notebook` upgrades it" * (notebook.nbformat < 4)
        raise Malformed(f"it is no notebook of format 4{upgrade}")
    keys = "language_info", "kernelspec", "mystnb", "nbsphinx", "orphan"
    return notebook.cells, _settings(notebook.metadata, *keys)


def _settings(metadata: dict[str, msgspec.Raw], *keys: str) -> dict[str, Any]:
    wanted = (key for key in keys if 0 < len(metadata.get(key, b"")) <= _MAX_SETTING_CHARS)
    return {key: msgspec.json.decode(metadata[key]) for key in wanted}


def _removed(cells: list[_Cell], about: dict[str, Any], reading: Reading) -> list[set[str]]:
    front = None
    with suppress(ValueError):
        if cells and (header := _HEADER.match(cells[0].text)):
            front = read_config("front.yml", header[1])
    rules = CellRules(reading, front, about.get("mystnb"))
    return [
        rules.removed(
            cell.text,
            _settings(cell.metadata, *METADATA_KEYS),
            is_code=cell.cell_type == "code",
        )
        for cell in cells
    ]


def _reserve(size: int, reading: Reading) -> None:
    if not reading.reserve(size):
        raise Malformed("its text, without pictures, passes the limit of `max_file_bytes`")


def _source_lines(source: str, count: int) -> list[int]:
    """Return where each cell's text starts, in a file that is laid out as Jupyter saves it."""
    keys = list(_SOURCE_KEY.finditer(source))
    if len(keys) != count:
        return [1] * count
    gaps = (source.count("\n", a, b) for a, b in pairwise([0, *(key.end() for key in keys)]))
    return [above + 1 + bool(key[1]) for above, key in zip(accumulate(gaps), keys, strict=True)]


def _with_links(cell: _Cell, notebook: str) -> str:
    """Return a cell's text with a link in place of each picture, and with links that are valid."""
    text, is_prose = _text(cell.source), cell.cell_type == "markdown"
    edits = (
        (*span, picture.markdown(notebook, words) if picture and is_prose else words)
        for span, words, picture in embedded(text, cell.attachments or {})
    )
    text = apply_edits(text, edits)
    return apply_edits(text, space_edits(text, mdx=False)) if is_prose else text


def _input(cell: _Cell, language: str, context: Context) -> str:
    text = BASE64.sub("…", cell.text).strip("\n").rstrip()
    if cell.cell_type == "markdown":
        # A block that a cell leaves open ends with the cell.
        return context.convert(f"{text}\n{open_fence(text)}".rstrip())
    if cell.is_rst:
        return context.convert(text, syntax=context.page.rst)
    return fenced(text, language if cell.cell_type == "code" else "") if text else ""


def _text(lines: Lines) -> str:
    return screen_text(re.sub(r"\r\n?", "\n", joined(lines)))
