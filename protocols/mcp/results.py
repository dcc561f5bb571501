"""The results of a tool call."""

from typing import Any

from msgspec import Raw

from fanlight.capabilities import Failure
from fanlight.capabilities.definition.content import CONTENT, WithContent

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


def failed_with_content(failure: Failure, version: str) -> Result:
    """Add what an upstream's error held besides text, such as a screenshot."""
    result, content = failed(failure.to_json()), getattr(failure, CONTENT, None)
    if isinstance(content, WithContent):
        result["content"] += blocks.for_revision(content.blocks, version)
        result["_meta"] = content.meta
    return result
