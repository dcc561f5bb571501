"""An OpenAI-compatible server whose model says what a test tells it to."""

import asyncio
import json
import threading
from contextlib import contextmanager

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from .servers import serve_app

BREAK, UNFINISHED, HANG = object(), object(), object()
"""In a reply: cut the connection; end with no reason; say nothing more."""
TOPICS = (("dog", "puppy"), ("money", "invoice"))


class ScriptedModel:
    """Each of `replies` answers one request: a `Response`, or a list of things to stream.

    Text is content, a tuple is a tool's name and arguments, and an event is waited for.
    """

    def __init__(self):
        self.reset()

    def reset(self, *replies):
        self.replies, self.requests, self.headers = list(replies), [], []
        self.tokens, self.embedding_status, self.longest_text = 100, 200, 10_000

    async def chat(self, request):
        self.requests.append(await request.json())
        self.headers.append(request.headers)
        reply = self.replies.pop(0) if self.replies[1:] else self.replies[0]
        if isinstance(reply, Response):
            return reply
        return StreamingResponse(self._events(reply), media_type="text/event-stream")

    async def embeddings(self, request):
        texts = (await request.json())["input"]
        self.requests.append(texts)
        self.headers.append(request.headers)
        status = 400 if max(map(len, texts)) > self.longest_text else self.embedding_status
        if status != 200:
            return JSONResponse({"error": {"message": "no"}}, status)
        vectors = [
            [*(9 * any(word in text.lower() for word in topic) for topic in TOPICS)]
            + [len(text) % 8 == n for n in range(8)]
            for text in texts
        ]
        data = [{"index": n, "embedding": list(map(float, v))} for n, v in enumerate(vectors)]
        return JSONResponse({"data": data[::-1]})

    async def _events(self, reply):
        def event(**fields):
            return f"data: {json.dumps({'object': 'chat.completion.chunk', **fields})}\n\n"

        calls = 0
        for part in reply:
            if part is BREAK:
                raise ConnectionError("The test cuts this reply off.")
            if part is UNFINISHED:
                return
            if part is HANG:
                await asyncio.sleep(60)
            elif isinstance(part, threading.Event):
                await asyncio.to_thread(part.wait, 60)
            elif isinstance(part, tuple):
                function = {"name": part[0], "arguments": json.dumps(part[1])}
                call = {"index": calls, "id": f"c{calls}", "function": function}
                calls += 1
                yield event(choices=[{"index": 0, "delta": {"tool_calls": [call]}}])
            else:
                yield event(choices=[{"index": 0, "delta": {"content": part}}])
        reason = "tool_calls" if calls else "stop"
        yield event(choices=[{"index": 0, "delta": {}, "finish_reason": reason}])
        yield event(choices=[], usage={"prompt_tokens": self.tokens, "completion_tokens": 0})
        yield "data: [DONE]\n\n"


@contextmanager
def scripted_model():
    model = ScriptedModel()
    routes = [
        Route("/v1/chat/completions", model.chat, methods=["POST"]),
        Route("/v1/embeddings", model.embeddings, methods=["POST"]),
    ]
    with serve_app(Starlette(routes=routes)) as url:
        model.url = f"{url}/v1"
        yield model
