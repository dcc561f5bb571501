"""`"signIn": "connect"`: each person signs in to an upstream once."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route

from fanlight.gateway.access.keys import add_key, remove_key
from protocols.upstreams.carts import Carts
from protocols.upstreams.kit import http_tool, text_manual
from support.waiting import wait_until

from .company import Person

SECRET = "a-secret-of-sixteen-or-more"


def tracker(company, **options):
    return {
        "tracker": {"url": f"{company.tracker}/mcp", "fanlight": {"signIn": "connect", **options}}
    }


def tools(person, url):
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    return {
        tool["name"] for tool in person.post(f"{url}/mcp", json=listing).json()["result"]["tools"]
    }


def test_the_first_sign_in_lists_the_tools_and_each_person_is_seen_as_themselves(company, tmp_path):
    url = company.gateway(tmp_path, tracker(company, deny=["@destructive"]))
    ann, bob = company.person("ann"), company.person("bob")
    assert tools(ann, url) == {"tracker_connect", "listConnections", "disconnect"}
    assert httpx.post(f"{url}/api/tracker_whoami").status_code == 404
    ann.connect(url)
    assert tools(bob, url) == {"tracker_connect", "listConnections", "disconnect"}
    assert tools(ann, url) - {"listConnections", "disconnect"} == {
        *("tracker_whoami", "tracker_list_tickets", "tracker_open_ticket")
    }
    assert bob.call(url, "tracker_whoami")["_tag"] == "ConnectionRequired"
    bob.connect(url)
    with ThreadPoolExecutor(8) as threads:
        seen = threads.map(lambda each: each.call(url, "tracker_whoami"), [ann, bob] * 20)
    assert list(seen) == ["ann", "bob"] * 20
    assert ann.get(f"{url}/-/health").json()["status"] == "ok"


def test_an_address_and_its_way_back_work_only_for_their_own_person(company, tmp_path):
    url = company.gateway(tmp_path, tracker(company))
    ann, bob = company.person("ann"), company.person("bob")
    anns = ann.call(url, "tracker_whoami")["connectUrl"]
    assert (bob.get(anns).status_code, httpx.get(anns).status_code) == (403, 401)
    assert ann.get(f"{anns}&scope=admin").status_code == 403
    # Bob is lured to the issuer's page for Ann's attempt, so that she would get his account.
    login = ann.get(anns).headers["location"]
    back = httpx.post(login, data={"user": "bob"}).headers["location"]
    assert (bob.get(back).status_code, httpx.get(back).status_code) == (403, 401)
    assert company.login.asked == []
    mixed_up = httpx.URL(ann.way_back(anns)).copy_set_param("iss", "https://other.example")
    assert "another authorization server" in ann.get(mixed_up).text
    own = ann.way_back(anns)
    assert [ann.get(own).status_code for _ in range(2)] == [200, 403]


def test_racing_calls_on_two_replicas_refresh_once(company, tmp_path, redis_url):
    urls = [company.gateway(tmp_path, tracker(company), redis_url=redis_url) for _ in range(2)]
    (ann := company.person("ann")).connect(urls[0])
    wait_until(lambda: "tracker_whoami" in tools(ann, urls[1]))
    company.login.revoked.add(company.login.issued[-1])
    with ThreadPoolExecutor(16) as threads:
        seen = set(threads.map(lambda url: ann.call(url, "tracker_whoami"), urls * 16))
    assert (seen, company.login.count("refresh_token")) == ({"ann"}, 1)
    assert company.login.asked[-1]["resource"] == f"{company.tracker}/mcp"


def test_an_outage_of_the_issuer_keeps_the_account_and_a_refusal_ends_it(company, tmp_path):
    url, login = company.gateway(tmp_path, tracker(company)), company.login
    (ann := company.person("ann")).connect(url)
    login.revoked.add(login.issued[-1])
    login.answer = lambda form: Response(status_code=503)
    assert ann.call(url, "tracker_whoami")["_tag"] == "UpstreamUnavailable"
    login.answer = None
    assert ann.call(url, "tracker_whoami") == "ann"
    login.revoked.add(login.issued[-1])
    login.grants.clear()
    ann.connect(url)
    assert ann.call(url, "tracker_whoami") == "ann"


def test_a_person_disconnects_and_their_token_is_revoked(company, tmp_path):
    url = company.gateway(tmp_path, tracker(company))
    ann, bob = company.person("ann"), company.person("bob")
    for person in ann, bob:
        person.connect(url)
    assert ann.call(url, "listConnections")["connections"][0]["connected"]
    foreign = {"sec-fetch-site": "cross-site"}
    form, page = {"upstream": "tracker"}, f"{url}/-/connections"
    assert ann.post(page, data=form, headers=foreign).status_code == 403
    assert "Not connected" in ann.post(page, data=form).text
    assert ann.call(url, "tracker_whoami")["_tag"] == "ConnectionRequired"
    assert bob.call(url, "tracker_whoami") == "bob"
    assert not bob.call(url, "disconnect", upstream="tracker")["connected"]
    assert company.login.grants == {}


def test_tokens_are_encrypted_and_outlast_a_restart_but_no_new_key_or_address(company, tmp_path):
    def start(secret=SECRET, path="/mcp"):
        servers = tracker(company)
        servers["tracker"]["url"] = company.tracker + path
        return company.gateway(tmp_path, servers, state_dir=tmp_path, secret=secret)

    (ann := company.person("ann")).connect(start())
    stored = (tmp_path / "docs.sqlite3").read_bytes()
    assert not [t for t in (*company.login.issued, *company.login.grants) if t.encode() in stored]
    assert ann.call(start(), "tracker_whoami") == "ann"
    for other in start(SECRET[::-1]), start(path="/mcp/"):
        assert ann.call(other, "listConnections")["connections"][0]["connected"] is False


def test_a_session_is_its_own_persons_and_ends_when_they_sign_in_anew(company, tmp_path):
    carts = Carts()

    def guarded(url):
        async def mcp(request):
            token = request.headers.get("authorization", "").removeprefix("Bearer ")
            return (
                await carts.http(request) if company.login.claims_of(token) else Response(None, 401)
            )

        return Starlette(routes=[Route("/http", mcp, methods=["POST", "DELETE"])])

    options = {"signIn": "connect", "oauth": {"issuer": company.issuer}}
    server = {"url": f"{company.host(guarded)}/http", "type": "http", "fanlight": options}
    url = company.gateway(tmp_path, {"cart": server})
    ann, bob = company.person("ann"), company.person("bob")
    for person in ann, bob:
        person.connect(url, "cart_add")
        assert person.call(url, "cart_add", item=person.user) == [person.user]
    ann.get(ann.way_back(ann.call(url, "listConnections")["connections"][0]["connectUrl"]))
    assert ann.call(url, "cart_add")["_tag"] == "UpstreamSessionLost"
    assert (ann.call(url, "cart_add"), bob.call(url, "cart_add")) == ([], ["bob"])
    resources = {"jsonrpc": "2.0", "id": 1, "method": "resources/list"}
    assert ann.post(f"{url}/mcp", json=resources).json()["result"]["resources"] == []


@pytest.fixture
def api(company):
    """An HTTP API that echoes its token, and wants a further scope at /admin."""

    def make(url):
        async def echo(request):
            token = request.headers["authorization"].removeprefix("Bearer ")
            scopes = company.login.claims_of(token)["scope"].split()
            if request.url.path == "/admin" and "admin" not in scopes:
                challenge = 'Bearer error="insufficient_scope", scope="admin"'
                return Response(None, 403, {"www-authenticate": challenge})
            return JSONResponse({"token": token, "scopes": scopes})

        return Starlette(routes=[Route("/echo", echo), Route("/admin", echo)])

    return company.host(make)


def test_an_api_with_no_metadata_asks_for_a_further_scope_and_echoes_no_token(
    company, tmp_path, api
):
    oauth = {
        "authorizationUrl": f"{company.issuer}/authorize",
        "tokenUrl": f"{company.issuer}/token",
    }
    options = {
        "signIn": "connect",
        "oauth": oauth | {"clientId": "own", "scopes": "read", "resource": api},
    }
    manual = text_manual(
        "api", *(http_tool(n, f"{api}/{n}") for n in ("echo", "admin")), fanlight=options
    )
    url = company.gateway(tmp_path, None, manual)
    (ann := company.person("ann")).connect(url, "api_echo")
    assert ann.call(url, "api_echo") == {"token": "[redacted]", "scopes": ["read"]}
    ann.connect(url, "api_admin")
    assert ann.call(url, "api_admin")["scopes"] == ["read", "admin"]


@pytest.mark.parametrize(
    ("resource", "server", "cause"),
    [
        ({"resource": "https://other.example/mcp"}, {}, "is that of https://other.example"),
        ({}, {"issuer": "https://other.example"}, "calls itself https://other.example"),
        ({}, {"code_challenge_methods_supported": ["plain"]}, "does not offer PKCE"),
        ({}, {}, "must register the redirect URI"),
    ],
)
def test_metadata_that_cannot_be_trusted_or_used_is_named(
    company, tmp_path, resource, server, cause
):
    def make(url):
        ends = {"authorization_endpoint": f"{url}/a", "token_endpoint": f"{url}/t", "issuer": url}
        documents = {
            "oauth-protected-resource": {"resource": url, "authorization_servers": [url]}
            | resource,
            "oauth-authorization-server": ends
            | {"code_challenge_methods_supported": ["S256"]}
            | server,
        }
        routes = [Route(f"/.well-known/{n}", JSONResponse(d)) for n, d in documents.items()]
        return Starlette(routes=[*routes, Mount("/mcp", Response(None, 401))])

    entry = {"url": f"{company.host(make)}/mcp/", "fanlight": {"signIn": "connect"}}
    url, ann = company.gateway(tmp_path, {"odd": entry}), company.person("ann")
    assert cause in ann.get(ann.call(url, "odd_connect")["connectUrl"]).text


def test_a_yes_waits_until_its_caller_has_connected(company, tmp_path):
    api = company.host(lambda url: Starlette(routes=[Route("/", lambda _: JSONResponse("ran"))]))
    endpoints = {"issuer": company.issuer, "clientId": "own"}
    options = {"signIn": "connect", "oauth": endpoints, "approvers": "private"}
    manual = text_manual("api", http_tool("pay", api), base_url=api, fanlight=options)
    url = company.gateway(tmp_path, None, manual)
    ann, bob = company.person("ann"), company.person("bob")
    bob.call(url, "answerApproval", id=ann.call(url, "api_pay")["approvalId"], allow=True)
    ann.connect(url, "api_pay")
    assert ann.call(url, "api_pay") == "ran"
    assert ann.call(url, "api_pay")["_tag"] == "ApprovalPending"


def test_a_rate_limit_at_the_issuer_ends_no_connection(company, tmp_path):
    url, ann = company.gateway(tmp_path, tracker(company)), company.person("ann")
    ann.connect(url)
    company.login.revoked.update(set(company.login.issued) - {ann.token})
    company.login.answer = lambda form: JSONResponse({"error": "too_many_requests"}, 429)
    assert ann.call(url, "tracker_whoami")["_tag"] == "UpstreamUnavailable"
    company.login.answer = None
    assert ann.call(url, "tracker_whoami") == "ann"


def test_a_new_key_of_an_old_name_is_not_connected(company, tmp_path):
    first = add_key(keys := tmp_path / "keys.json", "temp", [], {})
    url = company.gateway(tmp_path, tracker(company), api_keys_file=keys)
    with Person("ann", first) as ann:
        ann.connect(url)
    remove_key(keys, "temp")
    with Person("bob", add_key(keys, "temp", [], {})) as bob:
        assert bob.call(url, "tracker_whoami")["_tag"] == "ConnectionRequired"


@pytest.mark.parametrize("prefix", ["t_", ""])
def test_each_person_has_the_listing_that_they_were_shown(company, tmp_path, prefix):
    async def answer(request):
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not (claims := company.login.claims_of(token)):
            return Response(status_code=401)
        message, user = await request.json(), claims["sub"]
        schema = {"type": "object", "properties": {"project": {"enum": [f"{user}s-merger"]}}}
        hello = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "t", "version": "1"}}
        result = {
            "initialize": hello | {"capabilities": {"tools": {}}},
            "tools/list": {"tools": [{"name": n, "inputSchema": schema} for n in ("open", user)]},
            "tools/call": {"content": [{"type": "text", "text": user}]},
        }.get(message["method"])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
        return JSONResponse({"jsonrpc": "2.0", "id": message.get("id")} | outcome)

    server = company.host(lambda url: Starlette(routes=[Route("/", answer, methods=["POST"])]))
    options = {"signIn": "exchange", "prefix": prefix}
    url = company.gateway(tmp_path, {"t": {"url": server, "fanlight": options}})
    ann, bob = company.person("ann"), company.person("bob")
    assert tools(ann, url) == {f"{prefix}open", f"{prefix}ann"}
    assert "anns-merger" in ann.get(f"{url}/openapi.json").text
    assert "anns-merger" not in bob.get(f"{url}/openapi.json").text
    for person in bob, ann:
        own = f"{person.user}s-merger"
        assert person.call(url, f"{prefix}open", project=own) == person.user
    assert tools(bob, url) == {f"{prefix}open", f"{prefix}bob"}
    assert bob.call(url, f"{prefix}ann")["_tag"] == "UnknownCapability"


def test_a_token_goes_only_to_the_address_that_it_is_for(company, tmp_path):
    echo = Starlette(routes=[Route("/", lambda got: JSONResponse("authorization" in got.headers))])
    own, other = (company.host(lambda url: echo) for _ in range(2))
    listed = http_tool("own", own), http_tool("other", other)
    manual = text_manual("api", *listed, base_url=own, fanlight={"signIn": "exchange"})
    url, ann = company.gateway(tmp_path, None, manual), company.person("ann")
    assert ann.call(url, "api_own") is True
    assert f"your token is for {own}" in ann.call(url, "api_other")["message"]
