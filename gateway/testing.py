"""Test a gateway of your own: make one call on every surface, with no port."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx2
from starlette.types import Scope

from fanlight.capabilities import Caller, Context, Failure, Unauthorized
from fanlight.capabilities.definition.contracts import AnyContract
from fanlight.capabilities.definition.standard_failures import failure_from_json
from fanlight.capabilities.schemas import encode_json, inline, types_of
from fanlight.protocols import jsonrpc
from fanlight.protocols.codemode.names import EXECUTE
from fanlight.protocols.commands.run import run
from fanlight.protocols.commands.targets import Local
from fanlight.protocols.mcp.versions import MCP_VERSIONS

from .app import Gateway

__all__ = ["Results", "call_everywhere"]

_BASE_URL = "http://localhost"
_VARYING = ("requestId", "retryAfter")
_PROGRAM = """
try {{ return {{ output: await tools[{name}]({arguments}) }} }}
catch (error) {{ return {{ failure: {{ ...error, message: error.message }} }} }}"""


class Results(dict[str, Any]):
    """What each surface gave: the output as JSON data, or the `Failure`."""

    def same(self) -> Any:
        """Return the output that all surfaces agree on, or raise the failure that they do."""
        first, *others = map(_comparable, self.values())
        if any(other != first for other in others):
            lines = (f"  {surface}: {_comparable(result)!r}" for surface, result in self.items())
            raise AssertionError("\n".join(["The surfaces disagree:", *lines]))
        result = next(iter(self.values()))
        if isinstance(result, Failure):
            raise result
        return result


async def call_everywhere(
    gateway: Gateway,
    name: str,
    arguments: Mapping[str, Any] | None = None,
    *,
    key: str | None = None,
) -> Results:
    """Call a capability once on each surface, anonymously or with a key.

    The surfaces are `rest`, `rpc`, `mcp`, `a2a`, `cli`, `python` and, for a capability that
    programs may call, `program`. The gateway is opened for the call if it is not open already.
    """
    async with gateway:
        contracts = {c.name: c.contract for c in gateway.runtime.dispatcher.registry}
        if name not in contracts:
            raise LookupError(f"The gateway has no capability {name!r}, only {list(contracts)}.")
        call = _Call(gateway, contracts[name], json.loads(encode_json(arguments or {})), key)
        surfaces = [call.rest, call.rpc, call.mcp, call.a2a, call.cli, call.python]
        if call.contract.sandbox and any(c.runs_programs for c in contracts.values()):
            surfaces.append(call.program)
        return Results({surface.__name__: await surface() for surface in surfaces})


@dataclass(frozen=True)
class _Call:
    gateway: Gateway
    contract: AnyContract
    arguments: dict[str, Any]
    key: str | None

    @property
    def _headers(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self.key}"} if self.key else {}

    async def rest(self) -> Any:
        response = await self._post(self._path("rest"), self.arguments)
        return response.json() if response.is_success else self._failure(response.json())

    async def rpc(self) -> Any:
        return await self._rpc("rpc", self.contract.name, self.arguments)

    async def mcp(self) -> Any:
        name, version = self.contract.name, MCP_VERSIONS[0]
        meta = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        params = {"name": name, "arguments": self.arguments, "_meta": meta}
        headers = {"mcp-protocol-version": version, "mcp-method": "tools/call", "mcp-name": name}
        result = await self._rpc("mcp", "tools/call", params, headers)
        if isinstance(result, Failure):
            return result
        if result.get("isError"):
            return self._failure(json.loads(result["content"][0]["text"]))
        if "structuredContent" not in result:
            return result["content"]
        return self._unwrap(result["structuredContent"])

    async def a2a(self) -> Any:
        part = {"data": {"capability": self.contract.name, "input": self.arguments}}
        message = {"messageId": secrets.token_hex(8), "role": "ROLE_USER", "parts": [part]}
        result = await self._rpc("a2a", "SendMessage", {"message": message})
        if isinstance(result, Failure):
            return result
        task = result["task"]
        if task["status"]["state"] == "TASK_STATE_COMPLETED":
            return self._unwrap(task["artifacts"][0]["parts"][-1]["data"])
        return self._failure(task["status"]["message"]["parts"][-1]["data"])

    async def cli(self) -> Any:
        try:
            target = Local(self.gateway.runtime.dispatcher, await self._context("cli"))
        except Failure as failure:
            return failure
        failed, text = await run(target, self.contract.name, ["--json"], self.arguments)
        return self._failure(json.loads(text)) if failed else json.loads(text)

    async def python(self) -> Any:
        dispatcher = self.gateway.runtime.dispatcher
        try:
            context = await self._context("python")
            output = await dispatcher.call(self.contract.name, self.arguments, context)
        except Failure as failure:
            return failure
        return json.loads(encode_json(output))

    async def program(self) -> Any:
        name, arguments = json.dumps(self.contract.name), json.dumps(self.arguments)
        params = {"code": _PROGRAM.format(name=name, arguments=arguments)}
        reply = await self._rpc("rpc", EXECUTE, params)
        if isinstance(reply, Failure):
            return reply
        result = reply["result"]
        return self._failure(result["failure"]) if "failure" in result else result["output"]

    def _path(self, surface: str) -> str:
        return self.gateway.runtime.manifest.by_surface[surface].path_to(self.contract.name)

    async def _post(self, path: str, body: object, headers: Any = ()) -> httpx2.Response:
        # A new address each time, so that one surface's call does not use up the next one's limit.
        address = f"fd00:{secrets.token_hex(2)}:{secrets.token_hex(2)}::1"
        transport = httpx2.ASGITransport(self.gateway, client=(address, 0))
        async with httpx2.AsyncClient(transport=transport, headers=self._headers) as http:
            return await http.post(_BASE_URL + path, json=body, headers=headers)

    async def _rpc(self, surface: str, method: str, params: object, headers: Any = ()) -> Any:
        request = jsonrpc.request(method, params)
        reply = (await self._post(self._path(surface), request, headers)).json()
        if "result" in reply:
            return reply["result"]
        data = reply["error"].get("data")
        if isinstance(data, list):  # A2A's details.
            data = data[-1].get("value")
        return self._failure(data if isinstance(data, dict) else reply["error"])

    async def _context(self, surface: str) -> Context:
        """Check the key as HTTP does, for a surface that has no request of its own."""
        url = _BASE_URL + self._path("rest")
        request = httpx2.Request("POST", url, headers=self._headers)
        headers = [(name.lower(), value) for name, value in request.headers.raw]
        scope: Scope = {"type": "http", "method": "POST", "path": request.url.path}
        scope.update({"headers": headers, "query_string": b"", "client": ("127.0.0.1", 0)})
        known = await self.gateway.runtime.auth.identify(scope, self._headers)
        caller = known or Caller(secrets.token_hex(8))
        if self.gateway.settings.private and not caller.authenticated:
            raise Unauthorized
        return Context(caller, surface, self.gateway.settings.public_url or _BASE_URL)

    def _unwrap(self, data: dict[str, Any]) -> Any:
        """Take an output that is no object out of `result`, where MCP and A2A put it."""
        is_object = types_of(inline(self.contract.output.schema)) == {"object"}
        return data["result"] if data.keys() == {"result"} and not is_object else data

    def _failure(self, data: dict[str, Any]) -> Failure:
        return failure_from_json(data, self.contract.raises)


def _comparable(result: Any) -> object:
    if not isinstance(result, Failure):
        return result
    return "failure", {key: item for key, item in result.to_json().items() if key not in _VARYING}
