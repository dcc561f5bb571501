"""Decide which parts of a notebook's cell its author's site removes."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..configs import MKDOCS, QUARTO, dig, merged, plugin_options, read_config
from ..markdown.front_keys import is_false, is_true
from ..reading import Reading

_OUTPUT = {"stdout", "stderr", "results"}
_CELL = {"input", *_OUTPUT}
_TAGS = {
    "remove-cell": _CELL,
    "remove-input": {"input"},
    "remove-output": _OUTPUT,
    "remove-stdout": {"stdout"},
    "remove-stderr": {"stderr"},
}
"""The `hide-` tags are not here: they only fold a cell, which a reader can open."""
_QUARTO_OPTIONS = {"include": _CELL, "echo": {"input"}, "output": _OUTPUT, "warning": {"stderr"}}
_QUARTO_SHOWS = ("true", "yes", "fenced", "asis", "all")
_NBDEV_OPTIONS = {"hide": _CELL, "hide_input": {"input"}, "hide_output": _OUTPUT}
_MYST_OPTIONS = {"remove_code_source": {"input"}, "remove_code_outputs": _OUTPUT}
_MKDOCS_TAGS = {
    "remove_cell_tags": _CELL,
    "remove_input_tags": {"input"},
    "remove_all_outputs_tags": _OUTPUT,
    "remove_single_output_tags": _OUTPUT,
}
METADATA_KEYS = ("tags", "nbsphinx", "transient", "mystnb", *_QUARTO_OPTIONS)
"""Those of a cell's metadata that the rules read."""
_OPTION_LINES = re.compile(r"\s*+(?:(?:#|//|--|%%?) ?\|.*\n?)*+")
_OPTION = re.compile(r"^\W++(\w++)[ \t]*+(?::([^#\n]*+).*)?$", re.MULTILINE)


def removed_by_tags(tags: Iterable[str]) -> set[str]:
    """Return the parts that these tags remove: "input", "stdout", "stderr" and "results"."""
    names = (tag.lower().replace("_", "-").removesuffix("s") for tag in tags)
    return {part for name in names for part in _TAGS.get(name, ())}


class CellRules:
    """The rules for the cells of one notebook, from its own settings and its site's."""

    def __init__(self, reading: Reading, front: object, myst_options: object) -> None:
        """Collect the rules from the site, the notebook's front matter and its `mystnb` options."""
        jupyter = plugin_options(reading.nearest_config(MKDOCS, read_config), "mkdocs-jupyter")
        listed = merged(dig(jupyter, "remove_tag_config"))
        self._own_tags = [
            (listed[name], parts)
            for name, parts in _MKDOCS_TAGS.items()
            if isinstance(listed.get(name), list)
        ]
        project = reading.nearest_config(QUARTO, read_config)
        self._defaults = merged(
            {
                "echo": not (
                    is_true(dig(jupyter, "no_input")) or is_false(dig(jupyter, "show_input"))
                )
            },
            dig(project, "execute"),
            dig(front, "execute"),
            myst_options,
        )

    def removed(self, source: str, metadata: Mapping[str, Any], *, is_code: bool) -> set[str]:
        """Return the parts of a cell that are removed, as `removed_by_tags` names them."""
        listed = metadata.get("tags")
        tags = [str(tag) for tag in listed] if isinstance(listed, list) else []
        parts = removed_by_tags(tags)
        parts.update(*(more for own, more in self._own_tags if any(tag in own for tag in tags)))
        if metadata.get("nbsphinx") == "hidden":
            parts |= _CELL
        if dig(metadata, "transient", "remove_source"):
            parts.add("input")
        if not is_code:
            return parts
        head = _OPTION_LINES.match(source)
        written = dict(_OPTION.findall(head[0] if head else ""))
        switches = {name: value for name, value in metadata.items() if isinstance(value, bool)}
        options = merged(self._defaults, switches, metadata.get("mystnb"), written)
        # An option that Quarto would compute, as in `!expr`, may well be false.
        for name, more in _QUARTO_OPTIONS.items():
            if _word(options.get(name, "true")) not in _QUARTO_SHOWS:
                parts |= more
        parts.update(*(more for name, more in _NBDEV_OPTIONS.items() if name in written))
        parts.update(*(more for n, more in _MYST_OPTIONS.items() if is_true(options.get(n))))
        return parts


def _word(value: object) -> str:
    return str(value).strip(" \"'").lower() if isinstance(value, str | bool) else ""
