"""A running call's questions to its caller. The call stands still until they are answered."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

from ..definition.standard_failures import CannotAsk, InvalidInput
from .peers import Json

Check: TypeAlias = Callable[[Json, Any], object]
"""Takes a request and the content of its accepted form, and may raise `InvalidInput`."""

_TRIES = 3


class Dialogue:
    """Runs one call in a task of its own, which can outlast the request that began it.

    Requests and responses are MCP's, by key. `given` holds those that came before any question.
    """

    def __init__(self, work: Coroutine[Any, Any, Any], given: Mapping[str, Json]) -> None:
        self._given = dict(given)
        self._open: dict[str, tuple[Json, asyncio.Future[Json]]] = {}
        self._deadlines: dict[asyncio.Timeout, float | None] = {}
        """Each with the seconds that it had left when it was stopped."""
        self._uses: Counter[str] = Counter()
        self._has_news = asyncio.Event()
        self.task = asyncio.create_task(work)
        self.task.add_done_callback(lambda _: self._has_news.set())

    @property
    def has_asked(self) -> bool:
        return bool(self._uses)

    async def ask(self, requests: Mapping[str, Json], check: Check | None = None) -> Json:
        """Return a response to each request. A form that fails its check is asked again."""
        asking = [asyncio.ensure_future(self._checked(*each, check)) for each in requests.items()]
        try:
            return dict(zip(requests, await asyncio.gather(*asking), strict=True))
        finally:
            for each in asking:
                each.cancel()

    async def next_questions(self) -> dict[str, Json]:
        """Wait until the call asks or ends, and return what it asks."""
        try:
            while not (self._open or self.task.done()):
                self._has_news.clear()
                await self._has_news.wait()
        except asyncio.CancelledError:
            await self.stop()
            raise
        return {} if self.task.done() else {key: each[0] for key, each in self._open.items()}

    def answer(self, responses: Mapping[str, Json]) -> None:
        for key in responses.keys() & self._open.keys():
            if not (response := self._open.pop(key)[1]).done():
                response.set_result(responses[key])

    async def stop(self) -> None:
        self.task.cancel()
        await asyncio.gather(self.task, return_exceptions=True)

    @contextmanager
    def excusing(self, deadline: asyncio.Timeout) -> Iterator[None]:
        """Keep the time in which a question is open from counting towards a deadline."""
        self._deadlines[deadline] = None
        try:
            yield
        finally:
            del self._deadlines[deadline]

    async def _checked(self, key: str, request: Json, check: Check | None) -> Json:
        shown, tries = request, _TRIES
        while True:
            response = self._given.pop(key, None) or await self._response_to(key, shown)
            if isinstance(error := response.get("error"), dict):
                message = f"The client did not answer {request['method']}: {error.get('message')}"
                raise CannotAsk(message[:500], required={})
            try:
                if check and response.get("action") == "accept":
                    check(request, response.get("content") or {})
                return response
            except InvalidInput as invalid:
                if not (tries := tries - 1):
                    raise
                message = f"{request['params']['message']}\n\n{invalid.message}"
                shown = request | {"params": request["params"] | {"message": message}}

    async def _response_to(self, key: str, request: Json) -> Json:
        loop = asyncio.get_running_loop()
        # A client may take a key that it has seen for a question that it has answered.
        self._uses[key] += 1
        key = key if self._uses[key] == 1 else f"{key}#{self._uses[key]}"
        response: asyncio.Future[Json] = loop.create_future()
        self._open[key] = request, response
        self._has_news.set()
        for deadline in self._deadlines:
            if (end := deadline.when()) is not None and not deadline.expired():
                self._deadlines[deadline] = end - loop.time()
                deadline.reschedule(None)
        try:
            return await response
        finally:
            self._open.pop(key, None)
            for deadline, left in () if self._open else self._deadlines.items():
                if left is not None:
                    deadline.reschedule(loop.time() + left)
                    self._deadlines[deadline] = None
