"""The order and titles that an author gave the pages, in any generator's table of contents."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..formats import configs, without_suffix
from ..formats.configs import dig, read_config
from ..formats.markdown.plain import inline_text, one_line
from ..problems import Problem
from .documents import Document
from .references import Inventory

NUMBER_PREFIX = re.compile(r"(?<![^/])\d+[-_. ]+(?=[^\W\d])")
_SIDEBAR_TOKEN = re.compile(r"""//.*|(?:(\w++): *)?(["'])((?:(?!\2).){1,300}+)\2""")
_SUMMARY_TITLE = re.compile(r"\[((?:[^\[\]\n]|\[[^\[\]\n]*+\])*+)\]\(<?$")


class Section(NamedTuple):
    """What the navigation says of a folder."""

    title: str
    order: float | None = None


class _Entry(NamedTuple):
    name: str
    title: str = ""
    groups: tuple[str, ...] = ()
    is_hidden: bool = False
    chapter: str = ""


@dataclass(slots=True)
class Contents:
    """Pages and folders are given by their paths."""

    titles: dict[str, str] = field(default_factory=dict)
    """Of each page that is listed, in order. Empty if it keeps its own."""
    sections: dict[str, Section] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    """Those that are listed whole."""
    hidden: set[str] = field(default_factory=set)
    """The pages that it names only in groups that are not shown."""
    chapters: dict[str, str] = field(default_factory=dict)
    """The page that each is listed under, if any."""
    warnings: list[Problem] = field(default_factory=list)

    def lists(self, path: str) -> bool:
        return path in self.titles or any(
            f.as_posix() in self.folders for f in PurePosixPath(path).parents
        )


def read_contents(
    documents: Sequence[Document], texts: Mapping[str, str], inventory: Inventory
) -> Contents:
    """`texts` holds the generators' settings files."""
    reader = _Reader(documents)
    for path, text in texts.items():
        try:
            reader.add_config(path, text)
        except ValueError as error:
            reader.contents.warnings.append(Problem(path, None, f"not used: {error}"))
    for document in documents:
        if is_summary(document):
            reader.add(
                [*_summary(document), _Entry("SUMMARY.md")], posixpath.dirname(document.path)
            )
    reader.add(_toctrees(documents, inventory), "")
    return reader.contents


def is_summary(document: Document) -> bool:
    """Whether its links are a table of contents, as in mdBook and GitBook."""
    return posixpath.basename(document.path) == "SUMMARY.md"


class _Reader:
    def __init__(self, documents: Sequence[Document]) -> None:
        self.contents = Contents()
        self._documents = documents
        self._paths: dict[str, str] = {}

    def add_config(self, path: str, text: str) -> None:
        folder, name = posixpath.split(path)
        is_beside = path.startswith("../")
        if name.endswith(("js", "ts")):
            is_inside = name in configs.SIDEBARS and not is_beside
            self._add_program(text, posixpath.join(folder, "docs") if is_inside else "")
            return
        data = read_config(path, text)
        start = "" if is_beside else folder
        if name in configs.CATEGORY:
            self.contents.folders.add(folder)
            order = None
            with suppress(TypeError, ValueError):
                order = float(dig(data, "position"))
            self.contents.sections[folder] = Section(one_line(str(dig(data, "label") or "")), order)
        elif name in configs.MKDOCS:
            start = (
                start if is_beside else posixpath.join(folder, str(dig(data, "docs_dir") or "docs"))
            )
            self.add(_walk(dig(data, "nav"), (), set(), titled_by_key=True), start, path)
        elif name in configs.SIDEBARS:
            self.add(_walk(data, (), set()), start if is_beside else posixpath.join(folder, "docs"))
        elif name in (*configs.MINTLIFY, *configs.JUPYTER_BOOK):
            self.add(
                _walk(dig(data, "navigation") if name in configs.MINTLIFY else data, (), set()),
                start,
                path,
            )

    def add(self, entries: Iterable[_Entry], start: str, config: str | None = None) -> None:
        """With `config`, an entry that is no page is reported as that file's."""
        titles, missing = self.contents.titles, []
        members: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, title, groups, is_hidden, chapter in entries:
            if path := self._find(start, name):
                if chapter and (above := self._find(start, chapter)):
                    self.contents.chapters.setdefault(path, above)
                if not is_hidden:
                    self.contents.hidden.discard(path)
                elif path not in titles:
                    self.contents.hidden.add(path)
                titles[path] = titles.get(path) or one_line(title)
                for depth in range(len(groups) + 1):
                    members[groups[:depth]].append(posixpath.dirname(path))
            elif not re.search(r"://| /|^/|/$", name):
                missing.append(name)
        for groups, folders in members.items():
            # A group names a folder if it holds most of that folder's pages, and no others.
            folder = posixpath.commonpath(folders)
            listed = sum(f"{other}/".startswith(f"{folder}/") for other in members[()])
            if groups and folder != posixpath.commonpath(members[()]) and 2 * len(folders) > listed:
                self.contents.sections.setdefault(folder, Section(one_line(groups[-1])))
        if config and members:
            message = "the navigation lists a page that is not there: {}".format
            self.contents.warnings += [Problem(config, None, message(name)) for name in missing]

    def _add_program(self, source: str, start: str) -> None:
        """It is not run. The strings in its sidebar that name pages are taken in their order."""
        found = _SIDEBAR_TOKEN.findall(source, max(0, source.lower().find("sidebar")))
        pages = (text for key, _, text in found if text and key in ("", "id", "slug", "link"))
        self.add((_Entry(text) for text in pages), start)
        folders = (text for key, _, text in found if key in ("dirName", "directory"))
        self.contents.folders.update(posixpath.normpath(posixpath.join(start, f)) for f in folders)

    def _find(self, start: str, name: str) -> str | None:
        if not self._paths:
            for document in self._documents:
                stem = without_suffix(document.path)
                bare = NUMBER_PREFIX.sub("", stem)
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


