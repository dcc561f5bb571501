"""Follow `$ref`, in a schema or in an OpenAPI document."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from .trees import Schema, map_children

# A discriminator's mapping points into `$defs`; the branches' `const` says the same.
_DROPPED = ("$defs", "definitions", "discriminator")
_KEPT_WHEN_CUT = ("type", "title", "nullable", "readOnly")


def resolve(root: Schema, reference: str) -> Schema:
    """Return the schema that a reference points at. One that leads nowhere allows anything."""
    target = target_of(root, reference) if reference else None
    return target if isinstance(target, dict) else {}


def target_of(root: Any, reference: str) -> Any:
    """Return whatever a reference within `root` points at, or None if it leads nowhere."""
    # This registry holds nothing else, and fetches nothing.
    registry = Registry[Any]().with_resource("", Resource.opaque(root))
    try:
        return registry.resolver().lookup(reference).contents
    except (Unresolvable, ValueError, TypeError):
        return None


def inline(schema: Schema, find: Callable[[str], Schema] | None = None, room: int = 5000) -> Schema:
    """Copy a schema without `$ref`. Past `room` parts, or within itself, a type keeps no details.

    The nearest references go first. In a large API nearly every type leads to every other, and
    going deep would spend all the room on the first property. `find` follows a reference, for a
    schema that is part of a larger document.
    """
    find = find or partial(resolve, schema)
    queue: deque[tuple[Schema, tuple[str, ...]]] = deque()

    def enqueue(child: Schema, trail: tuple[str, ...]) -> Schema:
        nonlocal room
        room -= 1
        queue.append((dict(child), trail))
        return queue[-1][0]

    top = enqueue(schema, ("#",))
    while queue:
        node, trail = queue.popleft()
        while isinstance(reference := node.pop("$ref", None), str):
            target = find(reference)
            if reference in trail or room <= 0:
                target = {key: target[key] for key in _KEPT_WHEN_CUT if key in target}
            merged = target | node
            node.clear()
            node.update(merged)
            trail += (reference,)
        for keyword in _DROPPED:
            node.pop(keyword, None)
        node.update(map_children(node, partial(enqueue, trail=trail)))
    return top
