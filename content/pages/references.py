"""Complete the references between the documents of one source, as links with their titles."""

import builtins
import posixpath
import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace as copy_with
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from ..formats import without_suffix
from ..formats.markdown.headings import skeleton
from ..formats.markdown.syntax import Edit, apply_edits
from ..formats.markdown.writing import escape, link
from ..formats.marks import Origin, Reference, Target, Unmarked
from .documents import Document, Metadata, parse

_MAX_ADDED_CHARS = 4_000_000
"""A short reference to a long title would otherwise multiply a page's size."""

_Completion: TypeAlias = tuple[int, int, str, str]
"""A reference's span, its links, and the words that stand there if the links find no room."""


class _Found(NamedTuple):
    document: Metadata
    anchor: str = ""
    title: str = ""


class Inventory:
    """Knows all that can be referred to by name: pages, labels and objects."""

    def __init__(
        self,
        documents: Sequence[Metadata],
        withheld: Iterable[str],
        load: Callable[[Metadata], Document],
    ) -> None:
        """Index the pages' labels and objects. `withheld` has the paths that are not published."""
        self._withheld = {name for path in withheld for name in (path, without_suffix(path))}
        self._pages = {without_suffix(document.path): document for document in reversed(documents)}
        self._pages |= {document.path: document for document in documents}
        self._documents, self._load = documents, load
        self._named: dict[tuple[str, str], _Found] = {}
        self._own_labels: dict[tuple[str, str], Target] = {}
        self._endings: dict[str, list[str]] = defaultdict(list)
        for document in documents:
            for target in document.targets:
                self._add(target, document)

    def children(self, document: Metadata) -> Iterator[tuple[Metadata, str]]:
        """Yield the pages that its tables of contents list, each with the title given there."""
        for reference in document.references:
            if reference.kind in ("child", "children", "listed"):
                title = re.sub(r"\\(.)", r"\1", reference.title)
                yield from (
                    (found.document, title) for found in self._find(reference, document.path)
                )

    def may_edit(self, document: Metadata) -> bool:
        """Return whether a document needs `edits`. That spares reading most of them again."""
        return bool(document.references or self._named)

    def edits(self, document: Document) -> list[Edit]:
        """Return the links. Once they have added all that they may, the rest are plain words."""
        edits, room = [], _MAX_ADDED_CHARS
        for start, end, links, words in chain(self._links(document), self._label_links(document)):
            room -= len(links) - (end - start)
            edits.append((start, end, links if room >= 0 else words))
        return sorted(edits)

    def _links(self, document: Document) -> Iterator[_Completion]:
        text = document.text

        @lru_cache(maxsize=1000)
        def links_for(reference: Reference) -> list[str]:
            return [
                _link(reference.title, to, document) for to in self._find(reference, document.path)
            ]

        for reference in (r for r in document.references if r.kind != "listed"):
            start, end, title = reference.start, reference.end, reference.title
            if links := links_for(copy_with(reference, start=0, end=0)):
                lead = text[text.rfind("\n", 0, start) + 1 : start] if len(links) > 1 else ""
                yield start, end, f"\n{lead}".join(links), title or escape(reference.names[0])
            elif self._is_empty_entry(reference):
                yield start - 2 * text.endswith("- ", 0, start), end, "", ""
            elif reference.kind == "autoref" and self._endings and _names_an_object(reference):
                yield start, end, title, title  # It is another project's.

    def _is_empty_entry(self, reference: Reference) -> bool:
        is_withheld = reference.kind == "child" and reference.names[0] in self._withheld
        return is_withheld or reference.kind == "children"

    def _add(self, target: Target, document: Metadata) -> None:
        key = target.kind, f"{target.type}:{target.name}" if target.type else target.name
        if target.kind == "label":
            self._own_labels.setdefault((document.path, target.name), target)
        known = self._named.get(key)
        # An object's own section wins over one that only repeats it, as a subclass's may.
        if not known or (target.kind == "object" and known.anchor != target.name == target.anchor):
            self._named[key] = _Found(document, target.anchor, target.title)
        if not known and target.kind == "object" and not target.type:
            self._endings[target.name.rpartition(".")[2]].append(target.name)

    def _find(self, reference: Reference, path: str) -> list[_Found]:
        kind, name = reference.kind, reference.names[0]
        if kind == "children":
            pages = self._globbed(name, reference.names[1:], path)
            return [_Found(page) for page in (pages[::-1] if reference.is_reversed else pages)]
        found: _Found | None = None
        if kind in ("page", "child", "listed"):
            found = next(
                (_Found(self._pages[n]) for n in reference.names if n in self._pages), None
            )
        if kind in ("object", "any", "autoref"):
            found = next(filter(None, map(self._object, reference.names)), None)
        if kind in ("label", "any") and not found:
            found = self._label(name.lower(), path)
        if kind == "label" and not found:
            found = next(filter(None, map(self._section, reference.names[1:])), None)
        return [found] if found else []

    def _globbed(self, pattern: str, earlier: Sequence[str], path: str) -> list[Metadata]:
        globs = [entry for entry in earlier if entry not in self._pages]
        taken = {path, *(self._pages[entry].path for entry in earlier if entry in self._pages)}
        fitting = (d for d in self._documents if _fits(d, pattern) and d.path not in taken)
        new = (d for d in fitting if not any(_fits(d, other) for other in globs))
        return sorted(new, key=lambda document: without_suffix(document.path))

    def _object(self, name: str) -> _Found | None:
        if name.startswith("."):
            names = self._endings.get(name.rpartition(".")[2], ())
            name = min((n for n in names if n.endswith(name)), key=len, default="")
        return self._named.get(("object", name))

    def _label(self, name: str, path: str) -> _Found | None:
        if own := self._own_labels.get((path, name)):
            return _Found(self._pages[path], own.anchor, own.title)
        return self._named.get(("label", name))

    def _section(self, name: str) -> _Found | None:
        page, _, title = name.partition("#")
        found = self._sections.get(title, ())
        return next(
            (f for f in found if page in ("", without_suffix(f.document.path).lower())), None
        )

    @cached_property
    def _sections(self) -> dict[str, list[_Found]]:
        """Return every section by its title in lower case, the outermost first."""
        sections = defaultdict(list)
        headings = ((h, d) for d in self._documents for h in self._load(d).headings)
        for heading, document in sorted(headings, key=lambda pair: pair[0].level):
            sections[heading.text.lower()].append(_Found(document, heading.anchor, heading.text))
        return sections

    def _label_links(self, document: Document) -> Iterator[_Completion]:
        """Yield the ordinary links that lead to a label or an object, as MyST allows."""
        if not self._named:
            return
        own = {skeleton(heading.anchor) for heading in document.headings}
        taken = {reference.end - 1 for reference in document.references}
        for written in document.links:
            name = written.target.removeprefix("#")
            if written.form != "url" or written.end in taken:
                continue
            is_page = posixpath.join(posixpath.dirname(document.path), name) in self._pages
            is_own = skeleton(name) in own if name != written.target else is_page
            found = self._named.get(("label", name.lower())) or self._named.get(("object", name))
            if found and not is_own:
                whole = _link("", found, document)
                if document.text.endswith("[](", 0, written.start):
                    yield written.start - 3, written.end + 1, whole, escape(name)
                else:
                    address = whole.rpartition("](")[2][:-1]
                    yield written.start, written.end, address, written.target


