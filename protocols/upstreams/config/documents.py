"""Files and text to JSON data, with errors that give the place and never quote the text."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from fanlight.capabilities.features.setup_files import read_setup_file
from fanlight.content.text.data import parse_data
from fanlight.content.text.decoding import Unreadable, decode

T = TypeVar("T")

MAX_DOCUMENT_BYTES = 32 * 1024 * 1024


class Malformed(Exception):
    """A document is not what it should be. The message names the place and the cause."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place in front of any `Malformed` from the block."""
    try:
        yield
    except Malformed as error:
        raise Malformed(f"{place}: {error}") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """Read at most one byte more than `limit`."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise Malformed(f"it cannot be read ({getattr(error, 'strerror', error)})") from None


def read_text(path: Path, *, is_optional: bool = False) -> str:
    """Return the text of the upstreams file, or of a dotenv file that it names."""
    data = read_setup_file(path, partial(read_bytes, limit=MAX_DOCUMENT_BYTES))
    if data is None:
        if is_optional:
            return ""
        raise Malformed("it cannot be read (No such file or directory)")
    if len(data) > MAX_DOCUMENT_BYTES:
        raise Malformed(f"it is over {MAX_DOCUMENT_BYTES >> 20} MiB")
    return text_of(data)


def text_of(data: bytes) -> str:
    try:
        return decode(data)
    except Unreadable as error:
        raise Malformed(str(error)) from None


def parse(text: str, *, unique_keys: bool = False) -> Any:
    """Read JSON, with any comments and trailing commas, or else YAML."""
    try:
        return parse_data(text, unique_keys=unique_keys)
    except Unreadable as error:
        raise Malformed(str(error)) from None


def validate(kind: TypeAdapter[T], data: Any) -> T:
    try:
        return kind.validate_python(data)
    except ValidationError as error:
        raise Malformed(_describe(error.errors(include_input=False)[0])) from None


def _describe(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    if error["type"].startswith("union_tag"):
        choices = f"one of {context['expected_tags']}" if "expected_tags" in context else "given"
        cause = f"{context['discriminator']} must be {choices}"
    else:
        cause = {
            "missing": "this is required",
            "extra_forbidden": "there is no such option",
            "model_type": "this should be an object",
            "model_attributes_type": "this should be an object",
            "dict_type": "this should be an object",
            "tuple_type": "this should be a list",
        }.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace("Input", "this")
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    return f"{place.removeprefix('.')}: {cause}".removeprefix(": ")
