"""Read and decode a request's body, within its limits."""

import asyncio
import codecs
import math
import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from fanlight.capabilities import InvalidInput, TooLarge
from fanlight.protocols.http import UnsupportedMediaType, UploadStalled

_UPLOAD_STALLS = 6
# An exponent such as 1e999 is valid JSON, and decodes to infinity.
_MAY_OVERFLOW = re.compile(rb"\d[eE]\+?\d\d|\d{200}")


async def read_body(
    receive: Receive, headers: Mapping[str, str], *, max_bytes: int, stall_seconds: float
) -> bytes:
    declared = headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 18 or int(declared) > max_bytes):
        raise _too_large(max_bytes)
    clock = asyncio.get_running_loop().time
    last_moment = clock() + stall_seconds * _UPLOAD_STALLS
    chunks, size = [], 0
    try:
        async with asyncio.timeout(stall_seconds) as deadline:
            while True:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunks.append(message.get("body", b""))
                size += len(chunks[-1])
                if size > max_bytes:
                    raise _too_large(max_bytes)
                if not message.get("more_body"):
                    return b"".join(chunks)
                deadline.reschedule(min(clock() + stall_seconds, last_moment))
    except TimeoutError:
        raise UploadStalled from None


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
    if body.count(b"[") + body.count(b"{") > max_depth or _MAY_OVERFLOW.search(body):
        _inspect(payload, max_depth)
    return payload


def _inspect(payload: Any, max_depth: int) -> None:
    level = [payload]
    for _ in range(max_depth + 1):
        if any(type(value) is float and math.isinf(value) for value in level):
            raise _invalid("The body holds a number that is out of range")
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return
        level = [item for c in containers for item in (c.values() if isinstance(c, dict) else c)]
    raise _too_deep(max_depth)


def _invalid(reason: str) -> InvalidInput:
    return InvalidInput.of([("", reason)])


def _too_deep(max_depth: int) -> InvalidInput:
    return _invalid(f"The JSON is nested more than {max_depth} levels deep")


def _too_large(max_bytes: int) -> TooLarge:
    return TooLarge(f"The body is over the limit of {max_bytes:,} bytes. Send less at a time.")
