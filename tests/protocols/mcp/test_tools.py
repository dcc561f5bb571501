import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator
from opentelemetry import trace

from fanlight.capabilities import Context, capability, inject
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.definition.content import with_content

from . import shop
from .wire import MODERN, failure, talk_to

KEY = {"authorization": f"Bearer {shop.KEY}"}
IMAGE = {"type": "image", "data": shop.PNG_TEXT, "mimeType": "image/png"}


def test_a_tool_lists_its_schemas_and_every_hint(wire, version):
    assert wire.tools(version=version)["add"] == {
        "name": "add",
        "description": "Add two numbers.",
        "inputSchema": {
            "type": "object",
            "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
            "required": ["a", "b"],
            "additionalProperties": False,
        },
        "outputSchema": {
            "type": "object",
            "properties": {"result": {"type": "integer"}},
            "required": ["result"],
        },
        "annotations": {
            "readOnlyHint": True,
            "destructiveHint": False,
            "idempotentHint": True,
            "openWorldHint": False,
        },
    }


def test_every_listed_schema_is_valid_and_plain(wire, version):
    for tool in wire.tools(version=version).values():
        assert "$ref" not in json.dumps(tool)
        for schema in filter(None, (tool["inputSchema"], tool.get("outputSchema"))):
            Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
            assert not schema.keys() & {"anyOf", "oneOf", "allOf"}


def test_listings_keep_registry_order_and_show_private_tools_to_key_holders_only(wire):
    everything = [capability.name for capability in shop.CAPABILITIES]
    public = [name for name in everything if name != "takings"]
    for _ in range(2):
        assert list(wire.tools(headers=KEY))[: len(everything)] == everything
        assert list(wire.tools())[: len(public)] == public
    assert failure(wire.call("takings"))["_tag"] == "Unauthorized"
    assert wire.call("takings", headers=KEY)["structuredContent"] == {"result": 1200}


def test_a_listing_is_publicly_cacheable_only_where_no_keys_exist(wire):
    assert wire.result("tools/list", headers=KEY)["cacheScope"] == "private"
    assert wire.result("tools/list")["cacheScope"] == "private"
    with talk_to(shop.build()) as open_shop:
        assert open_shop.result("tools/list")["cacheScope"] == "public"


def test_the_listing_follows_the_registry():
    @capability()
    async def retire(*, registry: Registry = inject()) -> None:
        """Swap this tool for another."""
        registry.update(add=[shop.add], remove=["retire"])

    with talk_to(shop.build(capabilities=[retire])) as wire:
        assert list(wire.tools()) == ["retire"]
        assert wire.call("retire")["structuredContent"] == {"result": None}
        assert list(wire.tools()) == ["add"]


def test_a_call_does_not_build_the_listing():
    described = []
    contract = replace(shop.add.contract, describe=lambda _: described.append(1) or "Adds.")
    with talk_to(shop.build(capabilities=[contract.implement(shop.add.handler)])) as wire:
        wire.call("add", {"a": 1, "b": 2})
        assert described == []
        assert [wire.tools()["add"]["description"] for _ in range(2)] == ["Adds."] * 2
        assert described == [1]


def test_with_code_mode_only_each_tool_is_either_listed_or_found_for_a_program():
    gateway = shop.build(no_code_mode=False, code_mode_only=True, sandbox_workers=2)
    with talk_to(gateway) as wire:
        found = wire.call("searchTools", {"limit": 50})["structuredContent"]["tools"]
        listed, for_programs = set(wire.tools()), {tool["name"] for tool in found}
        everything = wire.http.get(wire.url.replace("/mcp", "/-/capabilities.json"))
        assert listed >= {"searchTools", "execute", "ring"}
        assert listed & for_programs == {"searchTools"}
        assert listed | for_programs == set(everything.json()["summaries"])
        assert "`searchTools`" in wire.result("server/discover")["instructions"]
        result = wire.call("execute", {"code": "return await tools.add({a: 1, b: 2})"})
        assert result["structuredContent"]["result"] == 3
        assert wire.call("ring")["isError"] is False


def test_an_object_is_the_structured_content_with_its_nulls(wire, version):
    result = wire.call("get_order", {"order_id": "A1"}, version=version)
    order = {"id": "A1", "placed": "2026-01-02T03:04:05", "note": None}
    assert result["structuredContent"] == json.loads(result["content"][0]["text"]) == order


