import contextlib
import http.client
import json
import sys

import psutil
import pytest

from support import bank
from support.paths import write_files
from support.servers import serve
from support.traffic import Answer, connect, read_to_end, request_bytes, send
from support.waiting import wait_until

ROUTES = ["/api/add", "/mcp", "/a2a", "/a2a/rest/message:send", "/rpc"]
MIB = 1024 * 1024
CHUNKED = {"content-length": None, "transfer-encoding": "chunked"}
SUM = b'{"a": 1, "b": 2}'


@pytest.fixture(scope="module")
def server():
    flags = ("--no-rate-limits", "--no-code-mode", "--upload-seconds", 1)
    app = f"{bank.__name__}:gateway"
    with serve("--app", app, "--trusted-proxies", "127.0.0.1", *flags) as served:
        yield served
        assert "Traceback" not in served.output


def chunks(*parts):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)


@pytest.mark.parametrize(
    ("body", "headers", "status", "reason"),
    [
        pytest.param(b" " * (MIB + 1), {}, 413, "1,048,576 bytes", id="oversized"),
        pytest.param(chunks(*[b" " * 65536] * 80, b""), CHUNKED, 413, "TooLarge", id="chunked"),
        pytest.param(b"[" * 65 + b"]" * 65, {}, 400, "64 levels", id="deep"),
        pytest.param(b'{"a":' * 100_000, {}, 400, "64 levels", id="very deep"),
        pytest.param(b'{"a": "\xff"}', {}, 400, "UTF-8", id="not UTF-8"),
        pytest.param('{"a": 1}'.encode("utf-16"), {}, 400, "UTF-8", id="UTF-16"),
        pytest.param(rb'{"a": "\ud800"}', {}, 400, "not valid JSON", id="lone surrogate"),
        pytest.param(b'{"a": NaN}', {}, 400, "not valid JSON", id="NaN"),
        pytest.param(b'{"a": [-1e999]}', {}, 400, "out of range", id="infinite"),
        pytest.param(b"9" * 301 + b"e9", {}, 400, "out of range", id="infinite by length"),
        pytest.param(b"9" * 500_000, {}, 400, "out of range", id="endless integer"),
        pytest.param(SUM, {"content-type": "text/plain"}, 415, "application/json", id="text"),
        pytest.param(SUM, {"content-encoding": "gzip"}, 415, "uncompressed", id="compressed"),
    ],
)
async def test_a_bad_body_gets_a_clear_refusal_on_every_route(
    server, body, headers, status, reason
):
    for route in ROUTES:
        answer = await send(server.url, route, body, headers=headers)
        assert (route, answer.status, reason in answer.text) == (route, status, True), answer.text
        assert ("_tag" if route == "/api/add" else "error") in answer.json()


async def test_a_body_at_the_limits_is_taken(server):
    assert (await send(server.url, "/api/add", SUM.ljust(MIB))).json() == 3
    assert (await send(server.url, "/api/add", b"\xef\xbb\xbf" + SUM)).json() == 3
    assert "levels" not in (await send(server.url, "/api/add", b"[" * 64 + b"]" * 64)).text


def test_clients_that_stall_are_answered_or_dropped(server):
    beginnings = [request_bytes(route, SUM)[:-1] for route in ROUTES]
    beginnings += [b"", b"POST /api/add HTTP/1.1\r\nhost: 127."]
    beginnings += [request_bytes("/api/whoami", headers={"connection": None}) + b"GET /"]
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(connect(server.url)) for _ in beginnings]
        for connection, beginning in zip(connections[:-1], beginnings, strict=False):
            connection.sendall(beginning)
        reused = connections[-1]
        reused.sendall(beginnings[-1])
        assert reused.recv(12) == b"HTTP/1.1 200"
        reused.sendall(b"api")
        *uploads, silent, in_headers, _ = map(read_to_end, connections)
    assert [Answer.parse(upload).status for upload in uploads] == [408] * len(ROUTES)
    assert (silent, in_headers) == (b"", b"")


@pytest.mark.parametrize("start", [b"POST /api/add", b"GET /-/health"])
def test_an_endless_upload_is_cut_off(server, start):
    def has_been_cut_off():
        try:
            connection.sendall(chunks(b" " * 200_000))
        except ConnectionError:
            return True

    with connect(server.url) as connection:
        head = b" HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n"
        connection.sendall(start + head)
        wait_until(has_been_cut_off)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this timeout")
def test_a_client_that_stops_reading_is_dropped(tmp_path):
    write_files(tmp_path, {"a.md": "![](big.png)", "big.png": bytes(20 * MIB)})
    with serve(tmp_path, "--no-code-mode", "--upload-seconds", 0.2) as served:
        url, process = served.url, psutil.Process(served.process.pid)
        with connect(url) as connection:
            connection.sendall(request_bytes("/big.png"))
            assert connection.recv(12) == b"HTTP/1.1 200"
            wait_until(lambda: not any(held.raddr for held in process.net_connections()))


def test_a_client_that_sends_everything_before_it_reads_still_gets_its_413(server):
    client = http.client.HTTPConnection(server.url.removeprefix("http://"))
    with contextlib.closing(client):
        client.request("POST", "/api/add", b" " * (8 * MIB), {"connection": "close"})
        assert json.load(client.getresponse())["_tag"] == "TooLarge"


def test_a_client_that_asks_first_is_refused_before_it_sends(server):
    headers = {"expect": "100-continue", "content-length": MIB + 1, "connection": None}
    with connect(server.url) as connection:
        connection.sendall(request_bytes("/api/add", b"", headers))
        answer = Answer.parse(read_to_end(connection))
    assert (answer.status, answer.headers["connection"]) == (413, "close")


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"GET / HTTP/1.1\r\nx: ".ljust(65_537, b"a"), 431),
        (b"\x16\x03\x01\x02\x00", 400),
        (b"CONNECT localhost:1 HTTP/1.1\r\n\r\n", 400),
    ],
    ids=["endless header", "TLS", "CONNECT"],
)
def test_what_is_not_a_request_is_rejected(server, data, status):
    with connect(server.url) as connection:
        connection.sendall(data)
        assert Answer.parse(read_to_end(connection)).status == status


def test_an_offer_to_upgrade_is_declined_and_the_body_kept(server):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": ""}
    with connect(server.url) as connection:
        connection.sendall(request_bytes("/api/add", SUM, offer) + request_bytes("/api/whoami"))
        first, second = read_to_end(connection).split(b"HTTP/1.1 ")[1:]
    assert (first.endswith(b"\r\n\r\n3"), second[:3]) == (True, b"200")


async def test_a_trailer_cannot_pass_for_a_header(server):
    body = chunks(b"{}") + b"0\r\nx-forwarded-for: 203.0.113.9\r\n\r\n"
    assert (await send(server.url, "/api/whoami", body, headers=CHUNKED)).json() == "ip:127.0.0.1"
