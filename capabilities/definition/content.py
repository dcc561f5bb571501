"""Results that carry their own MCP content, for capabilities that have no return type."""

from typing import Any, TypeAlias

Block: TypeAlias = dict[str, Any]

CONTENT = "_content"
"""The attribute in which a failure may carry such a result too."""


class WithContent:
    """Marks a JSON value that also has MCP content blocks."""

    blocks: list[Block]
    meta: dict[str, Any] | None
    """The result's `_meta`."""


class _Object(WithContent, dict[str, Any]): ...


class _Array(WithContent, list[Any]): ...


class _Text(WithContent, str): ...


def with_content(
    data: dict[str, Any] | list[Any] | str, blocks: list[Block], meta: dict[str, Any] | None = None
) -> Any:
    """Make a result that is `data` on every surface, and whose content on MCP is `blocks`."""
    result: WithContent
    if isinstance(data, str):
        result = _Text(data)
    else:
        result = _Object(data) if isinstance(data, dict) else _Array(data)
    result.blocks, result.meta = blocks, meta
    return result


def to_transfer(output: Any) -> list[Any]:
    """Return an output as JSON data that keeps its content, for another process."""
    return [output, output.blocks, output.meta] if isinstance(output, WithContent) else [output]


def from_transfer(parts: list[Any]) -> Any:
    return with_content(*parts) if len(parts) > 1 else parts[0]
