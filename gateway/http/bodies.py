"""Decode a request's body as strict JSON."""

import codecs
import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.schemas import decode_json
from fanlight.protocols.http import UnsupportedMediaType
from fanlight.protocols.nesting import is_too_deep, levels_of

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789E", b"000000000e")


def check_media_type(headers: Mapping[str, str]) -> None:
    is_json = _is_json(headers.get("content-type", "application/json"))
    if not is_json or headers.get("content-encoding", "identity") != "identity":
        raise UnsupportedMediaType


@lru_cache(maxsize=32)
def _is_json(content_type: str) -> bool:
    media_type = content_type.partition(";")[0].strip().lower()
    return media_type == "application/json" or media_type.endswith("+json")


def decode_body(body: bytes, max_depth: int) -> Any:
    """Decode strict JSON: UTF-8, with no NaN, infinity or lone surrogate."""
    try:
        payload = decode_json(body.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep(max_depth) from None
        raise _invalid(f"The body is not valid JSON in UTF-8: {error}") from None
    if body.count(b"[") + body.count(b"{") > max_depth and is_too_deep(payload, max_depth):
        raise _too_deep(max_depth)
    if _may_overflow(body) and any(map(_holds_infinity, levels_of(payload))):
        raise _invalid("The body holds a number that is out of range")
    return payload


def _may_overflow(body: bytes) -> bool:
    """Return whether JSON text may hold a number such as 1e999, which decodes to infinity."""
    digits = body.translate(_DIGITS_TO_ZERO, b"+")
    return digits.find(b"0e00") >= 0 or digits.find(b"0" * 290) >= 0


def _holds_infinity(values: list[Any]) -> bool:
    return math.inf in values or -math.inf in values


def _invalid(reason: str) -> InvalidInput:
    return InvalidInput.of([("", reason)])


def _too_deep(max_depth: int) -> InvalidInput:
    return _invalid(f"The JSON is nested more than {max_depth} levels deep")
