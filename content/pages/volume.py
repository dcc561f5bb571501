"""One source as it was read at one moment."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeAlias
from urllib.parse import quote

from ..formats import configs, without_suffix
from ..formats.markdown.syntax import Edit, is_markdown
from ..problems import Problem
from ..sources.folder import Folder
from ..sources.listing import Blocked, Listing
from ..sources.source import Source
from .catalogue import Catalogue
from .contents import NUMBER_PREFIX, Contents
from .documents import Document
from .files import ParsedFile
from .references import edited

Linked: TypeAlias = dict[str, tuple[Document, list[Edit], Document]]
"""By path: a document, the edits that completed its references, and the result."""

_INDEX = re.compile(r"(?<![^/])(?:_?index|readme)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Volume:
    source: Source
    folder: Folder
    commit: str | None
    listing: Listing
    files: Mapping[str, ParsedFile]
    configs: Mapping[str, str]
    """The text of each generator's settings."""
    catalogue: Catalogue
    linked: Linked = field(repr=False)
    """Shared with the source's other volumes, so that an edit links again only what it must."""

    @property
    def mount(self) -> str:
        return self.source.mount

    @cached_property
    def documents(self) -> list[Document]:
        """With their references completed."""
        found = [self.completed(file.document) for file in self.files.values() if file.document]
        for path in self.linked.keys() - self.files.keys():
            del self.linked[path]
        return found

    @property
    def contents(self) -> Contents:
        return self.catalogue.contents

    @cached_property
    def blocked(self) -> list[Blocked]:
        files = (file for parsed in self.files.values() for file in parsed.blocked)
        return [*self.listing.blocked, *files]

    def faults(self) -> Iterator[Problem]:
        found = [*self.listing.problems, *(file.problem for file in self.blocked)]
        found += [problem for file in self.files.values() for problem in file.problems]
        return (problem.under(self.mount) for problem in dict.fromkeys(found))

    def omissions(self) -> Iterator[Problem]:
        found = [problem for file in self.files.values() for problem in file.omissions]
        return (p.under(self.mount) for p in dict.fromkeys([*found, *self.contents.warnings]))

    def completed(self, document: Document) -> Document:
        if not (edits := self.catalogue.inventory.edits(document)):
            return document
        known = self.linked.get(document.path)
        if not (known and known[0] is document and known[1] == edits):
            known = self.linked[document.path] = document, edits, edited(document, edits)
        return known[2]

    def with_files(self, files: Mapping[str, ParsedFile]) -> Self:
        return replace(self, files=files, catalogue=Catalogue(files, self.configs))

    def catalogue_for(
        self, files: Mapping[str, ParsedFile], configs: Mapping[str, str]
    ) -> Catalogue:
        """Its own, if that still holds for a later state of the source."""
        holds = (files.keys(), configs) == (self.files.keys(), self.configs) and all(
            file is files[path] or self.catalogue.outlasts(file.document, files[path].document)
            for path, file in self.files.items()
        )
        return self.catalogue if holds else Catalogue(files, configs)

    def published_url(self, document: Document) -> str | None:
        """Where the source's own site has the page."""
        site = self.source.site_url
        if site is None:
            return None
        stem = without_suffix(document.path)
        if "{path}" in site:
            ending = site.partition("{path}")[2]
        elif document.path.lower().endswith((".html", ".htm")):
            ending = document.path[len(stem) :]
        else:
            ending = self._ending
            stem = _own_address(document) or (
                stem if self._names.isdisjoint(configs.SIDEBARS) else NUMBER_PREFIX.sub("", stem)
            )
        if _INDEX.search(stem):
            stem, ending = _INDEX.sub("", stem), ""
        return f"{site.partition('{path}')[0].rstrip('/')}/{quote(stem)}{ending}"

    @cached_property
    def _names(self) -> set[str]:
        return set(map(posixpath.basename, self.configs))

    @cached_property
    def _ending(self) -> str:
        """Of the addresses that the source's generator makes."""
        settings = "\n".join(self.configs.values())
        if not self._names.isdisjoint(configs.MKDOCS):
            return ".html" if re.search(r"(?m)^use_directory_urls: *[Ff]alse", settings) else "/"
        if not self._names.isdisjoint((*configs.SPHINX, *configs.BOOK, *configs.JUPYTER_BOOK)):
            return "/" if re.search(r"\bdirhtml\b", settings) else ".html"
        return ""


def _own_address(document: Document) -> str | None:
    """The one that its front matter asks for."""
    slug = document.front.slugs[0] if document.front.slugs and is_markdown(document.path) else ""
    if not slug or "://" in slug:
        return None
    folder = "" if "/" in slug else NUMBER_PREFIX.sub("", posixpath.dirname(document.path))
    return posixpath.join(folder, slug.lstrip("/")) or "index"
