"""Bound the depth of decoded JSON, without recursion."""

from collections.abc import Callable
from typing import Any


def is_too_deep(
    data: Any, max_depth: int, visit: Callable[[list[Any]], None] | None = None
) -> bool:
    """Whether containers nest more than `max_depth` deep. `visit` sees the values of each level."""
    level = [data]
    for _ in range(max_depth + 1):
        if visit:
            visit(level)
        containers = [value for value in level if type(value) in (dict, list)]
        if not containers:
            return False
        level = [item for c in containers for item in (c.values() if isinstance(c, dict) else c)]
    return True