def edited(document: Document, edits: Sequence[Edit]) -> Document:
    ends = [end for _, end, _ in edits]
    shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in edits)]
    origins = tuple(
        Origin(origin.offset + shifts[bisect_right(ends, origin.offset)], origin.file, origin.line)
        for origin in document.origins
    )
    unmarked = Unmarked(apply_edits(document.text, edits), origins, [], ())
    linked = parse(document.path, document.front, document.header, unmarked)
    # What the front matter says is part of a digest, and only the first one holds it.
    digest = f"{int(linked.digest, 16) ^ int(document.digest, 16):032x}"
    return replace(linked, digest=digest, targets=document.targets, references=())


def _link(words: str, found: _Found, start: Document) -> str:
    document = found.document
    name = posixpath.basename(without_suffix(document.path))
    title = found.title or (found.anchor or document.front.title or document.heading or name)
    path = posixpath.relpath(document.path, posixpath.dirname(start.path) or ".")
    address = (
        ""
        if document.path == start.path and found.anchor
        else path.replace("%", "%25").replace("#", "%23")
    )
    return link(words or escape(title), address + (f"#{found.anchor}" if found.anchor else ""))


def _fits(document: Metadata, pattern: str) -> bool:
    name = without_suffix(document.path)
    return fnmatchcase(name, pattern) and ("**" in pattern or name.count("/") == pattern.count("/"))


def _names_an_object(reference: Reference) -> bool:
    name = reference.names[0]
    is_standard = name in sys.stdlib_module_names or hasattr(builtins, name)
    return "." in name or reference.title.startswith("`") or is_standard
