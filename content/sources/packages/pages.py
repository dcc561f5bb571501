"""Put a package's README, docs and API reference in one folder, for the usual readers."""

import re
from enum import IntEnum
from pathlib import Path

from msgspec import Struct

from ...formats import format_of
from ...formats.markdown.plain import one_line
from ...formats.markdown.writing import blocks, bullets, code, escape, heading, paragraph
from ..folder import Folder
from .home import attempt
from .package import Files, Lacking, Package, files_in
from .selection import copy_files, count_pages, not_ignored, shipped_docs

INFO_PAGE = "package-info.md"
_GAPS_SHOWN = 5
_LIKE_A_VERSION = re.compile(r"(?<![^/])(?=(?:v|version-)\d+[/.]|\d{4}-\d\d-\d\d[/.])")
"""A module such as `pydantic.v1`, whose folder would be taken for an old version of the docs."""


class Provenance(Struct):
    """Where a package's pages came from, in words that are safe to show anyone."""

    package: str
    version: str | None = None
    parts: dict[str, str] = {}
    """The origin of each of `readme`, `docs` and `api`."""
    missing: list[str] = []


class Extent(IntEnum):
    """How much of a package is written. It shrinks if the pages cannot be built."""

    NOTHING, NO_DOCS, ALL = range(3)


class PageWriter:
    def __init__(self, folder: Folder, provenance: Provenance) -> None:
        self._folder, self._provenance = folder, provenance
        self._tree, self._max_file_bytes = folder.root, folder.max_file_bytes
        self.has_failed = False
        """Whether a part failed for a reason that may pass, such as a full disk."""
        self._served_docs: Files = {}

    def write(self, package: Package, extent: Extent, fuller: tuple[Path, str] | None) -> None:
        """Write each part that can be had. `fuller` is a folder of docs, with its origin."""
        parts = {"readme": self._readme, "api": self._api} if extent else {}
        if extent is Extent.ALL:
            parts = {"docs": lambda package: self._docs(package, fuller), **parts}
        for name, write in parts.items():
            with attempt() as outcome:
                if origin := write(package):
                    self._provenance.parts[name] = origin
            if outcome.error:
                self.has_failed |= not isinstance(outcome.error, Lacking)
                self._provenance.missing.append(f"{name}: {outcome.error}")

    def write_info(self, summary: str) -> None:
        """Write the one page that every package has."""
        own = self._provenance
        facts = [f"Version: {own.version}"] if own.version else []
        facts += [f"{part}: from {origin}" for part, origin in own.parts.items()]
        sections = [
            heading(1, f"About the package {code(own.package)}"),
            paragraph(escape(one_line(summary))),
            bullets(escape(one_line(fact)) for fact in facts),
            heading(2, "What is missing") if own.missing else "",
            bullets(escape(one_line(gap)) for gap in own.missing),
        ]
        self._save(INFO_PAGE, blocks(sections).encode(errors="replace"))

    def _docs(self, package: Package, fuller: tuple[Path, str] | None) -> str:
        if fuller:
            files, origin = files_in(fuller[0]), fuller[1]
        else:
            docs = shipped_docs(package.files(), (package.readme() or ("", b""))[1])
            files, origin = dict(not_ignored(docs) if package.is_local else docs), "the package"
        copy_files(files, self._tree, self._max_file_bytes)
        self._served_docs = {path: file for path, file in files.items() if self._is_read(path)}
        return origin if count_pages(files) else ""

    def _is_read(self, path: str) -> bool:
        kind, formats = format_of(path), self._folder.settings.formats
        is_wanted = not kind or not formats or kind.name in formats
        return is_wanted and not self._folder.is_excluded(path)

    def _readme(self, package: Package) -> str:
        if not (readme := package.readme()):
            raise Lacking("the package has none")
        self._save(f"README{readme[0]}", readme[1])
        return "the package"

    def _api(self, package: Package) -> str:
        pages, origin, gaps, sources = package.api(self._served_docs, self._max_file_bytes)
        copy_files(sources, self._tree, self._max_file_bytes)
        for path, text in pages.items():
            self._save(f"api/{_LIKE_A_VERSION.sub('module-', path)}", text.encode())
        self._provenance.missing += [f"api: {gap}" for gap in gaps[:_GAPS_SHOWN]]
        if more := len(gaps[_GAPS_SHOWN:]):
            self._provenance.missing.append(f"api: {more:,} more such gaps")
        return origin if pages else ""

    def _save(self, path: str, data: bytes) -> None:
        (self._tree / path).parent.mkdir(parents=True, exist_ok=True)
        (self._tree / path).write_bytes(data)
