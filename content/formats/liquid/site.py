"""Find a page's Jekyll site, and read the variables that its files give."""

import csv
import io
import posixpath
from contextlib import suppress
from functools import cache, partial
from typing import Any

import yaml

from ..configs import JEKYLL, folders_up, read_config
from ..markdown.front_matter import fenced_data, load_yaml
from ..markdown.plain import one_line
from ..marks import Place
from ..reading import Reading
from .values import Settings, Unknown

_DATA_SUFFIXES = (".yml", ".yaml", ".json", ".csv", ".tsv")
_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    **dict.fromkeys(("null", "~", ""), None),
}


class Site:
    """What a page's Liquid may use of its site."""

    def __init__(self, reading: Reading, header: str) -> None:
        files = reading.files
        folders = folders_up(reading.path, files.project)
        paths = (posixpath.join(f, name) for f in folders for name in (*JEKYLL, "_config.toml"))
        found = ((path, files.config(path, _table)) for path in paths)
        path, config = next((pair for pair in found if pair[1] is not None), ("", None))
        settings = dict(config or {})

        def folder(key: str, default: str) -> str:
            parts = settings.get("source") or ".", settings.get(key) or default
            return posixpath.normpath(posixpath.join(posixpath.dirname(path), *map(str, parts)))

        self.includes = folder("includes_dir", "_includes")
        self.page = _table("page.yml", fenced_data(header))
        settings["data"] = cache(partial(_data, reading, folder("data_dir", "_data")))
        settings.pop("collections", None)  # To a page, they are a list with their documents.
        self.variables = {
            "site": Settings(settings, {"baseurl": ""}),
            "page": Settings(self.page),
            "jekyll": Settings({"environment": "production"}),
        }


def _data(reading: Reading, folder: str, name: str) -> object:
    """Return a data file's content, or for a folder a function that looks into it."""
    files, path = reading.files, f"{folder}/{name}"
    if "/" not in name and not name.startswith(".") and reading.may_include():
        for suffix in _DATA_SUFFIXES:
            if isinstance(data := files.parse(path + suffix, _parsed), Exception):
                cause = one_line(str(data))
                reading.omit(
                    Place(path + suffix, 1), f"data left out: it cannot be parsed ({cause})"
                )
            elif data is not None:
                return data
        if files.entries(path):
            return cache(partial(_data, reading, path))
    raise Unknown


def _table(path: str, text: str) -> dict[Any, Any]:
    return data if isinstance(data := _parsed(path, text), dict) else {}


def _parsed(path: str, text: str) -> object:
    """Return a file's data, or the error that says why it has none."""
    try:
        if path.endswith((".csv", ".tsv")):
            dialect = csv.excel if path.endswith(".csv") else csv.excel_tab
            rows = csv.DictReader(io.StringIO(text), dialect=dialect)
            return [{key: cell or None for key, cell in row.items()} for row in rows]
        is_yaml = path.endswith((".yml", ".yaml"))
        return load_yaml(text, _TypedLoader) if is_yaml else read_config(path, text)
    except (ValueError, RecursionError, yaml.YAMLError, csv.Error) as error:
        return error


class _TypedLoader(yaml.BaseLoader):
    """Gives plain values their types. PyYAML's own typed loaders put no bound on merge keys."""

    def construct_scalar(self, node: Any) -> Any:
        if node.tag.startswith("!"):
            return Unknown
        if node.style:
            return node.value
        for kind in (int, float):
            with suppress(ValueError):
                if str(value := kind(node.value)) == node.value:
                    return value
        return _WORDS.get(node.value.lower(), node.value)
