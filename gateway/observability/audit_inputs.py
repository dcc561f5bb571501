"""A call's input as the audit log shows it: bounded, and without secrets."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, SecretStr

from fanlight.capabilities.schemas import decode_json, encode_json
from fanlight.protocols.upstreams.config.redaction import MASK
from fanlight.protocols.upstreams.config.secrecy import names_secret
from fanlight.protocols.upstreams.config.secrets import Secrets

_INPUT_BYTES = 16 * 1024
_SECRET_NAME = re.compile(r"(?i)secret|passw|authorization|cookie|api.?key|private.?key")
# A JWT, a named key, an approval token, and a private key in PEM.
_SECRET_TEXT = re.compile(
    r"(?<![\w-])(?:eyJ[\w-]++\.[\w-]++\.[\w-]*+|fl_[\w-]{43}|v\d\.\d++\.[\w-]++\.[0-9a-f]{64})"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]+-----|\Z)"
)


def secrets_in(*settings: BaseModel) -> Secrets:
    """Return the gateway's own keys and passwords, whichever feature's settings hold them."""
    secrets = Secrets()
    waiting: list[Any] = [model.model_dump() for model in settings]
    while waiting:
        match waiting.pop():
            case SecretStr() as secret:
                secrets.consider("secret", secret.get_secret_value())
            case str(text):
                secrets.collect(text)  # A git address may hold a token.
            case dict(fields):
                waiting += fields.values()
            case list(items) | tuple(items):
                waiting += items
    return secrets


def shown_input(arguments: object, known: Sequence[Secrets]) -> object:
    """Return the input with its secrets masked. A record is never lost for its input."""
    try:
        text = encode_json(arguments)
        if len(text) > _INPUT_BYTES:
            return f"[{len(text)} bytes]"
        data = _masked(decode_json(text))
    except (TypeError, ValueError, RecursionError):
        return "[not JSON]"
    for secrets in known:
        data = secrets.scrub(data)
    return data


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            _masked(key): MASK if _SECRET_NAME.search(key) or names_secret(key) else _masked(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_masked(item) for item in value]
    return _SECRET_TEXT.sub(MASK, value) if isinstance(value, str) else value
