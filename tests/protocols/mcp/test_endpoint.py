import json
import socket
from urllib.parse import urlsplit

import pytest

from support.waiting import wait_until

from . import shop
from .wire import LEGACY, MODERN, handshake, headers_for, message, talk_to, tool_call

SUM = tool_call("add", {"a": 1, "b": 2})


def total(response):
    return response.json()["result"]["structuredContent"]["result"]


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize("version", LEGACY)
def test_the_handshake_agrees_on_the_clients_revision_and_gives_a_session_id(wire, version):
    response = wire.post(handshake(version))
    result = response.json()["result"]
    assert (result["protocolVersion"], result["serverInfo"]["name"]) == (version, "shop")
    assert {*result["capabilities"]} == {
        "tools",
        "resources",
        "prompts",
        "completions",
        "logging",
        "extensions",
    }
    assert "`search`" in result["instructions"]
    assert response.headers["mcp-session-id"]


def test_a_handshake_for_an_unknown_revision_is_offered_the_newest(wire):
    assert wire.post(handshake("2023-01-01")).json()["result"]["protocolVersion"] == "2025-11-25"


def test_only_a_client_that_can_listen_is_promised_notifications(wire):
    result = wire.result("server/discover")
    assert result["supportedVersions"] == [MODERN]
    assert result["capabilities"]["tools"] == {"listChanged": True}
    assert result["capabilities"]["resources"] == {"subscribe": True, "listChanged": True}
    older = wire.post(handshake("2025-11-25")).json()["result"]["capabilities"]
    assert older["resources"] == {"subscribe": False, "listChanged": False}
    assert result["instructions"].startswith("Search, read and ask about the shop documentation.")


def test_a_gateway_without_content_advertises_only_tools():
    with talk_to(shop.build()) as wire:
        result = wire.result("server/discover")
    assert result["capabilities"].keys() == {"tools", "logging", "extensions"}
    assert "search" not in result["instructions"]


def test_a_call_needs_no_handshake_and_ignores_a_stale_session(wire, version):
    result = wire.call("add", {"a": 1, "b": 2}, version=version, headers={"mcp-session-id": "old"})
    assert result["structuredContent"] == {"result": 3}


def test_a_trailing_slash_is_answered_not_redirected(wire):
    assert total(wire.http.post(wire.url + "/", json=SUM)) == 3


@pytest.mark.parametrize("accept", [None, "*/*", "application/json", "text/event-stream"])
def test_any_accept_header_gets_json(wire, accept):
    request = wire.http.build_request("POST", wire.url, json=SUM, headers={"accept": accept or ""})
    if accept is None:
        del request.headers["accept"]
    response = wire.http.send(request)
    assert (response.headers["content-type"], total(response)) == ("application/json", 3)


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_streams_and_sessions_are_refused_with_a_pointer_to_stdio(wire, method):
    response = wire.http.request(method, wire.url, headers={"accept": "text/event-stream"})
    assert (response.status_code, response.headers["allow"]) == (405, "POST")
    assert "fanlight mcp" in response.json()["error"]["message"]


def test_a_preflight_allows_the_headers_that_mcp_sends(wire):
    asked = "content-type, mcp-protocol-version, mcp-method, mcp-name, mcp-param-region"
    origin = "http://localhost:6274"
    response = wire.http.options(
        wire.url, headers={"origin": origin, "access-control-request-headers": asked}
    )
    assert response.status_code == 204
    assert response.headers["access-control-allow-origin"] == origin
    assert response.headers["access-control-allow-headers"] == asked


def test_a_foreign_host_or_origin_is_refused(wire):
    assert wire.post(SUM, {"host": "rebound.example"}).status_code == 421
    assert wire.post(SUM, {"origin": "https://rebound.example"}).status_code == 403


def test_the_public_host_and_loopback_both_work_with_or_without_a_port():
    with talk_to(shop.build(public_url="https://shop.example")) as wire:
        hosts = ["shop.example", "shop.example:443", "localhost", "127.0.0.1:9"]
        assert [total(wire.post(SUM, {"host": host})) for host in hosts] == [3] * 4


@pytest.mark.parametrize(
    "body",
    [
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        {"jsonrpc": "2.0", "method": "notifications/initialized", "id": None},
        {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}},
        {"jsonrpc": "2.0", "id": 1, "result": {}},
    ],
)
def test_notifications_and_responses_are_accepted_without_a_body(wire, version, body):
    response = wire.post(body, {"mcp-protocol-version": version})
    assert (response.status_code, response.content) == (202, b"")


@pytest.mark.parametrize(
    "body",
    [
        "ping",
        {},
        [],
        {"id": 1, "method": "ping"},
        {"jsonrpc": "2.0", "id": None, "method": "ping"},
        {"jsonrpc": "2.0", "id": True, "method": "ping"},
        {"jsonrpc": "2.0", "id": 1, "method": 7},
        {"jsonrpc": "2.0", "id": 1, "method": "ping", "params": [1]},
    ],
)
def test_what_is_not_a_request_is_invalid(wire, body):
    assert refusal(wire.post(body)) == (400, -32600)


