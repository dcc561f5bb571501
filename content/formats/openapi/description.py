"""Load an OpenAPI document with the files that it refers to, and list what it publishes."""

import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from fanlight.capabilities.schemas import Schema

from ...problems import NEEDS_PROJECT
from ...text.data import parse_data
from ...text.decoding import Unreadable
from ..marks import Place
from ..reading import Reading
from .document import METHODS, Document, folded, mapping
from .hidden import Hidden, remove_hidden

# An address cannot climb above its root, as a path into the project does.
_DOCS = "/_" * 32


class Operation(NamedTuple):
    method: str
    path: str
    """For a webhook, its name."""
    fields: Schema
    is_webhook: bool

    @property
    def name(self) -> str:
        return f"{'webhook' if self.is_webhook else self.method} {self.path}"


class Description:
    """One OpenAPI document. Pages share it, so that it is parsed once."""

    def __init__(self, path: str, text: str) -> None:
        self.path, root = path, _parsed(path, text)
        self.fault = str(root) if isinstance(root, Unreadable) else ""
        """Why it cannot be parsed."""
        location = quote(posixpath.normpath(f"{_DOCS}/{path}"))
        self.document = Document(mapping(root), location, with_examples=True)
        self.operations: list[Operation] = []
        self.hidden = Hidden({}, set())
        self._parts: list[str] | None = None

    @property
    def is_openapi(self) -> bool:
        root = self.document.root
        return any(isinstance(root.get(key), str | int | float) for key in ("openapi", "swagger"))

    def complete(self, reading: Reading) -> None:
        """Load the other files. Each page that uses the document must, so as to follow edits."""
        if self._parts is not None:
            for path in self._parts:
                reading.files.parse(path, _parsed)
            return
        self._parts, document = [], self.document
        while wanted := document.wanted:
            for location in wanted:
                self._load(location, reading)
        if not reading.drafts:
            self.hidden = remove_hidden(document)
        self.operations = list(self._operations())

    def report(self, reading: Reading) -> None:
        """Report the references that have led nowhere since this was last called."""
        problems, self.document.problems = self.document.problems, []
        for problem in dict.fromkeys(problems):
            reading.broken(Place(self.path, 1), problem.replace(f"{_DOCS}/", ""))

    def _load(self, location: str, reading: Reading) -> None:
        if not location.startswith("/") or location.startswith("//"):
            self.document.refuse(location, "nothing is fetched")
            return
        path = posixpath.relpath(unquote(location), _DOCS)
        assert self._parts is not None
        self._parts.append(path)
        match reading.files.parse(path, _parsed):
            case None if reading.files.project is None and path.startswith("../"):
                self.document.refuse(location, f"it lies outside the folder, and {NEEDS_PROJECT}")
            case None:
                self.document.refuse(location, "no such file may be read")
            case Unreadable() as error:
                self.document.refuse(location, str(error))
            case data:
                self.document.add(location, data)

    def _operations(self) -> Iterator[Operation]:
        follow, root = self.document.follow, self.document.root
        for section in ("paths", "webhooks", "x-webhooks"):
            for path, item in follow(root.get(section)).items():
                item = {} if path.startswith("x-") else follow(item)
                methods = {key.upper(): item[key] for key in item if key.upper() in METHODS}
                for method, node in (methods | mapping(item.get("additionalOperations"))).items():
                    yield Operation(method, path, folded(item, follow(node)), section != "paths")


def _parsed(path: str, text: str) -> Any:
    """Return a file's data, or else the error, so that a broken one is not parsed again."""
    if posixpath.splitext(path)[1].lower() not in ("", ".json", ".yaml", ".yml"):
        return text  # A description, or a code sample.
    try:
        return parse_data(text)
    except Unreadable as error:
        return error