@pytest.mark.parametrize(
    ("value", "structured"),
    [({"a": 1}, {"a": 1}), ([1], {"result": [1]}), (None, {"result": None})],
)
def test_an_untyped_output_has_no_schema_and_is_wrapped_as_needed(wire, value, structured):
    assert "outputSchema" not in wire.tools()["echo"]
    assert wire.call("echo", {"value": value})["structuredContent"] == structured


def test_a_failure_is_the_text_of_an_error_result(wire, version):
    assert failure(wire.call("get_order", {"order_id": "B2"}, version=version)) == {
        "_tag": "NoSuchOrder",
        "message": "No order has that id.",
        "order_id": "B2",
    }


def test_invalid_arguments_are_a_result_that_a_model_can_correct(wire, version):
    invalid = failure(wire.call("add", {"a": "one"}, version=version))
    assert (invalid["_tag"], [i["path"] for i in invalid["issues"]]) == ("InvalidInput", ["a", "b"])


def test_an_unknown_tool_is_a_protocol_error_with_suggestions(wire, version):
    error = wire.error("tools/call", {"name": "getOrder"}, version=version)
    unknown = error["data"]
    assert error["code"] == -32602
    assert (unknown["_tag"], unknown["suggestions"][0]) == ("UnknownCapability", "get_order")


def test_a_crash_reveals_only_the_request_id(wire):
    response = wire.send("tools/call", {"name": "get_order", "arguments": {"order_id": "crash"}})
    assert failure(response.json()["result"])["requestId"] == response.headers["x-request-id"]
    assert "hunter2" not in response.text


def test_lists_and_objects_may_come_as_json_strings_but_strings_stay(wire):
    arguments = {"box": '{"holds": []}', "tags": '["a"]', "label": '["b"]'}
    held = wire.call("pack", arguments)["structuredContent"]["holds"]
    assert [item["name"] for item in held] == ["a", '["b"]']


def test_all_the_arguments_may_come_as_one_json_string(wire, version):
    result = wire.call("add", '{"a": 1, "b": 2}', version=version)
    assert result["structuredContent"] == {"result": 3}
    error = wire.error("tools/call", {"name": "add", "arguments": "a=1"}, version=version)
    assert error["data"]["issues"][0]["path"] == "params.arguments"


def test_a_content_class_is_sent_as_content(wire, version):
    result = wire.call("logo", version=version)
    assert (result["content"], "structuredContent" in result) == ([IMAGE], False)
    assert "outputSchema" not in wire.tools(version=version)["logo"]


@pytest.mark.parametrize(
    ("version", "kinds"),
    [
        (MODERN, ["text", "audio", "resource_link"]),
        ("2025-06-18", ["text", "audio", "resource_link"]),
        ("2025-03-26", ["text", "audio", "text"]),
        ("2024-11-05", ["text", "text", "text"]),
    ],
)
def test_blocks_that_a_revision_lacks_become_text(wire, version, kinds):
    content = wire.call("jingle", version=version)["content"]
    assert [block["type"] for block in content] == kinds
    assert content[0]["text"] == "Listen:"
    assert "shop://guides/returns" in json.dumps(content[2])


@pytest.mark.parametrize(
    ("data", "structured"), [({"width": 1}, {"width": 1}), ([IMAGE], None), ("A pixel.", None)]
)
def test_a_result_can_carry_its_own_content(data, structured):
    output = SimpleNamespace(
        schema={"type": "object", "required": ["never"]},
        is_advisory=True,
        dump=lambda _: with_content(data, [IMAGE]),
    )
    relay = replace(shop.logo.contract, output=output).implement(shop.logo.handler)
    with talk_to(shop.build(capabilities=[relay])) as wire:
        assert "outputSchema" not in wire.tools()["logo"]
        result = wire.call("logo")
        assert (result["content"], result.get("structuredContent")) == ([IMAGE], structured)
        assert wire.http.post(wire.url.replace("/mcp", "/api/logo"), json={}).json() == data


def test_a_handler_sees_its_surface_and_the_trace_that_came_in_meta():
    @capability()
    async def whereabouts(*, context: Context = inject()) -> list[str]:
        """Name the surface and the trace."""
        return [context.surface, f"{trace.get_current_span().get_span_context().trace_id:x}"]

    meta = {"_meta": {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01"}}
    with talk_to(shop.build(capabilities=[whereabouts])) as wire:
        result = wire.call("whereabouts", params=meta)
    assert result["structuredContent"] == {"result": ["mcp", "a" * 32]}
