"""Results that carry their own MCP content, for capabilities that have no return type."""

from typing import Any, TypeAlias

Block: TypeAlias = dict[str, Any]


class WithContent:
    """Marks a JSON value that also has MCP content blocks."""

    blocks: list[Block]


class _Object(WithContent, dict[str, Any]): ...


class _Array(WithContent, list[Any]): ...


class _Text(WithContent, str): ...


def with_content(data: dict[str, Any] | list[Any] | str, blocks: list[Block]) -> Any:
    """Make a result that is `data` on every surface, and whose content on MCP is `blocks`."""
    result: WithContent
    if isinstance(data, str):
        result = _Text(data)
    else:
        result = _Object(data) if isinstance(data, dict) else _Array(data)
    result.blocks = blocks
    return result
