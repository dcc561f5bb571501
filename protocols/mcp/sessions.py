"""The sessions of clients that begin with a handshake, kept so that any replica can answer.

An id holds what its client declared, and a random part. It is not signed, since a client may
declare anything anyway. What a session is told later goes to the store.
"""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

from fanlight.capabilities import Busy, Caller, TooLarge
from fanlight.capabilities.calls.events import Tracker
from fanlight.capabilities.calls.mailbox import LONGEST_PAUSE, Mailbox
from fanlight.capabilities.calls.peers import Json
from fanlight.capabilities.calls.ports import Share, Store
from fanlight.capabilities.calls.questions import request_key
from fanlight.capabilities.schemas import decode_json, encode_json

from .. import jsonrpc
from ..outbox import Outbox

T = TypeVar("T")

HEADER = "mcp-session-id"
APPS = "io.modelcontextprotocol/ui"
MOST_RESOURCES = 100

_LETTERS = {
    "e": ("elicitation",),
    "f": ("elicitation", "form"),
    "u": ("elicitation", "url"),
    "s": ("sampling",),
    "t": ("sampling", "tools"),
    "r": ("roots",),
    "a": ("extensions", APPS),
}
_ID = re.compile(rf"[{''.join(_LETTERS)}]{{0,7}}\.[0-9a-f]{{32}}")
_FIRST_TO_ELICIT = "2025-06-18"
_KEPT_SECONDS = 7 * 24 * 3600
_SETTINGS = "MCP sessions' settings"


def new_id(capabilities: Mapping[str, Any], version: str = _FIRST_TO_ELICIT) -> str:
    def declares(name: str, *part: str) -> bool:
        # The SDKs declare it whichever revision is agreed, and then refuse it.
        if name == "elicitation" and version < _FIRST_TO_ELICIT:
            return False
        own = capabilities.get(name)
        return isinstance(own, dict) and all(own.get(each) is not None for each in part)

    letters = "".join(letter for letter, path in _LETTERS.items() if declares(*path))
    return f"{letters}.{secrets.token_hex(16)}"


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


class Session:
    """One client's session, as one of its requests sees it."""

    def __init__(self, id: str, caller: Caller, store: Store, mailbox: Mailbox) -> None:
        self.capabilities = _declared(id.partition(".")[0])
        self._caller, self._store, self._mailbox = caller, store, mailbox
        # An anonymous caller's address may change. Its random id is known to it alone.
        self._prefix = f"mcp:v1:{id}:{caller.id if caller.authenticated else ''}:"

    async def ask(self, request: Json, outbox: Outbox) -> Json:
        """Send the client a request, and return its result, or else its message with the error."""
        response = self.expect(f"response:{(id := secrets.token_hex(16))!r}")
        try:
            outbox.put({"jsonrpc": "2.0", "id": id, **request})
            message = decode_json(await response)
            return result if isinstance(result := message.get("result"), dict) else dict(message)
        finally:
            if response.cancel() or response.cancelled():
                outbox.put(jsonrpc.notification("notifications/cancelled", {"requestId": id}))

    async def hear(self, message: Json) -> None:
        """Pass a response or a cancellation on to the request that it is for."""
        match message:
            case {
                "method": "notifications/cancelled",
                "params": {"requestId": int() | str() as id},
            }:
                await self.tell(f"cancel:{id!r:.100}")
            case {"id": str(id)} if "method" not in message:
                await self.tell(f"response:{id!r:.100}", encode_json(message))

    async def unless_cancelled(
        self, id: jsonrpc.RequestId, request: Awaitable[T], calls: Tracker
    ) -> T | None:
        """Return None if the client cancels a request whose calls need not run to their end."""
        task, is_cancelled = asyncio.current_task(), False
        assert task

        def on_notice(_: bytes) -> None:
            nonlocal is_cancelled
            is_cancelled = not calls.must_finish and task.cancel()

        stop = self._mailbox.listen(f"{self._prefix}cancel:{id!r:.100}", on_notice, LONGEST_PAUSE)
        try:
            return await request
        except asyncio.CancelledError:
            if is_cancelled and not task.uncancel():
                return None
            raise
        finally:
            stop()

    def expect(self, topic: str) -> "asyncio.Future[bytes]":
        return self._mailbox.expect(self._prefix + topic)

    async def tell(self, topic: str, message: bytes = b"1") -> None:
        await self._mailbox.send(self._prefix + topic, message, self._caller)

    async def log_level(self) -> str:
        with suppress(Busy):
            if level := await self._store.get(f"{self._prefix}level"):
                return level.decode()
        return "info"

    async def set_log_level(self, level: str) -> None:
        await self._keep(f"{self._prefix}level", level)

    async def subscriptions(self) -> list[str]:
        keys = await self._store.keys(_SETTINGS, self._caller)
        own = [key for key in keys if key.startswith(f"{self._prefix}uri:")]
        return [uri.decode() for uri in await asyncio.gather(*map(self._store.get, own)) if uri]

    async def subscribe(self, uri: str) -> None:
        if len({*await self.subscriptions(), uri}) > MOST_RESOURCES:
            raise TooLarge(f"A session follows at most {MOST_RESOURCES} resources.")
        await self._keep(self._key_of(uri), uri)

    async def unsubscribe(self, uri: str) -> None:
        await self._store.pop(self._key_of(uri))

    def _key_of(self, uri: str) -> str:
        return f"{self._prefix}uri:{request_key(uri, self._caller)}"

    async def _keep(self, key: str, text: str) -> None:
        share = Share(_SETTINGS, self._caller, may_drop=True)
        await self._store.set(key, text.encode(), _KEPT_SECONDS, share)


@lru_cache(maxsize=256)
def _declared(letters: str) -> Json:
    capabilities: Json = {}
    for name, *parts in map(_LETTERS.__getitem__, letters):
        capabilities.setdefault(name, {}).update({part: {} for part in parts})
    return capabilities
