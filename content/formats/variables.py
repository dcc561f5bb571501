"""Fill in each plain `{{ name }}` that a page's generator would, or show that it is not known."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from .configs import JEKYLL, MINTLIFY, MKDOCS, SPHINX, dig, merged, read_config
from .markdown.front_keys import listed_texts
from .markdown.front_matter import fenced_data
from .markdown.structure import read_structure
from .markdown.syntax import Edit, Span, boundaries, covers, is_mdx
from .marks import Locate
from .reading import Reading
from .withholding.liquid import ASSIGNED, Engine, engine_of

_VARIABLE = re.compile(r"(?<![\\$])\{\{\s*+(?P<name>\$?\w[\w.-]*+)\s*+\}\}")
_VERBATIM = re.compile(r"(?P<raw>\{%-?\s*+raw\b)|v-pre\b")
_RAW_END, _PRE_END = re.compile(r"endraw|\Z"), re.compile(r"</|\n:::|\Z")
# An address, a picture's words or a tag's attributes, where an element would break the markup.
_IN_MARKUP = re.compile(r"""(?:(?:\]\(|\]: *|://)[^\s"')]*|!\[[^\]]*|<[A-Za-z][^<>]*)$""")
_CONSTANT = re.compile(r"""^const (\w++) = ["']([^"'\n]*+)["'];?$""", re.MULTILINE)
# What an earlier step would have withheld or converted, had it stood in the page.
_NEEDS_EARLIER_STEP = re.compile(r"<!--|\{[{%#/]|```|~~~|:::|\}`|<\w[^<>]*(?:hidden|display:)")


def substitution_edits(text: str, _: Locate, reading: Reading, header: str) -> Iterator[Edit]:
    """Yield edits that fill in MyST's substitutions, whose values may hold any of its markup."""
    variables = _substitutions(reading, _front(header))
    code = read_structure(text, mdx=False).code
    for tag in _VARIABLE.finditer(text):
        value = _text(dig(variables, *tag["name"].split(".")))
        if value and not covers(code, tag.start()) and reading.reserve(len(value)):
            yield *tag.span(), value.rstrip("\n")


def variable_edits(text: str, locate: Locate, reading: Reading, header: str) -> Iterator[Edit]:
    """Yield edits that fill in each variable with a plain value, and mark the others."""
    code = read_structure(text, mdx=is_mdx(reading.path)).code
    if not (engine := _engine(text, code, reading, header)):
        return
    assigned, verbatim = set(ASSIGNED.findall(text)), boundaries(_verbatim(text, code))
    for tag in _VARIABLE.finditer(text):
        name, start = tag["name"], tag.start()
        is_code = covers(code, start)
        if covers(verbatim, start) or (is_code and not engine.runs_in_code):
            continue
        # MkDocs' macros have run before any snippet is included.
        is_late = reading.generator == "mkdocs" and locate(start).file != reading.path
        keys = name.split(".")
        value = "" if is_late or keys[0] in assigned else _text(dig(engine.variables, *keys))
        if value and not _NEEDS_EARLIER_STEP.search(value) and reading.reserve(len(value)):
            yield *tag.span(), value
        elif not (is_code or _IN_MARKUP.search(text, max(0, start - 200), start)):
            reading.omit(locate(start), f"unknown directive: {{{{ {name} }}}}")
            yield *tag.span(), f"<var>{name}</var>"


def _text(value: object) -> str:
    return str(value).replace("\0", "") if value and isinstance(value, str | int | float) else ""


def _verbatim(text: str, code: Sequence[int]) -> Iterator[Span]:
    """Yield the spans that Jinja's `raw` or Vue's `v-pre` keeps as they are."""
    end = 0
    for mark in _VERBATIM.finditer(text):
        if mark.start() >= end and (mark["raw"] or not covers(code, mark.start())):
            closing = (_RAW_END if mark["raw"] else _PRE_END).search(text, mark.end())
            yield mark.start(), (end := closing.end() if closing else len(text))


def _front(header: str) -> object:
    with suppress(ValueError):
        return read_config("page.yml", fenced_data(header))
    return None


def _engine(text: str, code: Sequence[int], reading: Reading, header: str) -> Engine | None:
    variables: dict[str, Any] | None = None
    match reading.generator:
        case "mkdocs" | "gitbook":
            if engine := engine_of(reading, header):
                return engine
            # A project's own hooks often fill in a few.
            variables = {} if dig(reading.nearest_config(MKDOCS, read_config), "hooks") else None
        case "vitepress":
            constants = (c for c in _CONSTANT.finditer(text) if not covers(code, c.start()))
            variables = {"$frontmatter": _front(header), **{c[1]: c[2] for c in constants}}
        case "mintlify":
            variables = merged(dig(reading.nearest_config(MINTLIFY, read_config), "variables"))
        case "sphinx" | "jupyter-book":
            variables = _substitutions(reading, _front(header))
    return None if variables is None else Engine(variables, runs_in_code=False)


def _substitutions(reading: Reading, front: object) -> dict[str, Any] | None:
    """Return MyST's, unless its extension for them is off."""
    config = reading.nearest_config(SPHINX, read_config)
    book = dig(reading.nearest_config(JEKYLL, read_config), "parse", "myst_substitutions")
    own = dig(front, "substitutions"), dig(front, "myst", "substitutions")
    found = merged(dig(config, "myst_substitutions"), book, *own)
    extensions = listed_texts(dig(config, "myst_enable_extensions"))
    if config and not found and "substitution" not in extensions:
        return None
    # A table that passes these on by name, as most do, is no literal.
    usual = {name: dig(config, name) for name in ("project", "version", "release")}
    return {"env": {"config": config}, **usual, **found}
