"""VitePress."""

import re
from collections.abc import Iterator
from typing import Self

from ..formats import without_suffix
from ..formats.markdown.syntax import is_markdown
from .base import Generator, Rule, below, with_ending
from .inputs import Inputs
from .javascript import Script, string, strings
from .navigation import Entry
from .patterns import globs, with_folders
from .vitepress_sidebar import sidebar_links

_SETTINGS = tuple(
    f".vitepress/{name}.{suffix}"
    for name in ("config", "config/index")
    for suffix in ("ts", "mts", "js", "mjs")
)
_MORE_SETTINGS = ("config.ts", "config.mts", "config.js", "config.mjs")
_FOLDER = re.compile(r"[\w-]+")
_ROUTE_PARAMETER = re.compile(r"\[\w+\]")
_REWRITE_PARAMETER = re.compile(r":(\w+)(\*|\+|\(\.\*\))?|(\(\.\*\))")
_SETTINGS_MODULE = re.compile(r".*\.m?[jt]s")


class VitePress(Generator):
    name = "vitepress"
    anchor_rule = "vitepress"
    markers = (".vitepress",)

    def __init__(self, project: str, inputs: Inputs) -> None:
        file = inputs.first(project, _SETTINGS) or f"{project}/{_SETTINGS[0]}"
        self._file, source = file, inputs.text(file) or ""
        # Larger sites spread their settings over the files beside the main one.
        folder = file.rpartition("/")[0]
        others = (
            inputs.text(f"{folder}/{name}") for name in inputs.names(folder, _SETTINGS_MODULE)
        )
        script = Script(";\n".join([source, *filter(source.__ne__, filter(None, others))]))
        super().__init__(below(project, string(script.value("srcDir"), ".")), inputs)
        lists = list(script.values("srcExclude"))
        patterns, is_whole = strings([item for value in lists for item in _listed(value)])
        if not is_whole or (script.mentions("srcExclude") and not lists):
            self.unknown_setting = "`srcExclude` in VitePress's settings"
        self._is_excluded = globs(["**/dist/**", *(pattern.rstrip("/") for pattern in patterns)])
        self._ending = "" if script.value("cleanUrls") is True else ".html"
        self._rewrites = script.value("rewrites", {})

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        yield cls(project, inputs)

    def excludes(self, path: str) -> Rule | None:
        if is_markdown(path) or path.endswith("/"):
            if any(map(self._is_excluded, [*with_folders(path), path])):
                return Rule("`srcExclude` in VitePress's settings matches it", allows_includes=True)
            if _ROUTE_PARAMETER.search(path):
                return Rule("it is the template of a dynamic route", allows_includes=True)
        return super().excludes(path)

    def address(self, path: str) -> str | None:
        if not isinstance(self._rewrites, dict):
            return None  # It is a function.
        moved = (_rewritten(path, *rule) for rule in self._rewrites.items())
        return with_ending(without_suffix(next(filter(None, moved), path)), self._ending)

    def navigation(self) -> Iterator[Entry]:
        # The folder of pages, and that of each language, may have settings of its own.
        names = ("", *self.inputs.names(self.root, _FOLDER))
        more = (self.inputs.first(below(self.root, name), _MORE_SETTINGS) for name in names)
        rules = self._rewrites.items() if isinstance(self._rewrites, dict) else ()
        for entry in sidebar_links([self._file, *filter(None, more)], self.inputs):
            name = entry.name.partition("#")[0].removesuffix(".html").removesuffix(".md")
            path = name.lstrip("/") + "index" * name.endswith("/") + ".md"
            origins = (_rewritten(path, to, source) for source, to in rules if type(to) is str)
            yield from (entry._replace(name=each) for each in (*origins, path) if each)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _rewritten(path: str, source: str, target: object) -> str | None:
    """Apply a rule such as `'packages/:name/src/:rest*': ':name/:rest*'`, if it fits."""
    parts = _REWRITE_PARAMETER.split(source)
    names, pattern = parts[1::4], re.escape(parts[0])
    if type(target) is not str or len(names) > 4:
        return None
    for name, repeats, literal in zip(names, parts[2::4], parts[4::4], strict=True):
        pattern += ("([^/]+)" if name and not repeats else "(.*)") + re.escape(literal)
    if not (match := re.fullmatch(pattern, path)):
        return None
    values = dict(zip(names, match.groups(), strict=True))
    return _REWRITE_PARAMETER.sub(lambda found: values.get(found[1], ""), target)
