"""Antora."""

import posixpath
import re
from collections.abc import Iterator
from typing import Self

from ..formats import format_of, without_suffix
from ..formats.asciidoc.resources import IN_MODULE, Component
from ..formats.configs import ANTORA
from ..formats.markdown.front_keys import listed_texts
from .base import Generator, Rule, below, with_ending
from .inputs import Inputs
from .navigation import Entry

_ITEM = re.compile(r"(?P<depth>\*{1,9} |\.(?=\S))(?P<text>.+)")
_REFERENCE = re.compile(
    r"xref:(?P<target>[^\s\[#]{1,500}+)[^\s\[]{0,500}+\[(?P<title>[^\]]{0,500}+)\]"
)
_INCLUDE = re.compile(r"include::([^\s\[]++)\[.*")
_COMMENT = re.compile(r"^////\n.*?(?:^////$|\Z)", re.DOTALL | re.MULTILINE)


class Antora(Generator):
    name = "antora"
    markers = ANTORA

    def __init__(self, project: str, inputs: Inputs) -> None:
        super().__init__(project, inputs)
        self.navigation_file = inputs.first(project, ANTORA)
        settings = inputs.settings(self.navigation_file)
        self._files = listed_texts(settings.get("nav"))
        self._component = Component("", str(settings.get("name")), str(settings.get("version")), {})

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        if inputs.first(project, ANTORA):
            yield cls(project, inputs)

    def excludes(self, path: str) -> Rule | None:
        found = IN_MODULE.fullmatch(path)
        family = found["family"] if found else ""
        if found and "/_" in f"/{found['name']}":
            return Rule("Antora hides a name that starts with `_`", allows_includes=True)
        if family in ("partials", "examples") or (
            (kind := format_of(path)) and (family, kind.name) != ("pages", "adoc")
        ):
            return Rule("Antora makes pages only of the AsciiDoc in a module's `pages`", True)
        return super().excludes(path)

    def route(self, path: str) -> str:
        return re.sub(r"^modules/(?:ROOT/|([^/]++/))(?:pages/)?", r"\1", path)

    def address(self, path: str) -> str:
        return with_ending(without_suffix(self.route(path)), ".html")

    def navigation(self) -> Iterator[Entry]:
        if self.inputs.text(f"{self.root}/modules/ROOT/pages/index.adoc") is not None:
            yield Entry("modules/ROOT/pages/index.adoc")
        for file in self._files:
            above: list[tuple[int, str, str]] = []
            """The depth, title and page of each item that holds the next."""
            for item in filter(None, map(_ITEM.fullmatch, self._lines(file, file, set()))):
                depth, page, title = item["depth"].count("*"), "", item["text"]
                above = [outer for outer in above if outer[0] < depth]
                if found := _REFERENCE.search(title):
                    page = self._component.locate(found["target"], file, "page") or ""
                    title = "" if "{" in found["title"] else found["title"].replace("`", "")
                if page:
                    groups = tuple(title for _, title, _ in above if title)
                    yield Entry(page, title, groups, above[-1][2] if above else "")
                above.append((depth, title, page))

    def _lines(self, path: str, start: str, seen: set[str]) -> Iterator[str]:
        """Yield the lines of a navigation file, with those of each file that it includes."""
        seen.add(path)
        for line in _COMMENT.sub("", self.inputs.text(below(self.root, path)) or "").splitlines():
            if not (found := _INCLUDE.fullmatch(line)):
                yield line.strip()
                continue
            inner = (
                self._component.locate(found[1], start, "page")
                if "$" in found[1]
                else below(posixpath.dirname(path), found[1])
            )
            if inner and inner not in seen:
                yield from self._lines(inner, start, seen)
