"""Write a request's body in its media type."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus

import httpx2
import re2

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.schemas import encode_json

from ..connection import as_text
from .files import BINARY, File, file_of, looks_like_file
from .styles import PLAIN, Style

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

_JSON_LINES = re.compile(r"ndjson|jsonl")


@dataclass(frozen=True)
class Encoding:
    """How one field of a form is written."""

    style: Style = PLAIN
    media_type: str = ""
    is_file: bool | None = None
    """None where its type is not declared, so that its value decides."""


@dataclass(frozen=True)
class Body:
    """One media type that a request can be sent in."""

    media_type: str = JSON
    fields: Mapping[str, Encoding] = field(default_factory=dict)
    is_file: bool | None = None
    patterns: Mapping[str, Encoding] = field(default_factory=dict)
    """For the other fields: the first pattern that is found in a name decides."""

    @property
    def takes_files(self) -> bool:
        return any(each.is_file for each in (*self.fields.values(), *self.patterns.values()))

    def has_file(self, value: Any) -> bool:
        return isinstance(value, dict) and any(
            self._encoding(name).is_file and any(map(_is_object, _listed(given)))
            for name, given in value.items()
        )

    def write(self, value: Any, argument: str) -> tuple[str, bytes]:
        """Encode a body, and return its Content-Type too. `argument` names it in an error."""
        kind = self.media_type.lower()
        if isinstance(value, dict) and kind.startswith("multipart/"):
            return self._multipart(value, argument)
        if isinstance(value, dict) and kind.startswith(FORM):
            return self.media_type, self._form(value, argument)
        if self.is_file or ("json" not in kind and self.is_file is None and looks_like_file(value)):
            with as_invalid_input(argument):
                file = file_of(value, "", self.media_type)
            # A document that names one type, even a vague one, may accept no other.
            return (file.media_type or BINARY) if "*" in kind else self.media_type, file.content
        if _JSON_LINES.search(kind) and not isinstance(value, str):
            return self.media_type, b"".join(encode_json(line) + b"\n" for line in _listed(value))
        return self.media_type, serialised(value, kind).encode()

    def _encoding(self, name: str) -> Encoding:
        matching = (each for pattern, each in self.patterns.items() if _matches(pattern, name))
        return self.fields.get(name) or next(matching, Encoding())

    def _form(self, body: dict[str, Any], argument: str) -> bytes:
        pairs = []
        for name, value in body.items():
            encoding = self._encoding(name)
            if encoding.style is PLAIN and value is not None:
                value = [serialised(item, encoding.media_type) for item in _listed(value)]
            with as_invalid_input(f"{argument}.{name}"):
                pairs += encoding.style.pairs(name, value, quote_plus)
        return "&".join(map("=".join, pairs)).encode()

    def _multipart(self, body: dict[str, Any], argument: str) -> tuple[str, bytes]:
        parts: list[tuple[str, File]] = []
        for name, value in body.items():
            with as_invalid_input(f"{argument}.{name}"):
                parts += _parts(name, value, self._encoding(name))
        if not parts:  # The library would write no boundary at all.
            return f"{MULTIPART}; boundary=empty", b"--empty--\r\n"
        written = httpx2.Request("POST", "", files=parts)
        kind = self.media_type.partition(";")[0].replace("*", "form-data")
        return written.headers["content-type"].replace(MULTIPART, kind), written.read()


@contextmanager
def as_invalid_input(argument: str) -> Iterator[None]:
    """Turn a `ValueError` from the block into `InvalidInput` that names this argument."""
    try:
        yield
    except ValueError as error:
        raise InvalidInput.of([(argument, str(error))]) from None


def serialised(value: Any, media_type: str) -> str:
    is_json = "json" in media_type and not _JSON_LINES.search(media_type)
    return encode_json(value).decode() if is_json else as_text(value)


def _parts(name: str, value: Any, encoding: Encoding) -> Iterator[tuple[str, File]]:
    if encoding.style is not PLAIN and not encoding.is_file:
        for key, text in encoding.style.pairs(name, value, str):
            yield key, File(None, text.encode(), None)
        return
    for item in _listed(value):
        if encoding.is_file or (encoding.is_file is None and looks_like_file(item)):
            yield name, file_of(item, name, encoding.media_type)
        else:
            kind = encoding.media_type.partition(",")[0]
            if not kind or "*" in kind:
                kind = JSON if isinstance(item, dict | list) else ""
            yield name, File(None, serialised(item, kind).encode(), kind or None)


def _matches(pattern: str, name: str) -> bool:
    """Search in linear time. A pattern with lookaround finds nothing, so the value decides."""
    options = re2.Options()
    options.log_errors = False
    try:
        return bool(re2.search(pattern, name, options))
    except re2.error:
        return False


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)
