"""What each of the four wires takes and gives, held to the SDK's own schemas and tables."""

import subprocess
import sys

import pytest
from a2a.compat.v0_3 import a2a_v0_3_pb2, types
from a2a.types import a2a_pb2
from a2a.utils import errors as sdk_errors
from google.protobuf.json_format import ParseDict

from fanlight.protocols.a2a.errors import DEFINED

from .peer import call, events_in, output, params

JSON = {"content-type": "application/json"}
PARTS = [
    call("add", a=1),
    call("echo", value=None),
    call("get_order", order_id="A7"),
    call("refund", order_id="A7", cents=5),
    {"text": "certificate"},
]


def legacy_rpc(part):
    parts = [{"kind": next(iter(part)), **part}]
    return {"message": {"kind": "message", "messageId": "m1", "role": "user", "parts": parts}}


def legacy_rest(part):
    content = [{"data": part} if "data" in part else part]
    return {"message": {"messageId": "m1", "role": "ROLE_USER", "content": content}}


def streamed(response):
    assert response.headers["content-type"].startswith("text/event-stream")
    return list(events_in(response.iter_lines()))


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize(
    ("root", "schema", "form"),
    [("/a2a/rest", a2a_pb2, params), ("/a2a/rest/v1", a2a_v0_3_pb2, legacy_rest)],
)
def test_protobuf_replies_have_no_field_outside_their_schema(peer, root, schema, form, part):
    sent = peer.request("POST", f"{root}/message:send", json=form(part)).json()
    task = ParseDict(sent, schema.SendMessageResponse()).task
    assert peer.request("GET", f"{root}/tasks/{task.id}").json() == sent["task"]
    events = streamed(peer.request("POST", f"{root}/message:stream", json=form(part)))
    *_, last = [ParseDict(event, schema.StreamResponse()) for event in events]
    assert last.status_update.status.state == task.status.state


@pytest.mark.parametrize("part", PARTS)
def test_legacy_rpc_replies_are_exactly_what_their_schema_writes(peer, part):
    events = streamed(peer.rpc("message/stream", legacy_rpc(part)))
    for reply in [peer.rpc("message/send", legacy_rpc(part)).json(), *events]:
        checked = types.SendStreamingMessageSuccessResponse.model_validate(reply)
        assert checked.model_dump(mode="json", exclude_none=True) == reply
    assert events[-1]["result"]["final"] is True


def test_integers_are_exact_in_0_3_too(peer):
    part = call("add", a=2**64, b=1)
    rest = peer.request("POST", "/a2a/rest/v1/message:send", json=legacy_rest(part))
    for reply in rest, peer.rpc("message/send", legacy_rpc(part)):
        assert '{"sum":18446744073709551617}' in reply.text


def test_errors_have_the_codes_and_reasons_that_the_sdk_assigns():
    for code, reason, status in DEFINED.values():
        error = sdk_errors.A2A_REASON_TO_ERROR[reason]
        assert sdk_errors.JSON_RPC_ERROR_CODE_MAP[error] == code
        assert sdk_errors.A2A_ERROR_MAPPING[error].grpc_status == status


@pytest.mark.parametrize("path", ["/a2a", "/a2a/"])
@pytest.mark.parametrize("version", [None, "1.0", "1.0.1", "0.3"])
def test_a_send_needs_no_version_header_and_may_end_in_a_slash(peer, path, version):
    body = {"jsonrpc": "2.0", "id": "x", "method": "SendMessage", "params": params(PARTS[0])}
    reply = peer.request("POST", path, {"a2a-version": version} if version else {}, json=body)
    assert (reply.json()["id"], output(reply.json()["result"]["task"])) == ("x", {"sum": 1})


def test_an_unknown_version_is_refused(peer):
    reply = peer.rpc("GetTask", {"id": "x"}, headers={"a2a-version": "2.0"})
    assert reply.json()["error"]["code"] == -32009
    reply = peer.request("GET", "/a2a/rest/tasks/x?A2A-Version=0.1")
    assert reply.json()["error"]["details"][0]["reason"] == "VERSION_NOT_SUPPORTED"