def _walk(
    node: Any, groups: tuple[str, ...], seen: set[int], *, titled_by_key: bool = False
) -> Iterator[_Entry]:
    """MkDocs writes `{title: page}`, and the others name their keys."""
    if isinstance(node, str):
        yield _Entry(node, "", groups)
    if not isinstance(node, list | dict) or id(node) in seen:  # YAML can repeat a list freely.
        return
    seen.add(id(node))
    if isinstance(node, list):
        inner = [(groups, item) for item in node]
    elif titled_by_key:
        yield from (
            _Entry(page, key, groups) for key, page in node.items() if isinstance(page, str)
        )
        inner = [((*groups, key), item) for key, item in node.items() if not isinstance(item, str)]
    else:
        texts = {key: value for key, value in node.items() if isinstance(value, str)}
        title = next(
            filter(None, map(texts.get, ("group", "label", "title", "caption", "tab"))), ""
        )
        below = (*groups, title) if title else groups
        inner = [(below, item) for item in node.values() if not isinstance(item, str)]
        if page := next(filter(None, map(texts.get, ("root", "file", "id"))), ""):
            yield _Entry(page, title, groups)
    is_hidden = dig(node, "hidden") is True  # Mintlify's, for a group or a tab.
    for titles, item in inner:
        for entry in _walk(item, titles, seen, titled_by_key=titled_by_key):
            yield entry._replace(is_hidden=True) if is_hidden else entry


def _summary(document: Document) -> Iterator[_Entry]:
    parts = iter(document.headings[1:])
    group, following, chapter = None, next(parts, None), ""
    for link in document.links:
        while following and following.start < link.start:
            group, following = following, next(parts, None)
        line = document.text[max(0, link.start - 500) : link.start].rpartition("\n")[2]
        if (title := _SUMMARY_TITLE.search(line)) and (path := link.target.partition("#")[0]):
            entry = _Entry(unquote(path), inline_text(title[1]), (group.text,) if group else ())
            is_nested = line.startswith(("  ", "\t"))
            yield entry._replace(chapter=chapter) if is_nested else entry
            chapter = chapter if is_nested else entry.name


def _toctrees(documents: Sequence[Document], inventory: Inventory) -> Iterator[_Entry]:
    children = {d.path: list(inventory.children(d)) for d in documents if d.references}
    listed = {
        child.path for path, own in children.items() for child, _ in own if child.path != path
    }
    tops = [path for path, entries in children.items() if entries and path not in listed]
    tops.sort(key=lambda path: (path.count("/"), "index." not in path))
    waiting, seen = [_Entry(path) for path in reversed(tops)], set()
    while waiting:
        if (entry := waiting.pop()).name not in seen:
            seen.add(entry.name)
            yield entry
            waiting += [
                _Entry(child.path, title, chapter=entry.name)
                for child, title in reversed(children.get(entry.name, ()))
            ]
