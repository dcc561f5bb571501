"""Calls on each protocol from any loopback address, with a client light enough for bursts."""

import asyncio
import itertools
import json
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

PROTOCOLS = ("rest", "mcp", "a2a", "a2a-rest", "rpc")

_addresses = (f"127.1.{n // 250}.{n % 250 + 1}" for n in itertools.count())


def new_address():
    """A source address that no other test in this process has used."""
    return next(_addresses)


def message(protocol, name, arguments):
    """The path and the JSON body that call a capability."""
    part = {"data": {"capability": name, "input": arguments}}
    send = {"message": {"messageId": "m", "role": "ROLE_USER", "parts": [part]}}
    return {
        "rest": (f"/api/{name}", arguments),
        "mcp": ("/mcp", _rpc("tools/call", {"name": name, "arguments": arguments})),
        "a2a": ("/a2a", _rpc("SendMessage", send)),
        "a2a-rest": ("/a2a/rest/message:send", send),
        "rpc": ("/rpc", _rpc(name, arguments)),
    }[protocol]


def _rpc(method, params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def request_bytes(path, body=None, headers=None):
    """A POST, or a GET when there is no body. Anything but bytes is sent as JSON."""
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    fields = {"host": "127.0.0.1", "connection": "close"}
    if data is not None:
        fields |= {"content-type": "application/json", "content-length": len(data)}
    fields |= headers or {}
    lines = [f"{name}: {value}" for name, value in fields.items() if value is not None]
    start = f"{'GET' if data is None else 'POST'} {path} HTTP/1.1"
    return "\r\n".join([start, *lines, "", ""]).encode() + (data or b"")


@dataclass
class Answer:
    status: int
    headers: dict
    text: str

    @classmethod
    def parse(cls, data):
        head, _, body = data.decode().partition("\r\n\r\n")
        assert head, "the connection closed with no answer"
        start, *lines = head.split("\r\n")
        headers = {name.lower(): value for name, value in (n.split(": ", 1) for n in lines)}
        return cls(int(start.split()[1]), headers, body)

    def json(self):
        return json.loads(self.text)


async def send(url, path, body=None, *, source="127.0.0.1", headers=None):
    port = urlsplit(url).port
    reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(source, 0))
    try:
        writer.write(request_bytes(path, body, headers))
        return Answer.parse(await reader.read())
    finally:
        writer.close()


async def call(url, protocol, name, arguments, **options):
    return await send(url, *message(protocol, name, arguments), **options)


def connect(url, source="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), 30, (source, 0))


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))
