"""Sphinx. Its order comes from the toctrees in its pages, which are read in any folder."""

import re
from collections.abc import Iterator
from typing import Self

from ..formats import format_named, format_of, suffix_of, without_suffix
from ..formats.configs import SPHINX
from ..formats.markdown.front_keys import listed_texts
from ..formats.markdown.syntax import is_markdown
from .base import Generator, Rule, below, with_ending
from .conf_lists import list_setting
from .inputs import Inputs
from .patterns import Matcher, globs, with_folders
from .source_suffixes import source_suffixes

NEVER_SOURCES = ("_build", "_templates", "**/_sources", "*.lproj/**")
_FOLDER_SETTINGS = ("templates_path", "html_static_path", "html_extra_path")
_READS_MARKDOWN = re.compile(r"myst|commonmark|m2r|markdown|mdinclude|\.md\b|import \*|exec\(")
_READ_THE_DOCS = (".readthedocs.yaml", ".readthedocs.yml")


class Sphinx(Generator):
    name = "sphinx"
    markers = SPHINX
    anchor_rule = "docutils"

    def __init__(self, project: str, inputs: Inputs) -> None:
        super().__init__(project, inputs)
        file = f"{project}/conf.py"
        settings, source = inputs.settings(file), inputs.text(file) or ""
        excluded = list_setting(source, "exclude_patterns", [])
        included = list_setting(source, "include_patterns", ["**"])
        if not (excluded.is_complete and included.is_complete):
            key = "include_patterns" if excluded.is_complete else "exclude_patterns"
            self.unknown_setting = f"`{key}` in conf.py"
        folders = [name for key in _FOLDER_SETTINGS for name in listed_texts(settings.get(key))]
        self._is_asset = sphinx_globs([*NEVER_SOURCES, *folders])
        self._is_excluded = sphinx_globs(excluded.possible)
        self._is_included = sphinx_globs(included.certain if included.is_complete else ["**"])
        self._skips_markdown = "extensions" in settings and not _READS_MARKDOWN.search(source)
        self.suffixes = source_suffixes(settings.get("source_suffix"))
        self._ending = self._page_ending(settings.get("html_file_suffix"))

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        if inputs.first(project, cls.markers):
            yield cls(project, inputs)

    def excludes(self, path: str) -> Rule | None:
        # Sphinx copies any other file that a page refers to, excluded or not.
        name = self.suffixes.get(suffix_of(path))
        kind = format_named(name) if name else format_of(path)
        if not path.endswith("/") and not kind:
            return super().excludes(path)
        folders = with_folders(path)
        if any(map(self._is_excluded, folders)):
            return Rule("`exclude_patterns` in conf.py matches it", allows_includes=True)
        if any(map(self._is_asset, folders)) and not (kind and kind.name == "html"):
            return Rule("it is one of Sphinx's templates, assets or build files", True)
        if kind and kind.name != "html" and not self._is_included(path):
            return Rule("`include_patterns` in conf.py does not match it", allows_includes=True)
        if self._skips_markdown and is_markdown(path):
            return Rule("conf.py has no extension that reads Markdown", allows_includes=True)
        return super().excludes(path)

    def address(self, path: str) -> str:
        if path.endswith((".html", ".htm")):
            return path
        return with_ending(without_suffix(path), self._ending)

    def _page_ending(self, suffix: object) -> str:
        """Return what follows a page's name in its address, going by Read the Docs' builder."""
        files = (
            self.inputs.first(below(self.root, up), _READ_THE_DOCS) for up in (".", "..", "../..")
        )
        hosting = next(filter(None, files), None)
        if hosting and re.search(r"\b(?:dirhtml|htmldir)\b", self.inputs.text(hosting) or ""):
            return "/"
        return suffix if isinstance(suffix, str) else ".html"


def sphinx_globs(patterns: list[str]) -> Matcher:
    """Return a test for Sphinx's globs, which have no braces, and whose `**/` needs a folder."""
    return globs((re.sub(r"[{}(\\]", r"\\\g<0>", pattern) for pattern in patterns), folders=".*/")
