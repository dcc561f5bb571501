"""Configurations to test with, and a gateway that serves one."""

import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from fanlight.capabilities import Failure
from fanlight.gateway import Gateway, Settings
from fanlight.protocols.upstreams.lazy import LazyUpstreams
from support.programs import program

KEY = "a-key-that-is-long-enough-to-accept"
OTHER_KEY = "another-key-that-is-long-enough-too"
SECRET = "s3cr3t/+value 42"
SCRIPTED_SERVER = Path(__file__).with_name("scripted_server.py")


def write_config(folder, *manuals, **keys):
    path = folder / ".utcp_config.json"
    if manuals:
        keys["manual_call_templates"] = manuals
    path.write_text(json.dumps(keys))
    return path


def gateway_of(path, settings=(), *, no_code_mode=True, **options):
    usual = {"api_keys": [KEY, OTHER_KEY], "no_rate_limits": True, "no_code_mode": no_code_mode}
    return Gateway(settings=Settings(upstreams=path, **usual, **dict(settings)), **options)


@asynccontextmanager
async def serving(folder, *manuals, **keys):
    async with gateway_of(write_config(folder, *manuals, **keys)) as gateway:
        yield gateway


@asynccontextmanager
async def client_of(url, key=None, mode="auto", address=None):
    headers = {"authorization": f"Bearer {key}"} if key else {}
    headers |= {"x-forwarded-for": address} if address else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def text_of(client, uri):
    try:
        return (await client.read_resource(uri)).contents[0].text
    except MCPError:
        return None


def contracts(gateway):
    return {c.name: c.contract for c in gateway.runtime.dispatcher.registry}


def down(gateway):
    return gateway.runtime.services[LazyUpstreams].running.upstreams.down


async def failure_of(gateway, name, arguments=None, **options):
    with pytest.raises(Failure) as caught:
        await gateway.call(name, arguments, **options)
    return caught.value.to_json()


def text_manual(name, *tools, **keys):
    return {
        "name": name,
        "call_template_type": "text",
        "content": json.dumps({"utcp_version": "1.0.1", "tools": tools}),
        "allowed_communication_protocols": ["text", "cli", "http", "file", "sse"],
        **keys,
    }


def text_tool(name, content=None, **keys):
    template = {"call_template_type": "text", "content": name if content is None else content}
    return {"name": name, "tool_call_template": template, **keys}


def cli_tool(name, *commands, inputs=None, **keys):
    steps = [{"command": each} if isinstance(each, str) else each for each in commands]
    template = {"call_template_type": "cli", "commands": steps, **keys}
    return {"name": name, "inputs": inputs or {}, "tool_call_template": template}


def http_tool(name, url, **keys):
    return {"name": name, "tool_call_template": {"call_template_type": "http", "url": url, **keys}}


def http_manual(name, url, **keys):
    return {"name": name, "call_template_type": "http", "url": url, **keys}


def scripted(*arguments, **keys):
    return {"command": sys.executable, "args": ["-IS", str(SCRIPTED_SERVER), *arguments], **keys}


def is_running(pid):
    """A zombie has ended; who reaps an orphan is up to the machine."""
    status = subprocess.run(
        [program("ps"), "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    )
    return status.stdout.strip()[:1] not in ("", "Z")


def openapi_manual(name, api, paths, root=None, **keys):
    """Its operations lead to the API's mirror."""
    root = root or {"openapi": "3.1.0"}
    where = {"basePath": "/mirror"} if "swagger" in root else {"servers": [{"url": "/mirror"}]}
    api.documents[name] = where | root | {"paths": paths}
    return http_manual(name, f"{api.url}/documents/{name}", **keys)


def warnings_of(gateway):
    return gateway.runtime.services[LazyUpstreams].running.upstreams.report().as_text()
