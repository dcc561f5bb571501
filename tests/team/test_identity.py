"""The caller reaches an upstream: in headers, in a command, or by token exchange."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from fanlight.capabilities import Caller
from fanlight.gateway import SetupError
from protocols.upstreams.carts import serve_carts
from protocols.upstreams.kit import (
    KEY,
    failure_of,
    gateway_of,
    http_manual,
    http_tool,
    text_manual,
    write_config,
)

from .company import Person

HEADERS = {"X-User": "${caller.id}", "X-Email": "${caller.email}", "X-Key": "${KEY}"}
TELLS = """
import json, os, sys
for line in sys.stdin:
    message = json.loads(line)
    text = json.dumps([*sys.argv[1:], os.environ["WHO"]])
    result = {
        "protocolVersion": "2025-11-25", "serverInfo": {"name": "a", "version": "1"},
        "capabilities": {"tools": {}}, "content": [{"type": "text", "text": text}],
        "tools": [{"name": "who", "inputSchema": {"type": "object"}}],
    }
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""


def person(name, email="a@example.com", **claims):
    return Caller(name, True, claims={"email": email, **claims})


@pytest.fixture
def mirror(company):
    async def headers(request):
        own = {name: value.encode("latin-1").decode() for name, value in request.headers.items()}
        return JSONResponse({name: value for name, value in own.items() if name.startswith("x-")})

    return company.host(lambda url: Starlette(routes=[Route("/", headers)]))


async def test_an_api_gets_the_caller_in_headers_that_no_argument_replaces(tmp_path, mirror):
    tool = http_tool("who", mirror, header_fields=["X-User"])
    manual = text_manual("api", tool, fanlight={"headers": HEADERS})
    async with gateway_of(
        write_config(tmp_path, manual, variables={"api_KEY": "k3y-0f-the-api"})
    ) as gateway:
        sent = await gateway.call("api_who", {"X-User": "admin"}, caller=person("Zoë, Ann"))
        assert sent == {"x-user": "Zoë, Ann", "x-email": "a@example.com", "x-key": "[redacted]"}
        unverified = person("bob", email_verified=False)
        assert (await gateway.call("api_who", caller=unverified))["x-email"] == ""


@pytest.mark.parametrize(
    ("header", "name"),
    [("${caller.id}", "a\r\nX-Admin: 1"), ("id=${caller.id}; role=user", "a; role=admin")],
)
async def test_a_value_that_could_break_out_of_a_header_is_refused(tmp_path, mirror, header, name):
    manual = text_manual("api", http_tool("who", mirror), fanlight={"headers": {"X-User": header}})
    async with gateway_of(write_config(tmp_path, manual)) as gateway:
        failure = await failure_of(gateway, "api_who", caller=person(name))
    assert "needs the caller's id in a header" in failure["message"]


@pytest.mark.parametrize("transport", ["http", "stateless", "sse"])
async def test_each_request_to_an_mcp_server_names_its_own_caller(tmp_path, transport, monkeypatch):
    monkeypatch.setenv("KEY", "common")
    with serve_carts() as carts:
        servers = {"cart": carts.entry(transport, headers=HEADERS)}
        async with gateway_of(write_config(tmp_path, mcpServers=servers)) as gateway:
            calls = (gateway.call("cart_add", {"item": n}, caller=person(n)) for n in "abc" * 5)
            await asyncio.gather(*calls)
    calls = [(m, headers) for m, headers in carts.seen if m["method"] == "tools/call"]
    assert len(calls) == 15
    assert all(m["params"]["arguments"]["item"] == headers["x-user"] for m, headers in calls)
    assert {h["x-user"] for m, h in carts.seen if m["method"] == "tools/list"} == {"fanlight"}


async def test_a_command_gets_each_value_as_one_word_or_is_not_started(tmp_path):
    args = ["-IS", "-c", TELLS, "${caller.id}", "--mail=${caller.email}", "data/${caller.email}"]
    entry = {"command": sys.executable, "args": args, "env": {"WHO": "${caller.id}"}}
    async with gateway_of(write_config(tmp_path, mcpServers={"s": entry})) as gateway:
        for name in "oauth:auth0|1", "a b; $(id) 'c'":
            words = [name, "--mail=a@example.com", "data/a@example.com", name]
            assert await gateway.call("s_who", caller=person(name)) == words
        unfit = [person(name) for name in ("--admin", "../bob", "/etc", "a\0b", "a\nb")]
        for caller in *unfit, person("c", "../b@example.com"), person("d", None):
            assert (
                "was not called" in (await failure_of(gateway, "s_who", caller=caller))["message"]
            )


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"url": "http://127.0.0.1/${caller.id}"}, "work only in `fanlight.headers`"),
        ({"command": "a", "args": ["${caller.name}"]}, "the only values of a caller"),
        ({"command": "a", "fanlight": {"signIn": "connect"}}, "on stdio takes no"),
        (
            {"command": "a", "args": ["${caller.id}"], "fanlight": {"isolation": "shared"}},
            "cannot have",
        ),
        ({"url": "http://127.0.0.1", "fanlight": {"headers": {"A": "b\nc"}}}, "one line"),
        ({"url": "http://127.0.0.1", "fanlight": {"headers": {"A": "${caller.x}"}}}, "only values"),
        ({"url": "http://127.0.0.1", "fanlight": {"oauth": {"clientId": "a"}}}, 'add "signIn"'),
    ],
)
def test_options_that_would_not_name_the_caller_are_refused(tmp_path, entry, message):
    with pytest.raises(SetupError, match=message):
        gateway_of(write_config(tmp_path, mcpServers={"s": entry}))


def payments(company):
    url = company.payments
    return http_manual("pay", f"{url}/openapi.json", base_url=url, fanlight={"signIn": "exchange"})


def test_a_token_is_exchanged_once_for_each_caller_and_again_if_it_is_refused(company, tmp_path):
    url, login = company.gateway(tmp_path, None, payments(company), api_keys=[KEY]), company.login
    ann, bob = company.person("ann"), company.person("bob")

    def by(caller):
        return caller.call(url, "pay_createRefund", order="A1", cents=1)

    with ThreadPoolExecutor(8) as threads:
        seen = [refund["by"] for refund in threads.map(by, [ann, bob] * 8)]
    assert (seen, login.count("token-exchange")) == (["ann@example.com", "bob@example.com"] * 8, 2)
    login.revoked.update(login.issued[2:])
    assert by(ann)["by"] == "ann@example.com"
    with Person("ci", KEY) as holder:
        assert "needs an access token" in by(holder)["message"]


def test_a_callers_own_token_is_never_passed_on(company, tmp_path):
    url = company.gateway(tmp_path, None, payments(company))
    company.login.answer = lambda form: JSONResponse({"access_token": form["subject_token"]})
    failure = company.person("ann").call(url, "pay_createRefund", order="A1", cents=1)
    assert "never passed on" in failure["message"]


def test_the_first_call_lists_a_server_that_takes_only_exchanged_tokens(company, tmp_path):
    entry = {"url": f"{company.tracker}/mcp", "fanlight": {"signIn": "exchange"}}
    url = company.gateway(tmp_path, {"tracker": entry})
    assert [company.person(user).call(url, "tracker_whoami") for user in ("ann", "cy")] == [
        "ann",
        "cy",
    ]
