"""The caller's client, as one call of an upstream may ask it things and tell it things."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from fanlight.capabilities import CannotAsk, Context, Failure
from fanlight.capabilities.calls.dialogues import Check
from fanlight.capabilities.calls.peers import LOG_LEVELS, Json


class Downstream:
    """Passes an upstream's questions and logs on, without the secrets that `scrub` knows."""

    def __init__(
        self, context: Context, scrub: Callable[[Any], Any], check: Check, *, is_process: bool
    ) -> None:
        self._context, self._scrub, self._check, self.peer = context, scrub, check, context.peer
        if is_process and not self.peer.is_local and "roots" in self.peer.capabilities:
            # A remote caller's roots would open folders of this machine to it.
            others = {
                name: kept for name, kept in self.peer.capabilities.items() if name != "roots"
            }
            self.peer = replace(self.peer, capabilities=others)
        self.refusal: Failure | None = None
        """Why a question got no answer. It explains the call's failure better than the upstream."""
        self._asking: set[asyncio.Task[Json]] = set()

    async def ask(self, requests: Mapping[str, Json]) -> Json:
        """Return the client's responses, or raise a `Failure`."""
        asking = asyncio.create_task(self._request(self._scrub(dict(requests))))
        self._asking.add(asking)
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
            self._asking.discard(asking)
        if asking.cancelled():
            raise CannotAsk("The call that this question belongs to has ended.", required={})
        return asking.result()

    def log(self, message: Json) -> None:
        if self.peer.log_level and message.get("level") in LOG_LEVELS:
            data, logger = self._scrub([message.get("data"), message.get("logger")])
            self._context.log(message["level"], data, logger if isinstance(logger, str) else None)

    def close(self) -> None:
        for asking in self._asking:
            asking.cancel()

    async def _request(self, requests: Json) -> Json:
        try:
            self.peer.require(requests.values())
            return await self._context.request(requests, self._check)
        except Failure as failure:
            self.refusal = failure
            raise
