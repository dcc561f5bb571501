"""Bytes to text, and names to media types."""

import mimetypes
import re

_LINE_END = re.compile(r"\r\r\n|\r\n?")
# Python 3.11 lacks these, and a small container has no mime.types.
mimetypes.add_type("image/webp", ".webp")
mimetypes.add_type("image/avif", ".avif")


class Unreadable(Exception):
    """A file has no text to serve. The message says why."""


def decode(data: bytes) -> str:
    """A file's text with Unix line ends, however it was saved. Binary data is `Unreadable`."""
    import chardet  # A start from the cache decodes nothing.

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
    )
    try:
        # It names no encoding for text that merely starts like a binary format, as "BM25" does.
        text = data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise Unreadable("it is binary, not text") from None
    # DOS editors end a file with Ctrl-Z, and an interrupted write can pad it with zeros.
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if "\0" in (text := text.rstrip("\0") or text):
        raise Unreadable("it is binary, not text")
    return _LINE_END.sub("\n", text) if "\r" in text else text


def exact_text(data: bytes) -> str | None:
    """Data as text if it is UTF-8, for passing it on unchanged. None means binary."""
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def media_type_of(path: str) -> str:
    return mimetypes.guess_type(path)[0] or "application/octet-stream"
