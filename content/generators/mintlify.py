"""Mintlify."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, Self

from ..formats import ReadAs, without_suffix
from ..formats.configs import MINTLIFY, dig
from ..formats.markdown.front_keys import is_true
from ..formats.markdown.syntax import is_markdown
from ..problems import Problem
from .base import Generator, Listed, Rule, with_ending
from .inputs import Inputs
from .navigation import Entry, nested_entries
from .patterns import gitignore

_NEVER_PAGES = ("README.md", "LICENSE.md", "CHANGELOG.md", "CONTRIBUTING.md")
_OPERATION = re.compile(r"(?:(?P<file>\S+) )?(?P<name>[A-Z]+ /\S*|webhook \S+)")


class Mintlify(Generator):
    name = "mintlify"
    markers = (*MINTLIFY, ".mintignore")
    withholding_keys = ("groups",)

    def __init__(self, project: str, inputs: Inputs) -> None:
        super().__init__(project, inputs)
        self.navigation_file = inputs.first(project, MINTLIFY)
        settings = inputs.settings(self.navigation_file, '"hidden"')
        self._is_ignored = gitignore(inputs.text(f"{project}/.mintignore") or "")
        navigation = self._with_documents(settings.get("navigation"), [])
        self._entries = list(nested_entries(navigation))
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

    def _with_documents(self, node: Any, inherited: list[str]) -> Any:
        """Note the OpenAPI documents in the navigation, and list each as a page in its place.

        A group has all of its document's operations, unless it lists some.
        """
        if isinstance(node, list):
            return [self._with_documents(item, inherited) for item in node]
        if isinstance(node, str) and (operation := _OPERATION.fullmatch(node)):
            files = [operation["file"]] if operation["file"] else inherited
            return self._add_documents(files, (operation["name"],))
        if not isinstance(node, dict):
            return node
        sources = node.get("openapi")
        sources = sources if isinstance(sources, list) else [sources]
        files = [file for s in sources if isinstance(file := dig(s, "source") or s, str)]
        inner = {
            key: self._with_documents(value, files or inherited)
            for key, value in node.items()
            if key != "openapi" and not isinstance(value, str)
        }
        is_chosen = (
            any(_OPERATION.fullmatch(entry.name) for entry in nested_entries(node))
            if files
            else True
        )
        return node | inner | {"openapi": [] if is_chosen else self._add_documents(files, ())}

    def _add_documents(self, files: list[str], operations: tuple[str, ...]) -> list[str]:
        paths = []
        for file in files:
            if "://" in file:
                message = f"an OpenAPI document is not fetched, so save it beside the docs: {file}"
                settings = self.inputs.relative(self.navigation_file or self.root)
                self.inputs.warnings.append(Problem(settings, None, message))
                continue
            paths.append(path := posixpath.normpath(file).lstrip("/"))
            known = self.documents.get(path)
            is_whole = not operations or (known and not known.operations)
            chosen = () if is_whole else (*(known.operations if known else ()), *operations)
            self.documents[path] = ReadAs("openapi", operations=chosen)
        return paths
