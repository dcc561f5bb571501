"""HTTP tools: where arguments and credentials go, and what comes back."""

import base64
import logging

import pytest
from opentelemetry import baggage, context, trace

from fanlight.protocols.upstreams.config.documents import Malformed
from fanlight.protocols.upstreams.http.addresses import check_address
from protocols.upstreams.api import make_api
from protocols.upstreams.kit import SECRET, failure_of, http_tool, serving, text_manual
from support.servers import serve_app

GREEK = '<?xml version="1.0" encoding="ISO-8859-7"?>'


@pytest.fixture(scope="module")
async def gateway(api, tmp_path_factory):
    mirror = f"{api.url}/mirror"
    key = {"auth_type": "api_key", "api_key": "${KEY}", "var_name": "k"}
    client = {"client_id": "me", "client_secret": "${KEY}", "token_url": f"{api.url}/token"}
    basic = {"auth_type": "basic", "username": "me", "password": "${KEY}"}
    tools = [
        http_tool("post", mirror + "/{id}?tenant=ours", http_method="POST", header_fields=["X-A"]),
        *(
            http_tool(place, mirror, auth=key | {"location": place}, header_fields=["k"])
            for place in ("header", "query", "cookie")
        ),
        http_tool("basic", mirror, auth=basic),
        http_tool("oauth", mirror, auth={"auth_type": "oauth2", **client}),
        http_tool("redirect", f"{api.url}/redirect", auth=key),
        http_tool("events", f"{api.url}/raw", call_template_type="sse", event_type="tick"),
        *(http_tool(name, f"{api.url}/{name}") for name in ("raw", "stream", "bomb")),
    ]
    manuals = (
        text_manual("api", *tools),
        text_manual("hasty", http_tool("stream", f"{api.url}/stream"), fanlight={"timeout": 0.2}),
    )
    folder = tmp_path_factory.mktemp("http")
    async with serving(folder, *manuals, variables={"api_KEY": SECRET}) as gateway:
        yield gateway


async def test_arguments_go_to_the_path_headers_body_and_query(gateway):
    arguments = {"id": "a/b?c#d", "X-A": 1, "body": {"n": None}, "q": ["x y", True], "none": None}
    seen = await gateway.call("api_post", arguments | {"tenant": "theirs"})
    assert (seen["method"], seen["path"]) == ("POST", "/mirror/a%2Fb%3Fc%23d")
    assert (seen["query"], seen["body"]) == ("tenant=ours&q=x+y&q=true", '{"n":null}')
    assert (seen["headers"]["x-a"], seen["headers"]["content-type"]) == ("1", "application/json")


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ({}, "id"),
        ({"id": ""}, "id"),
        ({"id": ".."}, "id"),
        ({"id": "a/../../admin"}, "id"),
        ({"id": "a", "X-A": "one\r\nX-B: two"}, "X-A"),
        ({"id": "a" * 100_000}, ""),
    ],
)
async def test_an_argument_cannot_reach_another_route_or_header(gateway, arguments, path):
    failure = await failure_of(gateway, "api_post", arguments)
    assert (failure["_tag"], failure["issues"][0]["path"]) == ("InvalidInput", path)


async def test_each_kind_of_key_is_sent_and_never_shown(gateway, api, caplog):
    caplog.set_level(logging.DEBUG)
    pair = base64.b64encode(f"me:{SECRET}".encode()).decode()
    shown = [
        await gateway.call(f"api_{name}", {"k": "the caller's"})
        for name in ("header", "query", "cookie", "basic")
    ]
    header, query, cookie, basic = api.requests[-4:]
    assert (header["headers"]["k"], shown[0]["headers"]["k"]) == (SECRET, "[redacted]")
    assert (query["query"], shown[1]["query"]) == ("k=s3cr3t%2F%2Bvalue+42", "k=[redacted]")
    assert cookie["headers"]["cookie"] == f"k={SECRET}"
    assert basic["headers"]["authorization"] == f"Basic {pair}"
    assert shown[3]["headers"]["authorization"] == "Basic [redacted]"
    logged = str([r.getMessage() for r in caplog.records if r.name != "uvicorn.access"])
    assert "k=[redacted]" in logged
    assert "s3cr3t" not in logged + str(shown)


async def test_an_oauth_token_is_kept_hidden_and_renewed_when_refused(gateway, api):
    shown = [await gateway.call("api_oauth") for _ in range(2)]
    api.revoked.add(first := api.requests[-1]["headers"]["authorization"])
    shown.append(await gateway.call("api_oauth"))
    was_first = [seen["headers"]["authorization"] == first for seen in api.requests[-4:]]
    assert was_first == [True, True, True, False]
    assert {seen["headers"]["authorization"] for seen in shown} == {"Bearer [redacted]"}


