"""Fill in each plain `{{ name }}` that a page's generator would, or show that it is not known."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .configs import JEKYLL, MINTLIFY, MKDOCS, SPHINX, dig, merged, read_config
from .markdown.front_keys import listed_texts
from .markdown.front_matter import fenced_data
from .markdown.structure import read_structure
from .markdown.syntax import Edit, covers, is_mdx
from .marks import Locate
from .reading import Reading
from .withholding.liquid import ASSIGNED, Engine, engine_of

_VARIABLE = re.compile(
    r"\{%-?\s*+raw\b(?s:.*?)(?:endraw|\Z)|v-pre\b(?s:.*?)(?:</|\n:::|\Z)"
    r"|(?<![\\$])\{\{\s*+(?P<name>\$?\w[\w.-]*+)\s*+\}\}"
)
_IN_AN_ADDRESS = re.compile(r"""(?:\]\(|\]: *|=["']|://)[^\s"')]*$""")
_CONSTANT = re.compile(r"""^const (\w++) = ["']([^"'\n]*+)["'];?$""", re.MULTILINE)


def variable_edits(text: str, locate: Locate, reading: Reading, header: str) -> Iterator[Edit]:
    if not (engine := _engine(text, reading, header)):
        return
    assigned = set(ASSIGNED.findall(text))
    structure = read_structure(text, mdx=is_mdx(reading.path))
    for tag in _VARIABLE.finditer(text):
        name, start = tag["name"], tag.start()
        is_code = covers(structure.code, start)
        if not name or (is_code and not engine.runs_in_code):
            continue
        # MkDocs' macros have run before any snippet is included.
        is_late = reading.generator == "mkdocs" and locate(start).file != reading.path
        keys = name.split(".")
        value = None if is_late or keys[0] in assigned else dig(engine.variables, *keys)
        if value and isinstance(value, str | int | float) and reading.reserve(len(str(value))):
            yield *tag.span(), str(value).replace("\0", "")
        elif not (is_code or _IN_AN_ADDRESS.search(text, max(0, start - 200), start)):
            reading.omit(locate(start), f"unknown directive: {{{{ {name} }}}}")
            yield *tag.span(), f"<var>{keys[-1]}</var>"


def _engine(text: str, reading: Reading, header: str) -> Engine | None:
    front = None
    with suppress(ValueError):
        front = read_config("page.yml", fenced_data(header))
    variables: dict[str, Any] | None = None
    match reading.generator:
        case "mkdocs" | "gitbook":
            if engine := engine_of(reading, header):
                return engine
            # A project's own hooks often fill in a few.
            variables = {} if dig(reading.nearest_config(MKDOCS, read_config), "hooks") else None
        case "vitepress":
            variables = {"$frontmatter": front, **dict(_CONSTANT.findall(text))}
        case "mintlify":
            variables = merged(dig(reading.nearest_config(MINTLIFY, read_config), "variables"))
        case "sphinx" | "jupyter-book":
            variables = _substitutions(reading, front)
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
