"""A file in a call's JSON input."""

import base64
import re
from typing import Any, NamedTuple

from fanlight.capabilities.schemas import Schema
from fanlight.content.text.decoding import media_type_of

BINARY = "application/octet-stream"
FILE_SCHEMA: Schema = {
    "description": "A file: its text, or an object with either `data` in base64 or `text`.",
    "anyOf": [
        {"type": "string"},
        {
            "type": "object",
            "properties": {
                name: {"type": "string"} for name in ("data", "text", "filename", "mimeType")
            },
            "additionalProperties": False,
        },
    ],
}

_KEYS = FILE_SCHEMA["anyOf"][1]["properties"].keys()
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(;[ -~]*[!-~])?", re.ASCII)


class File(NamedTuple):
    """Holds an upload, with its fields in the order of a multipart part's."""

    name: str | None
    content: bytes
    media_type: str | None


def looks_like_file(value: Any) -> bool:
    """Return whether a value has the keys of a file, for a place whose type is not declared."""
    return (
        isinstance(value, dict)
        and 1 < len(value) < len(_KEYS)
        and value.keys() <= _KEYS
        and ("data" in value) != ("text" in value)
        and all(isinstance(part, str) for part in value.values())
    )


def file_of(value: Any, name: str, accepted: str) -> File:
    """Read a file from an argument, as one of the `accepted` media types, or raise `ValueError`."""
    given = {"text": value} if isinstance(value, str) else value
    if not isinstance(given, dict) or ("data" in given) == ("text" in given):
        raise ValueError("A file needs either `data`, in base64, or `text`")
    try:
        content = given["text"].encode() if "text" in given else _decoded(given["data"])
    except ValueError:
        raise ValueError("`data` is not base64. Send plain text as `text`") from None
    name = given.get("filename") or name
    is_one = accepted not in ("", BINARY) and not set(accepted) & set("*,")
    kind = given.get("mimeType") or (accepted if is_one else media_type_of(name))
    if not _MEDIA_TYPE.fullmatch(kind):
        raise ValueError("`mimeType` is not a media type, such as image/png")
    return File(name, content, kind)


def _decoded(data: str) -> bytes:
    """Decode base64, also with wrapped lines or missing padding."""
    data = "".join(data.split()).rstrip("=")
    return base64.b64decode(data + "=" * (-len(data) % 4), b"-_", validate=True)
