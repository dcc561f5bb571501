"""The transport that posts to an MCP server, against a server that sends scripted bytes."""

import asyncio
import socket
import ssl
from contextlib import asynccontextmanager, suppress

import httpx2
import pytest
import trustme

from fanlight.protocols.upstreams.mcp.dialing import dial
from fanlight.protocols.upstreams.mcp.posting import Posting, transport_for
from fanlight.protocols.upstreams.web import MOST_CONNECTIONS, tls
from support.servers import free_port

OK = b"HTTP/1.1 200 OK\r\n"
HELLO = OK + b"Content-Length: 5\r\n\r\nhello"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n"
HANG_UP = b"[and hang up]"


class Parrot:
    """Each request's body is the bytes to answer it with."""

    def __init__(self):
        self.heads, self.writers, self.left = [], [], asyncio.Event()

    async def serve(self, reader, writer):
        self.writers.append(writer)
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while not writer.is_closing():
                self.heads.append(head := await reader.readuntil(b"\r\n\r\n"))
                size = int(head.partition(b"Content-Length: ")[2].split()[0])
                script = await reader.readexactly(size)
                writer.write(script.removesuffix(HANG_UP))
                if script.endswith(HANG_UP):
                    writer.close()
        writer.close()
        self.left.set()

    async def says(self, script, **options):
        return await self.client.post(self.url, content=script, **options)


@asynccontextmanager
async def parrot_on(server_context=None, client_context=None):
    parrot = Parrot()
    async with await asyncio.start_server(
        parrot.serve, "127.0.0.1", 0, ssl=server_context, backlog=2 * MOST_CONNECTIONS
    ) as server:
        scheme, port = "https" if server_context else "http", server.sockets[0].getsockname()[1]
        parrot.url = httpx2.URL(f"{scheme}://127.0.0.1:{port}/mcp?a=b")
        transport = Posting(parrot.url, client_context or tls())
        async with httpx2.AsyncClient(transport=transport, timeout=None) as parrot.client:
            yield parrot
        for writer in parrot.writers:
            writer.transport.abort()


@pytest.fixture
async def parrot():
    async with parrot_on() as parrot:
        yield parrot


@pytest.mark.parametrize(
    ("script", "connections"),
    [
        (HELLO, 1),
        (CHUNKED + b"0\r\nX-Late: 1\r\n\r\n", 1),
        (b"HTTP/1.1 103 Early Hints\r\nX-Late: 1\r\n\r\n" + HELLO, 1),
        (OK + b"Connection: close\r\nContent-Length: 5\r\n\r\nhello", 2),
        (OK + b"\r\nhello" + HANG_UP, 2),
        (HELLO + OK + b"Content-Length: 5\r\n\r\nwrong", 2),
        (HELLO + b"HT", 2),
    ],
    ids=["length", "chunks", "hints", "close", "until-closed", "two-answers", "more-bytes"],
)
async def test_a_connection_is_used_again_only_after_a_clean_answer(parrot, script, connections):
    for _ in range(2):
        response = await parrot.says(script)
        assert (response.status_code, response.content) == (200, b"hello")
        assert "x-late" not in response.headers
    assert len(parrot.writers) == connections
    assert parrot.heads[0].startswith(b"POST /mcp?a=b HTTP/1.1\r\nHost: 127.0.0.1:")


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (HANG_UP, "hung up"),
        (HELLO[:-1] + HANG_UP, "hung up"),
        (CHUNKED + HANG_UP, "hung up"),
        (b"Hello\r\n\r\n", "not valid HTTP"),
        (OK + b"Content-Length: 5\r\nContent-Length: 4\r\n\r\nhello", "not valid HTTP"),
        (OK + b"X: " + b"x" * 1_000_000, "headers are too large"),
    ],
    ids=["nothing", "short", "no-last-chunk", "not-http", "two-lengths", "endless-head"],
)
async def test_a_broken_answer_fails_its_own_request_alone(parrot, script, reason):
    with pytest.raises(httpx2.RemoteProtocolError, match=reason):
        await parrot.says(script)
    assert (await parrot.says(HELLO)).content == b"hello"


async def test_a_large_answer_arrives_whole(parrot):
    body = bytes(range(256)) * 20_000
    for _ in range(2):
        script = OK + b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
        assert (await parrot.says(script)).content == body
    assert len(parrot.writers) == 1


async def test_more_requests_than_connections_each_get_their_own_answer(parrot):
    bodies = [b"%05d" % number for number in range(MOST_CONNECTIONS + 30)]
    responses = await asyncio.gather(*(parrot.says(HELLO[:-5] + body) for body in bodies))
    assert [response.content for response in responses] == bodies
    assert len(parrot.writers) <= MOST_CONNECTIONS


async def test_what_an_idle_connection_is_sent_answers_nothing(parrot):
    await parrot.says(HELLO)
    parrot.writers[0].write(b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n")
    await parrot.left.wait()
    assert (await parrot.says(HELLO)).status_code == 200


async def test_giving_up_closes_the_connection_before_or_during_the_answer(parrot):
    waiting = asyncio.create_task(parrot.says(OK))
    while not parrot.heads:
        await asyncio.sleep(0.001)
    waiting.cancel()
    await parrot.left.wait()
    parrot.left.clear()
    async with parrot.client.stream("POST", parrot.url, content=CHUNKED) as response:
        assert response.status_code == 200
    await parrot.left.wait()
    assert (await parrot.says(HELLO)).content == b"hello"
    assert len(parrot.writers) == 3


async def test_a_header_cannot_add_another(parrot):
    with pytest.raises(httpx2.LocalProtocolError):
        await parrot.says(HELLO, headers={"X-Key": "a\r\nX-Admin: yes"})
    assert parrot.heads == []


@pytest.mark.parametrize(
    ("name", "is_trusted", "works"),
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("other.example", True, False)],
)
async def test_a_certificate_must_be_trusted_and_name_the_host(name, is_trusted, works):
    authority, theirs = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ours = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert(name).configure_cert(theirs)
    (authority if is_trusted else trustme.CA()).configure_trust(ours)
    async with parrot_on(theirs, ours) as parrot:
        if works:
            assert (await parrot.says(HELLO)).content == b"hello"
        else:
            with pytest.raises(httpx2.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
                await parrot.says(HELLO)


async def test_a_host_is_reached_at_its_next_address(parrot, monkeypatch):
    ports = [free_port(), parrot.url.port]
    found = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port)) for port in ports]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
    with await dial("twice.example", 80) as connection:
        assert connection.getpeername() == ("127.0.0.1", parrot.url.port)
    del found[1]
    with pytest.raises(ConnectionRefusedError):
        await dial("once.example", 80)


def test_a_proxy_in_the_environment_is_left_to_the_library(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    assert transport_for("https://tracker.example/mcp") is None
