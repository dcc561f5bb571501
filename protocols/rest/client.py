"""The caller's side of REST, in JSON data: what the typed client and `--url` share."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fanlight.capabilities import Failure
from fanlight.capabilities.definition.standard_failures import failure_from_json
from fanlight.capabilities.schemas import Schema, encode_json, inline

from .paths import API, OPENAPI


class NotAGateway(Exception):
    """The server answered with success, but not as a gateway does."""


@dataclass(frozen=True)
class RestClient:
    """Calls a gateway. Its refusals raise a `Failure`, and anyone else's an error of `http`."""

    url: str
    key: str | None
    http: Any
    """An `AsyncClient` of httpx2, or of httpx, whose types `Client` is promised to have."""

    async def call(
        self,
        name: str,
        arguments: object,
        approval_token: str | None,
        raises: Sequence[type[Failure]] = (),
    ) -> Any:
        headers = {"content-type": "application/json"}
        if approval_token:
            headers["approval-token"] = approval_token
        return await self._send("POST", API + name, encode_json(arguments), headers, raises)

    async def operations(self) -> list[tuple[str, str, Schema]]:
        """The name, description and input schema of each capability that this caller may see."""
        document = await self._send("GET", OPENAPI, None, {}, ())
        with suppress(KeyError, TypeError, AttributeError):
            paths = document["paths"]
            if all(path.startswith(API) for path in paths):
                return [_operation(item["post"], document) for item in paths.values()]
        raise NotAGateway(f"{self.url.rstrip('/')}{OPENAPI} describes another API.")

    async def _send(
        self,
        method: str,
        path: str,
        content: bytes | None,
        headers: dict[str, str],
        raises: Sequence[type[Failure]],
    ) -> Any:
        if self.key:
            headers["authorization"] = f"Bearer {self.key}"
        url = self.url.rstrip("/") + path
        response = await self.http.request(method, url, content=content, headers=headers)
        try:
            body = response.json()
        except ValueError:
            response.raise_for_status()
            raise NotAGateway(f"{response.url} did not answer with JSON.") from None
        if not response.is_success and isinstance(body, dict) and "_tag" in body:
            raise failure_from_json(body, raises)
        response.raise_for_status()  # Not the gateway's answer: a proxy's, or another server's.
        return body


def _operation(post: dict[str, Any], document: dict[str, Any]) -> tuple[str, str, Schema]:
    body = post["requestBody"]["content"]["application/json"]["schema"]
    return post["operationId"], post["description"], inline(body, document)
