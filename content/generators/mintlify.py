"""Mintlify."""

import posixpath
from collections.abc import Iterator
from typing import Self

from ..formats import without_suffix
from ..formats.configs import MINTLIFY, dig
from ..formats.markdown.front_keys import is_true
from ..formats.markdown.syntax import is_markdown
from .base import Generator, Listed, Rule, with_ending
from .inputs import Inputs
from .navigation import Entry, nested_entries
from .patterns import gitignore

_NEVER_PAGES = ("README.md", "LICENSE.md", "CHANGELOG.md", "CONTRIBUTING.md")


class Mintlify(Generator):
    name = "mintlify"
    markers = (*MINTLIFY, ".mintignore")
    withholding_keys = ("groups",)

    def __init__(self, project: str, inputs: Inputs) -> None:
        super().__init__(project, inputs)
        self.navigation_file = inputs.first(project, MINTLIFY)
        settings = inputs.settings(self.navigation_file, '"hidden"')
        self._is_ignored = gitignore(inputs.text(f"{project}/.mintignore") or "")
        self._entries = list(nested_entries(settings.get("navigation")))
        self._shown = {
            without_suffix(entry.name).lstrip("/") for entry in self._entries if not entry.is_hidden
        }
        # A `$ref` keeps a part of the navigation in another file.
        is_whole = self._entries and '"$ref"' not in (inputs.text(self.navigation_file) or "")
        self._lists_all = not is_whole or dig(settings, "seo", "indexing") == "all"

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        # Other programs have a `docs.json` too.
        settings = inputs.text(inputs.first(project, MINTLIFY)) or ""
        if '"navigation"' in settings or inputs.first(project, (".mintignore",)):
            yield cls(project, inputs)

    def excludes(self, path: str) -> Rule | None:
        if self._is_ignored(path):
            return Rule(".mintignore matches it")
        is_named = without_suffix(path) in self._shown
        if posixpath.basename(path) in _NEVER_PAGES and not is_named:
            return Rule("Mintlify ignores a file of this name", allows_includes=True)
        if path.startswith("snippets/") and is_markdown(path):
            return Rule("Mintlify keeps `snippets/` for parts of pages", allows_includes=True)
        return super().excludes(path)

    def withholds(self, path: str) -> Rule | None:
        fields = self.fields(path)
        if fields.get("groups") and not is_true(fields.get("public")):
            return Rule("its `groups` show it only to some of Mintlify's users")
        return super().withholds(path)

    def listed(self, path: str) -> Listed:
        stem = without_suffix(path)
        is_shown = self._lists_all or not self._shown.isdisjoint(
            (stem, stem.removesuffix("/index"))
        )
        return super().listed(path) if is_shown else "never"

    def address(self, path: str) -> str:
        return with_ending(without_suffix(path), "").rstrip("/")

    def navigation(self) -> list[Entry]:
        return self._entries
