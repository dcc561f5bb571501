"""The order and titles that an author gave the pages, in any generator's table of contents."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from ..formats import without_suffix
from ..formats.markdown.plain import one_line, title_text
from ..generators.docusaurus import CATEGORY_FILES
from ..generators.navigation import Entry
from ..generators.site import Site
from ..problems import Problem
from .documents import Metadata
from .references import Inventory

_NUMBER_PREFIX = re.compile(r"(?<![^/])\d+[-_. ]+(?=[^\W\d])")


class Section(NamedTuple):
    """What the navigation says of a folder."""

    title: str
    order: float | None = None


@dataclass(slots=True)
class Navigation:
    """The tables of contents of one source, joined. Pages and folders go by their paths."""

    titles: dict[str, str] = field(default_factory=dict)
    """Of each page that is listed, in order. Empty if it keeps its own."""
    sections: dict[str, Section] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    """Those that are listed whole."""
    chapters: dict[str, str] = field(default_factory=dict)
    """The page that each is listed under, if any."""
    warnings: list[Problem] = field(default_factory=list)

    def lists(self, path: str) -> bool:
        parents = PurePosixPath(path).parents if self.folders else ()
        return path in self.titles or any(f.as_posix() in self.folders for f in parents)


def read_navigation(
    documents: Sequence[Metadata], site: Site, withheld: Collection[str], inventory: Inventory
) -> Navigation:
    reader = _Reader(documents, withheld)
    for path in site.markers:
        folder, name = posixpath.split(path)
        if name in CATEGORY_FILES:
            reader.add_category(folder, site.inputs.settings(f"{site.inputs.docs}/{path}"))
    for entries, config in site.navigations():
        reader.add(entries, "", config)
    for document in documents:
        if document.is_summary:
            reader.add([*document.entries, Entry("SUMMARY.md")], posixpath.dirname(document.path))
    reader.add(_toctrees(documents, inventory), "")
    return reader.navigation


class _Reader:
    def __init__(self, documents: Sequence[Metadata], withheld: Collection[str]) -> None:
        self.navigation = Navigation()
        self._documents = documents
        self._withheld = set(map(without_suffix, withheld))
        self._paths: dict[str, str] = {}

    def add_category(self, folder: str, settings: dict[str, object]) -> None:
        self.navigation.folders.add(folder)
        order = None
        with suppress(ValueError):
            order = float(str(settings.get("position")))
        self.navigation.sections[folder] = Section(_words(str(settings.get("label") or "")), order)

    def add(self, entries: Iterable[Entry], start: str, config: str | None = None) -> None:
        """Add entries to the navigation, and report a missing page as a fault of `config`."""
        titles, missing = self.navigation.titles, []
        members: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, title, groups, chapter, is_folder, _ in entries:
            if is_folder:
                self.navigation.folders.add(posixpath.normpath(posixpath.join(start, name)))
            elif path := self._find(start, name):
                if chapter and (above := self._find(start, chapter)):
                    self.navigation.chapters.setdefault(path, above)
                titles[path] = titles.get(path) or _words(title)
                for depth in range(len(groups) + 1):
                    members[groups[:depth]].append(posixpath.dirname(path))
            elif not re.search(r" /|/$", name) and without_suffix(name) not in self._withheld:
                missing.append(name)
        for groups, folders in members.items():
            # A group names a folder if it holds most of that folder's pages, and no others.
            folder = posixpath.commonpath(folders)
            listed = sum(f"{other}/".startswith(f"{folder}/") for other in members[()])
            if groups and folder != posixpath.commonpath(members[()]) and 2 * len(folders) > listed:
                self.navigation.sections.setdefault(folder, Section(_words(groups[-1])))
        if config and members:
            message = "the navigation lists a page that is not there: {}".format
            self.navigation.warnings += [Problem(config, None, message(name)) for name in missing]

    def _find(self, start: str, name: str) -> str | None:
        if not self._paths:
            for document in self._documents:
                stem = without_suffix(document.path)
                bare = _NUMBER_PREFIX.sub("", stem)
                # Docusaurus knows a page by its `id`, and without the numbers that order files.
                ids = (
                    posixpath.join(posixpath.dirname(bare), slug) for slug in document.front.slugs
                )
                self._paths |= {
                    name: document.path for name in (*ids, bare) if name not in self._paths
                }
                self._paths |= {stem: document.path, document.path: document.path}
        name = posixpath.normpath(posixpath.join(start, name.lstrip("/")))
        names = (name, f"{name}/README", f"{name}/index")
        return next(filter(None, map(self._paths.get, names)), None)


def _words(title: str) -> str:
    return title_text(one_line(title))


def _toctrees(documents: Sequence[Metadata], inventory: Inventory) -> Iterator[Entry]:
    children = {d.path: list(inventory.children(d)) for d in documents if d.references}
    listed = {
        child.path for path, own in children.items() for child, _ in own if child.path != path
    }
    tops = [path for path, entries in children.items() if entries and path not in listed]
    tops.sort(key=lambda path: (path.count("/"), "index." not in path))
    waiting, seen = [Entry(path) for path in reversed(tops)], set()
    while waiting:
        if (entry := waiting.pop()).name not in seen:
            seen.add(entry.name)
            yield entry
            waiting += [
                Entry(child.path, title, chapter=entry.name)
                for child, title in reversed(children.get(entry.name, ()))
            ]
