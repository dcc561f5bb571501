"""Each request in `exchanges/` still gets the reply that the release gave."""

import json
import re

import pytest
import yaml

from .matching import assert_holds
from .running import HERE

ENVELOPE = {"jsonrpc": "2.0", "id": 1}
EXCHANGES = {
    f"{file.stem}: {name}": exchange
    for file in sorted(HERE.glob("exchanges/*.yaml"))
    for name, exchange in yaml.safe_load(file.read_bytes()).items()
    if not name.startswith(".")
}


def body_of(response):
    media_type = response.headers["content-type"]
    if "event-stream" in media_type:
        return [json.loads(data) for data in re.findall(r"^data:(.*)", response.text, re.MULTILINE)]
    return response.json() if "json" in media_type else response.text


def items_of(header):
    """A header's items, each as its first part and its parameters."""
    items = [re.split(r"; *", item) for item in re.split(r", *", header)]
    return [{"value": value, "parameters": parameters} for value, *parameters in items]


@pytest.mark.parametrize("name", EXCHANGES)
def test_the_reply_still_holds(http, name):
    exchange = EXCHANGES[name]
    body = ENVELOPE | exchange["rpc"] if "rpc" in exchange else exchange.get("json")

    response = http.request(*exchange["send"].split(), json=body, headers=exchange.get("headers"))

    assert response.status_code == exchange.get("status", 200), response.text
    for header, value in exchange.get("reply_headers", {}).items():
        assert_holds(items_of(response.headers[header]), items_of(value))
    if "reply" in exchange:
        reply = body_of(response)
        assert_holds(reply, exchange["reply"])
        if "rpc" in exchange:
            for message in reply if isinstance(reply, list) else [reply]:
                assert_holds(message, ENVELOPE)
