"""Approval tokens: signed for one exact call, short-lived, and good for one use."""

import hmac
import json
import secrets
import time

from pydantic_core import to_jsonable_python

from ..definition.standard_failures import ApprovalDenied
from .callers import Caller
from .ports import Share, Store

_VERSION = "v1"


class BadSignature(Exception):
    """The cause of a refusal when the token was altered, or is for another call."""


class Tokens:
    """A token is `v1.<expiry>.<nonce>.<signature>`.

    The store lists the unused nonces rather than the used ones, so a store that loses its
    data refuses tokens instead of taking them a second time.
    """

    def __init__(self, store: Store, *, lifetime: float, secret: str | None = None) -> None:
        self._store = store
        self._lifetime = lifetime
        self._secret = secret.encode() if secret else None

    async def issue(self, subject: object, caller: Caller) -> str:
        nonce = secrets.token_urlsafe(16)
        head = f"{_VERSION}.{int((time.time() + self._lifetime) * 1000)}.{nonce}"
        signature = await self._sign(head, subject)
        share = Share("unused approval tokens", caller)
        await self._store.set(f"approval:{nonce}", b"1", self._lifetime, share)
        return f"{head}.{signature}"

    async def redeem(self, token: str, subject: object) -> None:
        head, _, signature = token.rpartition(".")
        if not token.isascii() or not hmac.compare_digest(
            signature, await self._sign(head, subject)
        ):
            raise _refused("was not issued for this capability and input") from BadSignature()
        _, expiry, nonce = head.split(".")
        if time.time() * 1000 > int(expiry):
            raise _refused("has expired")
        if await self._store.pop(f"approval:{nonce}") is None:
            raise _refused("has been used already")

    async def revoke(self, token: str) -> None:
        parts = token.split(".")
        if len(parts) == 4 and token.isascii():
            await self._store.pop(f"approval:{parts[2]}")

    async def _sign(self, head: str, subject: object) -> str:
        # Read each time: after Redis restarts, all replicas must agree on the new key.
        key = self._secret or await self._store.setdefault("approval-key", secrets.token_bytes(32))
        message = json.dumps([head, to_jsonable_python(subject)], sort_keys=True)
        return hmac.new(key, message.encode(), "sha256").hexdigest()


def _refused(reason: str) -> ApprovalDenied:
    return ApprovalDenied(f"The approval token {reason}. Call again without it to get a new one.")
