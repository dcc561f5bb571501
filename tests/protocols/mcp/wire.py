"""Raw MCP messages, for what the official clients never send."""

import json
from contextlib import contextmanager

import httpx
from mcp.shared.inbound import encode_header_value

from fanlight.protocols.mcp.versions import MCP_VERSIONS
from support.paths import ROOT
from support.servers import serve_app

MODERN, *LEGACY = MCP_VERSIONS
FORMS = {"elicitation": {"form": {}}}
SHOP = ("--app", "tests.protocols.mcp.shop:gateway")
SHOP_ENV = {"PYTHONPATH": str(ROOT)}


def message(method, params=None, *, version=MODERN, id=1, declares=None):
    params = dict(params or {})
    if version == MODERN:
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": declares or {},
            **params.get("_meta", {}),
        }
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def tool_call(name, arguments=None, *, id=1, version="2025-03-26", **params):
    params |= {"name": name, "arguments": arguments or {}}
    return message("tools/call", params, version=version, id=id)


def handshake(version):
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
    return message("initialize", params, version=None)


def headers_for(body, version):
    headers = {"mcp-protocol-version": version} if version else {}
    if version == MODERN:
        headers["mcp-method"] = body["method"]
        if name := body["params"].get("name") or body["params"].get("uri"):
            headers["mcp-name"] = encode_header_value(name)
    return headers


def failure(result):
    """The failure in a tool's result."""
    assert result["isError"] is True
    assert "structuredContent" not in result
    [block] = result["content"]
    return json.loads(block["text"])


class Wire:
    def __init__(self, base_url):
        self.url = f"{base_url}/mcp"
        self.http = httpx.Client(timeout=30)

    def post(self, body, headers=None):
        return self.http.post(self.url, json=body, headers=headers)

    def send(self, method, params=None, *, version=MODERN, headers=None, declares=None):
        body = message(method, params, version=version, declares=declares)
        return self.post(body, headers_for(body, version) | (headers or {}))

    def result(self, method, params=None, **options):
        response = self.send(method, params, **options)
        assert (response.status_code, response.json().get("error")) == (200, None)
        return response.json()["result"]

    def error(self, method, params=None, **options):
        return self.send(method, params, **options).json()["error"]

    def call(self, name, arguments=None, params=None, **options):
        call = {"name": name, "arguments": arguments or {}, **(params or {})}
        return self.result("tools/call", call, **options)

    def tools(self, **options):
        return {tool["name"]: tool for tool in self.result("tools/list", **options)["tools"]}


class Elicited:
    """A refund that is confirmed through an elicitation."""

    def __init__(self, wire, journal):
        self.wire = wire
        self.arguments = {"journal": str(journal), "cents": 5}

    def ask(self):
        return self.wire.call("refund", self.arguments, declares=FORMS)["requestState"]

    def retry(self, token, action="accept", **changes):
        answer = {"requestState": token, "inputResponses": {"approval": {"action": action}}}
        call = {"name": "refund", "arguments": self.arguments | changes, **answer}
        return self.wire.send("tools/call", call, declares=FORMS).json()


@contextmanager
def talk_to(gateway):
    with serve_app(gateway) as url:
        wire = Wire(url)
        with wire.http:
            yield wire
