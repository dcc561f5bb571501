"""MkDocs, with the `exclude` plugin and Material's `meta` plugin."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator
from typing import Any, Self

from ..formats import without_suffix
from ..formats.configs import MKDOCS, dig, plugin_options
from ..formats.markdown.front_keys import is_false, is_true, listed_texts
from ..formats.markdown.syntax import is_markdown, is_mdx
from .base import Generator, Rule, below, with_ending
from .inputs import Inputs
from .navigation import Entry, nested_entries
from .patterns import folders_above, gitignore, regex

_INDEX = re.compile(r"index\.(?:md|markdown)")
_FROM_ENVIRONMENT = re.compile(r"^(exclude_docs|draft_docs): *!", re.MULTILINE)
_INCLUDE_EXTENSION = re.compile(r"snippets|[-_]include|include[-_]|macros")
_MAX_PARENTS = 8


class MkDocs(Generator):
    name = "mkdocs"
    markers = MKDOCS

    def __init__(self, file: str, inputs: Inputs) -> None:
        self._settings, text = _inherited(file, inputs)
        folder = posixpath.dirname(file)
        super().__init__(below(folder, self._settings.get("docs_dir") or "docs"), inputs)
        self.navigation_file = file
        # Those who set another rule nearly always choose one like GitHub's.
        self.anchor_rule = "github" if "slugify" in text else "python-markdown"
        self._has_includes = bool(_INCLUDE_EXTENSION.search(text))
        self._plugin = plugin_options(self._settings, "exclude")
        self._has_meta_files = plugin_options(self._settings, "meta", "material/meta") is not None
        if computed := _FROM_ENVIRONMENT.search(text):
            self.unknown_setting = f"`{computed[1]}`"
        self._is_excluded = gitignore(f"/templates/\n{self._patterns('exclude_docs')}")
        self._is_draft = gitignore(self._patterns("draft_docs"))

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        if file := inputs.first(project, cls.markers):
            yield cls(file, inputs)

    def excludes(self, path: str) -> Rule | None:
        if self._is_draft(path):
            return Rule("`draft_docs` in mkdocs.yml matches it")
        if self._is_excluded(path):
            is_template = path.startswith("templates/")
            cause = "MkDocs keeps `templates/` for the theme"
            cause = cause if is_template else "`exclude_docs` in mkdocs.yml matches it"
            return Rule(cause, self._has_includes)
        if self._is_excluded_by_plugin(path):
            return Rule("the `exclude` plugin in mkdocs.yml matches it", self._has_includes)
        folder, name = posixpath.split(path)
        if name == "README.md":
            names = self.inputs.names(below(self.root, folder), _INDEX)
            if any(not self.excludes(posixpath.join(folder, index)) for index in names):
                return Rule("MkDocs builds the index page beside it instead", self._has_includes)
        return super().excludes(path)

    def withholds(self, path: str) -> Rule | None:
        if rule := super().withholds(path):
            return rule
        if self._has_meta_files and is_markdown(path) and "draft" not in self.fields(path):
            for folder in reversed(folders_above(path)):
                meta = self.inputs.settings(below(self.root, f"./{folder}/.meta.yml"), "draft")
                if "draft" in meta:
                    return (
                        Rule("a `.meta.yml` makes it a draft") if is_true(meta["draft"]) else None
                    )
        return None

    def address(self, path: str) -> str:
        if path.endswith((".html", ".htm", ".rst")) or is_mdx(path):
            return path  # MkDocs copies it as it is.
        stem = re.sub(r"(?<![^/])README$", "index", without_suffix(path))
        has_folders = not is_false(self._settings.get("use_directory_urls"))
        return with_ending(stem, "/" if has_folders else ".html")

    def navigation(self) -> Iterator[Entry]:
        entries = nested_entries(self._settings.get("nav"), by_key=True)
        return (entry for entry in entries if not entry.name.startswith("/"))  # That is a link.

    def _patterns(self, key: str) -> str:
        return "\n".join(listed_texts(self._settings.get(key)))

    def _is_excluded_by_plugin(self, path: str) -> bool:
        globs, patterns = (listed_texts(dig(self._plugin, key)) for key in ("glob", "regex"))
        return any(fnmatch.fnmatchcase(path, glob) for glob in globs) or any(
            regex(f"^(?:{pattern})")(path) for pattern in patterns
        )


def _inherited(file: str, inputs: Inputs) -> tuple[dict[str, Any], str]:
    """Return the settings with those of the files that `INHERIT` names, and all their text."""
    settings: dict[str, Any] = {}
    text = ""
    for _ in range(_MAX_PARENTS):
        own = inputs.settings(file, "exclude", "draft_docs", "INHERIT")
        settings, text = own | settings, f"{text}\n{inputs.text(file)}"
        if not own.get("INHERIT"):
            break
        file = below(posixpath.dirname(file), own["INHERIT"])
    return settings, text
