"""Hugo's cascade: the front matter that a folder's index page gives to the pages below it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache

from ..formats import without_suffix
from ..formats.markdown.front_keys import Cascade, Fields, FrontMatter
from .inputs import Inputs
from .patterns import folders_above, globs

_INDEX_FILE = re.compile(r"_?index(?:\.[\w-]+)?\.(?:md|markdown|html?|rst|adoc|org)")


class Cascades:
    """Finds the index pages of one content folder, and applies their cascades."""

    def __init__(
        self,
        root: str,
        inputs: Inputs,
        from_settings: Sequence[Cascade] = (),
        *,
        mount: str = "",
        language: str = "",
    ) -> None:
        """Take the folder's place in the site as `mount`, and its pages' `language`."""
        self._root, self._inputs = root, inputs
        self._from_settings, self._mount, self._language = from_settings, mount, language
        self.indexes = cache(self._indexes)

    def fields(self, path: str) -> Fields:
        """Return a page's front matter with what it inherits. The nearest value holds."""
        fields = self._inputs.front(f"{self._root}/{path}").fields
        rules = [rule for front in self.above(path) for rule in front.cascade]
        for rule in (*rules, *self._from_settings):
            if rule.fields and self.is_target(path, rule.target):
                fields = rule.fields | fields
        return fields

    def above(self, path: str) -> Iterator[FrontMatter]:
        """Yield the front matter of the index pages that a page inherits from, nearest first."""
        language = _language_suffix(path)
        for folder in reversed(folders_above(path)):
            indexes = self.indexes(folder)
            own = [front for index, front in indexes.items() if _language_suffix(index) == language]
            yield from own or (
                front for index, front in indexes.items() if not _language_suffix(index)
            )

    def is_target(self, path: str, target: Fields) -> bool:
        """Return whether a page has the path, kind, language and environment that a rule names."""
        facts = {
            "path": self.logical_path(path),
            "kind": self.kind(path),
            "lang": _language_suffix(path) or self._language,
            "environment": "production",
        }
        try:
            return all(
                not facts[key] or globs([pattern.lower()], folders=".*/")(facts[key])
                for key, pattern in target.items()
            )
        except ValueError:
            return True

    def logical_path(self, path: str) -> str:
        folder, name = posixpath.split(f"/{self._mount}{path}")
        own = (
            folder if _INDEX_FILE.fullmatch(name) else posixpath.join(folder, without_suffix(name))
        )
        return own.lower().replace(" ", "-")

    def kind(self, path: str) -> str:
        if self.logical_path(path) == "/":
            return "home"
        return "section" if posixpath.basename(path).startswith("_index.") else "page"

    def _indexes(self, folder: str) -> dict[str, FrontMatter]:
        names = self._inputs.names(f"{self._root}/{folder}".rstrip("/"), _INDEX_FILE)
        paths = (posixpath.join(folder, name) for name in names)
        return {path: self._inputs.front(f"{self._root}/{path}") for path in paths}


def _language_suffix(path: str) -> str:
    return posixpath.splitext(without_suffix(path))[1][1:].lower()
