"""Encrypted records in the lasting store. This is a stored format: `v1:`, a nonce, and AES-GCM."""

import hashlib
import os
from typing import TypeVar

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from fanlight.capabilities import Busy
from fanlight.capabilities.calls.ports import LastingStore
from fanlight.capabilities.calls.tokens import Tokens, canonical

T = TypeVar("T")

_VERSION, _NONCE_BYTES = b"v1:", 12


def place_of(kind: str, *parts: object) -> str:
    return f"upstream-{kind}:{hashlib.sha256(canonical(parts)).hexdigest()}"


class Vault:
    """Seals each record for its own place, so that one cannot be copied to another person's."""

    def __init__(self, store: LastingStore, tokens: Tokens) -> None:
        self.store, self.sign = store, tokens.sign

    async def seal(self, place: str, record: object) -> bytes:
        nonce, cipher = os.urandom(_NONCE_BYTES), await self._cipher()
        return _VERSION + nonce + cipher.encrypt(nonce, msgspec.json.encode(record), place.encode())

    async def open(self, place: str, sealed: bytes | None, kind: type[T]) -> T | None:
        """Return None if there is no record, or the key has changed since it was sealed."""
        if not sealed:
            return None
        if not sealed.startswith(_VERSION):
            raise Busy("A newer Fanlight has stored this. Upgrade this replica.", retry_after=30)
        body, cipher = sealed.removeprefix(_VERSION), await self._cipher()
        try:
            plain = cipher.decrypt(body[:_NONCE_BYTES], body[_NONCE_BYTES:], place.encode())
        except (InvalidTag, ValueError):
            return None
        return msgspec.json.decode(plain, type=kind)

    async def _cipher(self) -> AESGCM:
        return AESGCM(bytes.fromhex(await self.sign("vault", None)))
