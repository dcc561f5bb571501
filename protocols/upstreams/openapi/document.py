"""An OpenAPI document, with the other files that it refers to."""

from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import urldefrag, urljoin

from fanlight.capabilities.schemas import Schema, inline, target_of

_MOST_HOPS = 20
# What lies under these is never used, and a large API keeps it in hundreds of files.
_SKIPPED = ("example", "examples", "description", "externalDocs")
_NAMING = ("properties", "schemas", "definitions", "parameters")


def is_openapi(data: Any) -> bool:
    return isinstance(data, dict) and not {"openapi", "swagger", "paths"}.isdisjoint(data)


def mapping(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


class Document:
    """Holds an OpenAPI document's files. `location` is the root's URL, or empty if it has none."""

    def __init__(self, root: Schema, location: str) -> None:
        self.root, self.location = root, location
        self.problems: list[str] = []
        """Of each reference that has led nowhere. Its reader empties this."""
        self._files: dict[str, Any] = {"": root, location: root}
        self._refusals: dict[str, str] = {}
        self._named: set[str] = set()
        self._target = cache(self._look_up)
        self._gather(root, location)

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

    def inline(self, schema: Schema, room: int) -> Schema:
        return inline(schema, self.find, room)

    def _look_up(self, reference: str) -> Any:
        location, _, pointer = reference.partition("#")
        return target_of(self._files[location], f"#{pointer}") if location in self._files else None

    def _gather(self, data: Any, location: str) -> None:
        """Make each reference absolute, other than the root's to itself."""
        for node in _references(data):
            if data is not self.root or not node["$ref"].startswith("#"):
                name, _, pointer = node["$ref"].partition("#")
                try:
                    name = urljoin(location, name)
                except ValueError:
                    self.refuse(name, "it is not an address")
                node["$ref"] = f"{name}#{pointer}" if pointer else name
                self._named.add(name)


def _references(data: Any) -> Iterator[Schema]:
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
                if isinstance(child, dict | list)
                and (key in _NAMING or not (name in _SKIPPED or name.startswith("x-")))
            )
