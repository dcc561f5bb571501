"""The caller's side of REST, in JSON data: what the typed client and `--url` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx2

from fanlight.capabilities import Failure, TimedOut
from fanlight.capabilities.calls.progress import Progress, ProgressCallback
from fanlight.capabilities.calls.suspensions import is_input_token
from fanlight.capabilities.definition.standard_failures import failure_from_json
from fanlight.capabilities.schemas import Schema, decode_json, encode_json

from .paths import API, CAPABILITIES, CAPABILITY

_EVENTS = "text/event-stream"
_JSON = {"content-type": "application/json"}


class NotAGateway(Exception):
    """The server answered with success, but not as a gateway does."""


@dataclass(frozen=True)
class RestClient:
    """Calls a gateway. Its refusals raise a `Failure`, and anyone else's an error of `http`."""

    url: str
    key: str | None
    http: httpx2.AsyncClient

    async def call(
        self,
        name: str,
        arguments: object,
        token: str | None,
        raises: Sequence[type[Failure]] = (),
    ) -> Any:
        headers = self._headers(token) | _JSON
        url, body = self._url(API + name), encode_json(arguments)
        return _outcome(await self.http.post(url, content=body, headers=headers), raises)

    async def follow(
        self, name: str, arguments: object, token: str | None, on_progress: ProgressCallback
    ) -> Any:
        """Call a capability, and pass each report of its progress to `on_progress`."""
        headers = self._headers(token) | _JSON | {"accept": f"application/json, {_EVENTS}"}
        # The gateway knows how long each call may take.
        timeout = httpx2.Timeout(60, read=None)
        url, body = self._url(API + name), encode_json(arguments)
        async with self.http.stream(
            "POST", url, content=body, headers=headers, timeout=timeout
        ) as response:
            if not response.headers.get("content-type", "").startswith(_EVENTS):
                await response.aread()
                return _outcome(response)
            async for event in httpx2.EventSource(response, max_event_size=None):
                data: Any = decode_json(event.data)
                if event.event == "progress":
                    on_progress(Progress.of(*map(data.get, ("done", "total", "message"))))
                elif event.event == "result":
                    return data
                elif event.event == "error":
                    raise failure_from_json(data)
        raise TimedOut("The gateway stopped answering. The call may or may not have taken effect.")

    async def summaries(self) -> dict[str, str]:
        """Return the summary of each capability that this caller may see, by its name."""
        match await self._get(CAPABILITIES):
            case {"summaries": dict(summaries)}:
                return summaries
        raise NotAGateway(f"{self._url(CAPABILITIES)} lists no capabilities.")

    async def describe(self, name: str) -> tuple[str, Schema] | None:
        """Return one capability's description and input schema."""
        match await self._get(f"{CAPABILITY}{quote(name, safe='')}.json"):
            case {"description": str(description), "input": dict(schema)}:
                return description, schema
        await self.summaries()  # It tells an unknown name from a server that is no gateway.
        return None

    async def _get(self, path: str) -> object:
        """Return the JSON at a path, or None if there is nothing there."""
        response = await self.http.get(self._url(path), headers=self._headers())
        return None if response.status_code == 404 else _outcome(response)

    def _url(self, path: str) -> str:
        return self.url.rstrip("/") + path

    def _headers(self, token: str | None = None) -> dict[str, str]:
        given = {
            "authorization": self.key and f"Bearer {self.key}",
            "input-token" if is_input_token(token) else "approval-token": token,
        }
        return {name: value for name, value in given.items() if value}


def _outcome(response: httpx2.Response, raises: Sequence[type[Failure]] = ()) -> Any:
    try:
        body = decode_json(response.content)
    except ValueError:
        response.raise_for_status()
        raise NotAGateway(f"{response.url} did not answer with JSON.") from None
    if not response.is_success and isinstance(body, dict) and "_tag" in body:
        raise failure_from_json(body, raises)
    response.raise_for_status()  # Not the gateway's answer: a proxy's, or another server's.
    return body
