"""Content blocks: text, images, audio and resources, as each revision knows them."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from mcp.types import ContentBlock
from pydantic import TypeAdapter, ValidationError

from fanlight.capabilities.definition.content import Block
from fanlight.capabilities.schemas import decode_json, encode_json

_CLASSES: tuple[type, ...] = get_args(ContentBlock)
_BLOCK: TypeAdapter[ContentBlock] = TypeAdapter(ContentBlock)
_MOST_VALUES = 20_000
_INTRODUCED = {"audio": "2025-03-26", "resource_link": "2025-06-18"}


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def json_block(data: object) -> Block:
    return text_block(encode_json(data).decode())


def declares_blocks(annotation: Any) -> bool:
    """Return whether a type is one of the SDK's content classes, or a list or union with one."""
    origin = get_origin(annotation)
    if origin is None:
        return isinstance(annotation, type) and issubclass(annotation, _CLASSES)
    holds_items = origin in (Annotated, Union, UnionType) or _is_sequence(origin)
    return holds_items and any(map(declares_blocks, get_args(annotation)))


def to_blocks(data: Any) -> list[Block]:
    """Turn the output of such a type into content. Whatever is not a block becomes text."""
    items = data if isinstance(data, list) else [data]
    return [_to_block(item) for item in items if item is not None]


def for_revision(blocks: list[Block], version: str) -> list[Block]:
    """Replace each block that a revision lacks, since its clients would reject the whole result."""
    return [
        block if version >= _INTRODUCED.get(block["type"], "") else _stand_in(block)
        for block in blocks
    ]


def without_media(text: bytes) -> tuple[bytes, list[Block]]:
    """Take the image and audio blocks out of some JSON, since a model cannot read base64."""
    media: list[Block] = []

    def visit(value: Any) -> Any:
        match value:
            case {"type": "image" | "audio" as kind, "data": str(data), "mimeType": str(type)}:
                if type.startswith(f"{kind}/") and _is_base64(data):
                    media.append({"type": kind, "data": data, "mimeType": type})
                    return value | {"data": f"(attached as block {len(media) + 1})"}
            case dict():
                return {key: visit(item) for key, item in value.items()}
            case list():
                return list(map(visit, value))
        return value

    # Decoding a dense result would hold up the event loop.
    if b'"mimeType"' in text and text.count(b",") + text.count(b"[") < _MOST_VALUES:
        with suppress(RecursionError, ValueError):
            return encode_json(visit(decode_json(text))), media
    return text, []


def _is_base64(text: str) -> bool:
    try:
        return bool(base64.b64decode(text, validate=True))
    except ValueError:
        return False


def _is_sequence(origin: Any) -> bool:
    return isinstance(origin, type) and issubclass(origin, Sequence)


def _to_block(item: Any) -> Block:
    if isinstance(item, str):
        return text_block(item)
    if not (isinstance(item, dict) and "type" in item):
        return json_block(item)
    try:
        return _BLOCK.validate_python(item).model_dump(by_alias=True, exclude_none=True)
    except ValidationError:
        return json_block(item)


def _stand_in(block: Block) -> Block:
    if block["type"] == "resource_link":
        return text_block(f"[{block['name']}]({block['uri']})")
    return text_block(f"[{block['mimeType']} audio, which needs MCP 2025-03-26 or later]")
