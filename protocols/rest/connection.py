"""The caller's side of REST, in JSON data: what the typed client and `--url` share."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx

from fanlight.capabilities import Failure
from fanlight.capabilities.failures import failure_from_json
from fanlight.capabilities.schemas import Schema, inline
from fanlight.capabilities.shapes import encode_json


class Connection:
    """It raises a `Failure` for the gateway's refusals, and `httpx.HTTPError` for anyone else's."""

    def __init__(self, url: str, *, key: str | None, http: httpx.AsyncClient | None = None) -> None:
        self._url = url.rstrip("/")
        self._headers = {"authorization": f"Bearer {key}"} if key else {}
        self._http = http or httpx.AsyncClient(timeout=60)
        self._owns_http = http is None

    async def aclose(self) -> None:
        if self._owns_http:
            await self._http.aclose()

    async def call(
        self,
        name: str,
        arguments: object,
        approval_token: str | None,
        raises: Sequence[type[Failure]] = (),
    ) -> Any:
        headers = self._headers | {"content-type": "application/json"}
        if approval_token:
            headers["approval-token"] = approval_token
        url, body = f"{self._url}/api/{name}", encode_json(arguments)
        return _read(await self._http.post(url, content=body, headers=headers), raises)

    async def operations(self) -> list[tuple[str, str, Schema]]:
        """The name, description and input schema of each capability that this caller may see."""
        url = f"{self._url}/openapi.json"
        document = _read(await self._http.get(url, headers=self._headers), ())
        with suppress(KeyError, TypeError, AttributeError):
            paths = document["paths"]
            if all(path.startswith("/api/") for path in paths):
                return [_operation(item["post"], document) for item in paths.values()]
        raise httpx.DecodingError(f"{url} describes another API.")


def _operation(post: dict[str, Any], document: dict[str, Any]) -> tuple[str, str, Schema]:
    body = post["requestBody"]["content"]["application/json"]["schema"]
    schema = inline(body | {"components": document["components"]})
    return post["operationId"], post["description"], schema


def _read(response: httpx.Response, raises: Sequence[type[Failure]]) -> Any:
    try:
        body = response.json()
    except ValueError:
        response.raise_for_status()
        raise httpx.DecodingError(f"{response.url} did not answer with JSON.") from None
    if not response.is_success and isinstance(body, dict) and "_tag" in body:
        raise failure_from_json(body, raises)
    response.raise_for_status()  # Not the gateway's answer: a proxy's, or another server's.
    return body