@pytest.mark.parametrize(
    ("method", "given", "code", "words"),
    [
        ("Nothing", {}, -32601, "no method 'Nothing'"),
        ("SendMessage", [], -32602, "JSON object"),
        ("SendMessage", {}, -32602, "message: Field is required"),
        ("SendMessage", params(), -32602, "message.parts"),
        ("SendMessage", params({}), -32602, "needs `text` or `data`"),
        ("SendMessage", params([]), -32602, "needs `text` or `data`"),
        ("SendMessage", params({"text": 1}), -32602, "text"),
        ("SendMessage", params(*["a"] * 101), -32602, "At most 100"),
        ("SendMessage", params("a", task={"id": "x" * 257}), -32602, "at most 256"),
        ("SendMessage", params("a", historyLength=-1), -32602, "negative"),
        ("SendMessage", legacy_rpc({"text": "a"}), -32602, "ROLE_USER"),
        ("SendMessage", params({"raw": "aGk="}), -32005, "no files"),
        ("SendMessage", params("a", taskPushNotificationConfig={"url": "x"}), -32003, "push"),
        ("SendMessage", params("a", task={"id": "nothing"}), -32001, "No task"),
        ("GetTask", {}, -32602, "id: Field is required"),
        ("GetTaskPushNotificationConfig", {}, -32003, "push"),
        ("GetExtendedAgentCard", {}, -32004, "no extended card"),
        ("message/send", params("a"), -32602, "message.role"),
        ("message/send", legacy_rpc({"file": {"bytes": "aGk="}}), -32005, "no files"),
        ("message/send", legacy_rpc({"file": {"bytes": "a"}}), -32602, "base64"),
        ("tasks/cancel", {"id": "nothing"}, -32001, "No task"),
    ],
)
def test_a_bad_request_gets_its_code_and_its_cause(peer, method, given, code, words):
    reply = peer.rpc(method, given)
    assert (reply.status_code, reply.json()["id"], reply.json()["error"]["code"]) == (200, 7, code)
    assert words in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    "body", [[], 1, {"method": "GetTask"}, {"jsonrpc": "2.0", "id": [], "method": "GetTask"}]
)
def test_what_is_not_one_json_rpc_request_is_invalid(peer, body):
    assert peer.request("POST", "/a2a", json=body).json()["error"]["code"] == -32600


@pytest.mark.parametrize(
    ("headers", "body", "status", "code"),
    [
        (JSON, "{", 400, -32700),
        (JSON, "[" * 100 + "]" * 100, 400, -32700),
        (JSON, " " * (2**20 + 1), 413, -32000),
        ({"content-type": "text/plain"}, "{}", 415, -32005),
        (JSON | {"origin": "https://elsewhere.example"}, "{}", 403, -32000),
        (JSON | {"host": "elsewhere.example"}, "{}", 421, -32000),
    ],
    ids=["malformed", "deep", "large", "type", "origin", "host"],
)
def test_the_gateways_refusals_take_each_wires_form(peer, headers, body, status, code):
    paths = "/a2a", "/a2a/rest/message:send", "/a2a/rest/v1/message:send"
    rpc, rest, legacy = (peer.request("POST", path, headers, content=body) for path in paths)
    assert (rpc.status_code, rpc.json()["error"]["code"]) == (status, code)
    assert (rest.status_code, rest.json()["error"]["code"]) == (status, status)
    assert (legacy.status_code, legacy.json()["message"]) == (
        status,
        rpc.json()["error"]["message"],
    )


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/a2a", 405),
        ("GET", "/a2a/rest", 404),
        ("GET", "/a2a/rest/message:send", 405),
        ("POST", "/a2a/rest/message:send", 400),
        ("POST", "/a2a/rest/tasks/nothing:cancel", 404),
        ("GET", "/a2a/rest/tasks/nothing:subscribe", 404),
        ("GET", "/a2a/rest/tasks/x?historyLength=many", 400),
        ("DELETE", "/a2a/rest/tasks/x/pushNotificationConfigs/y", 400),
    ],
)
def test_a_bad_route_gets_an_error_with_its_status(peer, method, path, status):
    reply = peer.request(method, path)
    code = -32000 if path == "/a2a" else status
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)


def test_the_routes_of_a2a_swallow_no_page(peer):
    assert "SSL_CERT_FILE" in peer.request("GET", "/certificates.md").text
    assert "A2A" not in peer.request("GET", "/a2a/restaurants.md").text


def test_the_sdk_is_not_imported_at_start_up():
    code = "import sys, fanlight.protocols.a2a.endpoint; print('a2a' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
