"""A typed client for a running gateway, built from contracts alone."""

import copy
from collections.abc import Coroutine
from typing import Any, ParamSpec, Self, TypeVar, overload

import httpx2
from pydantic import Secret, SecretBytes, SecretStr, TypeAdapter
from pydantic_core import to_jsonable_python

from fanlight.capabilities import Capability, Contract, InputRequired
from fanlight.capabilities.calls.questions import NO
from fanlight.capabilities.definition.contracts import AnyCapability, AnyContract
from fanlight.capabilities.definition.shapes import TypedInput, TypedOutput

from .rest.client import NotAGateway, RestClient

__all__ = ["Client"]

P = ParamSpec("P")
R = TypeVar("R")

_ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)
_MASK = str(SecretStr("any"))


class Client:
    """Calls capabilities over REST, returning their output types and raising their failures.

    Pass `http` to choose timeouts, proxies or a transport; closing it is then up to you.
    """

    def __init__(
        self, url: str, *, key: str | None = None, http: httpx2.AsyncClient | None = None
    ) -> None:
        self._rest = RestClient(url, key, http or httpx2.AsyncClient(timeout=60))
        self._owns_http = http is None
        self._approval_token: str | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        if self._owns_http:
            await self._rest.http.aclose()

    def with_approval(self, token: str) -> Self:
        """Return a copy of this client that sends the token from an `ApprovalRequired`."""
        approving = copy.copy(self)
        approving._approval_token = token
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
        """Call a contract or a capability with its own arguments, and return its output type."""
        contract = action.contract if isinstance(action, Capability) else action
        if not isinstance(contract.input, TypedInput):
            raise TypeError(f"{contract.name} was not declared with @contract or @capability.")
        return await self._send(contract, contract.input.bind(args, kwargs), self._approval_token)

    async def answer(
        self, action: AnyContract | AnyCapability, question: InputRequired, answer: object
    ) -> Any:
        """Answer what a call has asked, or decline with None, and return that call's output."""
        contract = action.contract if isinstance(action, Capability) else action
        token = (NO if answer is None else "") + question.input_token
        return await self._send(contract, to_jsonable_python(answer or {}, by_alias=True), token)

    async def _send(self, contract: AnyContract, given: dict[str, Any], token: str | None) -> Any:
        if not isinstance(contract.output, TypedOutput):
            raise TypeError(f"{contract.name} was not declared with @contract or @capability.")
        try:
            data = await self._rest.call(contract.name, _to_data(given), token, contract.raises)
        except NotAGateway as error:
            raise httpx2.DecodingError(str(error)) from None
        return contract.output.parse(data)


def _to_data(arguments: dict[str, Any]) -> Any:
    """Encode arguments as pydantic does, except that a secret is sent rather than masked."""
    data = to_jsonable_python(arguments, round_trip=True)
    if _MASK not in str(data):
        return data
    return _unmask(data, _ANYTHING.dump_python(arguments, by_alias=True, round_trip=True))


def _unmask(data: Any, original: Any) -> Any:
    if isinstance(original, Secret | SecretStr | SecretBytes):
        return original.get_secret_value()
    if isinstance(data, dict) and isinstance(original, dict):
        return {key: _unmask(item, original.get(key)) for key, item in data.items()}
    if isinstance(data, list) and isinstance(original, list | tuple):
        return list(map(_unmask, data, original))
    return data