async def test_a_request_continues_the_call_s_span_without_its_caller_s_baggage(gateway):
    async def sent(*, is_remote):
        span = trace.NonRecordingSpan(trace.SpanContext(1, 2, is_remote))
        token = context.attach(trace.set_span_in_context(span, baggage.set_baggage("a", "b")))
        try:
            headers = (await gateway.call("api_header"))["headers"]
        finally:
            context.detach(token)
        return {name: headers[name] for name in headers.keys() & {"traceparent", "baggage"}}

    assert await sent(is_remote=False) == {"traceparent": f"00-{1:032x}-{2:016x}-00"}
    assert await sent(is_remote=True) == {}  # Tracing is off, and only the caller has a span.


async def test_one_callers_cookie_does_not_reach_the_next_call(gateway):
    await gateway.call("api_header")
    assert "cookie" not in (await gateway.call("api_header"))["headers"]


async def test_an_error_keeps_its_status_and_body_but_not_the_key(gateway):
    failure = await failure_of(gateway, "api_header", {"status": 404})
    assert (failure["_tag"], failure["upstream"], failure["status"]) == (
        "UpstreamError",
        "api",
        404,
    )
    assert failure["message"].startswith('api: HTTP 404 {"method":"GET"')
    assert '"k":"[redacted]"' in failure["message"]


async def test_a_redirect_is_followed_only_within_the_site(gateway):
    assert (await gateway.call("api_redirect", {"to": "/mirror/moved"}))["path"] == "/mirror/moved"
    with serve_app(other := make_api()) as url:
        failure = await failure_of(gateway, "api_redirect", {"to": f"{url}/mirror"})
    assert (failure["_tag"], failure["status"], other.requests) == ("UpstreamError", 307, [])


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("application/problem+json", "[1]", [1]),
        ("application/json", "{broken", "{broken"),
        ("application/json", "", None),
        ("application/json", "\xef\xbb\xbf[1]", [1]),
        ("application/json; charset=utf8", "\xef\xbb\xbf[1]", [1]),
        ("application/json; charset=utf-16le", "\xff\xfe[\x001\x00]\x00", [1]),
        ("text/plain; charset=latin-1", "café", "café"),
        ("text/plain; charset=ISO-8859-1", "5 \x80", "5 €"),
        ("text/csv", "name,fee\r\nJos\xe9,5 \x80\r\n", "name,fee\r\nJosé,5 €\r\n"),
        ("text/csv", "\xff\xfea\x00,\x00\xe9\x00", "a,é"),
        ("text/plain; charset=us-ascii", "caf\xc3\xa9", "café"),
        ("text/plain; charset=base64", "caf\xc3\xa9", "café"),
        ("text/plain", "caf\xc3\xa9 cr\xc3\xa8me \xff", "café crème \ufffd"),
        ("application/json; charset=utf-8", '["M\xfcnchen"]', ["München"]),
        ("application/xml; charset=koi8-r", "<a>\xc4\xc1</a>", "<a>да</a>"),
        ("application/atom+xml", f"{GREEK}<a>\xe1</a>", f"{GREEK}<a>\u03b1</a>"),
        ("application/pdf; charset=utf-8", "\xff", {"mimeType": "application/pdf", "data": "/w=="}),
        ("application/x-ndjson", '{"a":1}\n2\n', [{"a": 1}, 2]),
        ("image/png", "\x89PNG", {"mimeType": "image/png", "data": "iVBORw=="}),
    ],
)
async def test_a_reply_is_read_by_its_type(gateway, kind, body, expected):
    assert await gateway.call("api_raw", {"type": kind, "text": body}) == expected


async def test_an_event_stream_gives_the_events_of_its_type(gateway):
    body = 'event: tick\ndata: {"n": 1}\n\ndata: other\n\nevent: tick\ndata: last'
    events = await gateway.call("api_events", {"type": "text/event-stream", "text": body})
    assert events == [{"n": 1}, "last"]


@pytest.mark.parametrize(
    ("name", "size", "tag"),
    [
        ("api_stream", 1 << 20, "UpstreamTooLarge"),
        ("api_bomb", 0, "UpstreamTooLarge"),
        ("hasty_stream", 1, "UpstreamTimeout"),
    ],
)
async def test_an_endless_or_dripping_reply_is_a_declared_failure(gateway, name, size, tag):
    assert (await failure_of(gateway, name, {"size": size}))["_tag"] == tag


@pytest.mark.parametrize(
    ("url", "manual", "refusal"),
    [
        ("https://other.example/a", "https://api.example/m", None),
        ("http://shop:9000/a", "http://shop:8000/m", None),
        ("http://shop/a", "", None),
        ("https://{tenant}.api.example/a", "", None),
        ("https://{host}/a", "", "choose its host"),
        ("https://api.example{rest}", "", "choose its host"),
        ("http://api.example/a", "https://api.example/m", "plain HTTP"),
        *(
            (f"https://{host}/a", "https://api.example/m", "this machine")
            for host in ("localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]", "0.0.0.0")
        ),
    ],
)
def test_a_manual_cannot_lead_credentials_astray(url, manual, refusal):
    if refusal is None:
        assert check_address(url, manual) is None
    else:
        with pytest.raises(Malformed, match=refusal):
            check_address(url, manual)
