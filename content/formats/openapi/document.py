"""An OpenAPI document, with the other files that it refers to."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any
from urllib.parse import urldefrag, urljoin

from fanlight.capabilities.schemas import Schema, inline, target_of

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "QUERY", "TRACE")

_MOST_HOPS = 20
# A call needs nothing under these, and a large API keeps it in hundreds of files.
_SKIPPED = ("example", "examples", "description", "externalDocs")
_NAMING = ("properties", "schemas", "definitions", "parameters")


def is_openapi(data: Any) -> bool:
    return isinstance(data, dict) and not {"openapi", "swagger", "paths"}.isdisjoint(data)


def mapping(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Schema]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def folded(item: Schema, operation: Schema) -> Schema:
    """Return an operation with its path's parameters and servers."""
    lists = (node.get("parameters") for node in (item, operation))
    both = [parameter for each in lists if isinstance(each, list) for parameter in each]
    return {"servers": item.get("servers")} | operation | {"parameters": both}


class Document:
    """Holds an OpenAPI document's files. `location` is the root's URL, or empty if it has none."""

    def __init__(self, root: Schema, location: str, *, with_examples: bool = False) -> None:
        self.root, self.location = root, location
        self._is_needed = _is_read if with_examples else _is_called
        self.problems: list[str] = []
        """Of each reference that has led nowhere. Its reader empties this."""
        self._files: dict[str, Any] = {"": root, location: root}
        self._refusals: dict[str, str] = {}
        self._named: set[str] = set()
        self._target = cache(self._look_up)
        self._gather(root, location)

    @property
    def files(self) -> list[Any]:
        return list({id(data): data for data in self._files.values()}.values())

    @property
    def wanted(self) -> list[str]:
        """Return the files that it refers to, and has been neither given nor refused."""
        return sorted(self._named - self._files.keys() - self._refusals.keys())

    def add(self, location: str, data: Any) -> None:
        self._files[location] = data
        self._gather(data, location)

    def refuse(self, location: str, reason: str) -> None:
        self._refusals[location] = reason

    def find(self, reference: str) -> Schema:
        if (target := self._target(reference)) is None:
            reason = self._refusals.get(urldefrag(reference).url, "nothing is there")
            shown = reference.removeprefix(urljoin(self.location, ".") if self.location else "")
            self.problems.append(f"the reference {shown} is not followed: {reason}")
        return mapping(target)

    def follow(self, node: Any) -> Schema:
        """Return what a node refers to. What stands beside a reference overrides it."""
        found = mapping(node)
        for _ in range(_MOST_HOPS):
            if not isinstance(reference := found.get("$ref"), str):
                return found
            found = self.find(reference) | {k: v for k, v in found.items() if k != "$ref"}
        self.problems.append("its references go round in a circle")
        return {}

    def text(self, node: Any) -> str:
        """Return a text, which some tools let a reference stand for."""
        if isinstance(reference := mapping(node).get("$ref"), str):
            self.find(reference)
            node = self._target(reference)
        return node if isinstance(node, str) else ""

    def inline(self, schema: Schema, room: int) -> Schema:
        return inline(schema, self.find, room)

    def _look_up(self, reference: str) -> Any:
        location, _, pointer = reference.partition("#")
        return target_of(self._files[location], f"#{pointer}") if location in self._files else None

    def _gather(self, data: Any, location: str) -> None:
        """Make each reference absolute, other than the root's to itself."""
        for node in _references(data, self._is_needed):
            if data is not self.root or not node["$ref"].startswith("#"):
                name, _, pointer = node["$ref"].partition("#")
                try:
                    name = urljoin(location, name)
                except ValueError:
                    self.refuse(name, "it is not an address")
                node["$ref"] = f"{name}#{pointer}" if pointer else name
                self._named.add(name)


def _is_called(key: str) -> bool:
    return not (key in _SKIPPED or key.startswith("x-"))


def _is_read(key: str) -> bool:
    return key not in ("example", "value")


def _references(data: Any, is_needed: Callable[[str], bool]) -> Iterator[Schema]:
    pending = [("", data)]
    while pending:
        key, node = pending.pop()
        if isinstance(node, list):
            pending += ((key, item) for item in node if isinstance(item, dict))
        elif isinstance(node, dict):
            if isinstance(node.get("$ref"), str):
                yield node
            pending += (
                (name, child)
                for name, child in node.items()
                if isinstance(child, dict | list) and (key in _NAMING or is_needed(name))
            )
