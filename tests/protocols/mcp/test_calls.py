import json

import pytest
from mcp.types import SERVER_INFO_META_KEY
from mcp.types.methods import serialize_server_result

from .wire import MODERN

AWKWARD = {"text": 'a "quote", \\ \n \x00 \u2028 é 🎉', "nothing": None, "large": 2**70}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("add", {"a": 1, "b": 2}),
        ("echo", {"value": AWKWARD}),
        ("echo", {"value": None}),
        ("get_order", {"order_id": "A1"}),
        ("get_order", {"order_id": "missing"}),
        ("jingle", {}),
    ],
)
def test_a_result_is_just_what_the_sdk_would_send(wire, version, name, arguments):
    result = wire.call(name, arguments, version=version)
    assert serialize_server_result("tools/call", version, result) == result
    stamp = {SERVER_INFO_META_KEY: wire.result("server/discover")["_meta"][SERVER_INFO_META_KEY]}
    assert result.get("_meta") == (stamp if version == MODERN else None)
    assert result.get("resultType") == ("complete" if version == MODERN else None)


def test_the_text_of_a_result_is_the_json_of_its_structure(wire, version):
    result = wire.call("echo", {"value": AWKWARD}, version=version)
    assert result["structuredContent"] == AWKWARD
    assert json.loads(result["content"][0]["text"]) == AWKWARD


@pytest.mark.parametrize(
    ("params", "path"),
    [
        ({"name": "add", "arguments": [1]}, "params.arguments"),
        ({"arguments": {}}, "params.name"),
        ({"name": "add", "_meta": {"progressToken": []}}, "params._meta.progressToken"),
    ],
)
def test_a_malformed_call_is_refused_with_the_place(wire, version, params, path):
    error = wire.error("tools/call", params, version=version)
    assert error["code"] == -32602
    assert path in error["message"]