def test_broken_json_is_a_parse_error(wire):
    assert refusal(wire.http.post(wire.url, content=b'{"jsonrpc":')) == (400, -32700)


def test_malformed_params_name_the_field(wire, version):
    error = wire.error("tools/call", {"arguments": {}}, version=version)
    assert error["code"] == -32602
    assert error["data"]["issues"] == [{"path": "params.name", "message": "Field required"}]


def test_an_unknown_method_is_404_only_where_that_does_not_mean_a_lost_session(wire, version):
    status = 404 if version == MODERN else 200
    assert refusal(wire.send("tools/juggle", version=version)) == (status, -32601)


def test_an_unknown_revision_is_told_the_known_ones(wire):
    response = wire.post(SUM, {"mcp-protocol-version": "1999-01-01"})
    assert refusal(response) == (400, -32022)
    assert response.json()["error"]["data"]["supported"] == [MODERN, *LEGACY]


@pytest.mark.parametrize(
    "change",
    [
        {"mcp-name": "add"},
        {"mcp-method": "tools/list"},
        {"mcp-protocol-version": "2025-11-25"},
        {"mcp-param-region": "west"},
    ],
)
def test_headers_must_agree_with_the_body(wire, change):
    call = {"name": "locate", "arguments": {"region": "east"}}
    honest = {"mcp-param-region": "east"}
    assert total(wire.send("tools/call", call, headers=honest)) == "east"
    assert refusal(wire.send("tools/call", call, headers=honest | change)) == (400, -32020)


def test_a_repeated_routing_header_is_refused(wire):
    body = message("resources/read", {"uri": "a, b"})
    headers = [*(headers_for(body, MODERN) | {"mcp-name": "a"}).items(), ("mcp-name", "b")]
    assert refusal(wire.post(body, headers)) == (400, -32020)


def test_a_batch_answers_each_request_in_order(wire):
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    ping = message("ping", version=None, id="p")
    first, pong, invalid = wire.post([SUM, notice, ping, 7]).json()
    assert first["result"]["structuredContent"] == {"result": 3}
    assert pong == {"jsonrpc": "2.0", "id": "p", "result": {}}
    assert (invalid["id"], invalid["error"]["code"]) == (None, -32600)
    assert wire.post([notice, notice]).status_code == 202


@pytest.mark.parametrize("version", [MODERN, "2025-11-25", "2025-06-18"])
def test_revisions_without_batches_refuse_them(wire, version):
    assert refusal(wire.post([SUM], {"mcp-protocol-version": version})) == (400, -32600)


def test_each_batch_member_counts_against_the_request_limit():
    with talk_to(shop.build(request_limit="3/minute")) as wire:
        assert len(wire.post([SUM] * 3).json()) == 3
        response = wire.post(SUM)
    assert (response.status_code, response.json()["error"]["data"]["_tag"]) == (429, "RateLimited")


def test_a_capabilitys_limit_is_429_and_follows_the_body_not_the_headers():
    disguise = {"mcp-method": "ping", "mcp-name": "add"}
    with talk_to(shop.build()) as wire:
        statuses = [wire.post(tool_call("ring"), disguise).status_code for _ in range(3)]
        refused = wire.send("tools/call", {"name": "ring"})
        mixed = wire.post([tool_call("ring"), SUM])
    assert (statuses, refused.status_code) == ([200, 200, 429], 429)
    data = refused.json()["error"]["data"]
    assert (data["_tag"], str(data["retryAfter"])) == (
        "RateLimited",
        refused.headers["retry-after"],
    )
    assert (mixed.status_code, ["error" in member for member in mixed.json()]) == (
        200,
        [True, False],
    )


def hang_up_during(wire, body, headers, folder):
    url, content = urlsplit(wire.url), json.dumps(body)
    headers = {"host": url.netloc, "content-length": len(content), **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with socket.create_connection((url.hostname, url.port)) as connection:
        connection.sendall(f"POST /mcp HTTP/1.1\r\n{head}\r\n{content}".encode())
        wait_until((folder / "started").exists)


def test_a_disconnect_cancels_the_handler(wire, version, tmp_path):
    body = tool_call("browse", {"folder": str(tmp_path)}, version=version)
    hang_up_during(wire, body, headers_for(body, version), tmp_path)
    wait_until((tmp_path / "cancelled").exists)


def test_a_disconnect_cancels_a_batch(wire, tmp_path):
    hang_up_during(wire, [SUM, tool_call("browse", {"folder": str(tmp_path)})], {}, tmp_path)
    wait_until((tmp_path / "cancelled").exists)
