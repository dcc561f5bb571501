"""Encode wire data as JSON. A `msgspec.Raw` inside it is ready-made JSON, written as it is."""

from typing import Any

import msgspec
from pydantic_core import to_json

from .numbers import Number, decode_json


def _ready_made(value: object) -> msgspec.Raw:
    """Encode what msgspec does not know, such as a pydantic model or a subclass of `str`."""
    if isinstance(value, Number):
        return msgspec.Raw(value.text)
    return msgspec.Raw(to_json(value, inf_nan_mode="null"))


_ENCODER = msgspec.json.Encoder(enc_hook=_ready_made)


def encode_json(data: Any) -> bytes:
    """Return compact UTF-8 JSON. NaN and infinity, which JSON lacks, become null."""
    return _ENCODER.encode(data)


def encode_in_steps(data: Any, levels: int = 3) -> bytes:
    """Encode a large document piece by piece, so that its thread lets the event loop run."""
    if levels and isinstance(data, list):
        return b"[%b]" % b",".join(encode_in_steps(item, levels - 1) for item in data)
    if levels and isinstance(data, dict):
        members = (
            b"%b:%b" % (encode_json(str(key)), encode_in_steps(value, levels - 1))
            for key, value in data.items()
        )
        return b"{%b}" % b",".join(members)
    return encode_json(data)


def decoded(output: Any) -> Any:
    """Return a call's output as plain data, with the fields that are ready-made JSON decoded."""
    if not (isinstance(output, dict) and msgspec.Raw in map(type, output.values())):
        return output
    return decode_json(encode_json(output))
