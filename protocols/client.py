"""A typed client for a running gateway, built from contracts alone."""

import copy
from collections.abc import Coroutine, Iterable
from typing import Any, ParamSpec, Self, TypeVar, overload

import httpx

from fanlight.capabilities import Capability, Contract, Failure
from fanlight.capabilities.failures import failure_from_json
from fanlight.capabilities.shapes import TypedInput, TypedOutput, encode_json

__all__ = ["Client"]

P = ParamSpec("P")
R = TypeVar("R")


class Client:
    """Calls capabilities over REST, returning their output types and raising their failures.

    Pass `http` to choose timeouts, proxies or a transport; closing it is then up to you.
    """

    def __init__(
        self, url: str, *, key: str | None = None, http: httpx.AsyncClient | None = None
    ) -> None:
        self._url = url.rstrip("/")
        self._headers = {"authorization": f"Bearer {key}"} if key else {}
        self._http = http or httpx.AsyncClient(timeout=60)
        self._owns_http = http is None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        if self._owns_http:
            await self._http.aclose()

    def with_approval(self, token: str) -> Self:
        """This client, sending the token from an `ApprovalRequired`."""
        approving = copy.copy(self)
        approving._headers = self._headers | {"approval-token": token}
        return approving

    @overload
    async def call(
        self,
        action: Contract[P, Coroutine[Any, Any, R]] | Capability[P, Coroutine[Any, Any, R]],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R: ...
    @overload
    async def call(
        self, action: Contract[P, R] | Capability[P, R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R: ...
    async def call(self, action: Any, /, *args: Any, **kwargs: Any) -> Any:
        contract = action.contract if isinstance(action, Capability) else action
        if not isinstance(contract.input, TypedInput) or not isinstance(
            contract.output, TypedOutput
        ):
            raise TypeError(f"{contract.name} was not declared with @contract or @capability.")
        arguments = contract.input.bind(args, kwargs)
        return contract.output.parse(await self._post(contract.name, arguments, contract.raises))

    async def _post(self, name: str, arguments: object, raises: Iterable[type[Failure]]) -> Any:
        headers = self._headers | {"content-type": "application/json"}
        url = f"{self._url}/api/{name}"
        response = await self._http.post(url, content=encode_json(arguments), headers=headers)
        return _read(response, raises)

    async def _get(self, path: str) -> Any:
        return _read(await self._http.get(self._url + path, headers=self._headers), ())


def _read(response: httpx.Response, raises: Iterable[type[Failure]]) -> Any:
    if response.is_success:
        return response.json()
    try:
        body = response.json()
    except ValueError:
        body = None
    if not isinstance(body, dict) or "_tag" not in body:
        response.raise_for_status()  # Not the gateway's answer: a proxy's, or another server's.
    raise failure_from_json(body, raises)
