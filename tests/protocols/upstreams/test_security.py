"""The credentials that an OpenAPI operation's security requirements call for."""

import base64

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from protocols.upstreams.kit import (
    failure_of,
    http_tool,
    openapi_manual,
    serving,
    text_manual,
    warnings_of,
)
from support.servers import serve_app

SCOPES = {"read": "", "admin": ""}
SCHEMES = {
    "app": {"type": "apiKey", "in": "header", "name": "X-App"},
    "user": {"type": "apiKey", "in": "query", "name": "user"},
    "unset": {"type": "http", "scheme": "basic"},
    "digest": {"type": "http", "scheme": "digest"},
    "oauth": {
        "type": "oauth2",
        "flows": {
            "authorizationCode": {"tokenUrl": "/token?user", "scopes": {"profile": ""}},
            "clientCredentials": {"tokenUrl": "/token?client", "scopes": SCOPES},
        },
    },
}
NEEDS = {
    "both": [{"app": [], "user": []}],
    "second": [{"unset": []}, {"app": []}],
    "open": [],
    "lacking": [{"unset": []}],
    "digest": [{"digest": []}],
    "read": [{"oauth": ["read"]}],
    "admin": [{"oauth": ["read", "admin"]}],
}
VARIABLES = {
    "safe_app_API_KEY": "the-app-key",
    "safe_user_API_KEY": "the-user-key",
    "safe_oauth_AUDIENCE": "https://safe.example",
    "safe_oauth_CLIENT_ID": "me",
    "safe_oauth_CLIENT_SECRET": "the-client-secret",
}


@pytest.fixture(scope="module")
async def gateway(api, tmp_path_factory):
    paths = {f"/{n}": {"get": {"operationId": n, "security": s}} for n, s in NEEDS.items()}
    root = {"openapi": "3.0.3", "components": {"securitySchemes": SCHEMES}}
    manual = openapi_manual("safe", api, paths, root)
    async with serving(tmp_path_factory.mktemp("safe"), manual, variables=VARIABLES) as gateway:
        yield gateway


@pytest.mark.parametrize(
    ("name", "header", "query"),
    [
        ("both", "the-app-key", "user=the-user-key"),
        ("second", "the-app-key", ""),
        ("open", None, ""),
    ],
)
async def test_the_first_requirement_that_can_be_met_is_met(api, gateway, name, header, query):
    answer = await gateway.call(f"safe_{name}")
    seen = api.requests[-1]
    assert (seen["headers"].get("x-app"), seen["query"]) == (header, query)
    assert "-key" not in str(answer)


async def test_a_token_has_its_operation_s_scopes_and_is_kept(api, gateway):
    api.grants.clear()
    for name in "read", "admin", "read":
        await gateway.call(f"safe_{name}")
    asked = [(flow, form["scope"]) for flow, form in api.grants]
    assert asked == [("client", "read"), ("client", "read admin")]
    assert {form["audience"] for _, form in api.grants} == {"https://safe.example"}
    first, second, third = (seen["headers"]["authorization"] for seen in api.requests[-3:])
    assert first == third != second


async def test_a_requirement_that_cannot_be_met_is_reported(gateway):
    warnings = warnings_of(gateway)
    assert "lacking: nothing is sent for the security scheme unset. Set safe_unset_USER" in warnings
    assert "digest: the security scheme digest is digest, which is not supported" in warnings
    assert "second" not in warnings


async def test_a_client_proves_itself_as_its_server_expects(api, tmp_path):
    pairs = {"strict": b"a%3Ab:c%2Bd+%25", "raw": b"a:b:c+d %", "other": b""}
    granted = []

    async def token(request):
        pair = base64.b64encode(pairs[request.path_params["server"]]).decode()
        if request.headers.get("authorization") != f"Basic {pair}":
            return JSONResponse({"error": "invalid_client"}, 401)
        granted.append(dict(await request.form()))
        return JSONResponse({"access_token": "a-granted-token"})

    target = {"resource": "https://api.example/", "audience": "orders"}
    auth = {"auth_type": "oauth2", "client_id": "a:b", "client_secret": "c+d %", **target}
    with serve_app(Starlette(routes=[Route("/{server}", token, methods=["POST"])])) as url:
        tools = (
            http_tool(name, f"{api.url}/mirror", auth=auth | {"token_url": f"{url}/{name}"})
            for name in pairs
        )
        async with serving(tmp_path, text_manual("t", *tools)) as gateway:
            await gateway.call("t_strict")
            await gateway.call("t_raw")
            failure = await failure_of(gateway, "t_other")
    assert granted == [{"grant_type": "client_credentials", **target}] * 2
    assert failure["message"].endswith("no token for the configured client (invalid_client)")
