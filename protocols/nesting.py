"""Walk decoded JSON level by level, without recursion."""

import gc
from collections.abc import Iterator
from itertools import islice
from typing import Any


def levels_of(data: Any) -> Iterator[list[Any]]:
    """Yield JSON data level by level: the value, then what it holds, then what those hold."""
    level = [data]
    while level:
        yield level
        # The collector lists what lists and dicts hold ten times as fast as a loop does.
        level = gc.get_referents(*level)
        if type in map(type, level):  # A `Number` refers to its class, which is not data.
            level = [value for value in level if type(value) is not type]


def is_too_deep(data: Any, max_depth: int) -> bool:
    deepest = next(islice(levels_of(data), max_depth, None), [])
    return any(type(value) in (dict, list) for value in deepest)
