"""Fill in Hugo's `param` shortcode, from front matter or else from the site's settings."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, product
from typing import Any

from ..configs import HUGO, dig, folders_up, lowered, read_config
from ..markdown.front_matter import fenced_data, split_front_matter
from ..markdown.structure import read_structure
from ..markdown.syntax import Edit, covers
from ..marks import Locate
from ..reading import Reading

PARAM = re.compile(r"""\{\{[<%]\s*+param\s++["`]?([\w.-]++)["`]?\s*+/?[>%]\}\}""")
_SUFFIXES = ("toml", "yaml", "yml", "json")
_ENVIRONMENTS = ("production", "_default")


def param_edits(text: str, locate: Locate, reading: Reading, header: str) -> Iterator[Edit]:
    value_of = cache(_Params(reading, header).text)
    structure = cache(lambda: read_structure(text, mdx=False))
    for shortcode in PARAM.finditer(text):
        value = value_of(shortcode[1])
        if value is not None and reading.reserve(len(value)):
            yield *shortcode.span(), value
        elif reading.generator or not covers(structure().code, shortcode.start()):
            message = "a `param` is not filled in: no file within the docs or their project sets it"
            reading.omit(locate(shortcode.start()), message, shortcode[1])


class _Params:
    def __init__(self, reading: Reading, header: str) -> None:
        self._reading, self._front = reading, _front(reading.path, header)
        self._folders = folders_up(reading.path, reading.files.project)

    def text(self, name: str) -> str | None:
        keys = name.lower().split(".")
        tables = chain([self._front], self._cascades())
        for table, start in ((table, start) for table in tables for start in (["params"], [])):
            if (value := dig(table, *start, *keys)) is not None:
                # Whether a cascade's target takes in the page is not worked out here.
                return None if table.keys() & {"target", "_target"} else _text(value)
        # Where the page's language is not plain, all that it may have must agree.
        values = {_text(self._of_site(keys, language)) for language in self._languages}
        return values.pop() if len(values) == 1 else None

    def _cascades(self) -> Iterator[dict[str, Any]]:
        indexes = (posixpath.join(folder, "_index.md") for folder in self._folders)
        fronts = (self._reading.files.parse(path, _front) for path in indexes)
        for table in chain(fronts, self._settings):
            rules = dig(table, "cascade")
            rules = rules if isinstance(rules, list) else [rules]
            yield from (rule for rule in rules if isinstance(rule, dict))

    def _of_site(self, keys: list[str], language: str) -> object:
        if self._root is None:
            return None
        own = (
            *self._parts(f"params.{language}", "params"),
            *self._parts(f"languages.{language}"),
            *(dig(table, "languages", language) for table in self._settings),
        )
        values = (dig(table, "params", *keys) for table in (*own, *self._settings))
        return next((value for value in values if value is not None), None)

    @cached_property
    def _languages(self) -> list[str]:
        tables = (dig(table, "languages") for table in self._settings)
        known = next((table for table in tables if isinstance(table, dict)), {})
        *folders, name = self._reading.path.lower().split("/")
        homes = {tag: str(dig(own, "contentdir") or "").rstrip("/") for tag, own in known.items()}
        named = [tag for tag in known if tag in name.split(".")[1:]]
        named = named or [tag for tag in known if homes[tag].rpartition("/")[2] in folders]
        if named or any(homes.values()):
            return named or list(known)
        defaults = (dig(table, "defaultcontentlanguage") for table in self._settings)
        return [str(next(filter(None, defaults), "en")).lower()]

    @cached_property
    def _settings(self) -> list[Any]:
        """Return the tables of the site's settings, the one with the last word first."""
        if self._root is None:
            return []
        main = (self._config(posixpath.join(self._root, name)) for name in HUGO)
        return [
            *self._parts("params", "params"),
            *self._parts("languages", "languages"),
            *self._parts("hugo"),
            *self._parts("config"),
            next(filter(None, main), {}),
        ]

    @cached_property
    def _root(self) -> str | None:
        files = self._reading.files
        names = (*HUGO, *(f"config/_default/{name}" for name in HUGO))
        for folder in self._folders if self._reading.generator else ():
            for path in (posixpath.join(folder, name) for name in names):
                if dig(table := self._config(path), "baseurl") or (table and "hugo." in path):
                    # Settings that are out of sight would have the last word.
                    parts = product(_ENVIRONMENTS, ("params", "hugo", "config"), _SUFFIXES)
                    others = (f"{folder}config/{e}/{stem}.{suffix}" for e, stem, suffix in parts)
                    is_partial = not files.project and any(map(files.lies_outside, others))
                    return None if is_partial else folder
        return None

    def _parts(self, stem: str, key: str = "") -> Iterator[Any]:
        """Yield the files of that name in `config/`, each as the table `key` if there is one."""
        for environment, suffix in product(_ENVIRONMENTS, _SUFFIXES):
            if table := self._config(f"{self._root}/config/{environment}/{stem}.{suffix}"):
                yield {key: table} if key and list(table) != [key] else table

    def _config(self, path: str) -> Any:
        return self._reading.files.config(posixpath.normpath(path.lstrip("/")), _table)


def _table(path: str, text: str) -> dict[str, Any]:
    return table if isinstance(table := lowered(read_config(path, text)), dict) else {}


def _front(path: str, source: str) -> dict[str, Any]:
    header = source[: split_front_matter(source)[1]].strip()
    with suppress(ValueError):
        if header.startswith("{"):
            return _table("front.json", header)
        return _table("front.toml" if header.startswith("+") else "front.yml", fenced_data(header))
    return {}


def _text(value: object) -> str | None:
    if value is None or isinstance(value, list | dict):
        return None
    return str(value).lower() if isinstance(value, bool) else str(value).replace("\0", "")
