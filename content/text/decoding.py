"""Bytes to text, and names to media types."""

import io
import mimetypes
import re
import unicodedata
from typing import NamedTuple

# Python 3.11 lacks these, and a small container has no mime.types.
mimetypes.add_type("image/webp", ".webp")
mimetypes.add_type("image/avif", ".avif")

_MOST_MARKS = 1000
_MARK = r"[^\x00-\u02ff\w]"
_LONG_RUN = re.compile(rf"{_MARK}(?<!{_MARK}{{2}}){_MARK}{{{_MOST_MARKS - 1},}}")
# As browsers read these declarations.
_SUPERSETS = {"iso-8859-1": "cp1252", "iso-8859-9": "cp1254", "tis-620": "cp874"}


class Unreadable(Exception):
    """A file has no text to serve. The message says why."""


class Decoded(NamedTuple):
    text: str
    guess: str | None
    """The encoding that was guessed, if the text is not in Unicode and declares none."""


def decode(data: bytes) -> str:
    """Return a file's text with Unix line ends, however it was saved, or raise `Unreadable`."""
    return decoded(data).text


def decoded(data: bytes, *, newline: str | None = None) -> Decoded:
    import chardet  # A start from the cache decodes nothing.

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
    )
    # It names no encoding for text that merely starts like a binary format, as "BM25" does.
    encoding = found["encoding"] or "utf-8"
    is_known = data.isascii() or encoding.lower().startswith("utf")
    if not is_known and data.lstrip().startswith(b"<"):
        # A guess keeps to today's encodings, but a page may declare any.
        declared = chardet.detect(data, max_bytes=len(data) + 1)
        if declared["mime_type"] in ("text/html", "text/xml") and (name := declared["encoding"]):
            encoding, is_known = _SUPERSETS.get(name.lower(), name), True
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding, newline=newline).read()
    except UnicodeDecodeError as error:
        cause = f"it is damaged {encoding} text ({error.reason})"
        raise Unreadable(cause if found["encoding"] else "it is binary, not text") from None
    if "\0" in text:
        raise Unreadable("it is binary, not text: it holds zero bytes")
    return Decoded(text, None if is_known else encoding)


def composed(text: str) -> str:
    """Return text in Unicode's composed form, or raise `Unreadable`."""
    # Normalising sorts each run of combining marks, in quadratic time.
    wide = len(text) - len(text.encode("ascii", "ignore"))
    for run in _LONG_RUN.findall(text) if wide > _MOST_MARKS else ():
        if sum(map(bool, map(unicodedata.combining, run))) > _MOST_MARKS:
            raise Unreadable(f"it stacks over {_MOST_MARKS:,} combining marks")
    return unicodedata.normalize("NFC", text)


def exact_text(data: bytes) -> str | None:
    """Return data as text if it is UTF-8, for passing it on unchanged. None means binary."""
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def media_type_of(path: str) -> str:
    return mimetypes.guess_type(path)[0] or "application/octet-stream"
