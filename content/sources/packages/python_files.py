"""Give the format readers a Python package's files, before any is copied."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from ...formats import format_of
from ...formats.reading import Reading
from ...text.decoding import Unreadable, decode
from .home import attempt
from .package import Files

T = TypeVar("T")

_DIRECTIVE = re.compile(rb"(?:\.\. |\{)(?:auto|py:|(?:class|function|method)\b)|::: ?\w")
"""Only a page that has one is read, since most of the docs describe no object."""


class PythonFiles:
    """A package's modules and docs, and the modules of its neighbours in `site`."""

    project = "."

    def __init__(self, modules: Files, docs: Files, site: Path | None, max_file_bytes: int) -> None:
        self.sources: dict[str, Path] = {}
        """The modules that have been read."""
        self.problems: list[str] = []
        self._own, self._docs = {**docs, **modules}, docs
        self._site, self._max_file_bytes = site, max_file_bytes
        self._parsed: dict[tuple[str, object], Any] = {}

    def names_in_docs(self) -> Iterator[str]:
        """Yield the dotted names of the objects that the docs have a section for."""
        for path, file in self._docs.items():
            with attempt():  # What is wrong with a page is reported when it is served.
                yield from self._names_in(path, file)

    def decode(self, path: str, data: bytes) -> str:
        return decode(data)

    def load(self, path: str) -> str | None:
        file, is_module = self._own.get(path), path.endswith((".py", ".pyi"))
        if not file and self._site and is_module and _is_importable(path):
            file = self._site / path
        if not (file and file.is_file()):
            return None
        try:
            if (size := file.stat().st_size) > self._max_file_bytes:
                raise Unreadable(f"its {size:,} bytes exceed the {self._max_file_bytes:,} limit")
            text = decode(file.read_bytes())
        except Unreadable as error:
            self.problems += [f"{path} is left out: {error}"] * is_module
            return None
        self.sources |= {path: file} if is_module else {}
        return text

    def parse(self, path: str, parser: Callable[[str, str], T]) -> T | None:
        if (path, parser) not in self._parsed:
            text = self.load(path)
            self._parsed[path, parser] = None if text is None else parser(path, text)
        result: T | None = self._parsed[path, parser]
        return result

    def config(self, path: str, parser: Callable[[str, str], T]) -> T | None:
        with suppress(ValueError):
            return self.parse(path, parser) if path in self._docs else None
        return None

    def find(self, name: str) -> list[str]:
        return ["."]

    def entries(self, folder: str) -> list[str]:
        inside = (path for path in self._own if path.startswith(f"{folder}/"))
        return sorted({path[len(folder) + 1 :].partition("/")[0] for path in inside})

    def lies_outside(self, path: str) -> bool:
        return False

    def _names_in(self, path: str, file: Path) -> list[str]:
        kind, room = format_of(path), self._max_file_bytes - file.stat().st_size
        if not (kind and room > 0 and _DIRECTIVE.search(data := file.read_bytes())):
            return []
        page = kind.read(data, reading := Reading(path, self, room))
        targets = () if page.front.draft else reading.marks.remove(page.text).targets
        return [target.name for _, target in targets if target.kind == "object"]


def _is_importable(path: str) -> bool:
    return all(map(str.isidentifier, path.rpartition(".")[0].split("/")))
