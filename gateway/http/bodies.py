"""Decode a request's body as strict JSON."""

import codecs
import math
import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json

from fanlight.capabilities import InvalidInput
from fanlight.protocols.http import UnsupportedMediaType
from fanlight.protocols.nesting import is_too_deep

# An exponent such as 1e999 is valid JSON, and decodes to infinity.
_LARGE_EXPONENT = re.compile(rb"[eE]\+?\d\d")
# With an exponent of one digit, a number needs about this many more to overflow.
_SHORT_BODY = 290


def check_media_type(headers: Mapping[str, str]) -> None:
    media_type = headers.get("content-type", "application/json").partition(";")[0].strip().lower()
    is_json = media_type == "application/json" or media_type.endswith("+json")
    if not is_json or headers.get("content-encoding", "identity") != "identity":
        raise UnsupportedMediaType


def decode_body(body: bytes, max_depth: int) -> Any:
    """Decode strict JSON: UTF-8, with no NaN, infinity or lone surrogate."""
    try:
        payload = from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep(max_depth) from None
        raise _invalid(f"The body is not valid JSON in UTF-8: {error}") from None
    is_suspect = (
        len(body) > _SHORT_BODY
        or body.count(b"[") + body.count(b"{") > max_depth
        or _LARGE_EXPONENT.search(body)
    )
    if is_suspect and is_too_deep(payload, max_depth, _refuse_infinity):
        raise _too_deep(max_depth)
    return payload


def _refuse_infinity(values: list[Any]) -> None:
    if math.inf in values or -math.inf in values:
        raise _invalid("The body holds a number that is out of range")


def _invalid(reason: str) -> InvalidInput:
    return InvalidInput.of([("", reason)])


def _too_deep(max_depth: int) -> InvalidInput:
    return _invalid(f"The JSON is nested more than {max_depth} levels deep")
