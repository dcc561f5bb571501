"""Jupyter Book, with its `_toc.yml` and `_config.yml`."""

from collections.abc import Iterator
from typing import Self

from ..formats import format_of, without_suffix
from ..formats.markdown.front_keys import is_true, listed_texts
from .base import Generator, Rule, with_ending
from .inputs import Inputs
from .navigation import Entry, nested_entries
from .patterns import with_folders
from .sphinx import NEVER_SOURCES, sphinx_globs


class JupyterBook(Generator):
    name = "jupyter-book"
    markers = ("_toc.yml",)
    anchor_rule = "docutils"

    def __init__(self, project: str, inputs: Inputs) -> None:
        super().__init__(project, inputs)
        self.navigation_file = f"{project}/_toc.yml"
        settings = inputs.settings(f"{project}/_config.yml", "exclude_patterns", "only_build_toc")
        self._is_excluded = sphinx_globs(
            [*NEVER_SOURCES, *listed_texts(settings.get("exclude_patterns"))]
        )
        self._keeps_to_toc = is_true(settings.get("only_build_toc_files"))
        self._toc = inputs.settings(self.navigation_file, *["root"] * self._keeps_to_toc)
        names = [without_suffix(entry.name) for entry in self.navigation()]
        self._is_in_toc = sphinx_globs([*names, *_globs(self._toc, set())])

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        if inputs.first(project, cls.markers):
            yield cls(project, inputs)

    def excludes(self, path: str) -> Rule | None:
        if format_of(path) or path.endswith("/"):
            if any(map(self._is_excluded, with_folders(path))):
                return Rule("`exclude_patterns` in _config.yml matches it", allows_includes=True)
            if self._keeps_to_toc and format_of(path) and not self._is_in_toc(without_suffix(path)):
                return Rule("`only_build_toc_files` is set, and _toc.yml does not list it", True)
        return super().excludes(path)

    def address(self, path: str) -> str:
        return with_ending(without_suffix(path), ".html")

    def navigation(self) -> Iterator[Entry]:
        return nested_entries(self._toc)


def _globs(node: object, seen: set[int]) -> Iterator[str]:
    if isinstance(node, dict | list) and id(node) not in seen:
        seen.add(id(node))
        if isinstance(node, dict) and isinstance(node.get("glob"), str):
            yield without_suffix(node["glob"])
        for item in node.values() if isinstance(node, dict) else node:
            yield from _globs(item, seen)
