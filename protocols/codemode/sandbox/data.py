"""The data that passes between a program and the gateway."""

import json

import msgspec

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.schemas import decode_json, encode_json

from ..catalogue.integers import make_exact
from ..catalogue.signatures import Signature
from ..wire import data_of


def encoded(data: object) -> bytes:
    try:
        return encode_json(data)
    except UnicodeEncodeError:  # Half a surrogate pair would leave the program with no reply.
        return json.dumps(data, ensure_ascii=False).encode(errors="replace")


def input_of(arguments: bytes, signature: Signature | None) -> object:
    try:
        data = data_of(arguments, decode_json)
    except ValueError as error:
        raise InvalidInput.of([("", f"The input cannot be sent: {error}")]) from None
    if signature and signature.integers:
        make_exact(data, signature.integers)
    return data


def result_of(payload: bytes) -> msgspec.Raw:
    """Return a program's result as ready-made JSON, or raise `ValueError` if it is not JSON.

    Decoding it would hold up the event loop, so only the worker does that. The gateway just makes
    sure that it is one value on one line, which cannot break out of the reply around it.
    """
    try:
        return msgspec.Raw(msgspec.json.format(payload.decode(), indent=-1).encode())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
