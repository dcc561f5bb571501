"""The results of a tool call."""

from typing import Any

from msgspec import Raw

from . import blocks
from .requests import Result


def text_result(text: str, structured: bytes | None = None) -> Result:
    """Return the usual result: one block of text, and perhaps the same as a JSON object."""
    fields = {"structuredContent": Raw(structured)} if structured else {}
    return complete([blocks.text_block(text)], **fields)


def complete(content: list[Any], **fields: Any) -> Result:
    return {"resultType": "complete", "content": content, "isError": False, **fields}


def failed(failure: dict[str, Any]) -> Result:
    # No structured content: clients would check it against the output schema.
    return complete([blocks.json_block(failure)], isError=True)
