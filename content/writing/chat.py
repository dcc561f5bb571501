"""Get one reply from a chat model, as it streams, within the day's tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import openai
from openai.types.chat import ChatCompletionChunk

from fanlight.capabilities.calls.callers import Caller
from fanlight.capabilities.schemas import encode_json

from ..endpoints import EndpointError, client_options, reaching
from ..settings import ModelSettings
from .budget import Budget

Message = dict[str, Any]

_MOST_TOKENS = 3000
_BYTES_PER_TOKEN = 3
"""Fewer than most text has, so that a guess errs upwards."""
_MOST_CHARS, _MOST_CALLS = 64_000, 8


@dataclass
class ToolCall:
    """A look-up that the model asks for. `arguments` should be JSON."""

    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass
class Reply:
    """One turn of the model."""

    text: str = ""
    calls: dict[int, ToolCall] = field(default_factory=dict)
    finish_reason: str | None = None
    tokens: int | None = None
    """Of the request and the reply together, if the server has said."""

    def add(self, chunk: ChatCompletionChunk) -> None:
        if chunk.usage:
            self.tokens = max(int(chunk.usage.prompt_tokens + chunk.usage.completion_tokens), 0)
        for choice in (chunk.choices or [])[:1]:
            self.finish_reason = choice.finish_reason or self.finish_reason
            self.text += (choice.delta and choice.delta.content) or ""
            for part in (choice.delta and choice.delta.tool_calls) or ():
                call = self.calls.setdefault(part.index, ToolCall(f"call_{part.index}"))
                call.id = part.id or call.id
                call.name += (part.function and part.function.name) or ""
                call.arguments += (part.function and part.function.arguments) or ""
        written = len(self.text) + sum(len(c.name + c.arguments) for c in self.calls.values())
        if written > _MOST_CHARS or len(self.calls) > _MOST_CALLS:
            raise EndpointError("The model wrote more than it was allowed to.")

    def as_message(self) -> Message:
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in self.calls.values()
        ]
        return {"role": "assistant", "content": self.text, "tool_calls": calls}


class Chat:
    """A connection to the configured model. It raises `EndpointError` and `OverBudget`."""

    def __init__(self, settings: ModelSettings, budget: Budget) -> None:
        assert settings.model
        assert settings.model_url
        options = client_options(settings.model_url, settings.model_key, settings.model_seconds)
        self._client, self._model = openai.AsyncOpenAI(**options), settings.model
        self._key = settings.model_key
        self._budget, self._most_tokens = budget, min(_MOST_TOKENS, budget.caller_tokens // 5 + 1)

    async def reply(
        self,
        messages: Sequence[Message],
        tools: dict[str, Any],
        caller: Caller,
        on_text: Callable[[str], None],
    ) -> Reply:
        """Send the messages. `on_text` gets all the text so far, whenever there is more."""
        request: Any = {"model": self._model, "messages": messages, **tools}
        sent = len(encode_json(request)) // _BYTES_PER_TOKEN
        reservation = await self._budget.reserve(caller, sent + self._most_tokens)
        try:
            reply = await self._stream(request, on_text)
        except EndpointError as error:
            if error.was_refused:
                await self._budget.settle(reservation, 0)
            raise
        guess = sent + len(encode_json(reply.as_message())) // _BYTES_PER_TOKEN
        await self._budget.settle(reservation, reply.tokens or guess)
        return reply

    async def aclose(self) -> None:
        await self._client.close()

    async def _stream(self, request: Any, on_text: Callable[[str], None]) -> Reply:
        reply = Reply()
        with reaching("The model", self._key):
            chunks = await self._client.chat.completions.create(
                **request,
                max_completion_tokens=self._most_tokens,
                stream=True,
                stream_options={"include_usage": True},
            )
            async with chunks:
                async for chunk in chunks:
                    reply.add(chunk)
                    on_text(reply.text)
            reply.text.encode()  # It fails on half a surrogate pair.
        if reply.finish_reason not in ("stop", "tool_calls", "length"):
            raise EndpointError("The model broke off its reply.")
        return reply
